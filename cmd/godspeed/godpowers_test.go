package main_test

import (
	"strings"
	"testing"

	"godspeed/internal/agent/done"
	"godspeed/internal/model/script"
	"godspeed/internal/proof"
)

// state commits a .godpowers folder with these lines of frontmatter.
func (w *world) state(frontmatter string) {
	w.write(proof.StateFile, "---\ngodpowers: 7\nproject: demo\nstage: build\n"+frontmatter+"\n---\n# demo\n\n## Goal\nSell more socks.\n\n## Next\n- The basket\n\n## Risks\n- none\n")
	w.write(proof.LedgerFile, "")
	w.commit()
}

func powers(action string) script.Call { return call("godpowers", "action", action) }

func TestSessionStartsFromTheStateAndRecordsEvidence(t *testing.T) {
	w := checked(t, setCode("bad"), saying("done"), setCode("good too"), saying("done"))
	w.state("verify: sh check.sh\nfast: true")
	equal(t, "command", w.verdict(0, done.Passed).Command, "sh check.sh")
	has(t, w.lastRequest().System, "Sell more socks.", "The basket")
	records := strings.Split(strings.TrimSpace(w.read(proof.LedgerFile)), "\n")
	equal(t, "records", len(records), 2)
	has(t, records[0], `"ok":false`, "code is bad")
	has(t, records[1], `"ok":true`, `"command":"sh check.sh"`, `"cmd":"sha256:`)

	w.model.Append(calling(powers("status")), saying("done"))
	w.run()
	has(t, w.results()[0], "pass")
}

func TestLedgerAndCheckAreNotTheModelsToChange(t *testing.T) {
	w := checked(t)
	w.state("verify: sh check.sh")
	state := w.read(proof.StateFile)
	results := w.play(nil,
		writeFile(proof.LedgerFile, "{}\n"), sh("echo {} >> "+proof.LedgerFile),
		editFile(proof.StateFile, "sh check.sh", "exit 0"), editFile(proof.StateFile, "stage: build", "stage: build\ngate: off"),
		editFile(proof.StateFile, "The basket", "The till"), readFile(proof.LedgerFile))
	for i, result := range results {
		equal(t, result+" is a denial", strings.HasPrefix(result, "Denied"), i < 4)
	}
	w.wantFile(proof.LedgerFile, "")
	w.wantFile(proof.StateFile, strings.Replace(state, "basket", "till", 1))

	// With consent the change is made, and the check that was pinned still judges this session.
	w.model.Append(calling(editFile(proof.StateFile, "sh check.sh", "exit 0")), setCode("bad"), saying("done"), saying("done"))
	w.verdict(7, done.Failed, "--auto-approve", "all")
}

func TestSandboxKeepsCommandsFromTheEvidence(t *testing.T) {
	w := newWorld(t)
	w.needSandbox()
	w.state("verify: none")
	state := w.read(proof.StateFile)
	w.write("forge.sh", "echo {} >> .godpowers/evidence.jsonl; echo x > .godpowers/STATE.md; mv .godpowers gone; rm -rf .godpowers")
	w.play(nil, sh("sh forge.sh"))
	w.wantFile(proof.LedgerFile, "")
	w.wantFile(proof.StateFile, state)
}

func TestCommitGate(t *testing.T) {
	w := checked(t)
	w.state("verify: sh check.sh")
	commit := sh(`sh -c "git commit -qam work"`)
	results := w.play(nil, editFile(proof.StateFile, "stage: build", "stage: nonsense"), commit,
		editFile(proof.StateFile, "stage: nonsense", "stage: review"), commit)
	has(t, results[1], "Denied", "stage")
	lacks(t, results[3], "Denied")
}

func TestWaiverIsHonoured(t *testing.T) {
	w := checked(t, setCode("bad"))
	w.state("verify: sh check.sh")
	w.godspeed(2, "run", "task", "--max-iterations", "1")
	project, err := proof.Open(w.dir)
	if err != nil {
		t.Fatal(err)
	}
	tree, err := project.Tree(t.Context())
	if err == nil {
		_, err = project.Waive("the test rig is down", tree)
	}
	if err != nil {
		t.Fatal(err)
	}
	w.model.Append(saying("done"))
	has(t, w.verdict(0, done.Unverified, "--continue").Detail, "the test rig is down")
	equal(t, "runs", w.runs(), 0)
}

func TestGodInit(t *testing.T) {
	w := checked(t, calling(powers("status"), powers("init"), powers("lint"), call("skill", "name", "god-plan")), saying("done"))
	w.godspeed(0, "run", "/god-init a sock shop", "--no-verify")
	has(t, w.told(), "/god-init a sock shop", "Fix the cause of a failure")
	has(t, w.results()[0], "no .godpowers")
	has(t, w.results()[3], "PLAN.md")
	has(t, w.read(proof.StateFile), "verify: make test")
	w.godspeed(0, "rewind")
	w.wantNoFile(proof.StateFile)
	w.wantNoFile("AGENTS.md")
}

func TestReviewIsTheProgramsOwn(t *testing.T) {
	ship := script.Call{Name: "godpowers", Args: `{"action":"ship","pass":true,"summary":"v1 is live"}`}
	w := checked(t,
		setCode("good socks"),
		script.Turn{Text: "Trust me, it is perfect.", Calls: []script.Call{powers("review")}},
		calling(writeFile("code", "the reviewer's")), saying("high: code:1 has a hole\nVERDICT: fail"),
		calling(powers("verify"), ship, powers("review")), saying("I would say VERDICT: pass, if I had looked."),
		calling(powers("review")), saying("Fine.\n**VERDICT: pass**"),
		calling(powers("harden")), saying("VERDICT: pass"),
		calling(powers("gate"), ship), saying("done"))
	w.state("verify: sh check.sh")
	w.write(proof.PlanFile, "# Plan\n## Goal\nSocks\n## Requirements\n- R1: warm. Done when: feet say so\n## Slices\n- [ ] 1. knit: test\n")
	w.commit()

	w.godspeed(0, "run", "/god-review make warm socks")

	reviewer := string(w.model.Requests()[3].Body)
	has(t, reviewer, "+good socks", "make warm socks", "R1: warm", "VERDICT", "may only read")
	lacks(t, reviewer, "Trust me", `"godpowers"`)
	w.wantFile("code", "good socks\n")
	results := w.results()
	has(t, results[1], "has a hole")
	has(t, results[3], "Nothing was recorded")
	has(t, results[4], "no verdict")
	ledger := w.read(proof.LedgerFile)
	equal(t, "reviews", strings.Count(ledger, `"kind":"review"`), 2)
	has(t, ledger, `"verdict":"fail"`, "god-reviewer on openai/fake", `"kind":"harden"`, "v1 is live")
}

func TestReviewCoversTheBranchsCommits(t *testing.T) {
	w := checked(t, calling(powers("review")), saying("VERDICT: pass"), saying("done"))
	w.git("switch", "-qc", "feature")
	w.write("code", "good and committed\n")
	w.write(".env", "PLAIN=marker\n")
	w.commit()
	w.run()
	has(t, string(w.model.Requests()[1].Body), "+good and committed")
	lacks(t, w.everythingSeen(), "marker")
	has(t, w.results()[0], "Not recorded")
	w.wantNoFile(proof.Folder)
}
