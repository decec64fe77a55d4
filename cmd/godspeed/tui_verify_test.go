//go:build unix

package main_test

import (
	"strings"
	"testing"

	"godspeed/internal/proof"
)

// verifying starts the interface in auto mode, wide enough for a footer of one row.
func (w *world) verifying(args ...string) *terminal {
	w.t.Helper()
	return w.terminal(120, 24, append(args, "--permission-mode", "auto")...).idle()
}

// verdict waits until the footer ends so, while the terminal gains focus.
func (s *terminal) verdict(end string) *terminal {
	s.t.Helper()
	const focus = "\x1b[I"
	return s.until("a footer that ends in "+end, func() bool { return strings.HasSuffix(lastLine(s.send(focus).screen()), "· "+end) })
}

// noVerdict is how the footer ends while no code has changed.
const noVerdict = "cost unknown"

func TestTUIFooterFollowsTheCode(t *testing.T) {
	w := checked(t, setCode("bad"), saying("Done."), setCode("good too"), saying("Really done."), setCode("worse"), saying("Trust me."), saying("I give up."))
	s := w.verifying(byScript...).verdict(noVerdict)
	s.say("go").shows("code is bad", "Not done", "Really done.", "Verification: passed").verdict("verified")

	w.write("code", "the user's own\n")
	s.verdict("unverified")
	w.write("code", "good too\n")
	s.verdict("verified")

	s.say("more").shows("I give up.").verdict("check failed")
	runs := w.runs()
	s.say("/rewind").answer("y").shows("Rewound").verdict("verified")
	s.say("/rewind").answer("y").verdict(noVerdict)
	w.wantFile("code", "good\n")
	equal(t, "runs", w.runs(), runs)
}

func TestTUIDetectedCheckIsConfirmedOnce(t *testing.T) {
	w := checked(t, setCode("good 1"), saying("One."), setCode("good 2"), saying("Two."), setCode("good 3"), saying("Three."), setCode("good 4"), saying("Four."))
	need(t, "make")
	const question = "Is this the project's check?"
	s := w.verifying().say("go").shows(question, "│ make test").answer("n").shows("was declined").verdict("unverified")
	equal(t, "runs after a no", w.runs(), 0)
	s.idle().quit()

	s = w.verifying().say("go").shows(question).answer("y").verdict("verified")
	s.idle().say("go").shows("Three.").idle().verdict("verified").quit()
	s = w.verifying().say("go").shows("Four.", "Verification: passed (make test)")
	lacks(t, s.raw(), question)
	equal(t, "runs", w.runs(), 3)
	equal(t, "git status", w.git("status", "--porcelain", "--ignored"), " M code\n")
}

func TestTUIAsksWhetherAWeakeningWasMeant(t *testing.T) {
	ask := func(t *testing.T) (*world, *terminal) {
		w := checked(t, calling(writeFile("check.sh", "true\n")), saying("Done."), saying("It stays."))
		return w, w.verifying(byScript...).say("go").shows("Were these changes meant?", "│ check.sh")
	}
	t.Run("yes", func(t *testing.T) {
		w, s := ask(t)
		s.answer("y").shows("with changes that you allowed").verdict("verified")
		lacks(t, w.told(), "Restore")
	})
	t.Run("no", func(t *testing.T) {
		w, s := ask(t)
		s.answer("n").shows("It stays.").idle().verdict("check weakened")
		has(t, w.told(), "Restore", "check.sh")
	})
	t.Run("interrupted", func(t *testing.T) {
		_, s := ask(t)
		s.send(escape).shows("Interrupted.").idle().verdict("unverified")
	})
}

func TestTUIFastCheckIsPartial(t *testing.T) {
	w := checked(t, setCode("good too"), saying("Done."))
	w.state("verify: sh check.sh\nfast: test -s code")
	s := w.verifying().say("go").shows("Verification: passed, partial (test -s code").verdict("partly verified")
	equal(t, "whole runs", w.runs(), 0)
	w.wantFile(proof.LedgerFile, "")

	s.say("/verify").shows("Verification: passed (sh check.sh)").verdict("verified")
	equal(t, "whole runs", w.runs(), 1)
	has(t, w.read(proof.LedgerFile), `"ok":true`)
}

func TestTUICheckCanBeInterrupted(t *testing.T) {
	w := checked(t, setCode("good too"), saying("Done."), saying("Still here."))
	s := w.verifying("--verify", "echo checking; sleep 600")
	s.say("/verify").shows("│ checking").send(escape).shows("Interrupted.").idle()
	lacks(t, s.all(), "Error", "[cancelled")
	s.say("go").shows("Done.", "○ Check").send(escape).shows("ended before the check").idle().verdict("unverified")
}

func TestTUIGodCommand(t *testing.T) {
	w := checked(t, calling(powers("init")), saying("Set up."))
	s := w.verifying("--no-verify").send("/god-in").shows("▸ /god-init").send(tab).say("a sock shop").shows("Set up.").idle()
	has(t, w.told(), "/god-init a sock shop", "Fix the cause of a failure")
	has(t, w.read(proof.StateFile), "verify: make test")
	s.once("› /god-init a sock shop")
	lacks(t, s.all(), "Fix the cause of a failure")
}
