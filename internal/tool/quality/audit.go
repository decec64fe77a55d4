package quality

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"godspeed/internal/base/text"
	"godspeed/internal/tool"
)

type auditArgs struct {
	Manager string `json:"manager"`
	Target  string `json:"target"`
}

// DepAudit returns the dep_audit tool.
func DepAudit() tool.Tool {
	spec := tool.Spec{
		Name: "dep_audit",
		Tier: tool.ReadOnly,
		Description: "List the known vulnerabilities of the project's dependencies, with the versions that fix them. " +
			"It uses pip-audit, npm audit or cargo-audit, which ask a database on the network.",
		Schema: []byte(`{"type":"object","properties":{"manager":{"type":"string","enum":["auto","pip","npm","cargo"],"description":"Default auto: all that apply"},` +
			`"target":{"type":"string","description":"A package's folder. Default: the project"}}}`),
		Examples: []string{`{}`, `{"manager":"npm","target":"web"}`},
	}
	return tool.Func(spec, func(paths tool.Paths, args auditArgs) (*tool.Action, error) {
		return about(paths, args.Target, func(ctx context.Context, t target) (tool.Result, error) {
			return audit(ctx, t, cmp.Or(args.Manager, "auto"))
		})
	})
}

// auditor is how one package manager's dependencies are audited.
type auditor struct {
	manager string
	dir     string // "" if the project has nothing for it to read
	argv    []string
	// parse returns a line for each vulnerability, and notes on what was left out.
	parse func(output []byte) (lines, notes []string, ok bool)
}

func auditors(t target) []auditor {
	pip := auditor{"pip", "", []string{"pip-audit", "--format=json", "--progress-spinner=off"}, parsePipAudit}
	if venv := t.place.Environment(); venv != "" {
		versioned, _ := fs.Glob(os.DirFS(venv), "lib/*/site-packages")
		site := filepath.Join(venv, cmp.Or(append(versioned, "Lib/site-packages")...))
		pip.dir, pip.argv = filepath.Dir(venv), append(pip.argv, "--path="+argument(filepath.Dir(venv), site))
	} else {
		// Left to resolve the requirements, pip-audit would download and build them.
		pip.dir, pip.argv = t.place.Nearest("requirements.txt"), append(pip.argv, "--no-deps", "--disable-pip", "--requirement=requirements.txt")
	}
	return []auditor{
		pip,
		{"npm", t.place.Nearest("package-lock.json npm-shrinkwrap.json"), []string{"npm", "audit", "--json", "--no-update-notifier"}, parseNpmAudit},
		{"cargo", t.place.Nearest("Cargo.lock"), []string{"cargo-audit", "audit", "--json"}, parseCargoAudit},
	}
}

// audit runs each auditor that applies. One that fails does not hide what the others found.
func audit(ctx context.Context, t target, manager string) (result tool.Result, err error) {
	var texts, summaries []string
	var failures []error
	for _, a := range auditors(t) {
		if a.dir == "" || manager != "auto" && manager != a.manager {
			continue
		}
		r, err := a.run(ctx, t)
		if ctx.Err() != nil {
			return result, err
		}
		if err != nil {
			failures, r = append(failures, err), tool.Result{Text: "Not audited: " + err.Error(), Summary: a.manager + ": not audited", IsError: true}
		}
		texts, summaries, result.IsError = append(texts, r.Text), append(summaries, r.Summary), result.IsError || r.IsError
	}
	switch len(texts) {
	case 0:
		return result, errors.New("found nothing to audit: pip needs a virtual environment or a requirements.txt with exact versions, " +
			"npm a package-lock.json, and cargo a Cargo.lock")
	case len(failures):
		return result, errors.Join(failures...)
	}
	result.Text, result.Summary = strings.Join(texts, "\n\n"), strings.Join(summaries, "; ")
	return result, nil
}

func (a auditor) run(ctx context.Context, t target) (tool.Result, error) {
	out, err := t.exec(ctx, tool.Program{Argv: a.argv, Dir: a.dir, Timeout: scanLimit})
	if err != nil {
		return tool.Result{}, err
	}
	lines, notes, ok := a.parse(out.Stdout)
	if !ok {
		return tool.Result{}, t.failed(a.argv[0], out)
	}
	for i, line := range lines {
		lines[i] = text.Line(t.Redact(line), 300)
	}
	result := report(a.manager, "known flaw", lines)
	result.Text = strings.TrimSpace(result.Text + "\n" + list(notes))
	return result, nil
}

func fixedIn(versions []string) string {
	if len(versions) == 0 {
		return "no fix yet"
	}
	return "fixed in " + strings.Join(versions, ", ")
}

func parsePipAudit(output []byte) (lines, notes []string, ok bool) {
	var r struct {
		Dependencies []struct {
			Name, Version string
			Skipped       string `json:"skip_reason"`
			Vulns         []struct {
				ID, Description string
				Aliases         []string
				Fixes           []string `json:"fix_versions"`
			}
		}
	}
	if json.Unmarshal(output, &r) != nil {
		return nil, nil, false
	}
	if len(r.Dependencies) == 0 {
		notes = []string{"It found no dependency to audit."}
	}
	for _, d := range r.Dependencies {
		if d.Skipped != "" {
			notes = append(notes, "Not audited: "+d.Name+": "+text.Line(d.Skipped, 200))
		}
		for _, v := range d.Vulns {
			lines = append(lines, fmt.Sprintf("%s %s: %s (%s): %s", d.Name, d.Version, strings.Join(append([]string{v.ID}, v.Aliases...), " "), fixedIn(v.Fixes), v.Description))
		}
	}
	return lines, notes, r.Dependencies != nil
}

func parseNpmAudit(output []byte) (lines, notes []string, ok bool) {
	var r struct {
		Vulnerabilities map[string]struct{ Via []json.RawMessage }
	}
	if json.Unmarshal(output, &r) != nil {
		return nil, nil, false
	}
	for _, name := range slices.Sorted(maps.Keys(r.Vulnerabilities)) {
		for _, raw := range r.Vulnerabilities[name].Via {
			var v struct{ Title, URL, Severity, Range string }
			if json.Unmarshal(raw, &v) == nil { // otherwise it names the dependency that has the flaw
				lines = append(lines, fmt.Sprintf("%s %s: %s: %s %s", name, v.Range, v.Severity, v.Title, v.URL))
			}
		}
	}
	return lines, nil, r.Vulnerabilities != nil
}

func parseCargoAudit(output []byte) (lines, notes []string, ok bool) {
	var r struct {
		Vulnerabilities *struct {
			List []struct {
				Advisory struct{ ID, Title string }
				Versions struct{ Patched []string }
				Package  struct{ Name, Version string }
			}
		}
	}
	if json.Unmarshal(output, &r) != nil || r.Vulnerabilities == nil {
		return nil, nil, false
	}
	for _, v := range r.Vulnerabilities.List {
		lines = append(lines, fmt.Sprintf("%s %s: %s (%s): %s", v.Package.Name, v.Package.Version, v.Advisory.ID, fixedIn(v.Versions.Patched), v.Advisory.Title))
	}
	return lines, nil, true
}
