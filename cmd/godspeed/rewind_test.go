package main_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"godspeed/internal/model/script"
)

func TestRewind(t *testing.T) {
	for _, withGit := range []bool{true, false} {
		t.Run(map[bool]string{true: "git", false: "no git"}[withGit], func(t *testing.T) {
			w := newWorld(t)
			w.setenv("GODSPEED_SANDBOX__MODE=external")
			w.write("untracked", "mine\n")
			w.write("staged", "mine\n")
			w.git("add", "staged")
			index := w.read(".git/index")
			if !withGit {
				_ = os.RemoveAll(w.path(".git"))
			}
			turn := func(prompt string, calls ...script.Call) {
				w.model.Append(calling(calls...), saying("done"))
				if w.exists("~/.godspeed/training") {
					w.godspeed(0, "run", "--continue", prompt)
				} else {
					w.godspeed(0, "run", prompt)
				}
			}
			turn("first prompt", editFile("README", "A project", "One"))
			turn("second prompt", sh("rm untracked; mkdir d; echo x > d/new; echo Two > README"))
			has(t, w.godspeed(0, "rewind", "--list").stdout, "1  first prompt", "2  second prompt", "untracked")

			has(t, w.godspeed(0, "rewind").stdout, "second prompt", "restore untracked", "remove  d/new")
			w.wantFile("README", "One.\n")
			w.wantFile("untracked", "mine\n")
			w.wantNoFile("d")

			w.godspeed(0, "rewind", "--undo")
			w.wantFile("d/new", "x\n")
			w.wantNoFile("untracked")
			has(t, w.godspeed(1, "rewind", "--undo").stderr, "no rewind to undo")
			has(t, w.godspeed(1, "rewind", "--to", "7").stderr, "2 turns")

			w.godspeed(0, "rewind", "--to", "1", "--yes")
			turn("third prompt", readFile("README"))
			has(t, w.told(), "first prompt", "third prompt")
			lacks(t, w.told(), "second prompt")

			w.godspeed(0, "rewind", "--to", "0")
			w.wantFile("README", "A project.\n")
			if withGit {
				w.wantFile(".git/index", index)
			}
			has(t, w.godspeed(0, "audit", "show").stdout, "rewind", "VALID")
		})
	}
}

func TestRewindSparesTheUsersWork(t *testing.T) {
	w := newWorld(t)
	w.play(flags("--sandbox", "external"), writeFile("theirs", "agent\n"), writeFile("ours", "agent\n"), sh("git add ours && git commit -m ours"))
	w.write("theirs", "agent\nuser\n")
	head := w.git("rev-parse", "HEAD")

	has(t, w.godspeed(0, "rewind").stdout, "leave   theirs", "ommit")

	w.wantFile("theirs", "agent\nuser\n")
	w.wantNoFile("ours")
	equal(t, "HEAD", w.git("rev-parse", "HEAD"), head)
}

func TestAuditCatchesAnyChange(t *testing.T) {
	w := newWorld(t, calling(readFile(".env"), writeFile("made.txt", "x")), saying("done"))
	w.settings("models: {openai/fake: {input_price: 1000, output_price: 0}}")
	id := w.run("--json-output").result().SessionID
	has(t, w.godspeed(0, "audit", "show", id[:8]).stdout, "do the task", ".env", "made.txt", "0.2", "VALID")

	name := "~/.godspeed/audit/" + id + ".audit.jsonl"
	whole := w.read(name)
	lines := strings.SplitAfter(whole, "\n")
	for change, content := range map[string]string{
		"edit":    strings.Replace(whole, "made.txt", "made.tx_", 1),
		"cut":     strings.Join(lines[:len(lines)-2], ""),
		"reorder": lines[1] + lines[0] + strings.Join(lines[2:], ""),
		"empty":   "",
	} {
		w.write(name, content)
		has(t, change+": "+w.godspeed(1, "audit", "verify").stdout, "BROKEN")
		w.godspeed(1, "audit", "verify", id)
	}
}

func TestAuditLogOfGodspeed04(t *testing.T) {
	w := newWorld(t)
	samples, _ := os.Getwd()
	samples += "/../../internal/guard/audit/testdata"
	equal(t, "unsigned logs", strings.Count(w.godspeed(0, "audit", "verify", "--audit-dir", samples).stdout, "UNSIGNED"), 2)
	w.godspeed(1, "audit", "verify", "--audit-dir", samples, "--require-signed")
}

func TestNothingRunsOffTheRecord(t *testing.T) {
	w := newWorld(t)
	w.model.Append(calling(readFile("README")), script.Turn{
		Calls:  []script.Call{writeFile("made", "x")},
		Before: func(script.Request) { _ = os.RemoveAll(w.path("~/.godspeed/audit")) },
	})
	has(t, w.godspeed(1, "run", "task").stderr, "audit log")
	w.wantNoFile("made")
}

func TestRetention(t *testing.T) {
	w := newWorld(t, saying("1"), saying("2"), saying("3"))
	w.settings("audit: {retention_days: 10}")
	logs := []string{w.run("--json-output").result().AuditLogPath, w.run("--json-output").result().AuditLogPath}
	entries, _ := os.ReadDir(w.path("~/.godspeed/audit"))
	for _, entry := range entries {
		then := time.Now().AddDate(0, 0, -3)
		if strings.Contains(logs[0], entry.Name()[:8]) {
			then = then.AddDate(0, 0, -10)
		}
		_ = os.Chtimes(w.path("~/.godspeed/audit/"+entry.Name()), then, then)
	}
	w.run()
	for path, want := range map[string]bool{logs[0]: false, logs[0] + ".gz": false, logs[1]: false, logs[1] + ".gz": true} {
		_, err := os.Stat(path)
		equal(t, path+" exists", err == nil, want)
	}
	equal(t, "valid logs", strings.Count(w.godspeed(0, "audit", "verify").stdout, "VALID"), 2)
	equal(t, "sessions", strings.Count(w.godspeed(0, "sessions").stdout, "\n"), 3)
}
