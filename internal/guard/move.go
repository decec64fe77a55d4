package guard

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"godspeed/internal/base/files"
	"godspeed/internal/guard/policy"
	"godspeed/internal/proof"
	"godspeed/internal/tool"
)

// What one move may take along. All of it is saved first, for a rewind.
const (
	maxMovedEntries = 20_000
	maxMovedBytes   = 128 << 20
)

// cargo returns from and all that is below it, following no link.
func (g *Guard) cargo(from string) (entries []string, err error) {
	var size int64
	err = filepath.WalkDir(from, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		if entries, size = append(entries, path), size+info.Size(); len(entries) > maxMovedEntries || size > maxMovedBytes {
			return fmt.Errorf("%s is more than can be saved for a rewind (%d MiB in %d files), so it was not moved; use mv in shell",
				g.Show(from), maxMovedBytes>>20, maxMovedEntries)
		}
		return nil
	})
	return entries, err
}

// guardMoves tightens the decision by each file that a move takes along, at its
// old place and its new one: a rule binds a path, and a move would shake it off.
func (t *Ticket) guardMoves(edits []tool.Edit) error {
	for _, e := range edits {
		if e.From == "" || t.Decision.Verdict == policy.Deny {
			continue
		}
		entries, err := t.guard.cargo(e.From)
		if err != nil {
			return err
		}
		if t.cargo == nil {
			t.cargo = map[string][]string{}
		}
		t.cargo[e.From] = entries
		for _, path := range entries {
			t.guardPlaces(path, e.Path+path[len(e.From):])
		}
	}
	return nil
}

func (t *Ticket) guardPlaces(places ...string) {
	rules, d := t.guard.Policy, &t.Decision
	if d.Verdict == policy.Deny || rules.Mode() == policy.Yolo {
		return
	}
	evidence := func(name string) bool {
		return slices.ContainsFunc(places, func(path string) bool { return named(path, name) })
	}
	own := rules.Decide(policy.Request{Tool: tool.Spec{Name: t.Tool}, Subject: t.action.Subject, Effects: tool.Effects{Writes: places}})
	switch {
	case own.Verdict == policy.Deny:
		*d = own
	case evidence(proof.LedgerFile):
		*d = policy.Decision{Verdict: policy.Deny, Reason: "only the program writes " + proof.LedgerFile}
	case evidence(proof.StateFile):
		*d = policy.Decision{Verdict: policy.Ask, Review: true, Reason: "it moves " + proof.StateFile + ", which decides what counts as done"}
	case own.Verdict == policy.Ask && (d.Verdict == policy.Allow || d.Edits && !own.Edits):
		*d = own
	}
}

// move renames e.From, provided that it holds nothing but what was judged.
func (t *Ticket) move(e tool.Edit) error {
	g := t.guard
	entries, err := g.cargo(e.From)
	if err != nil {
		return err
	}
	if !slices.Equal(entries, t.cargo[e.From]) {
		return fmt.Errorf("%s changed while the move waited", g.Show(e.From))
	}
	if err := g.Journal.Move(t.scope.Turn, e.From, e.Path, entries); err != nil {
		return unsaved(err)
	}
	if err := files.RenameExact(e.From, e.Path); err != nil {
		return err
	}
	for _, m := range g.readMoved() {
		if files.Within(e.From, m.Path) {
			g.keepMoved(moved{e.Path + m.Path[len(e.From):], m.Mark})
		}
	}
	return nil
}
