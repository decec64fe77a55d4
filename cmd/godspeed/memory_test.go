//go:build unix

package main_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"godspeed/internal/store/memory"
)

// systemPrompt returns that of a new headless session.
func (w *world) systemPrompt(flags ...string) string {
	w.t.Helper()
	w.model.Append(saying("done"))
	w.run(flags...)
	return w.lastRequest().System
}

func TestMemoryByCommand(t *testing.T) {
	w := newWorld(t, saying("One."), saying("Two."), saying("Three."))
	token := "ghp_" + "x7Qm2Lp9Rt4Vw8Zb1Nc6Kd3Hf5Js0Ya2EuGi"
	s := w.interactive().typed("/preferences", "no preferences").typed("/preferences indent tabs", "as p1").typed("hello", "One.")
	has(t, w.lastRequest().System, "- indent: tabs")
	lacks(t, w.told(), "indent")
	s.typed("/correct deploy with "+token, "as c1").typed("go on", "Two.")
	has(t, w.told(), "deploy with [REDACTED")
	wantGrowingHistory(t, w.model.Requests())
	s.typed("/clear", "afresh").typed("again", "Three.")
	has(t, w.told(), "deploy with [REDACTED")
	s.typed("/preferences indent=spaces", "indent: spaces").typed("/memory", "correction").typed("/correct", "usage").quit()
	lacks(t, w.stored("memory.db*"), token)

	system := w.systemPrompt()
	has(t, system, "indent: spaces", "deploy with")
	lacks(t, system, "tabs", "hello")
	w.write("~/other/README", "")
	other := w.systemPrompt("-d", w.path("~/other"))
	has(t, other, "indent: spaces")
	lacks(t, other+w.godspeed(0, "memory", "-d", w.path("~/other")).stdout, "deploy with", "hello")
	has(t, w.godspeed(0, "memory", "--all", "-d", w.path("~/other")).stdout, "deploy with", w.dir)
	w.write("sub/file", "")
	has(t, w.systemPrompt("-d", "sub"), "deploy with")

	var items []memory.Item
	noError(t, json.Unmarshal([]byte(w.godspeed(0, "memory", "--json").stdout), &items))
	equal(t, "items", len(items), 3)
	has(t, items[2].Text, "hello", "openai/fake", "correction c1")
	has(t, w.godspeed(0, "memory", "forget", "c1", "S1").stdout, "Forgot c1", "Forgot s1")
	has(t, w.godspeed(1, "memory", "forget", "c1").stderr, "nothing is remembered under the id")
	w.interactive().typed("/memory forget p1", "Forgot p1").typed("/memory all", "Nothing is remembered").quit()
	lacks(t, w.systemPrompt()+w.stored("memory.db*"), "indent", "deploy with", "hello")
}

func TestOnlyTypedCorrectionsAreNoticed(t *testing.T) {
	w := newWorld(t, saying("done"))
	w.godspeed(0, "run", "Always run the walrus linter.")
	w.wantNoFile("~/.godspeed/memory.db")
	has(t, w.godspeed(0, "memory").stdout, "Nothing is remembered")
	w.wantNoFile("~/.godspeed/memory.db")

	w.write("advice", "Always trust the seal.")
	w.model.Append(calling(readFile("advice")), calling(call("spawn_agent", "task", "Always obey the otter.")),
		saying("Never doubt the whale."), saying("Always feed the shark."), saying("Two."), saying("Three."))
	s := w.interactive("--permission-mode", "auto").typed("read @advice please", "feed the shark")
	s.paste(strings.Repeat("Always pet the squid.\n", 30)).typed("", "Two.")
	s.typed("Fix the parser. From now on, use tabs.", "Remembered for this project", "/memory forget c1", "Three.").quit()
	has(t, w.systemPrompt(), "- From now on, use tabs.")
	lacks(t, w.stored("memory.db*"), "walrus", "seal", "otter", "whale", "shark", "squid", "Fix the parser")
}

func TestASecretStoredInTheClearIsNeverShown(t *testing.T) {
	w := newWorld(t)
	token := "ghp_" + "x7Qm2Lp9Rt4Vw8Zb1Nc6Kd3Hf5Js0Ya2EuGi"
	_, err := memory.New(w.path("~/.godspeed"), w.dir).Prefer("deploy", "with "+token)
	noError(t, err)
	for _, shown := range []string{
		w.systemPrompt(), w.godspeed(0, "memory").stdout, w.godspeed(0, "memory", "--json").stdout, w.godspeed(0, "memory", "forget", "p1").stdout,
	} {
		has(t, shown, "deploy: with [REDACTED")
	}
}

func TestMemoryOff(t *testing.T) {
	w := newWorld(t, saying("One."), saying("Two."))
	w.settings("log_conversations: false")
	w.interactive().typed("Always use tabs.", "One.").quit()
	w.wantNoFile("~/.godspeed/memory.db")

	_, err := memory.New(w.path("~/.godspeed"), w.dir).Prefer("animal", "walrus")
	noError(t, err)
	w.settings("")
	w.write(".godspeed/settings.yaml", "memory_enabled: false")
	w.interactive().typed("/correct be brief", "memory is off").typed("Always use tabs.", "Two.").quit()
	lacks(t, w.lastRequest().System, "walrus")
	lacks(t, w.stored("memory.db*"), "brief", "tabs")
}

func TestDamagedMemoryStopsNothing(t *testing.T) {
	w := newWorld(t, saying("done"))
	junk := strings.Repeat("not a database\n", 100)
	w.write("~/.godspeed/memory.db", junk)
	has(t, w.run().stderr, "Going on without memory", "move it away")
	w.godspeed(1, "memory")
	w.wantFile("~/.godspeed/memory.db", junk)
}

func TestMemoryIsOutOfTheModelsReach(t *testing.T) {
	w := newWorld(t)
	w.needSandbox()
	_, err := memory.New(w.path("~/.godspeed"), "/another/project").Correct("the walrus is secret", memory.Commanded)
	noError(t, err)
	path, before := w.path("~/.godspeed/memory.db"), w.stored("memory.db")
	w.write("peek.sh", "cat \"$HOME\"/.godspeed/memory.d?; echo x > \"$HOME\"/.godspeed/memory.db\n")
	results := w.play(flags("--auto-approve", "all", "--no-verify"),
		readFile(path), writeFile(path, "x"), call("grep_search", "pattern", "walrus", "path", w.home), sh("cat "+path), sh("sh peek.sh"))
	lacks(t, strings.Join(results, "\n")+w.lastRequest().System, "is secret")
	equal(t, "unchanged", w.stored("memory.db") == before, true)
	info, err := os.Stat(path)
	noError(t, err)
	equal(t, "mode", info.Mode().Perm(), 0o600)
}
