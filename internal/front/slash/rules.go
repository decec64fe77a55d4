package slash

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"godspeed/internal/guard/audit"
	"godspeed/internal/guard/policy"
	"godspeed/internal/store/settings"
)

func permissions(_ context.Context, env *Env, _ string) error {
	g := env.Session.Guard()
	mode := string(g.Policy.Mode())
	if g.Policy.Plan() {
		mode += ", with plan mode on"
	}
	status := g.Sandbox.Status()
	sandbox := strings.TrimSuffix(string(status.Level)+": "+strings.TrimSpace(status.Why+" "+status.Fix), ": ")
	if g.Policy.Mode() == policy.Yolo {
		sandbox = "not used in yolo mode, and nor are the rules"
	}
	rows := []string{"Mode\t" + mode, "Sandbox\t" + sandbox, "Workspace\t" + strings.Join(g.Workspace(), ", ")}
	rules := g.Policy.Rules()
	for _, r := range rules {
		rows = append(rows, string(r.Verdict)+"\t"+r.Text)
	}
	if len(rules) == 0 {
		rows = append(rows, "Rules\tnone; /remember adds one")
	}
	open := g.Policy.Openings()
	for _, list := range []struct {
		key    string
		values []string
	}{
		{policy.KeyRead, open.Read}, {policy.KeyWrite, open.Write}, {policy.KeyEnv, open.Env},
		{policy.KeyOutside, env.Options.Settings.Sandbox.Outside}, {policy.KeyNetwork, open.Hosts},
	} {
		for _, value := range list.values {
			rows = append(rows, list.key+"\t"+value)
		}
	}
	return env.table(rows...)
}

// newRule is what /remember is asked for.
type newRule struct {
	verdict policy.Verdict
	text    string
	project bool
}

func (r newRule) key() string { return "permissions." + string(r.verdict) }

func parseRule(args string) (newRule, error) {
	const flag = "--project"
	var r newRule
	word := func() (first string) {
		if first, args = cutWord(args); first == flag {
			r.project = true
			first, args = cutWord(args)
		}
		return first
	}
	switch r.verdict = policy.Verdict(strings.ToLower(word())); r.verdict {
	case "approve":
		r.verdict = policy.Allow
	case policy.Allow, policy.Ask, policy.Deny:
	default:
		return r, errUsage
	}
	args, before := strings.CutPrefix(args, flag)
	args, after := strings.CutSuffix(args, " "+flag)
	r.text, r.project = strings.TrimSpace(args), r.project || before || after
	switch {
	case r.text == "":
		return r, errUsage
	case strings.ContainsAny(r.text, "\r\n"):
		return r, errors.New("give one rule, on one line")
	}
	return r, policy.CheckRule(r.text)
}

func remember(ctx context.Context, env *Env, args string) error {
	r, err := parseRule(args)
	if err != nil {
		return err
	}
	g, cfg := env.Session.Guard(), env.Options.Settings
	if g.Learn(); env.redact(r.text) != r.text {
		return errors.New("the rule holds a secret, so it was not saved; put a * in its place")
	}
	name, _, _ := strings.Cut(r.text, "(")
	if !policy.Binds(name, env.Session.Tools()) && !env.UI.Confirm(ctx, fmt.Sprintf("No tool of this session is named %s (/tools lists them). Save the rule anyway?", name)) {
		return env.say("Nothing was saved.")
	}
	before := storedRules(env)
	file, scope := cfg.Files.Global, "global"
	if r.project {
		if file, scope = cfg.Files.Project, "project"; file == "" {
			file = cfg.Files.Private
		}
	}
	if err := g.Record(audit.Grant{Key: r.key(), Value: r.text, Scope: scope}); err != nil {
		return err
	}
	if err := saveRule(env, r); err != nil {
		return err
	}
	if err := g.Policy.AddRule(r.verdict, r.text); err != nil {
		return err
	}
	if r.verdict == policy.Deny {
		g.Rescan()
	}
	return env.say("%s %s is in force, and saved in %s.%s", r.verdict, r.text, g.Show(file), caveat(r, before, storedRules(env)))
}

func saveRule(env *Env, r newRule) error {
	cfg := env.Options.Settings
	if !r.project {
		return settings.Append(cfg.Files.Global, r.key(), r.text)
	}
	defer env.Session.Guard().Sandbox.Permit()()
	return cfg.AppendProject(r.key(), r.text)
}

// storedRules returns the settings that a new session would start with, or nil if they do not load.
func storedRules(env *Env) *settings.Config {
	cfg, err := settings.Load(settings.Source{Dir: env.Options.Settings.Dir, Home: env.Options.Home, Environ: env.Options.Settings.Environ})
	if err != nil {
		return nil
	}
	return cfg
}

// caveat says how later sessions will differ from this one. Only allow rules
// wait for trust, and only their lists replace one another.
func caveat(r newRule, before, after *settings.Config) string {
	if r.verdict != policy.Allow || before == nil || after == nil {
		return ""
	}
	allowed := after.Permissions.Allow
	lost := slices.DeleteFunc(before.Permissions.Allow, func(rule string) bool { return slices.Contains(allowed, rule) })
	switch applies := slices.Contains(allowed, r.text); {
	case !applies && r.project && !after.Trusted():
		return "\nLater sessions ignore it until you run `godspeed trust`."
	case !applies:
		return "\nLater sessions here will not have it: the project or the environment sets permissions.allow, which replaces that list."
	case len(lost) > 0:
		return "\nA project's allow list replaces your own, so later sessions here will not allow: " + strings.Join(lost, ", ")
	}
	return ""
}
