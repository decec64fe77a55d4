package agent

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"godspeed/internal/agent/done"
	"godspeed/internal/base/text"
	"godspeed/internal/guard/audit"
	"godspeed/internal/proof"
	"godspeed/internal/proof/skills"
	"godspeed/internal/tool"
)

type godpowersArgs struct {
	Action  string `json:"action"`
	Pass    *bool  `json:"pass"`
	Summary string `json:"summary"`
}

// godpowersTool gives the model what other agents get from the godpowers binary.
func (s *Session) godpowersTool() tool.Tool {
	spec := tool.Spec{
		Name: "godpowers",
		Tier: tool.ReadOnly, // what it runs is judged by itself, and the ledger is the program's own
		Description: "Work with the project's .godpowers state and evidence. verify runs the check; review and harden have the program " +
			"start a reviewer and record its verdict; gate says what blocks a release; ship records one.",
		Schema: []byte(`{"type":"object","properties":{"action":{"type":"string","enum":["status","init","lint","gate","verify","review","harden","ship"]},` +
			`"pass":{"type":"boolean","description":"For ship"},` +
			`"summary":{"type":"string","description":"For ship"}},"required":["action"]}`),
		Examples: []string{`{"action":"verify"}`},
	}
	return tool.Func(spec, func(paths tool.Paths, args godpowersArgs) (*tool.Action, error) {
		action := &tool.Action{Subject: args.Action, Run: func(ctx context.Context, _ tool.Host) (tool.Result, error) {
			answer, ok, err := s.godpowers(ctx, args)
			return tool.Result{Text: answer, Summary: text.Line(answer, 80), IsError: !ok}, err
		}}
		if args.Action != "init" || s.guard.Project() != nil {
			return action, nil
		}
		for _, name := range []string{proof.StateFile, proof.DecisionsFile, ".gitattributes", "AGENTS.md"} {
			path, err := paths.Resolve(name)
			if err != nil {
				return nil, err
			}
			action.Effects.Writes = append(action.Effects.Writes, path)
		}
		return action, nil
	})
}

func (s *Session) godpowers(ctx context.Context, args godpowersArgs) (answer string, ok bool, err error) {
	project := s.guard.Project()
	switch {
	case args.Action == "verify":
		v, err := s.checker.Verify(ctx, false)
		return v.Report(), v.Status == done.Passed, err
	case args.Action == "review":
		return s.review(ctx, proof.Review, "god-reviewer")
	case args.Action == "harden":
		return s.review(ctx, proof.Harden, "god-security-auditor")
	case project == nil && args.Action == "init":
		answer, err = s.initProject()
		return answer, true, err
	case project == nil:
		return "This project has no .godpowers folder. The action init makes one.", args.Action == "status", nil
	case args.Action == "lint":
		report, err := proof.Lint(ctx, project.Root, false)
		return report.String(), report.Errors == 0, err
	case args.Action == "gate":
		report, err := project.Gate(ctx)
		return report.String(), report.OK, err
	case args.Action == "ship":
		return s.ship(ctx, project, args)
	}
	status, err := project.Status(ctx)
	return status.String(), true, err
}

func (s *Session) initProject() (string, error) {
	defer s.guard.Sandbox.Permit()()
	result, err := proof.Init(s.guard.Dir(), proof.InitOptions{})
	switch {
	case err != nil:
		return "", err
	case result.Status == "legacy":
		return "", errors.New(proof.MigrateHint)
	}
	return "Wrote " + strings.Join(result.Files, ", ") + ".", s.guard.FindProject()
}

func (s *Session) ship(ctx context.Context, project *proof.Project, args godpowersArgs) (string, bool, error) {
	if args.Pass == nil || strings.TrimSpace(args.Summary) == "" {
		return "", false, errors.New("ship needs pass and summary")
	}
	gate, err := project.Gate(ctx)
	if err != nil || *args.Pass && !gate.OK {
		return "Nothing was recorded, as the gate is blocked.\n" + gate.String(), false, err
	}
	tree, err := project.Tree(ctx)
	if err == nil {
		err = s.attest(proof.Ship, *args.Pass, args.Summary, "", tree)
	}
	return "Recorded.", true, err
}

// attest adds a verdict on tree to the project's ledger.
func (s *Session) attest(kind proof.Kind, pass bool, summary, reviewer string, tree proof.Tree) error {
	if s.guard.Policy.Plan() {
		return errors.New("nothing is recorded in plan mode")
	}
	summary = s.guard.Secrets.Redact(summary)
	if err := s.guard.Record(audit.Note{Event: string(kind), Text: fmt.Sprintf("pass: %t; %s", pass, text.Line(summary, 500))}); err != nil {
		return err
	}
	defer s.guard.Sandbox.Permit()()
	_, err := s.guard.Project().Attest(kind, pass, summary, reviewer, tree)
	return err
}

// projectBrief returns what the system prompt says of a project that keeps state.
func (s *Session) projectBrief(ctx context.Context) string {
	project := s.guard.Project()
	if project == nil || s.parent != nil {
		return ""
	}
	return s.guard.Secrets.Redact(fmt.Sprintf("\n# Godpowers (%s)\n\n%s\n\n%s\n",
		s.guard.Show(filepath.Join(project.Root, proof.Folder)), project.Brief(ctx), skills.Shared().Body(skills.Builtin)))
}
