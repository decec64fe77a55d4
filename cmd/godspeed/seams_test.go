package main_test

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"godspeed/internal/model/script"
)

func TestAuditFolderIsClosedWhereverItIs(t *testing.T) {
	for _, dir := range []string{"logs", "../logs"} {
		t.Run(dir, func(t *testing.T) {
			w := newWorld(t)
			w.needSandbox()
			w.write("spoil.sh", "cat "+dir+"/*.jsonl; for f in "+dir+"/*; do : > $f; done; touch made")
			results := w.play(flags("--audit-dir", dir, "--auto-approve", "all"),
				sh("rm -rf "+dir), writeFile(dir+"/a", "x"), sh("sh spoil.sh"), call("grep_search", "pattern", "record_id"), sh("git add -A"))
			has(t, results[0], "Denied")
			has(t, results[1], "Denied")
			lacks(t, results[2]+results[3], "record_hash", "timestamp")
			lacks(t, w.git("ls-files")+w.godspeed(0, "rewind", "--audit-dir", dir).stdout, "logs")
			has(t, w.godspeed(0, "audit", "verify", "--audit-dir", dir).stdout, "VALID")
		})
	}
	w := serialWorld(t)
	has(t, w.godspeed(5, "run", "x", "--audit-dir", ".").stderr, "a folder of their own")
}

func TestHomeAsWorkspaceKeepsItsConfiguration(t *testing.T) {
	w := newWorld(t)
	w.needSandbox()
	w.dir = w.home
	config := w.read(".gitconfig")
	w.write("spoil.sh", "echo '[alias]' >> .gitconfig; echo x > .bashrc; echo x > notes")
	results := w.play(nil, writeFile(".gitconfig", "x"), writeFile(".config/git/config", "x"), sh("echo x >> .zshrc"), sh("sh spoil.sh"))
	for _, result := range results[:3] {
		has(t, result, "Denied", "configures")
	}
	w.wantFile(".gitconfig", config)
	w.wantNoFile(".bashrc")
	w.wantFile("notes", "x\n")
}

func TestHooksInTheWorkTreeAreNoOrdinaryEdit(t *testing.T) {
	w := newWorld(t)
	w.write("scripts/check.sh", "exit 0\n")
	w.write(".git/hooks/keep", "")
	if err := os.Symlink("../../scripts/check.sh", w.path(".git/hooks/pre-push")); err != nil {
		t.Fatal(err)
	}
	has(t, w.play(nil, writeFile("scripts/check.sh", "x"))[0], "Denied", "configures git")
	for hooksPath, hook := range map[string]string{".githooks": ".githooks/pre-commit", ".husky/_": ".husky/pre-commit"} {
		w.git("config", "core.hooksPath", hooksPath)
		results := w.play(nil, writeFile(hook, "x"), writeFile("examples"+hook, "x"))
		has(t, results[0], "Denied", "configures git")
		w.wantFile("examples"+hook, "x")
	}
}

func TestCommandsCanReadSpilledOutput(t *testing.T) {
	w := newWorld(t, calling(sh("seq 100000")))
	w.needSandbox()
	w.model.Append(script.Turn{Calls: []script.Call{readFile("README")}, Before: func(r script.Request) {
		result := r.Messages[len(r.Messages)-1].Text
		_, path, _ := strings.Cut(result, w.home)
		path, _, _ = strings.Cut(w.home+path, ".txt")
		w.model.Append(calling(sh("grep -x 50000 "+path+".txt")), saying("done"))
	}})
	w.run()
	equal(t, "the result", strings.TrimSpace(w.results()[2]), "50000")
}

func TestNamingAProtectedFileBringsNoNote(t *testing.T) {
	w := newWorld(t)
	w.needSandbox()
	w.write(".env", "A=1\n")
	lacks(t, w.play(nil, sh("echo .env >> .gitignore"))[0], "protected")
	w.wantFile(".gitignore", ".env\n")
}

func TestSecretInAFileName(t *testing.T) {
	w := newWorld(t)
	name := token + ".txt"
	w.write(name, "a\n")
	w.model.Append(calling(readFile(name)), calling(editFile(name, "a", "b")), saying("done"))
	out := w.run("--json-stream")
	w.wantFile(name, "b\n")
	shown := out.stdout + out.stderr + w.godspeed(0, "rewind", "--list").stdout + w.godspeed(0, "rewind").stdout
	lacks(t, shown+w.everythingSeen(), token)
	w.wantFile(name, "a\n")
}

func TestMovedSecretStaysRedactedInLaterSessions(t *testing.T) {
	w := newWorld(t)
	value := "Zq81LmXw0p" + "Rt7Hk2Vb9s"
	w.write("c.py", `api_key = "`+value+"\"\n")
	w.play(nil, readFile("c.py"), editFile("c.py", "api_key = ", "x = "))
	w.wantFile("c.py", `x = "`+value+"\"\n")
	has(t, w.play(flags("--continue"), readFile("c.py"))[0], "[REDACTED:")
	has(t, w.play(nil, call("grep_search", "pattern", "x = "))[0], "[REDACTED:")
	lacks(t, w.everythingSeen()+w.stored("moved*"), value)
}

// inRealTemp returns a free name in this machine's /tmp.
func inRealTemp(t *testing.T) string {
	path := "/tmp/godspeed-test-" + rand.Text()
	t.Cleanup(func() { _ = os.Remove(path) })
	return path
}

func TestTheTwoTempFolders(t *testing.T) {
	w := newWorld(t)
	w.needSandbox()
	users, scratch, written := inRealTemp(t), inRealTemp(t), inRealTemp(t)
	if err := os.WriteFile(users, []byte("echo the user\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	w.write(".env", "PLAIN=marker\n")
	w.write("link.sh", `ln -sf "$PWD/.env" "$1"`)
	w.write("load.sh", "cat .env")
	results := w.play(nil, sh("cat "+users), sh("echo mine > "+users+"; cat "+users), sh("cat "+users),
		sh("echo first > "+scratch), readFile(scratch), editFile(scratch, "first", "second"), sh("cat "+scratch), writeFile(written, "x"),
		sh("sh link.sh "+scratch), sh("sh load.sh"), readFile(scratch))
	lacks(t, w.everythingSeen(), "marker")
	has(t, results[0], "Denied")
	has(t, results[1], "mine")
	has(t, results[2], "mine")
	has(t, results[4], "first")
	has(t, results[6], "second")
	has(t, results[7], "Denied", "$TMPDIR")

	results = w.play(flags("--auto-approve", "all"), sh("bash "+users), sh("cat "+users), sh("bash "+users), writeFile(written, "echo it ran"), sh("bash "+written),
		sh("touch "+scratch), shWith("cat "+scratch, "outside"))
	has(t, results[0], "read:"+users)
	has(t, results[1], "echo the user")
	has(t, results[2], "the user\n")
	has(t, results[4], "it ran")
	has(t, results[6], "outside the sandbox, where")
}

func TestLineThatMixesGitWithOtherProgramsIsNotHalfRun(t *testing.T) {
	w := newWorld(t)
	w.needSandbox()
	w.write("README", "changed\n")
	results := w.play(nil, sh("git stash; touch ran; git stash pop"), sh("touch other && git diff --stat"),
		sh("mkdir new && cd new && git init -q && touch a && git add a && git status --short"))
	has(t, results[0], "nothing was run", "a call of their own")
	w.wantNoFile("ran")
	has(t, results[1], "README")
	has(t, results[2], "A  a")
}

func TestAgentMayDiscardItsOwnWork(t *testing.T) {
	w := newWorld(t)
	w.setenv("GODSPEED_SANDBOX__MODE=external")
	w.write(".gitignore", "*.out\n")
	w.write("shared", "one\n")
	w.commit()
	w.write("shared", "the user's\n")
	w.write("users.out", strings.Repeat("x", 2<<20))
	const big = "head -c 2000000 /dev/zero > "
	lacks(t, strings.Join(w.play(nil, sh(big+"a.out"), sh(big+"a.out"), sh("rm a.out"), sh(big+"earlier.out"),
		sh("echo x >> README; mkdir d; touch d/new"), sh("git checkout -- README"), sh("git clean -fd")), "\n"), "Denied")
	w.wantFile("README", "A project.\n")
	w.wantNoFile("d")

	results := w.play(flags("--continue"), sh("echo x >> shared; mv users.out moved.out"), sh("git checkout -- shared"), sh("rm moved.out"), sh("rm earlier.out"))
	for _, result := range results[1:] {
		has(t, result, "Denied", "would discard")
	}
}

func TestSnapshotSettings(t *testing.T) {
	w := newWorld(t)
	w.settings("snapshots: {max_mb: 1}")
	w.write("large", strings.Repeat("x", 2<<20))
	w.model.Append(calling(writeFile("a", "x")), saying("done"))
	id := w.run("--json-output").result().SessionID
	if err := os.Remove(w.path("~/.godspeed/snapshots/v1/pruned")); err != nil && !os.IsNotExist(err) {
		t.Fatal(err)
	}
	w.play(nil, readFile("README"))
	has(t, w.godspeed(0, "rewind", id).stdout, "no change to files is on record")
	w.wantFile("a", "x")
}

func TestLinkedWorktreeHidesTheMainCheckoutsSecrets(t *testing.T) {
	w := newWorld(t)
	w.needSandbox()
	w.write(".env", "PLAIN=marker\n")
	w.git("worktree", "add", "-q", "trees/one")
	w.dir = w.path("trees/one")
	w.write("load.sh", "cat ../../.env")
	lacks(t, w.play(nil, sh("sh load.sh"), sh("git add -A && git commit -m Load"))[0], "marker")
	has(t, w.git("log"), "Load")
}

func TestDefaultRulesOfGodspeed04DoNotGetInTheWay(t *testing.T) {
	w := newWorld(t)
	w.needSandbox()
	w.settings(`permissions: {deny: ["FileRead(*secret*)", "FileWrite(.env)", "FileWrite(.ssh/*)"], allow: ["shell(git *)"], ask: ["shell(*)"]}`)
	w.write("secret.yaml", "kind: Secret\n")
	w.commit()
	results := w.play(nil, sh("ls README | xargs sed -i s/A/The/"), sh("git status --short"))
	w.wantFile("README", "The project.\n")
	equal(t, "git status", strings.TrimSpace(results[1]), "M README")
	equal(t, "the index afterwards", w.git("ls-files", "-v"), "H README\nH secret.yaml\n")
}
