package cli

import (
	"cmp"
	"fmt"
	"strings"

	"godspeed/internal/base/text"
	"godspeed/internal/proof/migrate"
)

func runMigrate(c *call) error {
	root, err := c.root()
	if err != nil {
		return err
	}
	r, err := migrate.Run(root, migrate.Options{DryRun: c.has("dry-run"), NoAgentsMD: c.has("no-agents-md")})
	if err != nil {
		return err
	}
	if !r.OK {
		return c.verdict(false, r, r.Reason)
	}
	return c.print(r, fmt.Sprintf("Project %s, stage %s, check: %s\narchived in %s: %s\n%s",
		r.Project, r.Stage, cmp.Or(r.Verify, "none found"), r.ArchiveDir, strings.Join(r.Moves, ", "), c.listChanges(r.Context)))
}

func runClean(c *call) error {
	dir, err := c.dir()
	if err != nil {
		return err
	}
	changes, err := migrate.Clean(dir, c.has("dry-run"))
	if err != nil {
		return err
	}
	return c.print(changes, c.listChanges(changes))
}

func (c *call) listChanges(changes []migrate.Change) string {
	var b strings.Builder
	for _, change := range changes {
		fmt.Fprintf(&b, "%s: %s\n", change.Action, change.File)
	}
	b.WriteString(text.Count(len(changes), "instruction file") + " with Godpowers 6 blocks.")
	if c.has("dry-run") {
		b.WriteString(" This was a dry run: nothing was changed.")
	}
	return b.String()
}
