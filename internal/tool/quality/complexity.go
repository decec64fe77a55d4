package quality

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"godspeed/internal/base/text"
	"godspeed/internal/tool"
)

const scanLimit = 5 * time.Minute

// foreign puts into a format each name of a folder that holds other people's code.
func foreign(format string) (all []string) {
	for name := range strings.FieldsSeq("node_modules .venv venv site-packages .tox vendor .git") {
		all = append(all, fmt.Sprintf(format, name))
	}
	return all
}

type complexityArgs struct {
	Target string `json:"target"`
	MaxCC  int    `json:"max_cc"`
}

// Complexity returns the complexity tool.
func Complexity() tool.Tool {
	spec := tool.Spec{
		Name: "complexity",
		Tier: tool.ReadOnly,
		Description: "List the functions whose cyclomatic complexity is above a limit, the worst first. " +
			"It uses lizard, which knows most languages, or else radon, for Python.",
		Schema: []byte(`{"type":"object","properties":{"target":{"type":"string","description":"A file or folder. Default: the project"},` +
			`"max_cc":{"type":"integer","minimum":1,"description":"Default 10"}}}`),
		Examples: []string{`{"target":"src","max_cc":15}`},
	}
	return tool.Func(spec, func(paths tool.Paths, args complexityArgs) (*tool.Action, error) {
		return about(paths, args.Target, func(ctx context.Context, t target) (tool.Result, error) {
			return complexity(ctx, t, cmp.Or(args.MaxCC, 10))
		})
	})
}

// function is one that was measured.
type function struct {
	file       string
	Name       string
	Line       int `json:"lineno"`
	Complexity int
	Type       string
}

func complexity(ctx context.Context, t target, limit int) (tool.Result, error) {
	title, argv, parse := "lizard", append([]string{"lizard", "--csv", "--ignore_warnings=-1"}, foreign("--exclude=*/%s/*")...), parseLizard
	if !t.has("lizard") && t.has("radon") {
		title, argv, parse = "radon (Python only)", []string{"radon", "cc", "--json", "--ignore=" + strings.Join(foreign("%s"), ",")}, parseRadon
	}
	out, err := t.exec(ctx, tool.Program{Argv: append(argv, dotted(t.Dir(), t.path)), Timeout: scanLimit})
	if err != nil {
		return tool.Result{}, err
	}
	functions, err := parse(out.Stdout)
	if err != nil || out.Exit != 0 {
		return tool.Result{}, t.failed(argv[0], out)
	}
	if len(functions) == 0 {
		return tool.Result{}, fmt.Errorf("%s found no function in %s", title, t.Show(t.path))
	}
	slices.SortFunc(functions, func(a, b function) int {
		return cmp.Or(b.Complexity-a.Complexity, cmp.Compare(a.file, b.file), a.Line-b.Line)
	})
	var over []string
	for _, f := range functions {
		if f.Complexity <= limit {
			break
		}
		if path := resolve(t, t.Dir(), f.file); t.MayRead(path) {
			over = append(over, Finding{Path: path, Line: f.Line, Message: fmt.Sprintf("%s has complexity %d", f.Name, f.Complexity)}.Describe(t))
		}
	}
	summary := fmt.Sprintf("%s: %d of %s above %d", title, len(over), text.Count(len(functions), "function"), limit)
	return tool.Result{Text: strings.TrimSpace(summary + "\n" + list(over)), Summary: summary, IsError: len(over) > 0}, nil
}

func parseLizard(output []byte) (functions []function, err error) {
	const complexity, file, name, start, columns = 1, 6, 7, 9, 11
	reader := csv.NewReader(bytes.NewReader(output))
	reader.LazyQuotes, reader.FieldsPerRecord = true, -1
	rows, err := reader.ReadAll()
	for _, row := range rows {
		if extra := len(row) - columns; extra >= 0 { // a signature's own quotes may part it
			functions = append(functions, function{file: row[file], Name: row[name], Line: number(row[start+extra]), Complexity: number(row[complexity])})
		}
	}
	return functions, err
}

func parseRadon(output []byte) (functions []function, err error) {
	var files map[string]json.RawMessage
	err = json.Unmarshal(output, &files)
	for file, raw := range files {
		var blocks []function
		_ = json.Unmarshal(raw, &blocks) // a file that does not parse has an error in their place
		for _, f := range blocks {
			if f.file = file; f.Type != "class" {
				functions = append(functions, f)
			}
		}
	}
	return functions, err
}
