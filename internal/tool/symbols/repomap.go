package symbols

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"godspeed/internal/base/text"
	"godspeed/internal/tool"
)

const (
	defaultTokens = 2000
	leastTokens   = 100
	mostTokens    = 10_000
	bytesPerToken = 4
	noteBytes     = 120 // kept for the last line
	maxSignature  = 140
)

type mapArgs struct {
	Path      string `json:"path"`
	Pattern   string `json:"pattern"`
	MaxDepth  int    `json:"max_depth"`
	MaxTokens int    `json:"max_tokens"`
}

// RepoMap returns the tool that outlines a project. exclude holds patterns, in
// the syntax of .gitignore, for what to leave out.
func RepoMap(exclude []string) tool.Tool {
	spec := tool.Spec{
		Name: "repo_map",
		Tier: tool.ReadOnly,
		Description: "Outline the project's most used types and functions, with files and lines. " +
			"It reads Go, Python, JavaScript, TypeScript, Rust, Java, C and C++.",
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"path":{"type":"string","description":"File or folder; default: whole project"},` +
			`"pattern":{"type":"string","description":"Only these files, like *.py or api/**"},` +
			`"max_depth":{"type":"integer","minimum":0,"description":"Levels of folders; 1 is path alone; default: all"},` +
			`"max_tokens":{"type":"integer","minimum":0,"description":"Size of the map; default 2000, at most 10000"}}}`),
		Examples: []string{`{}`, `{"path":"src/api","pattern":"*.ts","max_tokens":4000}`},
	}
	return tool.Func(spec, func(paths tool.Paths, args mapArgs) (*tool.Action, error) {
		if args.Pattern = strings.TrimPrefix(filepath.ToSlash(args.Pattern), "./"); !doublestar.ValidatePattern(args.Pattern) {
			return nil, fmt.Errorf("the pattern %q has an unmatched [ or {; write one like *.go or src/**/*.{js,ts}", args.Pattern)
		}
		root, err := paths.Resolve(cmp.Or(args.Path, "."))
		if err != nil {
			return nil, err
		}
		return &tool.Action{
			Subject: paths.Show(root), Effects: tool.Effects{Reads: []string{root}},
			Run: func(ctx context.Context, host tool.Host) (tool.Result, error) {
				return args.run(ctx, host, root, exclude)
			},
		}, nil
	})
}

func (a mapArgs) run(ctx context.Context, view tool.View, root string, exclude []string) (tool.Result, error) {
	var mu sync.Mutex
	var paths []string
	err := Walk(ctx, view, root, exclude, func(path string) {
		if Supported(path) {
			mu.Lock()
			defer mu.Unlock()
			paths = append(paths, path)
		}
	})
	if err != nil {
		return tool.Result{}, err
	}
	s, err := newSurvey(ctx, view, paths)
	if err != nil {
		return tool.Result{}, err
	}
	all := s.rank(func(f *file) bool { return a.selects(strings.TrimPrefix(filepath.ToSlash(f.path[len(root):]), "/")) })
	if len(all) == 0 {
		return tool.Result{Summary: "0 symbols", Text: "No symbols of Go, Python, JavaScript, TypeScript, Rust, Java, C or C++ were found. " +
			"Check path, pattern and max_depth, or list the files with glob_search."}, nil
	}
	budget := min(max(cmp.Or(a.MaxTokens, defaultTokens), leastTokens), mostTokens) * bytesPerToken
	out, shown := render(view, all, budget-noteBytes)
	if shown < len(all) {
		out += fmt.Sprintf("[The %d most used of %d symbols. Narrow path or pattern, or raise max_tokens.]\n", shown, len(all))
	}
	return tool.Result{Text: out, Summary: text.Count(shown, "symbol")}, nil
}

// selects judges a path below the root, which is empty if the root is the file.
func (a mapArgs) selects(rel string) bool {
	if a.MaxDepth > 0 && strings.Count(rel, "/") >= a.MaxDepth {
		return false
	}
	if !strings.Contains(a.Pattern, "/") && rel != "" {
		rel = path.Base(rel)
	}
	return a.Pattern == "" || rel == "" || doublestar.MatchUnvalidated(strings.ToLower(a.Pattern), strings.ToLower(rel))
}

// section is the part of the map for one file.
type section struct {
	title   string
	lines   []string         // of the file, redacted
	entries map[int32]string // by the symbol's index
}

// render takes symbols in order while they fit in budget bytes, and groups them by file.
func render(view tool.View, all []ranked, budget int) (out string, shown int) {
	var order []*section
	sections := map[*file]*section{}
	for _, r := range all {
		s, known := sections[r.file]
		if !known {
			source, _ := Read(view, r.file.path)
			s = &section{Title(r.file.shown) + "\n", strings.Split(view.Redact(source), "\n"), map[int32]string{}}
			budget -= len(s.title)
		}
		entry := describe(r.symbol(), r.file.lang, s.lines)
		if budget -= len(entry); budget < 0 {
			break
		}
		if !known {
			sections[r.file], order = s, append(order, s)
		}
		s.entries[r.index] = entry
		shown++
	}
	var b strings.Builder
	for _, s := range order {
		b.WriteString(s.title)
		for _, i := range slices.Sorted(maps.Keys(s.entries)) {
			b.WriteString(s.entries[i])
		}
	}
	return b.String(), shown
}

// Title returns a path that cannot pass for more than one line of output.
func Title(shown string) string { return strings.ReplaceAll(text.Visible(shown), "\n", `\n`) }

// describe returns a symbol's line of the map: its declaration, up to the end of the parameters.
func describe(sym Symbol, lang language, lines []string) string {
	const maxLines = 12
	signature := ""
	for _, line := range lines[min(sym.Line-1, len(lines)):min(sym.Line-1+maxLines, len(lines))] {
		signature += " " + line
		if sym.Kind != Func || strings.Count(signature, "(") <= strings.Count(signature, ")") {
			break
		}
	}
	if body := strings.Index(signature, " { "); body > 0 && strings.Contains(signature[:body], sym.Name) {
		signature = signature[:body]
	}
	signature = strings.NewReplacer("( ", "(", ", )", ")").Replace(text.Line(strings.TrimRight(signature, " \t{:;"), maxSignature))
	switch {
	case !strings.Contains(signature, sym.Name):
		signature = string(sym.Kind) + " " + sym.Name
	case lang == golang && strings.HasPrefix(signature, sym.Name): // one of a group
		signature = string(sym.Kind) + " " + signature
	}
	if sym.Parent != "" && !strings.Contains(signature, sym.Parent) {
		signature += "  [" + sym.Parent + "]"
	}
	return fmt.Sprintf("  %d: %s\n", sym.Line, signature)
}
