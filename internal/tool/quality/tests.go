package quality

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"godspeed/internal/base/text"
	"godspeed/internal/base/toolchain"
	"godspeed/internal/tool"
)

const (
	testLimit   = 10 * time.Minute
	maxDetailed = 8     // failures that are shown in full
	maxFailure  = 2_000 // bytes of each
)

type testArgs struct {
	Target    string `json:"target"`
	Framework string `json:"framework"`
}

// TestRunner returns the test_runner tool.
func TestRunner() tool.Tool {
	spec := tool.Spec{
		Name:    "test_runner",
		Aliases: []string{"run_tests"},
		Tier:    tool.Low,
		Description: "Run tests with pytest, jest, vitest, go or cargo, and get the failures first. " +
			"Passing tests are only counted. The framework is detected from the nearest manifest.",
		Schema: []byte(`{"type":"object","properties":{"target":{"type":"string","description":"A file or folder, PATH::NAME or ::NAME. Default: all"},` +
			`"framework":{"type":"string","enum":["pytest","jest","vitest","go","cargo"]}}}`),
		Examples: []string{`{}`, `{"target":"tests/test_api.py::test_login"}`, `{"target":"internal/store","framework":"go"}`},
	}
	return tool.Func(spec, func(paths tool.Paths, args testArgs) (*tool.Action, error) {
		path, name := splitTarget(args.Target)
		return about(paths, path, func(ctx context.Context, t target) (tool.Result, error) {
			s, err := findSuite(t, args.Framework)
			if err != nil {
				return tool.Result{}, err
			}
			out, err := s.run(ctx, name)
			if err != nil {
				return tool.Result{}, err
			}
			return s.result(out), nil
		})
	})
}

// splitTarget parts a path from a test's name. A folder means all below it, so Go's /... is dropped.
func splitTarget(target string) (path, name string) {
	path, name, _ = strings.Cut(strings.TrimSpace(target), "::")
	return strings.TrimSuffix(path, "/..."), name
}

// suite is the tests that a call means.
type suite struct {
	target
	tests toolchain.Suite
}

func frameworksOf(language *toolchain.Language) []string {
	if language == nil {
		return nil
	}
	return map[string][]string{
		toolchain.Python: {"pytest"}, toolchain.JavaScript: {"vitest", "jest"}, toolchain.Go: {"go"}, toolchain.Rust: {"cargo"},
	}[language.Name]
}

func findSuite(t target, framework string) (suite, error) {
	wanted := frameworksOf(toolchain.LanguageOf(t.path))
	if framework != "" {
		wanted = []string{framework}
	}
	for _, s := range t.place.Suites() {
		if wanted == nil || slices.Contains(wanted, s.Framework) {
			return suite{t, s}, nil
		}
	}
	if len(wanted) == 1 {
		return suite{t, toolchain.Suite{Framework: wanted[0], Dir: t.Dir()}}, nil
	}
	advice := "give a target within a package, or name the framework"
	if command, ok := toolchain.Detect(t.place.Dir); ok {
		advice = "run `" + command + "` with shell"
	}
	return suite{}, fmt.Errorf("found no set-up for pytest, jest, vitest, go or cargo at or above %s: %s", t.Show(t.path), advice)
}

// run runs the target's tests, or the one with a name. options go before the selection.
func (s suite) run(ctx context.Context, name string, options ...string) (tool.Output, error) {
	var command, selection []string
	if s.path != s.tests.Dir {
		selection = []string{argument(s.tests.Dir, s.path)}
	}
	switch s.tests.Framework {
	case "pytest":
		// Less verbose assertions show only the ends of a long value, and the ends of a secret cannot be redacted.
		command = append([]string{"pytest", "--tb=short", "--color=no", "--no-header", "--verbosity=-1", "--override-ini=verbosity_assertions=2"}, s.tests.Args...)
		if name != "" && !s.isDir {
			selection[0] += "::" + name
		} else if name != "" {
			selection = append(selection, "-k", strings.ReplaceAll(name, "::", " and "))
		}
	case "jest", "vitest":
		if command = []string{"jest", "--ci"}; s.tests.Framework == "vitest" {
			command = []string{"vitest", "run", "--reporter=default"}
		}
		if name != "" {
			selection = append(selection, "--testNamePattern="+name)
		}
	case "go":
		command, selection = []string{"go", "test", "-json"}, []string{dotted(s.tests.Dir, s.place.Dir)}
		if s.isDir {
			selection[0] += "/..."
		}
		if name != "" {
			selection = append(selection, "-run="+name)
		}
	case "cargo":
		command, selection = []string{"cargo", "test", "--no-fail-fast"}, nil
		if file := argument(s.tests.Dir, s.path); !s.isDir && filepath.Dir(file) == "tests" {
			selection = []string{"--test=" + strings.TrimSuffix(filepath.Base(file), ".rs")}
		}
		if name != "" {
			selection = append(selection, "--", strings.TrimLeft(name, "-"))
		}
	}
	return s.exec(ctx, tool.Program{Argv: slices.Concat(command, options, selection), Dir: s.tests.Dir, Timeout: testLimit, Live: s.tests.Framework != "go"})
}

// result tells how a run went. Only the exit status, with a test that ran, makes it a pass.
func (s suite) result(out tool.Output) tool.Result {
	var r testReport
	if s.tests.Framework == "go" {
		r = parseGoTests(out.Stdout)
	} else {
		r = formatOf(s.tests.Framework).parse(s.printed(out))
	}
	summary := s.tests.Framework + ": " + cmp.Or(r.counts(), "no tests ran")
	if out.Exit != 0 && r.failed == 0 {
		summary += fmt.Sprintf(", exit %d", out.Exit)
	}
	parts := []string{summary}
	var named []string
	for i, f := range r.failures {
		if name := "FAILED " + text.Line(s.Redact(f.name), 200); i < maxDetailed {
			parts = append(parts, name+"\n"+shorten(s.Redact(text.Printable(strings.Trim(f.detail, "\n")))))
		} else {
			named = append(named, name)
		}
	}
	parts = append(parts, list(named))
	failed := out.Exit != 0 || r.passed == 0
	if failed && len(r.failures) == 0 {
		if s.tests.Framework == "go" {
			out.Stdout = []byte(r.other)
		}
		parts = []string{summary + s.quote(out)}
	} else if failed {
		parts = append(parts, out.Note)
	}
	return tool.Result{Text: strings.TrimSpace(strings.Join(parts, "\n\n")), Summary: summary, IsError: failed, Exit: &out.Exit}
}

// shorten fits a redacted failure into maxFailure. The first to go are the middles of
// long lines, and of the runs of lines in which the two sides of pytest's diff agree.
func shorten(detail string) string {
	if len(detail) <= maxFailure {
		return detail
	}
	const maxLine = 300
	lines := strings.Split(detail, "\n")
	agrees := func(i int) bool { return i >= 0 && i < len(lines) && strings.HasPrefix(lines[i], "E       ") }
	var kept []string
	for i, line := range lines {
		switch {
		case !agrees(i-1) || !agrees(i) || !agrees(i+1):
			kept = append(kept, text.Cut(line, maxLine))
		case !agrees(i - 2):
			kept = append(kept, "E       [...]")
		}
	}
	return text.Cut(strings.Join(kept, "\n"), maxFailure)
}
