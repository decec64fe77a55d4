package search

import (
	"context"
	"encoding/json"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"godspeed/internal/tool"
)

const (
	maxHits        = 200
	defaultContext = 2
	maxContext     = 100
)

type grepArgs struct {
	Pattern      string `json:"pattern"`
	Path         string `json:"path"`
	Glob         string `json:"glob"`
	ContextLines *int   `json:"context_lines"`
}

// Grep returns the tool that searches the text of files. exclude holds
// patterns, in the syntax of .gitignore, for what to leave out.
func Grep(exclude []string) tool.Tool {
	spec := tool.Spec{
		Name:        "grep_search",
		Aliases:     []string{"grep", "search"},
		Tier:        tool.ReadOnly,
		Description: "Search the text inside files. Prints file:line:text.",
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"pattern":{"type":"string","description":"Text or regex; start with (?i) to ignore case"},` +
			`"path":{"type":"string","description":"File or folder; default: whole project"},` +
			`"glob":{"type":"string","description":"Only these files, like *.py"},` +
			`"context_lines":{"type":"integer","minimum":0}},"required":["pattern"]}`),
		Examples: []string{`{"pattern":"def parse"}`, `{"pattern":"(?i)todo|fixme","path":"src","glob":"*.go","context_lines":0}`},
	}
	return tool.Func(spec, func(paths tool.Paths, args grepArgs) (*tool.Action, error) {
		q := query{around: defaultContext}
		if args.ContextLines != nil {
			q.around = min(max(*args.ContextLines, 0), maxContext)
		}
		var err error
		if q.pattern, err = parsePattern(args.Pattern); err != nil {
			return nil, err
		}
		if q.scope, err = newScope(paths, args.Path, args.Glob, exclude); err != nil {
			return nil, err
		}
		return q.scope.action(paths, args.Pattern, q.run), nil
	})
}

// query is one call of grep_search.
type query struct {
	scope   scope
	pattern *pattern
	around  int // lines of context
}

func (q query) run(ctx context.Context, host tool.Host) (tool.Result, error) {
	paths, err := collect(ctx, host, q.scope, func(path string, d fs.DirEntry) (string, bool) {
		return path, d.Type().IsRegular()
	})
	if err != nil {
		return tool.Result{}, err
	}
	slices.Sort(paths)

	// Files are taken in order until there are too many hits, so those searched
	// always include the ones that the report shows, however the work was shared.
	results := make([]fileResult, len(paths))
	var next, hits atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(paths)) {
		workers.Go(func() {
			s := newScanner(q, host)
			defer s.release()
			for hits.Load() <= maxHits && ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= len(paths) {
					return
				}
				results[i] = s.scan(ctx, paths[i])
				hits.Add(int64(len(results[i].hits)))
			}
		})
	}
	workers.Wait()
	if err := ctx.Err(); err != nil {
		return tool.Result{}, err
	}
	return q.report(host, paths, results), nil
}
