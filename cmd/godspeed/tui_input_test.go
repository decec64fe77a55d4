//go:build unix

package main_test

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"godspeed/internal/model"
	"godspeed/internal/model/script"
)

// prompted returns the last thing that the user said.
func (w *world) prompted() string {
	texts := w.texts(model.User)
	return texts[len(texts)-1]
}

// program installs a shell script on the PATH.
func (w *world) program(name, body string) {
	w.executable("~/bin/"+name, "#!/bin/sh\n"+body+"\n")
	w.setenv("PATH=" + w.path("~/bin") + ":" + os.Getenv("PATH"))
}

func TestTUIPasteNeverSubmits(t *testing.T) {
	w := newWorld(t, saying("Got it."), saying("Got more."))
	s := w.interactive().paste("a\rb\r").send("c").editing("c", 3)
	equal(t, "requests", len(w.model.Requests()), 0)
	s.send(enter).shows("Got it.").idle()
	equal(t, "prompt", w.prompted(), "a\nb\nc")

	long := "!rm @README\n" + strings.Repeat("\tindented\n", 20_000)
	s.paste(long).shows("[text 1: 20001 lines]").say(" end").shows("Got more.")
	if w.prompted() != long+" end" {
		t.Errorf("the paste arrived changed: %.80q", w.prompted())
	}
}

func TestTUINewlineKeys(t *testing.T) {
	w := newWorld(t, saying("Got it."))
	s := w.interactive().send("a", "\x1b[13;2u", "b", "\x1b[27;2;13~", "c", escape+enter, "d", strings.Repeat(ctrl('j'), 12), "e")
	s.editing("e", 3).send(enter).shows("Got it.")
	equal(t, "prompt", w.prompted(), "a\nb\nc\nd"+strings.Repeat("\n", 12)+"e")
}

func TestTUICursorFollowsWideCharacters(t *testing.T) {
	s := newWorld(t).interactive()
	s.send("你好").editing("› 你好", 6).send(left).editing("› 你好", 4).send("x").editing("› 你x好", 5)
}

func TestTUIHistory(t *testing.T) {
	token := "ghp_" + "R8x2Kq7Lm4Np9Vb3Zc6Tw1Yd5Hf0Js8Ue2Ga"
	w := newWorld(t, saying("One."), saying("Two."), saying("Three."))
	s := w.interactive().say("mend the parser").shows("One.").idle().say("use " + token).shows("Two.").idle()
	s.send("draft", up, up).editing("› mend the parser", 17).send(down, down).editing("› draft", 7)
	s.send(ctrl('c')).editing("›", 2).send(ctrl('c')).shows("again to leave").send(ctrl('c')).ends(0)

	has(t, w.stored("history/*"), "mend the parser", "use ")
	lacks(t, w.stored("history/*")+s.all(), token)
	paths, _ := filepath.Glob(w.path("~/.godspeed/history/*"))
	if info, err := os.Stat(paths[0]); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the history is not private: %v, %v", info, err)
	}
	w.interactive().send(ctrl('r')).shows("Search the history").say("PARS").editing("› mend the parser", 17).send(ctrl('u')).quit()

	w.settings("log_conversations: false\n")
	s = w.interactive().say("off the record").shows("Three.").idle().quit()
	lacks(t, w.stored("history/*"), "off the record")
	lacks(t, s.all(), "--resume")
}

func TestTUIExternalEditor(t *testing.T) {
	w := newWorld(t, saying("Got it."))
	w.program("my-editor", `test -t 1 && printf ' %s\r\nsecond line\r\n' "$1" >> "$2"`)
	w.setenv("EDITOR=my-editor 'and more'")
	s := w.interactive().send("start", ctrl('g')).editing("second line", 13).send(enter).shows("Got it.").idle()
	equal(t, "prompt", w.prompted(), "start and more\nsecond line")
	s.once("Godspeed", "start and more", "% context")
}

func TestTUICompletion(t *testing.T) {
	w := newWorld(t, saying("Got it."))
	w.write("src/my parser.go", "package parser\n")
	s := w.interactive().send("/sta").shows("▸ /stats").send(tab).editing("› /stats", 9).send(ctrl('u'))
	s.say("/help").shows("/rewind", "shift+tab").idle().say("/nonsense").shows("Error:").idle()
	s.send("see @pars").shows("▸ src/my parser.go").send(tab).shows(`see @"src/my parser.go"`).send(enter).shows("Attached", "Got it.")
	has(t, w.told(), "package parser")

	s.idle().send("https://example.invalid/page", ctrl('c'), "@https:").shows("▸ https://example.invalid/page")
	s.send(escape).hides("▸").send(ctrl('u')).say("/quit").ends(0)
}

func TestTUIPastedImages(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it stands in for the clipboard of Linux")
	}
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	w := newWorld(t, saying("Two pictures."))
	w.write("shot.png", picture.String())
	w.program("wl-paste", `if [ "$1" = --list-types ]; then echo image/png; else cat shot.png; fi`)
	w.setenv("WAYLAND_DISPLAY=none")
	w.interactive().paste(w.path("shot.png") + " ").send(ctrl('v')).shows("1]").send(enter).shows("Two pictures.")
	messages := w.lastRequest().Messages
	equal(t, "images", messages[len(messages)-1].Images, 2)
}

func TestTUISecretThatWasJustSavedIsRedacted(t *testing.T) {
	const value = "plain-words-" + "in-a-new-file"
	w := newWorld(t, saying("Noted."))
	s := w.interactive().shows("sandbox")
	w.write("api/.env", "PAY_KEY="+value+"\n")
	s.say("is " + value + " right?").shows("Noted.").idle().quit()
	lacks(t, w.told()+w.stored("*/*.jsonl"), value)
}

func TestTUISearchKeepsTheDraft(t *testing.T) {
	s := newWorld(t, saying("One.")).interactive().say("older").shows("One.").idle()
	s.send("half a thought", ctrl('r')).shows("Search the history").send(enter).editing("› older", 7)
	s.send(up).editing("› half a thought", 16)
}

func TestTUIOwnCommandIsAnnounced(t *testing.T) {
	s := newWorld(t).interactive().paste("!true").shows("outside the sandbox").send(enter).shows("● Run true · exit 0").idle()
	lacks(t, s.all(), "no output", "outside the sandbox")
}

func TestTUIPromptWaitsBehindACommand(t *testing.T) {
	hold := make(chan struct{})
	w := newWorld(t, script.Turn{Text: "Old work.\n\n", Hold: hold}, saying("New work."))
	s := w.interactive().say("old task").shows("Old work.").say("/clear").say("new task").shows("↳ /clear", "↳ new task")
	close(hold)
	s.shows("starts afresh", "New work.")
	has(t, w.told(), "new task")
	lacks(t, w.told(), "old task")
}

func TestTUITypedAheadGoesToTheResumedSession(t *testing.T) {
	w := newWorld(t, saying("First answer."), saying("Second answer."))
	id := w.run("--json-output").result().SessionID
	w.interactive().send("!sleep 0.3", enter, "/sessions "+id, enter, "and then?", enter).shows("Second answer.")
	has(t, w.told(), "do the task", "and then?")
}

func TestTUIGreetsBeforeTheFirstFrame(t *testing.T) {
	before, _, _ := strings.Cut(newWorld(t).interactive().raw(), "›")
	has(t, before, "Godspeed")
}
