package cli

import (
	"errors"
	"fmt"
	"strings"

	"godspeed/internal/proof"
)

func runInit(c *call) error {
	dir, err := c.dir()
	if err != nil {
		return err
	}
	result, err := proof.Init(dir, proof.InitOptions{
		Name: c.value("name"), Goal: c.value("goal"), Verify: c.value("verify"), NoAgentsMD: c.has("no-agents-md"),
	})
	if err != nil {
		return err
	}
	switch result.Status {
	case "legacy":
		return c.verdict(false, result, proof.MigrateHint)
	case "exists":
		return c.print(result, proof.StateFile+" exists already; nothing was changed.")
	}
	next := "The check is: " + *result.Verify
	if *result.Verify == "" {
		next = "No check was found. Set `verify:` in " + proof.StateFile + "."
	}
	return c.print(result, "Wrote "+strings.Join(result.Files, ", ")+".\n"+next)
}

func runStatus(c *call) error {
	root, err := c.root()
	if err != nil {
		return err
	}
	if layout := proof.LayoutOf(root); layout != proof.V7 {
		return c.print(proof.Place{Root: root, Layout: layout}, noProject(root))
	}
	status, err := (&proof.Project{Root: root}).Status(c.ctx)
	if err != nil {
		return err
	}
	return c.print(status, status.String())
}

func runLint(c *call) error {
	root, err := c.root()
	if err != nil {
		return err
	}
	report, err := proof.Lint(c.ctx, root, c.has("notes"))
	if err != nil {
		return err
	}
	return c.verdict(report.Errors == 0, report, report.String())
}

func runRecord(c *call) error {
	if len(c.words) != 1 || c.has("pass") == c.has("fail") || c.value("pass") != "" {
		return errors.New("usage: godpowers record review|harden|ship --pass|--fail --summary TEXT")
	}
	p, err := c.project()
	if err != nil {
		return err
	}
	record, err := p.Attest(proof.Kind(c.word()), c.has("pass"), c.value("summary"), "", c.tree(p))
	if err != nil {
		return err
	}
	return c.print(record, fmt.Sprintf("Recorded %s: %s.", record.Kind, record.Verdict))
}

// tree fingerprints the code for a record. Without git's answer it warns, and
// the record is bound to no code.
func (c *call) tree(p *proof.Project) proof.Tree {
	tree, err := p.Tree(c.ctx)
	if err != nil {
		c.warn("the record will not count, as the code has no fingerprint: " + err.Error())
	}
	return tree
}

func runGate(c *call) error {
	root, err := c.root()
	if err != nil {
		return err
	}
	p := &proof.Project{Root: root}
	current := proof.LayoutOf(root) == proof.V7
	switch c.word() {
	case "", "ship":
		gate := proof.GateReport{Checks: []proof.GateCheck{{Name: "project", Detail: noProject(root), Severity: proof.Error}}}
		if current {
			if gate, err = p.Gate(c.ctx); err != nil {
				return err
			}
		}
		return c.verdict(gate.OK, gate, gate.String())
	case "stop":
		stop := proof.StopVerdict{Reason: noProject(root)}
		if current {
			if stop, err = p.StopGate(c.ctx, self()); err != nil {
				return err
			}
		}
		return c.verdict(!stop.Block, stop, stop.Reason)
	}
	return fmt.Errorf("unknown gate %q; the gates are ship and stop", c.word())
}
