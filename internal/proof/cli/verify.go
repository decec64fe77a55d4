package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"godspeed/internal/proof"
)

const (
	defaultTimeout = 900 * time.Second
	maxTimeout     = 24 * time.Hour
)

func runVerify(c *call) error {
	p, err := c.project()
	if err != nil {
		return err
	}
	if c.has("waive") {
		return waive(c, p)
	}
	timeout, err := c.timeout()
	if err != nil {
		return err
	}
	command := cmp.Or(strings.TrimSpace(shellLine(c.words)), p.State.Check())
	if command == "" {
		return fmt.Errorf("no check is declared; set `verify:` in %s, or give a command", proof.StateFile)
	}
	declared := command == p.State.Check()
	record, run, err := c.verify(p, command, c.tree(p), timeout)
	// The pass of a check that fixes or generates files says nothing about the
	// code it leaves. Any other command may be one that must not run twice.
	if err == nil && declared && record.OK && record.Changed {
		c.warn("the check changed files, so it runs once more on the result")
		record, run, err = c.verify(p, command, run.After, timeout)
	}
	if err != nil {
		return err
	}
	switch {
	case !record.OK:
	case !declared:
		c.warn("this is not the declared check, so the gates do not count it")
	case record.Changed:
		c.warn("the check changed files again, so its pass does not count; have git ignore what it writes")
	}
	return c.verdict(record.OK, record, describeRun(record, run))
}

func (c *call) verify(p *proof.Project, command string, before proof.Tree, timeout time.Duration) (*proof.Record, proof.Run, error) {
	run, err := c.runCheck(p.Root, command, timeout)
	if err != nil {
		return nil, run, err
	}
	run.Before, run.Claim = before, c.value("claim")
	if before.Hash != "" {
		run.After = c.tree(p)
	}
	record, err := p.RecordVerify(run)
	return record, run, err
}

func describeRun(record *proof.Record, run proof.Run) string {
	summary := fmt.Sprintf("%s (%s)", record.Command, run.Duration.Round(time.Millisecond))
	if record.OK {
		return "PASS " + summary
	}
	outcome := fmt.Sprintf("FAIL %s: exit %d", summary, run.Exit)
	switch {
	case run.TimedOut:
		outcome = "FAIL " + summary + ": timed out; --timeout SECONDS allows more"
	case run.Exit == -1:
		outcome = "FAIL " + summary + ": ended by a signal"
	}
	return strings.TrimLeft(strings.TrimRight(record.Tail, "\n")+"\n"+outcome, "\n")
}

func (c *call) timeout() (time.Duration, error) {
	if !c.has("timeout") {
		return defaultTimeout, nil
	}
	seconds, err := strconv.ParseFloat(c.value("timeout"), 64)
	if err != nil || !(seconds > 0 && seconds <= maxTimeout.Seconds()) {
		return 0, fmt.Errorf("--timeout takes seconds, more than 0 and at most %.0f", maxTimeout.Seconds())
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

func waive(c *call, p *proof.Project) error {
	if len(c.words) > 0 {
		return errors.New("--waive takes one quoted reason, and no command")
	}
	tree := c.tree(p)
	record, err := p.Waive(c.value("waive"), tree)
	if err != nil {
		return err
	}
	if evidence, err := p.Evidence(tree); err == nil && evidence.Check == proof.Fail {
		c.warn("the check failed on this code, and a waiver does not lift a failure")
	}
	return c.print(record, "Recorded a waiver: "+record.Reason)
}
