package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"godspeed/internal/agent"
	"godspeed/internal/guard"
	"godspeed/internal/guard/policy"
)

func permissionsCommand() *cobra.Command {
	var p project
	var plan bool
	explain := &cobra.Command{
		Use:   "explain CALL",
		Short: "Say whether a call would be allowed, asked about or denied, and why",
		Example: `  godspeed permissions explain 'shell(git push --force)'
  godspeed permissions explain --permission-mode auto 'file_edit(main.go)'`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return explainCall(&p, args[0], plan) },
	}
	p.policyFlags(explain, policy.Normal)
	explain.Flags().BoolVar(&plan, "plan", false, "judge as in plan mode")
	return group("permissions", "Understand what may run", explain)
}

// openGuard returns a guard that judges and runs nothing.
func (p *project) openGuard() (*guard.Guard, agent.Options, error) {
	opts, err := p.load()
	if err != nil {
		return nil, opts, err
	}
	cfg := opts.Settings
	warnSettings(cfg)
	cfg.PermissionMode = cmp.Or(cfg.PermissionMode, string(policy.Normal))
	g, err := guard.New(guard.Config{Settings: cfg, Home: opts.Home, AddDirs: opts.AddDirs, Notice: warn})
	if err != nil {
		return nil, opts, invalid(err)
	}
	return g, opts, nil
}

func explainCall(p *project, call string, plan bool) error {
	g, opts, err := p.openGuard()
	if err != nil {
		return err
	}
	defer g.Close()
	g.Policy.SetPlan(plan)
	tools, err := agent.Tools(opts, g)
	if err != nil {
		return invalid(err)
	}
	d, err := g.Explain(tools, call)
	if err != nil {
		return invalid(err)
	}
	say("%s", d.Verdict)
	say("%s", guard.Sentence(d.Reason))
	if d.Review && d.Verdict == policy.Allow {
		say("Its diff is reviewed first.")
	}
	if remedy := guard.Remedy(d.Grants); remedy != "" {
		say("%s", strings.TrimSpace(remedy))
	}
	say("Mode: %s.", g.Policy.Mode())
	return nil
}
