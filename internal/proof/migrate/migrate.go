// Package migrate converts a Godpowers 6 project, and cleans up after it.
package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"godspeed/internal/base/files"
	"godspeed/internal/base/text"
	"godspeed/internal/base/toolchain"
	"godspeed/internal/proof"
)

// Options are the choices for Run.
type Options struct{ DryRun, NoAgentsMD bool }

// Result says what Run did, or would do.
type Result struct {
	OK bool `json:"ok"`
	// Reason is set unless OK, and Conversion only if OK.
	Reason string `json:"reason,omitempty"`
	*Conversion
	Root   string `json:"root"`
	Agents string `json:"agents,omitempty"` // what became of the note in AGENTS.md
}

// Conversion describes the new project, and where the old one goes.
type Conversion struct {
	Project    string   `json:"project"`
	Stage      string   `json:"stage"`
	Verify     string   `json:"verify"`
	ArchiveDir string   `json:"archiveDir"`
	Moves      []string `json:"moves"`
	Docs       Docs     `json:"docs"`
	Context    []Change `json:"context"`
}

// Docs are the old documents that the new files link to, relative to the
// archive, or nil where there is none.
type Docs struct {
	PRD      *string `json:"prd"`
	Arch     *string `json:"arch"`
	Roadmap  *string `json:"roadmap"`
	Findings *string `json:"findings"`
	Todos    *string `json:"todos"`
}

// Run archives the version 6 project in root, and starts a current one that
// links to its documents.
func Run(root string, options Options) (Result, error) {
	switch proof.LayoutOf(root) {
	case proof.V7:
		return Result{Reason: "the project is converted already", Root: root}, nil
	case proof.NoLayout:
		return Result{Reason: "there is no Godpowers 6 project in " + root, Root: root}, nil
	}
	c, err := plan(root)
	result := Result{OK: true, Conversion: c, Root: root}
	if err != nil || options.DryRun {
		return result, err
	}
	if err := c.archive(root); err != nil {
		return result, err
	}
	if err := c.create(root); err != nil {
		return result, fmt.Errorf("%w; the old files are in %s", err, c.ArchiveDir)
	}
	if err := apply(root, c.Context); err != nil {
		return result, err
	}
	_, result.Agents, err = proof.Share(root, !options.NoAgentsMD)
	return result, err
}

func plan(root string) (*Conversion, error) {
	folder := filepath.Join(root, proof.Folder)
	state, err := readState(filepath.Join(folder, "state.json"))
	if err != nil {
		return nil, err
	}
	doc := func(name string) *string {
		for _, ext := range []string{".mdx", ".md"} {
			if _, err := os.Stat(filepath.Join(folder, name+ext)); err == nil {
				return new(name + ext)
			}
		}
		return nil
	}
	c := &Conversion{
		Project:    cmp.Or(text.Line(state.Project.Name, 200), text.Line(filepath.Base(root), 200)),
		Stage:      state.stage(),
		ArchiveDir: filepath.Join(folder, "archive", "v6"),
		Docs:       Docs{doc("prd/PRD"), doc("arch/ARCH"), doc("roadmap/ROADMAP"), doc("harden/FINDINGS"), doc("todos/TODOS")},
	}
	c.Verify, _ = toolchain.Detect(root)
	if _, err := os.Lstat(c.ArchiveDir); err == nil {
		c.ArchiveDir += fmt.Sprint("-", time.Now().UnixMilli())
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if entry.Name() != "archive" {
			c.Moves = append(c.Moves, entry.Name())
		}
	}
	c.Context, err = planClean(root)
	return c, err
}

// archive moves the old files, all or none, and copies the instruction files that will change.
func (c *Conversion) archive(root string) error {
	folder := filepath.Join(root, proof.Folder)
	err := os.MkdirAll(c.ArchiveDir, 0o777)
	var moved []string
	for _, name := range c.Moves {
		if err == nil {
			err = os.Rename(filepath.Join(folder, name), filepath.Join(c.ArchiveDir, name))
		}
		if err == nil {
			moved = append(moved, name)
		}
	}
	for _, change := range c.Context {
		copied := filepath.Join(c.ArchiveDir, "instruction-files", change.File)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(copied), 0o777)
		}
		if err == nil {
			err = files.Replace(copied, change.before, 0o666)
		}
	}
	if err != nil {
		for _, name := range moved {
			err = errors.Join(err, os.Rename(filepath.Join(c.ArchiveDir, name), filepath.Join(folder, name)))
		}
		os.Remove(c.ArchiveDir) // only if it is empty again
	}
	return err
}

// create writes the new project's files.
func (c *Conversion) create(root string) error {
	archive := path.Join("archive", filepath.Base(c.ArchiveDir))
	// links fills layout with a link to each document that exists.
	links := func(layout string, docs ...*string) (all []string) {
		for _, doc := range docs {
			if doc != nil {
				all = append(all, fmt.Sprintf(layout, fmt.Sprintf("[%s](%s/%[1]s)", *doc, archive)))
			}
		}
		return all
	}
	goal := strings.Join(links("Deliver what %s describes.", c.Docs.PRD), "")
	plan := "# Plan\n\n## Goal\n" + goal + "\n\n## Requirements\n\n## Non-goals\n\n## Design\n" +
		strings.Join(links("- See %s.\n", c.Docs.PRD, c.Docs.Arch, c.Docs.Roadmap), "") + "\n## Slices\n\n## Open questions\n"
	decisions := fmt.Sprintf("%s\n## %s: Convert from Godpowers 6\nContext: The project was kept in the version 6 layout.\n"+
		"Decision: Move those files to %s and go on at the %s stage.\n"+
		"Why: Old results are tied to no exact code, so no risks or evidence were carried over.\n",
		proof.DecisionsHeader, time.Now().UTC().Format(time.DateOnly), archive, c.Stage)
	for name, content := range map[string]string{proof.PlanFile: plan, proof.DecisionsFile: decisions} {
		if err := files.Replace(filepath.Join(root, name), []byte(content), 0o666); err != nil {
			return err
		}
	}
	_, err := proof.Create(root, proof.NewState{
		Project: c.Project, Stage: c.Stage, Verify: c.Verify, Goal: goal,
		Now:  append([]string{"Converted from Godpowers 6."}, links("Carry over what is still open in %s.", c.Docs.Findings, c.Docs.Todos)...),
		Next: []string{"Write the remaining work in PLAN.md, and run the check."},
	})
	return err
}
