package proof

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"godspeed/internal/base/text"
	"godspeed/internal/proof/ledger"
)

// LintReport is what is wrong with a project's files.
type LintReport struct {
	Layout      Layout       `json:"layout"`
	Diagnostics []Diagnostic `json:"diagnostics"`
	Errors      int          `json:"errors"`
	Warnings    int          `json:"warnings"`
	Notes       int          `json:"notes"`
}

func (r LintReport) String() string {
	var b strings.Builder
	for _, d := range r.Diagnostics {
		fmt.Fprintln(&b, d)
	}
	return b.String() + text.Count(r.Errors, "error") + ", " + text.Count(r.Warnings, "warning")
}

// Lint checks the .godpowers folder in root, of any layout. With notes it
// also advises on the prose of PLAN.md and DECISIONS.md.
func Lint(ctx context.Context, root string, notes bool) (LintReport, error) {
	layout := LayoutOf(root)
	var found []Diagnostic
	switch layout {
	case V6:
		found = append(found, Diagnostic{Folder, 1, Warning, MigrateHint})
	case V7:
		v, err := (&Project{Root: root}).view(ctx)
		if err != nil {
			return LintReport{}, err
		}
		found = v.lint()
		if notes {
			found = slices.Concat(found, proseNotes(PlanFile, v.plan), proseNotes(DecisionsFile, v.decisions))
		}
	}
	return LintReport{layout, append([]Diagnostic{}, found...), len(only(Error, found)), len(only(Warning, found)), len(only(Note, found))}, nil
}

// MigrateHint is what to tell the user of a version 6 project.
const MigrateHint = "this is a Godpowers 6 project; `godpowers migrate --dry-run` shows how it would be converted"

func (v *view) lint() []Diagnostic {
	var loosened []Diagnostic
	if change := v.loosened(); change != "" {
		loosened = []Diagnostic{{StateFile, 1, Warning, change}}
	}
	return slices.Concat(v.state.Problems, loosened, lintPlan(v.plan), lintDecisions(v.decisions, v.committed().decisions), lintLedger(v.ledger))
}

func lintPlan(data []byte) []Diagnostic {
	if data == nil {
		return nil
	}
	r := report{file: PlanFile}
	body := sections(splitLines(data))
	for _, name := range []string{"Goal", "Slices"} {
		if body[strings.ToLower(name)] == nil {
			r.errorf(1, "there is no `## %s` section", name)
		}
	}
	for _, l := range body["requirements"] {
		if isPlaceholder(l.text) {
			r.warnf(l.number, "replace the template's requirement")
		} else if l.topItem() && !strings.Contains(strings.ToLower(l.text), "done when:") {
			r.warnf(l.number, "say how to tell that this is met, after `Done when:`")
		}
	}
	for _, l := range body["slices"] {
		item, _ := bullet(l.text)
		if isPlaceholder(l.text) {
			r.warnf(l.number, "replace the template's slice")
		} else if _, _, boxed := checkbox(item); l.topItem() && !boxed {
			r.warnf(l.number, "start a slice with `- [ ]`")
		}
	}
	return r.found
}

// isPlaceholder recognises, by their hashes, the lines of Godpowers 7's templates.
func isPlaceholder(s string) bool {
	sum := sha256.Sum256([]byte(s))
	switch hex.EncodeToString(sum[:8]) {
	case "1624c4f097fe47ea", "d05d34d7c92c65a5", "e93d3623686945b8":
		return true
	}
	return false
}

func lintDecisions(data, committed []byte) []Diagnostic {
	r := report{file: DecisionsFile}
	lines := splitLines(data)
	latest := ""
	for _, l := range lines {
		title, ok := heading(l.text)
		if !ok || l.indented {
			continue
		}
		date, title, _ := strings.Cut(title, ":")
		date = strings.TrimSpace(date)
		if _, err := time.Parse(time.DateOnly, date); err != nil || strings.TrimSpace(title) == "" {
			r.errorf(l.number, "head a decision `## YYYY-MM-DD: title`")
			continue
		}
		if date < latest {
			r.warnf(l.number, "%s comes after %s; the newest decision goes last", date, latest)
		}
		latest = max(latest, date)
	}
	// The committed lines must all be there still, in their order.
	for _, old := range splitLines(committed) {
		if old.text == "" {
			continue
		}
		at := slices.IndexFunc(lines, func(l line) bool { return l.text == old.text })
		if at < 0 {
			r.errorf(old.number, "a committed line was changed or removed; restore it and add a new decision: %s", old.text)
			break
		}
		lines = lines[at+1:]
	}
	return r.found
}

func lintLedger(l *ledger.Ledger) []Diagnostic {
	r := report{file: LedgerFile}
	for _, problem := range l.Errors {
		r.add(problem.Line, Error, problem.Message)
	}
	for _, problem := range l.Warnings {
		r.add(problem.Line, Warning, problem.Message)
	}
	return r.found
}
