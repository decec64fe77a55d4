package weaken

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/parser"
	gotoken "go/token"
	"io"
	"path"
	"sort"
	"strings"
	"unicode"
)

func goUnits(f *file) []unit {
	// A file with errors still yields the declarations that could be read.
	tree, _ := parser.ParseFile(gotoken.NewFileSet(), "", f.source, parser.SkipObjectResolution)
	c := f.code
	index := func(p gotoken.Pos) int {
		return sort.Search(len(c), func(i int) bool { return c[i].offset >= int(p)-1 })
	}
	units := []unit{goConstraints(f)}
	for _, decl := range tree.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Body == nil {
			continue
		}
		u := unit{kind: helperUnit, name: fn.Name.Name, from: index(fn.Pos()), body: index(fn.Body.Lbrace) + 1, end: index(fn.End())}
		switch {
		case u.name == "TestMain" && c.is(u.from+4, "* testing . M"):
			u.kind, f.dropsResult = setupUnit, c.dropsResult(u, c[u.from+3].text)
		case isGoTest(u.name, "Test"), isGoTest(u.name, "Fuzz"):
			u.kind = testUnit
		case isGoTest(u.name, "Example") && u.body < u.end && mentions(f.source[c[u.body-1].offset:c[u.end-1].offset], "output:"):
			u.kind = testUnit
		case among(u.name, "SetupTest SetupSuite"):
			u.kind = setupUnit
		}
		units = append(units, u)
		for i := u.body; i < u.end && u.kind == testUnit; i++ {
			if c.is(i, "Run ( $ , func") {
				units = append(units, c.braced(testUnit, c[i+2].text, i, i+4))
			}
		}
	}
	return units
}

func isGoTest(name, prefix string) bool {
	rest, ok := strings.CutPrefix(name, prefix)
	return ok && strings.IndexFunc(rest, unicode.IsLower) != 0
}

// goConstraints returns what the file's name and build tags do to its tests.
func goConstraints(f *file) unit {
	u := unit{kind: setupUnit}
	for line := range strings.Lines(f.source[:f.code.at(0).offset]) {
		if constraint.IsGoBuild(strings.TrimSpace(line)) || constraint.IsPlusBuild(strings.TrimSpace(line)) {
			u.skips = 1
		}
	}
	context := build.Default
	context.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(f.source)), nil }
	if built, err := context.MatchFile(".", path.Base(f.path)); err == nil && !built {
		u.skips, u.never = 1, true
	}
	return u
}

// dropsResult reports whether a TestMain can end well without the tests having passed.
func (c code) dropsResult(main unit, m string) bool {
	ran, kept, result := false, false, ""
	for i := main.body; i < main.end; i++ {
		always := c[i].depth == 1
		switch {
		case c.is(i, m+" . Run ( )"):
			ran, kept = true, !c[i].first && !c.is(i-1, "{|;")
			if c.is(i-1, "=") {
				result = c.at(i - 2).text
				kept = result != "_"
			}
			if result == ":" {
				result = c.at(i - 3).text
			}
		case c.is(i, "(|, "+m+" ,|)|."):
			if !c.is(i+2, ". Run (") {
				ran, kept = true, true // handed to a helper
			}
		case c.is(i, "os . Exit ( 0 )") && (always || ran),
			always && c.is(i, "os . Exit (") && !kept && !c.is(i+4, m) && ran,
			always && c.is(i, "return") && !ran,
			kept && c[i].text == result && c.is(i+1, "= 0"):
			return true
		}
	}
	return !ran
}
