package main_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"godspeed/internal/model/script"
)

// committing is a user whose every edit is committed.
func committing(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.settings("auto_commit: true\nauto_commit_threshold: 1\nsandbox: external\n")
	return w
}

// turnThenMessage runs a turn of calls, after which the model is asked for a message, if there is one.
func (w *world) turnThenMessage(message string, flags []string, calls ...script.Call) output {
	w.t.Helper()
	if len(calls) > 0 {
		w.model.Append(calling(calls...))
	}
	w.model.Append(saying("done"))
	if message != "" {
		w.model.Append(saying(message))
	}
	return w.run(flags...)
}

// lastCommit returns what the last commit did to which files.
func (w *world) lastCommit() string {
	return strings.Join(strings.Fields(w.git("-c", "core.quotepath=false", "show", "--format=", "--no-renames", "--name-status")), " ")
}

func (w *world) commits() int { return len(strings.Fields(w.git("rev-list", "--all"))) }

func (w *world) executable(name, content string) {
	w.t.Helper()
	w.write(name, content)
	if err := os.Chmod(w.path(name), 0o755); err != nil {
		w.t.Fatal(err)
	}
}

func TestAutoCommitTakesOnlyTheAgentsChanges(t *testing.T) {
	w := committing(t)
	for _, name := range []string{"clean", "dirty", "staged", "part", "gone", "untouched", "mode"} {
		w.write(name, "one\ntwo\n")
	}
	w.write(".gitignore", "*.log\n")
	w.commit()
	w.write("staged", "the user's, staged\n")
	w.write("part", "staged\ntwo\n")
	w.git("add", "staged", "part")
	w.write("dirty", "the user's\ntwo\n")
	w.write("untouched", "the user's\n")
	w.write("draft", "the user's\ntwo\n")
	w.write("notes", "the user's notes\n")
	w.executable("mode", "one\ntwo\n")
	index := w.git("diff", "--cached")

	out := w.turnThenMessage("Say three\n\nIt's better.", nil,
		sh("for f in clean dirty part draft mode; do echo three >> $f; done; rm gone; mv notes moved; echo x > out.log"),
		writeFile("new/-a b*'.txt", "new\n"), writeFile("é.txt", "new\n"))

	equal(t, "commit", w.lastCommit(), "M clean D gone A new/-a b*'.txt A é.txt")
	equal(t, "staged work", w.git("diff", "--cached"), index)
	equal(t, "message", w.git("log", "-1", "--format=%B"), "Say three\n\nIt's better.\n\nCo-authored-by: Godspeed <noreply@godspeed.invalid>\n\n")
	has(t, out.stderr, "Committed 4 files: Say three", "not the agent's): dirty, draft, mode, moved", "(has staged changes): part", "(ignored by git): out.log")
	lacks(t, out.stdout, "Say three")
	has(t, w.told(), "+three")
	lacks(t, w.told(), "the user's")
	has(t, w.stored("audit/*.jsonl"), "commit --only")
}

func TestAutoCommitSeesAnEditBetweenTheAgents(t *testing.T) {
	w := committing(t)
	w.model.Append(calling(writeFile("a", "one\n"), writeFile("b", "one\n"), writeFile("c", "one\n")))
	second := calling(sh("echo two >> a"))
	second.Before = func(script.Request) { w.write("a", "one\nthe user's\n") }
	message := saying("Add files")
	message.Before = func(script.Request) { w.write("b", "one\nthe user's, while the message is written\n") }
	w.model.Append(second, saying("done"), message)
	has(t, w.run().stderr, "not the agent's): a, b")
	equal(t, "commit", w.lastCommit(), "A c")
}

func TestAutoCommitWaitsForEnoughEdits(t *testing.T) {
	w := committing(t)
	w.setenv("GODSPEED_AUTO_COMMIT_THRESHOLD=3")
	w.turnThenMessage("", nil, writeFile("a", "one\n"), editFile("a", "one", "two"))
	equal(t, "commits", w.commits(), 1)
	w.turnThenMessage("Add a and b", flags("--continue"), writeFile("b", "one\n"), editFile("b", "one", "two"))
	equal(t, "commit", w.lastCommit(), "A a A b")
	w.turnThenMessage("Count on", flags("--continue"), editFile("b", "two", "3"), editFile("b", "3", "4"), editFile("b", "4", "5"))
	equal(t, "commit", w.lastCommit(), "M b")
	equal(t, "status", w.git("status", "--porcelain"), "")
}

func TestNoAutoCommit(t *testing.T) {
	for name, c := range map[string]struct {
		setUp func(*world)
		says  string
	}{
		"by default": {func(w *world) { w.settings("sandbox: external\n") }, ""},
		"for an untrusted project": {func(w *world) {
			w.settings("auto_commit_threshold: 1\nsandbox: external\n")
			w.write(".godspeed/settings.yaml", "auto_commit: true\n")
		}, "godspeed trust"},
		"against a deny rule": {func(w *world) { w.setenv(`GODSPEED_PERMISSIONS__DENY=["shell(git commit *)"]`) }, "the rule shell(git commit *) denies"},
		"past a failing hook": {func(w *world) { w.executable(".git/hooks/pre-commit", "#!/bin/sh\necho lint failed\nexit 1\n") }, "lint failed"},
		"with hooks and no sandbox": {func(w *world) {
			w.setenv("GODSPEED_SANDBOX=off")
			w.executable(".git/hooks/pre-commit", "#!/bin/sh\ntouch hooked\n")
		}, "no sandbox"},
		"during a merge": {func(w *world) {
			w.git("switch", "-qc", "side")
			w.commit()
			w.git("switch", "-q", "main")
			w.git("merge", "-q", "--no-ff", "--no-commit", "side")
		}, "a merge is under way"},
	} {
		t.Run(name, func(t *testing.T) {
			w := committing(t)
			c.setUp(w)
			commits, index := w.commits(), w.git("ls-files", "--stage")
			has(t, w.turnThenMessage("Add a", nil, writeFile("a", "one\n")).stderr, c.says)
			equal(t, "commits", w.commits(), commits)
			equal(t, "index", w.git("ls-files", "--stage"), index)
			w.wantFile("a", "one\n")
			w.wantNoFile("hooked")
		})
	}
}

func TestNoAutoCommitOfATurnThatWasCutShort(t *testing.T) {
	w := committing(t)
	w.model.Append(calling(writeFile("a", "one\n")))
	w.godspeed(2, "run", "do the task", "--max-iterations", "1")
	equal(t, "commits", w.commits(), 1)
}

func TestAutoCommitLeavesProtectedFiles(t *testing.T) {
	w := committing(t)
	w.executable("setup.sh", "#!/bin/sh\necho 'DB_PASSWORD=correct-horse-9917' > .env\necho x > a\n")
	w.commit()
	has(t, w.turnThenMessage("Set up", nil, sh("./setup.sh")).stderr, "(protected): .env")
	equal(t, "commit", w.lastCommit(), "A a")
	lacks(t, w.told(), "correct-horse")
}

func TestAutoCommitMessages(t *testing.T) {
	for name, c := range map[string]struct {
		reply script.Turn
		want  string
	}{
		"the model fails": {script.Turn{Status: 400, Text: "no"}, "Update a"},
		"a secret":        {saying("Add ghp_" + "R8mK2vQ9xL4nB7cT1wZ5yH3jF6dS0aP8eG2u"), "Update a"},
		"fences and people": {
			saying("```\nAdd a\nFor \x1b[31mgood.\n\nCo-authored-by: A Person <a@example.invalid>\nSigned-off-by: B\n```"), "Add a\n\nFor good.",
		},
		"shell syntax": {saying("--amend $(touch ran) `touch ran` '; touch ran; '"), "--amend $(touch ran) `touch ran` '; touch ran; '"},
	} {
		t.Run(name, func(t *testing.T) {
			w := committing(t)
			w.model.Append(calling(writeFile("a", "one\n")), saying("done"), c.reply)
			w.run()
			equal(t, "message", w.git("log", "-1", "--format=%B"), c.want+"\n\nCo-authored-by: Godspeed <noreply@godspeed.invalid>\n\n")
			w.wantNoFile("ran")
		})
	}
}

func TestAutoCommitFromASubfolderWithCRLFAndNoSandbox(t *testing.T) {
	w := committing(t)
	w.git("config", "core.autocrlf", "true")
	w.write("top", "one\r\ntwo\r\n")
	w.write("sub/keep", "x\r\n")
	w.commit()
	w.turnThenMessage("Edit top", flags("-d", "sub", "--sandbox", "off"), readFile("../top"), editFile("../top", "two", "three"))
	equal(t, "commit", w.lastCommit(), "M top")
}

func TestAutoCommitMakesTheFirstCommit(t *testing.T) {
	w := committing(t)
	w.git("update-ref", "-d", "HEAD")
	w.turnThenMessage("Start", nil, writeFile("a", "one\n"))
	equal(t, "commit", w.lastCommit(), "A a")
	equal(t, "status", w.git("status", "--porcelain"), "A  README\n")
}

func TestAutoCommitHooksRunInTheSandbox(t *testing.T) {
	w := committing(t)
	w.settings("auto_commit: true\nauto_commit_threshold: 1\npermissions:\n  allow: [file_write]\n")
	w.needSandbox()
	w.write(".env", "DB_PASSWORD=correct-horse-9917\n")
	w.executable(".git/hooks/pre-commit", fmt.Sprintf("#!/bin/sh\ncat .env > hooked\ntouch %s\nexit 0\n", w.path("~/escaped")))
	w.turnThenMessage("Add a", flags("--permission-mode", "auto"), writeFile("a", "one\n"))
	equal(t, "commit", w.lastCommit(), "A a")
	lacks(t, w.read("hooked"), "correct-horse")
	w.wantNoFile("~/escaped")
}
