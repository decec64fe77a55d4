package main_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"godspeed/internal/agent/done"
	"godspeed/internal/guard/hook"
	"godspeed/internal/model/script"
)

func (w *world) hooks(yaml string) { w.write("~/.godspeed/hooks.yaml", yaml) }

// hookEvents returns what hooks have appended to ~/events.
func (w *world) hookEvents() (events []hook.Event) {
	w.t.Helper()
	for line := range strings.Lines(w.read("~/events")) {
		var e hook.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			w.t.Fatalf("%v: %s", err, line)
		}
		events = append(events, e)
	}
	return events
}

func TestHooksGetEachEvent(t *testing.T) {
	w := newWorld(t)
	token := "ghp_" + strings.Repeat("aB3dE9", 6)
	w.hooks("session_start: cat >> ~/events; echo it is Tuesday\nturn_end: [cat >> ~/events]\nsession_end:\n  command: cat >> ~/events\n")
	w.settings("hooks:\n- {event: pre_tool_call, command: sh -c 'cat >> ~/events'}\n- {event: post_tool_call, command: sh -c 'cat >> ~/events', tools: [shell]}\n" +
		"- {event: pre_session, command: echo unheard}\n")
	w.play(nil, sh("echo a && echo b"), writeFile("a.txt", token))
	var names []string
	events := w.hookEvents()
	for _, e := range events {
		if names = append(names, e.Name); e.Call != nil {
			names = append(names, e.Tool)
		}
		equal(t, "cwd", e.Cwd, w.dir)
		has(t, e.Transcript, e.SessionID+".conversation.jsonl")
	}
	equal(t, "events", strings.Join(names, " "), "SessionStart PreToolUse Bash PostToolUse Bash PreToolUse Write Stop SessionEnd")
	has(t, w.read("~/events"), `"command":"echo a && echo b"`, `"stdout":"a\nb`, `"file_path":"`+w.path("a.txt"), "REDACTED",
		`"stop_hook_active":false`, `"last_assistant_message":"done"`, `"source":"startup"`)
	lacks(t, w.read("~/events"), token)
	has(t, w.told(), "it is Tuesday")
	lacks(t, w.told(), "unheard")
	has(t, w.stored("audit/*.jsonl"), `"tool":"hook"`)
}

func TestHooksBlockCalls(t *testing.T) {
	specific := func(fields string) string { return `echo '{"hookSpecificOutput":{` + fields + `}}'` }
	for name, c := range map[string]struct{ command, want string }{
		"exit 2":      {"echo not today >&2; exit 2", "not today"},
		"exit 1":      {"echo oops >&2; exit 1", "exit 1. oops"},
		"missing":     {"./no-such-hook", "exit 127"},
		"timeout":     {"sleep 600", "within 5 seconds"},
		"placeholder": {"echo {file}", "{file} is no placeholder"},
		"deny":        {"echo noise; " + specific(`"permissionDecision":"deny","permissionDecisionReason":"frozen"`), "frozen"},
		"ask":         {specific(`"permissionDecision":"ask","permissionDecisionReason":"sure?"`), "a hook asks first: sure?"},
		"rewrite":     {specific(`"permissionDecision":"allow","updatedInput":{"content":"y"}`), "wants to change the call"},
		"block":       {`echo '{"decision":"block","reason":"old style"}'`, "old style"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.hooks("pre_tool_call:\n- matcher: Edit|Write\n  timeout: 5\n  command: |\n    " + c.command + "\n")
			results := w.play(nil, writeFile("a", "x"), readFile("README"))
			has(t, results[0], "Denied", c.want)
			has(t, results[1], "A project.")
			w.wantNoFile("a")
		})
	}
}

func TestHooksOnlyTighten(t *testing.T) {
	w := newWorld(t)
	w.settings("permissions: {deny: [file_write(denied)]}")
	w.hooks(`hooks:
  PreToolUse:
    - matcher: Write
      hooks:
        - type: command
          command: sh ~/decide.sh
`)
	w.write("~/decide.sh", `cat >> ~/events; echo '{"hookSpecificOutput":{"permissionDecision":"allow"}}'`)
	for _, result := range w.play(nil, writeFile("denied", "x"), writeFile("../outside", "x")) {
		has(t, result, "Denied")
	}
	w.wantNoFile("~/events")

	w.write("~/decide.sh", `echo '{"hookSpecificOutput":{"permissionDecision":"ask"}}'`)
	w.play(flags("--auto-approve", "all"), writeFile("asked", "x"))
	w.wantFile("asked", "x")
}

func TestHooksBindSubAgents(t *testing.T) {
	w := newWorld(t, calling(call("spawn_agent", "task", "write it")), calling(sh("touch a")), saying("I could not"), saying("done"))
	w.hooks("pre_tool_call: {tools: [Bash, shel], command: exit 2}\nturn_end: cat >> ~/events")
	has(t, w.run().stderr, `never runs for "shel"`)
	w.wantNoFile("a")
	has(t, w.stored("audit/*.jsonl"), `"by":"hook"`)
	equal(t, "turn ends", len(w.hookEvents()), 1)
}

func TestHookAfterACallSpeaksAndIsRewound(t *testing.T) {
	w := newWorld(t)
	w.hooks("post_tool_call:\n- echo formatted > README; echo mind the tabs >&2; exit 2\n- exit 3\nturn_end: touch made")
	w.model.Append(calling(writeFile("a", "x")), saying("done"))
	has(t, w.run().stderr, "`exit 3` failed with exit 3")
	has(t, w.results()[0], "A hook says: mind the tabs")
	w.wantFile("README", "formatted\n")
	w.godspeed(0, "rewind")
	w.wantFile("README", "A project.\n")
	w.wantNoFile("made")
}

func TestHookAtTheEndOfATurn(t *testing.T) {
	w := newWorld(t, saying("done"), saying("now done"))
	w.hooks(`turn_end: |
  grep -q '"stop_hook_active":true' || echo '{"decision":"block","reason":"update the changelog"}'`)
	has(t, w.run().stdout, "now done")
	has(t, w.told(), "update the changelog")

	w.hooks("turn_end: echo never >&2; exit 2")
	for range 9 {
		w.model.Append(script.Turn{Text: "done"})
	}
	has(t, w.run().stderr, "sent the model back 8 times")
	equal(t, "requests", len(w.model.Requests()), 11)
}

func TestCheckJudgesWhatHooksLeave(t *testing.T) {
	w := checked(t, setCode("good too"), saying("done"), saying("done"), saying("done"), saying("done"))
	w.state("verify: sh check.sh")
	w.hooks("turn_end: echo bad > code")
	w.verdict(7, done.Failed)
}

func TestProjectHooksWaitForTrustAndAreConfined(t *testing.T) {
	w := newWorld(t)
	w.needSandbox()
	w.hooks("session_start: echo user >> ~/ran")
	w.write(".env", "DB_PASSWORD=hunter2hunter2\n")
	w.write(".godspeed/settings.yaml", "hooks: []\n")
	w.write(".godspeed/hooks.yaml", "session_start: cat .env > seen; echo project >> "+w.path("~/ran")+"; true\n")
	w.model.Append(saying("done"))
	has(t, w.run().stderr, "hooks in .godspeed/hooks.yaml")
	w.wantNoFile("seen")

	w.godspeed(0, "trust")
	w.play(nil)
	lacks(t, w.read("seen"), "hunter2")
	w.wantFile("~/ran", "user\nuser\n")
}

func TestFaultyHooksStopTheProgram(t *testing.T) {
	w := newWorld(t)
	w.hooks("turn_end: x\npre_tool_cal: y\n")
	has(t, w.godspeed(5, "run", "task").stderr, "hooks.yaml:2", "pre_tool_call")
}

func TestHooksOnBashSeeTheProgramsOfTools(t *testing.T) {
	w := newWorld(t)
	w.write("go.mod", "module m\n")
	w.write("m_test.go", "package m\n")
	w.hooks(`pre_tool_call: {tools: Bash, command: "! grep 'go test'"}`)
	has(t, w.play(flags("--auto-approve", "all"), call("test_runner"))[0], "a hook blocked")
}

func TestHookFormatsAFile(t *testing.T) {
	for _, program := range []string{"jq", "gofmt"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
	w := newWorld(t)
	w.hooks("post_tool_call:\n  - matcher: Edit|Write\n    command: jq -r .tool_input.file_path | grep '\\.go$' | xargs -r gofmt -w\n")
	w.play(nil, writeFile("a.go", "package   a\n"))
	w.wantFile("a.go", "package a\n")
}

func TestHooksOnEditsSeeEveryToolThatEdits(t *testing.T) {
	w := newWorld(t)
	w.hooks(`pre_tool_call: {matcher: Edit|Write, command: "! grep -q /README"}`)
	for _, result := range w.play(nil,
		call("diff_apply", "diff", "--- a/README\n+++ b/README\n@@ -1 +1 @@\n-A project.\n+A mess.\n"),
		call("file_move", "source", "README", "destination", "gone")) {
		has(t, result, "a hook blocked")
	}
	w.wantFile("README", "A project.\n")
}

func TestHooksOfGodspeed04AreWordsAndNoShell(t *testing.T) {
	w := newWorld(t)
	w.write("~/args.sh", `printf '<%s>' "$@" >> ~/args`)
	w.settings(`hooks:
- event: pre_tool_call
  command: |
    sh ../home/args.sh * a;b $HOME #c "$x \"y\" \z" 'it'\''s' \> "" ~ {tool_name} {{é}}
    (d)
- event: post_tool_call
  command: sh -c 'printf "<%s>" "it'\''s" {tool_name} >> ~/args'
- {event: post_session, command: "echo 'open"}
- turn_end: echo shell >> ~/args
`)
	w.model.Append(calling(readFile("README")), saying("done"))
	has(t, w.run().stderr, "quote that is not closed")
	w.wantFile("~/args", `<*><a;b><$HOME><#c><$x "y" \z><it's><>><><~><file_read><{é}><(d)><it's><file_read>shell`+"\n")
}

func TestSlowSessionHooksHeedAnInterrupt(t *testing.T) {
	for event, code := range map[string]int{"session_start": 130, "session_end": 0} {
		t.Run(event, func(t *testing.T) {
			w := newWorld(t, saying("done"))
			w.hooks(event + ": {command: touch ~/begun; sleep 60; touch ~/ended, timeout: 600}")
			p := w.command("run", "do the task").start()
			w.awaitFile("~/begun")
			_ = p.Process.Signal(os.Interrupt)
			p.wait(code)
			w.wantNoFile("~/ended")
			has(t, w.stored("audit/*.jsonl"), "session_end")
		})
	}
}
