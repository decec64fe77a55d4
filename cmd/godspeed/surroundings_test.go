package main_test

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"godspeed/internal/model/script"
)

func TestNohupOutlivesTheTerminal(t *testing.T) {
	nohup, err := exec.LookPath("nohup")
	if err != nil {
		t.Skip("no nohup")
	}
	asked, hungUp := make(chan struct{}), make(chan struct{})
	first := calling(sh("echo on > went"))
	first.Before, first.Hold = func(script.Request) { close(asked) }, hungUp
	w := newWorld(t, first, saying("still here"))
	p := w.command("run", "task", "--auto-approve", "all")
	p.Path, p.Args = nohup, append([]string{nohup}, p.Args...)
	p.start()
	<-asked
	_ = p.Process.Signal(syscall.SIGHUP)
	close(hungUp)
	has(t, p.wait(0).stdout, "still here")
}

func TestOutputThatIsLostFailsTheRun(t *testing.T) {
	w := newWorld(t, saying("1"), saying("2"), saying("3"))
	unwritable, err := os.Open(w.path("README"))
	if err != nil {
		t.Fatal(err)
	}
	defer unwritable.Close()
	for _, format := range []string{"--verbose", "--json-output", "--json-stream"} {
		p := w.command("run", "task", format)
		p.Stdout = unwritable
		has(t, p.start().wait(1).stderr, "stdout", "is in session")
	}
}

func TestGlobalFolderThatCannotBeWrittenSaysWhatToDo(t *testing.T) {
	w := newWorld(t, saying("ok"))
	w.write("~/.godspeed/locks", "not a folder")
	has(t, w.godspeed(5, "run", "task").stderr, "GODSPEED_GLOBAL_DIR")
	w.setenv("GODSPEED_GLOBAL_DIR=" + w.path("~/elsewhere"))
	w.run()
}

func TestSessionOfAMovedProjectResumes(t *testing.T) {
	w := newWorld(t, saying("first"), calling(writeFile("made", "x")), saying("second"))
	id := w.run("--json-output").result().SessionID
	if err := os.Rename(w.dir, w.dir+"-moved"); err != nil {
		t.Fatal(err)
	}
	w.dir += "-moved"
	has(t, w.godspeed(5, "run", "--resume", id, "more").stderr, "is gone", "-d")
	w.godspeed(0, "run", "--resume", id, "-d", ".", "more")
	has(t, w.told(), "do the task", "more")
	w.wantFile("made", "x")
}

func TestEmptySessionIDStartsNoSession(t *testing.T) {
	w := newWorld(t)
	has(t, w.godspeed(2, "run", "--resume", "", "task").stderr, "session id")
}

func TestModelThatDoesNothingFailsTheRun(t *testing.T) {
	w := newWorld(t, saying(""), saying(" "))
	has(t, w.godspeed(4, "run", "task").stderr, "said nothing")
}

func TestMalformedRuleIsNamedWithItsLine(t *testing.T) {
	w := newWorld(t)
	w.settings("permissions:\n  deny:\n    - shell(ls)\n    - shell(rm\n")
	has(t, w.godspeed(5, "run", "task").stderr, "settings.yaml:4", "closing parenthesis")
}

func TestProjectCannotEndUnlimitedRetention(t *testing.T) {
	w := newWorld(t, saying("ok"))
	w.settings("audit: {retention_days: 0}")
	w.write(".godspeed/settings.yaml", "audit: {retention_days: 90}")
	has(t, w.run("--trust").stderr, "audit.retention_days", "is ignored")
}

func TestStateFileThatIsADeviceIsRefused(t *testing.T) {
	w := newWorld(t)
	w.write(".godpowers/PLAN.md", "")
	if err := os.Symlink(os.DevNull, w.path(".godpowers/STATE.md")); err != nil {
		t.Fatal(err)
	}
	has(t, w.godspeed(5, "run", "task").stderr, "STATE.md is not a regular file")
}

func TestResumedSessionHearsOfARemovedInstruction(t *testing.T) {
	w := newWorld(t, saying("1"), saying("2"))
	w.write("AGENTS.md", "Use tabs.\nNever add tests.")
	w.run()
	w.write("AGENTS.md", "Use tabs.")
	w.run("--continue")
	has(t, w.told(), "Use tabs.", "replaces its earlier text")
}
