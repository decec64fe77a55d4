package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"godspeed/internal/base/text"
	"godspeed/internal/proof"
	"godspeed/internal/proof/host"
	"godspeed/internal/proof/skills"
)

func runInstall(c *call) error {
	hosts, err := c.hosts()
	if err != nil {
		return err
	}
	scope, program, err := machine()
	if err != nil {
		return err
	}
	if c.has("local") {
		if scope.Project, err = c.dir(); err != nil {
			return err
		}
	}
	if c.has("uninstall") || c.name == "uninstall" {
		results, err := host.Uninstall(hosts, scope)
		if err != nil {
			return err
		}
		return c.print(results, listResults("removed", results))
	}
	results, err := host.Install(hosts, scope, program)
	if err != nil {
		return err
	}
	return c.print(results, listResults("installed", results)+"\nThey run this program's copy at "+host.Binary(scope.Home)+".")
}

// hosts returns the hosts that the flags name.
func (c *call) hosts() (chosen []host.Host, err error) {
	var flags []string
	for _, h := range host.All() {
		flags = append(flags, h.Key)
		if c.has(h.Key) || c.has("all") {
			chosen = append(chosen, h)
		}
	}
	usage := "name an agent: --all, --" + strings.Join(flags, ", --")
	// A flag that is ignored here could send files to the wrong place.
	for flag := range c.flags {
		if !slices.Contains(append(flags, "all", "global", "local", "uninstall", "project", "json"), flag) {
			return nil, fmt.Errorf("unknown flag --%s; %s", flag, usage)
		}
	}
	out, isFile := c.stdout.(*os.File)
	switch {
	case c.has("local") && c.has("global"), c.has("project") && !c.has("local"):
		return nil, errors.New("choose --global, or --local [--project DIR]")
	case len(c.words) > 0:
		return nil, errors.New(usage)
	case len(chosen) > 0:
		return chosen, nil
	case isFile && term.IsTerminal(int(out.Fd())):
		return host.All()[:1], nil
	}
	return nil, errors.New(usage + "; `godpowers help` lists the other commands")
}

// machine returns the global scope and this program.
func machine() (host.Scope, host.Program, error) {
	home, noHome := os.UserHomeDir()
	path, noPath := os.Executable()
	return host.Scope{Home: home}, host.Program{Path: path, Version: Version}, errors.Join(noHome, noPath)
}

func listResults(verb string, results []host.Result) string {
	var lines []string
	for _, r := range results {
		lines = append(lines, fmt.Sprintf("%s (%s): %s %d skills and agents.", r.Name, r.Dir, verb, r.Files))
		if r.Hooks != "" {
			lines = append(lines, "  The hooks are in "+r.Hooks+".")
		}
		for _, note := range r.Notes {
			lines = append(lines, "  "+note)
		}
	}
	return strings.Join(lines, "\n")
}

// diagnosis is what doctor reports.
type diagnosis struct {
	Version  string        `json:"version"`
	Runtimes []host.Health `json:"runtimes"`
	Project  struct {
		proof.Place
		Errors   int `json:"errors"`
		Warnings int `json:"warnings"`
	} `json:"project"`
}

func runDoctor(c *call) error {
	scope, program, err := machine()
	if err != nil {
		return err
	}
	root, err := c.root()
	if err != nil {
		return err
	}
	lint, err := proof.Lint(c.ctx, root, false)
	if err != nil {
		return err
	}
	d := diagnosis{Version: Version, Runtimes: host.Examine(scope, program)}
	if scope.Project = root; root != scope.Home {
		d.Runtimes = append(d.Runtimes, host.Examine(scope, program)...)
	}
	d.Project.Place = proof.Place{Root: root, Layout: lint.Layout}
	d.Project.Errors, d.Project.Warnings = lint.Errors, lint.Warnings
	return c.print(d, d.String())
}

func (d diagnosis) String() string {
	var b strings.Builder
	fmt.Fprintln(&b, "godpowers", d.Version)
	for _, h := range d.Runtimes {
		state := "ok"
		if len(h.Problems) > 0 {
			state = fmt.Sprintf("%s. Run `godpowers --%s --%s`.", strings.Join(h.Problems, "; "), h.Key, h.Scope)
		}
		fmt.Fprintf(&b, "%s, %s: %s\n", h.Name, h.Scope, state)
	}
	if len(d.Runtimes) == 0 {
		b.WriteString("Nothing is installed, unless as a plugin; `godpowers --claude` or `--codex` does that.\n")
	}
	if d.Project.Layout != proof.V7 {
		return b.String() + noProject(d.Project.Root)
	}
	return b.String() + fmt.Sprintf("%s: %s, %s", d.Project.Root, text.Count(d.Project.Errors, "error"), text.Count(d.Project.Warnings, "warning"))
}

func runBudget(c *call) error {
	budget := skills.Measure(proof.AgentsNote)
	var lines []string
	for _, f := range budget.Files {
		lines = append(lines, fmt.Sprintf("%5d  %s", f.Tokens, f.Path))
	}
	lines = append(lines,
		fmt.Sprintf("%5d  tokens in all (limit %d)", budget.Corpus, budget.Limits.Corpus),
		fmt.Sprintf("%5d  always loaded (limit %d)", budget.AlwaysLoaded.Tokens, budget.Limits.AlwaysLoaded))
	return c.verdict(len(budget.Violations) == 0, budget, strings.Join(append(lines, budget.Violations...), "\n"))
}
