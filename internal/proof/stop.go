package proof

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"godspeed/internal/base/files"
	"godspeed/internal/base/text"
	"godspeed/internal/base/toolchain"
	"godspeed/internal/proof/fingerprint"
)

// StopVerdict says whether an agent may end its turn.
type StopVerdict struct {
	Block   bool     `json:"block"`
	Reason  string   `json:"reason"`
	Tree    string   `json:"tree,omitempty"`
	Changed []string `json:"changed,omitempty"`

	warn   bool // the user should see Reason, though it does not block
	strict string
}

// SwitchedOff reports whether the environment turns off the stop and commit gates.
func SwitchedOff() bool { return strings.EqualFold(os.Getenv("GODPOWERS_GATE"), "off") }

// StopGate judges the changes since HEAD. cli is the shell word for godpowers,
// which the reason tells the agent to run.
func (p *Project) StopGate(ctx context.Context, cli string) (StopVerdict, error) {
	return p.stopGate(ctx, &session{}, cli)
}

func (p *Project) stopGate(ctx context.Context, start *session, cli string) (StopVerdict, error) {
	if SwitchedOff() {
		return StopVerdict{Reason: "GODPOWERS_GATE is off."}, nil
	}
	s, err := p.survey(ctx)
	if err != nil {
		return StopVerdict{}, err
	}
	v := StopVerdict{Tree: s.tree.Hash, strict: s.tree.Strict}
	change := s.loosened()
	if s.committed().state == nil && start.Rules != nil {
		change = start.Rules.loosenedBy(s.state.rules())
	}
	switch check := s.evidence.Check; {
	case change != "":
		v.Block, v.Reason = true, change
	case s.state.GateOff:
		v.Reason = "The gate is off."
	case s.treeErr != nil:
		// A broken repository can be mended. A project without one chose so.
		v.Block, v.warn, v.Reason = exists(filepath.Join(files.Workspace(p.Root), ".git")), true, s.noTree()
	case check == Pass, check == Waived:
		v.Reason = "Check: " + check.describe() + "."
	default:
		// The run may have been in a sandbox that kept it from being remembered.
		p.remember(s.evidence.LastCheck)
		s.judgeChanges(ctx, &v, start.Baseline, cli)
	}
	return v, nil
}

// judgeChanges blocks if code, for which there is no pass, differs from since.
func (s *survey) judgeChanges(ctx context.Context, v *StopVerdict, since *fingerprint.Baseline, cli string) {
	if since == nil {
		since = &fingerprint.Baseline{Commit: "HEAD"}
	}
	var err error
	v.Changed, err = s.tree.files.Changed(ctx, *since)
	code := slices.DeleteFunc(slices.Clone(v.Changed), toolchain.Docs)
	if err == nil && len(code) == 0 {
		v.Reason = "No code has changed."
		if v.warn = s.evidence.Check == Fail; v.warn {
			v.Reason += " The check fails on it."
		}
		return
	}
	changed := "Code has changed"
	if len(code) > 0 {
		changed += " (" + listPaths(code) + ")"
	}
	verify := cli + " verify"
	v.Block = true
	switch {
	case s.evidence.Check == Fail:
		v.Reason = fmt.Sprintf("%s and `%s` fails on it. Fix the cause and run `%s`. If you cannot, tell the user that the check fails.",
			changed, shown(s.evidence.LastCheck.Command), verify)
	case s.state.Check() == "":
		v.Reason = fmt.Sprintf("%s and %s declares no check. Set `verify:` there and run `%s`, or say why nothing can check it: `%[3]s --waive \"REASON\"`.",
			changed, StateFile, verify)
	default:
		v.Reason = fmt.Sprintf("%s and `%s` has not passed on it. Run `%s` before you finish. Only if it cannot run here: `%[3]s --waive \"REASON\"`.",
			changed, shown(s.state.Check()), verify)
	}
	v.Reason += " The project is in " + text.Printable(s.Root) + "."
}
