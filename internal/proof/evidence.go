package proof

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"godspeed/internal/proof/fingerprint"
	"godspeed/internal/proof/ledger"
)

// Tree identifies the code, and the check declared for it, at one moment.
// Nothing counts for the zero Tree.
type Tree struct {
	// Hash is the fingerprint shared with Godpowers 7.
	Hash string
	// Strict covers what Hash misses. Compare trees by it.
	Strict string

	check string
	files *fingerprint.Snapshot
}

// Tree fingerprints the working copy. It fails without git's answer.
func (p *Project) Tree(ctx context.Context) (Tree, error) {
	state, err := p.readState()
	if err != nil {
		return Tree{}, err
	}
	files, err := fingerprint.Take(ctx, p.Root)
	if err != nil {
		return Tree{}, err
	}
	sum := sha256.Sum256([]byte(files.Strict + "\x00" + state.Check()))
	return Tree{files.Hash, hex.EncodeToString(sum[:]), state.Check(), files}, nil
}

// hash returns Hash for JSON, where no fingerprint is null.
func (t Tree) hash() *string {
	if t.Hash == "" {
		return nil
	}
	return &t.Hash
}

// Record is a line of the ledger.
type Record = ledger.Record

// Kind is what an attestation is about.
type Kind = ledger.Kind

// The kinds of attestation.
const (
	Review = ledger.Review
	Harden = ledger.Harden
	Ship   = ledger.Ship
)

// Verdict is the state of one kind of evidence.
type Verdict string

// The verdicts. Only a check can be waived.
const (
	None   Verdict = "none"
	Pass   Verdict = "pass"
	Fail   Verdict = "fail"
	Waived Verdict = "waived"
)

// Evidence is what is on record for one tree.
type Evidence struct {
	Check  Verdict `json:"check"`
	Review Verdict `json:"review"`
	Harden Verdict `json:"harden"`
	Ship   Verdict `json:"ship"`
	// LastCheck is the run or the waiver that Check rests on, if any.
	LastCheck *Record `json:"lastCheck"`
}

// Evidence returns what the ledger, and this machine's memory of failures, say about tree.
func (p *Project) Evidence(tree Tree) (Evidence, error) {
	l, err := ledger.Read(p.path(LedgerFile))
	if err != nil {
		return p.judge(nil, Tree{}), err
	}
	return p.judge(l, tree), nil
}

func (p *Project) judge(l *ledger.Ledger, tree Tree) Evidence {
	e := Evidence{Check: None, Review: None, Harden: None, Ship: None}
	if tree.Hash == "" {
		return e
	}
	// A record by Godpowers 7 has no strict digest. Its failures count, and its
	// passes while there is nothing about that it could not have seen.
	unseen := tree.files == nil || tree.files.Unseen()
	attested := map[Kind]*Verdict{Review: &e.Review, Harden: &e.Harden, Ship: &e.Ship}
	for _, r := range l.About(tree.Hash, p.failures(tree.Hash)) {
		if r.Strict != tree.Strict && (r.Strict != "" || unseen && !r.Failed()) {
			continue
		}
		switch verdict := attested[r.Kind]; {
		case verdict == nil:
			e.addCheck(r, tree.check)
		case r.Damaged:
			*verdict = voided(*verdict)
		case r.Failed():
			*verdict = Fail
		default:
			*verdict = Pass
		}
	}
	return e
}

// voided is a verdict after a damaged record, which may have been a failure.
func voided(v Verdict) Verdict {
	if v == Fail {
		return Fail
	}
	return None
}

// addCheck applies a run or a waiver, given the declared check.
func (e *Evidence) addCheck(r *Record, check string) {
	// Without a hash, commands that differ only in a secret look alike.
	redacted := ledger.Redact(check)
	exact := r.Cmd == ledger.CommandHash(check) || r.Cmd == "" && r.Command == check && check == redacted
	alike := exact || r.Command == redacted && !strings.HasPrefix(r.Cmd, "sha256:")
	switch {
	case r.Damaged:
		if e.Check = voided(e.Check); e.Check == None {
			e.LastCheck = nil
		}
	case r.Kind == ledger.Waive:
		if e.Check != Fail {
			e.Check, e.LastCheck = Waived, r
		}
	case !r.OK:
		if alike || check == "" {
			e.Check, e.LastCheck = Fail, r
		}
	case check == "":
		// No command proves anything, but one can take back its own failure.
		if e.Check == Fail && e.LastCheck.Command == r.Command {
			e.Check, e.LastCheck = None, nil
		}
	case exact && !r.Changed:
		e.Check, e.LastCheck = Pass, r
	}
}

// Run is a finished run of a check.
type Run struct {
	// Before and After are the code around the run. A pass counts only if they are the same.
	Before, After  Tree
	Command, Claim string
	Exit           int
	TimedOut       bool
	Duration       time.Duration
	Output         string // both streams
}

// RecordVerify adds a run to the ledger.
func (p *Project) RecordVerify(run Run) (*Record, error) {
	ok := run.Exit == 0 && !run.TimedOut
	fields := &ledger.Run{
		Command: ledger.Redact(run.Command), Cmd: ledger.CommandHash(run.Command),
		Exit: run.Exit, OK: ok, TimedOut: run.TimedOut, Ms: run.Duration.Milliseconds(),
	}
	if fields.Command != run.Command && run.Command != run.Before.check {
		fields.Cmd = ledger.OpaqueHash()
	}
	if run.Before.Strict != run.After.Strict {
		fields.TreeAfter, fields.Changed = run.After.Hash, true
	}
	if run.Claim != "" {
		fields.Claim = new(ledger.Remark(run.Claim))
	}
	if run.TimedOut {
		fields.Exit = -1
		run.Output += fmt.Sprintf("\n(timed out after %s)", run.Duration.Round(time.Second))
	}
	fields.Tail = ledger.Tail(run.Output, !ok)
	return p.append(run.Before, ledger.Entry{Kind: ledger.Verify, Run: fields})
}

// Waive records why tree cannot be checked. It does not lift a failure.
func (p *Project) Waive(reason string, tree Tree) (*Record, error) {
	if reason = strings.TrimSpace(reason); reason == "" {
		return nil, errors.New("a waiver needs a reason")
	}
	return p.append(tree, ledger.Entry{Kind: ledger.Waive, Waiver: &ledger.Waiver{Reason: ledger.Remark(reason)}})
}

// Attest records the verdict of a review, a security audit or a release.
// reviewer says who gave it, and may be empty.
func (p *Project) Attest(kind Kind, pass bool, summary, reviewer string, tree Tree) (*Record, error) {
	if kind != Review && kind != Harden && kind != Ship {
		return nil, fmt.Errorf("cannot record %q; the kinds are review, harden and ship", kind)
	}
	if summary = strings.TrimSpace(summary); summary == "" {
		return nil, errors.New("a verdict needs a summary of what was found")
	}
	verdict := Fail
	if pass {
		verdict = Pass
	}
	fields := &ledger.Attestation{Verdict: string(verdict), Summary: ledger.Remark(summary), Reviewer: ledger.Remark(reviewer)}
	return p.append(tree, ledger.Entry{Kind: kind, Attestation: fields})
}

func (p *Project) append(tree Tree, entry ledger.Entry) (*Record, error) {
	entry.Tree, entry.Strict = tree.hash(), tree.Strict
	r, err := ledger.Append(p.path(LedgerFile), entry)
	if err != nil {
		return nil, err
	}
	p.remember(r)
	return r, nil
}
