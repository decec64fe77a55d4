package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"godspeed/internal/base/text"
	"godspeed/internal/tool"
)

type patchArgs struct {
	Diff   string `json:"diff"`
	DryRun bool   `json:"dry_run"`
}

// Patch returns the diff_apply tool.
func Patch(tracker *Tracker) tool.Tool {
	spec := tool.Spec{
		Name:    "diff_apply",
		Aliases: []string{"apply_patch"},
		Tier:    tool.Low,
		Description: "Change, add, delete or rename several files with one patch. It takes a unified diff or the *** Begin Patch format, " +
			"and changes all files or none. Hunks are placed by their context, so line numbers and counts may be wrong.",
		Schema: []byte(`{"type":"object","properties":{"diff":{"type":"string"},` +
			`"dry_run":{"type":"boolean","description":"Only check that it applies"}},"required":["diff"]}`),
		Examples: []string{
			`{"diff":"--- a/app.py\n+++ b/app.py\n@@ -1,2 +1,2 @@\n def total(a, b):\n-    return a - b\n+    return a + b\n"}`,
			`{"diff":"*** Begin Patch\n*** Add File: notes.txt\n+first line\n*** Delete File: old.txt\n*** End Patch"}`,
		},
	}
	c := &changer{tracker: tracker}
	return tool.Func(spec, func(paths tool.Paths, args patchArgs) (*tool.Action, error) {
		sections, err := parsePatch(args.Diff)
		if err != nil {
			return nil, err
		}
		touched, err := resolveSections(paths, sections)
		if err != nil {
			return nil, err
		}
		var names []string
		for _, path := range touched {
			names = append(names, paths.Show(path))
		}
		return c.patchAction(strings.Join(names, ", "), touched, sections, args.DryRun), nil
	})
}

// resolveSections gives the sections real paths, and returns each of those once.
func resolveSections(paths tool.Paths, sections []section) (touched []string, err error) {
	for i := range sections {
		s := &sections[i]
		if s.from == "" && s.to == "" {
			return nil, errors.New("a file in the diff has no name; give it on the lines `--- a/PATH` and `+++ b/PATH`")
		}
		resolve := paths.Resolve
		if s.from != s.to { // deleting or renaming a link must not reach its target
			resolve = func(path string) (string, error) { return resolveEntry(paths, path) }
		}
		for _, name := range []*string{&s.from, &s.to} {
			if *name == "" {
				continue
			}
			if *name, err = resolve(*name); err != nil {
				return nil, err
			}
			if !slices.Contains(touched, *name) {
				touched = append(touched, *name)
			}
		}
	}
	return touched, nil
}

func (c *changer) patchAction(subject string, touched []string, sections []section, dryRun bool) *tool.Action {
	var w *workbench
	plan := func(ctx context.Context, view tool.View) (edits []tool.Edit, err error) {
		w = &workbench{changer: c, view: view, at: map[string]*draft{}}
		if edits, err = w.plan(ctx, sections); err != nil {
			return nil, fmt.Errorf("no file was changed: %w", err)
		}
		return edits, nil
	}
	if dryRun {
		return &tool.Action{Subject: subject, Effects: tool.Effects{Reads: touched}, Run: func(ctx context.Context, host tool.Host) (tool.Result, error) {
			_, err := plan(ctx, host)
			return tool.Result{Text: "Dry run: the patch applies, and nothing was written.\n" + strings.Join(w.report, "\n"), Summary: "dry run"}, err
		}}
	}
	return &tool.Action{Subject: subject, Effects: tool.Effects{Writes: touched}, Plan: plan, Run: func(context.Context, tool.Host) (tool.Result, error) {
		seen := map[string]string{}
		for _, d := range w.drafts {
			if d.present && d.written != nil {
				maps.Copy(seen, c.tracker.saw(d.place, d.written))
			}
		}
		report := "Applied the patch.\n" + strings.Join(w.report, "\n") + "\n" + nextStep
		return tool.Result{Text: report, Summary: text.Count(len(w.report), "file"), Seen: seen}, nil
	}}
}

// draft is a file as the sections so far have left it.
type draft struct {
	*target        // as it is on disk
	place   string // where it is now
	present bool
	content string
	gitMode string
	loose   []string
	written []byte
}

// workbench applies a patch in memory.
type workbench struct {
	*changer
	view   tool.View
	at     map[string]*draft
	drafts []*draft // by their last use
	report []string
}

func (w *workbench) plan(ctx context.Context, sections []section) ([]tool.Edit, error) {
	for _, s := range sections {
		if err := w.apply(s); err != nil {
			return nil, err
		}
	}
	// Names are freed before they are taken again.
	var changes, moves, additions []tool.Edit
	for _, d := range w.drafts {
		edit, needed, err := w.finish(ctx, d)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", d.name, err)
		case edit.Creates:
			additions = append(additions, edit)
		case needed:
			changes = append(changes, edit)
		}
		if d.exists && d.present && d.place != d.path {
			moves = append(moves, tool.Edit{Path: d.place, From: d.path})
		}
	}
	if len(w.report) == 0 {
		return nil, errors.New("the patch leaves every file as it is; start removed lines with - and added ones with +")
	}
	return slices.Concat(changes, moves, additions), nil
}

// take returns the draft at path, which it loads on first use.
func (w *workbench) take(path string) (*draft, error) {
	d, known := w.at[path]
	if !known {
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return nil, fmt.Errorf("%s is a symbolic link; rename it with file_move, or remove it with shell", w.view.Show(path))
		}
		t, err := w.load(w.view, path)
		if err != nil {
			return nil, err
		}
		d = &draft{target: t, place: path, present: t.exists, content: t.text}
	}
	w.at[path], w.drafts = d, append(slices.DeleteFunc(w.drafts, func(other *draft) bool { return other == d }), d)
	return d, nil
}

func (w *workbench) apply(s section) error {
	d, err := w.take(cmp.Or(s.from, s.to))
	if err != nil {
		return err
	}
	onlyAdds := s.from == s.to && len(s.hunks) > 0 && !slices.ContainsFunc(s.hunks, func(h hunk) bool { return h.before != "" || !h.numbered || h.line > 0 })
	d.gitMode = cmp.Or(s.mode, d.gitMode)
	switch {
	case s.mode != "" && !strings.HasPrefix(s.mode, "100"):
		return fmt.Errorf("%s would be a link or a submodule; make it with shell", d.name)
	case s.from == "" && d.content != "":
		return fmt.Errorf("%s already exists; patch it, or replace it with file_write", d.name)
	case s.from == "", !d.present && onlyAdds:
		return d.create(s.hunks)
	case !d.present:
		return fmt.Errorf("%s does not exist; paths start at the project folder, and a new file has `--- /dev/null`", w.view.Show(s.from))
	}
	content, loose, err := d.patch(d.content, s.hunks)
	if err != nil {
		return err
	}
	d.content, d.loose = content, append(d.loose, loose...)
	switch {
	case s.to == "" && len(s.hunks) > 0 && strings.TrimSpace(content) != "":
		return fmt.Errorf("%s holds more than the lines that the patch removes, so it is not deleted; read it again", d.name)
	case s.to == "":
		d.present, d.content = false, ""
	case s.to != s.from:
		return w.rename(d, s.to)
	}
	return nil
}

func (d *draft) create(hunks []hunk) (err error) {
	var content string
	for _, h := range hunks {
		if content += h.after; h.openAfter {
			content = strings.TrimSuffix(content, "\n")
		}
	}
	d.present = true
	d.content, _, err = d.write(content)
	return err
}

func (w *workbench) rename(d *draft, to string) error {
	taken, err := w.take(to)
	if err != nil {
		return err
	}
	if taken.present {
		return fmt.Errorf("%s cannot be renamed to %s, which exists; delete that earlier in the patch", d.name, w.view.Show(to))
	}
	w.at[d.place] = &draft{target: &target{view: w.view, path: d.place, name: w.view.Show(d.place)}, place: d.place}
	w.at[to], d.place = d, to
	return nil
}

// finish checks a draft, reports it, and returns the edit to its content and mode, if it needs one.
func (w *workbench) finish(ctx context.Context, d *draft) (edit tool.Edit, needed bool, err error) {
	if !d.present {
		if d.exists {
			w.report = append(w.report, "Deleted "+d.name)
		}
		return tool.Edit{Path: d.path, Before: d.data, Deletes: true}, d.exists, nil
	}
	if d.content != d.text {
		if err := w.check(ctx, d.target, d.content); err != nil {
			return edit, false, err
		}
	}
	d.written = d.format.encode(d.content)
	if !d.exists {
		w.report = append(w.report, "Created "+w.view.Show(d.place))
		return tool.Edit{Path: d.place, After: d.written, Creates: true, Mode: d.newMode(0o666)}, true, nil
	}
	edit = tool.Edit{Path: d.path, Before: d.data, After: d.written, Mode: d.newMode(d.mode)}
	needed = d.content != d.text || edit.Mode != 0
	line := "Changed " + d.name
	if d.place != d.path {
		line = "Renamed " + d.name + " to " + w.view.Show(d.place)
	}
	if needed || d.place != d.path {
		w.report = append(w.report, strings.Join(append([]string{line}, d.loose...), "; "))
	}
	return edit, needed, nil
}

// newMode returns the permission bits that the patch makes of was, or 0 if they stay.
func (d *draft) newMode(was fs.FileMode) fs.FileMode {
	switch executable := was&0o100 != 0; {
	case d.gitMode == "100755" && !executable:
		return was | was&0o444>>2
	case d.gitMode == "100644" && executable:
		return was &^ 0o111
	}
	return 0
}
