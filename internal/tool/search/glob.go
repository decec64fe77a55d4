package search

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"godspeed/internal/base/text"
	"godspeed/internal/tool"
)

const maxFiles = 500

type globArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path"`
}

// Glob returns the tool that finds files by name. exclude holds patterns, in
// the syntax of .gitignore, for what to leave out.
func Glob(exclude []string) tool.Tool {
	spec := tool.Spec{
		Name:        "glob_search",
		Aliases:     []string{"glob"},
		Tier:        tool.ReadOnly,
		Description: "List files by name, newest first.",
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"pattern":{"type":"string","description":"Like *.py or src/**/*.ts; * lists all files"},` +
			`"path":{"type":"string","description":"Folder; default: whole project"}},"required":["pattern"]}`),
		Examples: []string{`{"pattern":"*.py"}`, `{"pattern":"*.{js,ts}","path":"src"}`},
	}
	return tool.Func(spec, func(paths tool.Paths, args globArgs) (*tool.Action, error) {
		if args.Pattern == "" {
			return nil, errors.New("pattern is empty; use * to list all files")
		}
		s, err := newScope(paths, args.Path, args.Pattern, exclude)
		if err != nil {
			return nil, err
		}
		return s.action(paths, args.Pattern, func(ctx context.Context, host tool.Host) (tool.Result, error) {
			return listFiles(ctx, host, s)
		}), nil
	})
}

type datedFile struct {
	path     string
	modified time.Time
}

func listFiles(ctx context.Context, view tool.View, s scope) (tool.Result, error) {
	found, err := collect(ctx, view, s, func(path string, d fs.DirEntry) (datedFile, bool) {
		info, err := d.Info()
		if err != nil {
			return datedFile{}, false
		}
		return datedFile{path, info.ModTime()}, true
	})
	if err != nil {
		return tool.Result{}, err
	}
	summary := text.Count(len(found), "file")
	if len(found) == 0 {
		return tool.Result{Text: "No files match. " + ignoredNote, Summary: summary}, nil
	}
	slices.SortFunc(found, func(a, b datedFile) int {
		return cmp.Or(b.modified.Compare(a.modified), strings.Compare(a.path, b.path))
	})
	var out strings.Builder
	for i, file := range found {
		line := display(view, file.path) + "\n"
		if i == maxFiles || out.Len()+len(line) > maxOutput {
			fmt.Fprintf(&out, "[Cut: these are the newest %d of %s. Narrow the pattern or path.]\n", i, summary)
			break
		}
		out.WriteString(line)
	}
	return tool.Result{Text: out.String(), Summary: summary}, nil
}
