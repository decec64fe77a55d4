// Package search holds the tools that find files by name and by content.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"godspeed/internal/base/walk"
	"godspeed/internal/tool"
)

const (
	maxOutput = 20_000 // bytes of one result
	wildcards = `*?[{\`

	ignoredNote = "Ignored files and dependency folders are searched only when given as path."
)

// scope is the set of files that a call looks at. All of them are at or below root.
type scope struct {
	root     string
	glob     string // empty for every file
	anchored bool   // glob starts at root; otherwise it matches a name at any depth
	negated  bool
	exclude  []string
}

// newScope moves the leading folders of glob into the root, so that the root
// shows how far the call reaches.
func newScope(paths tool.Paths, path, glob string, exclude []string) (scope, error) {
	s := scope{exclude: exclude}
	root := cmp.Or(path, ".")
	s.glob, s.negated = strings.CutPrefix(filepath.ToSlash(glob), "!")
	if !doublestar.ValidatePattern(s.glob) {
		return s, fmt.Errorf("the glob %q has an unmatched [ or {; write one like *.go or src/**/*.{js,ts}", glob)
	}
	if strings.HasSuffix(s.glob, "/") {
		s.glob += "**"
	}
	s.anchored = strings.Contains(s.glob, "/") || s.glob == ".." || s.glob == "."
	if s.anchored && !s.negated {
		base := s.glob
		if s.glob = ""; strings.ContainsAny(base, wildcards) {
			base, s.glob = doublestar.SplitPattern(base)
		}
		if base = filepath.FromSlash(base); filepath.IsAbs(base) || base == "~" || strings.HasPrefix(glob, "~/") {
			root = base
		} else {
			root += string(filepath.Separator) + base
		}
	}
	if slices.Contains(strings.FieldsFunc(s.glob, func(r rune) bool { return strings.ContainsRune("/{,}", r) }), "..") {
		return s, fmt.Errorf("the glob %q has .. after a wildcard; give the folder as path instead", glob)
	}
	var err error
	s.root, err = paths.Resolve(root)
	return s, err
}

func (s scope) action(paths tool.Paths, pattern string, run func(context.Context, tool.Host) (tool.Result, error)) *tool.Action {
	if s.root != paths.Dir() {
		pattern += " in " + paths.Show(s.root)
	}
	return &tool.Action{Subject: pattern, Effects: tool.Effects{Reads: []string{s.root}}, Run: run}
}

// collect returns, in no order, what keep makes of each file in the scope.
func collect[T any](ctx context.Context, view tool.View, s scope, keep func(path string, d fs.DirEntry) (T, bool)) ([]T, error) {
	root, err := view.Open(s.root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; leave out path to search the whole project", view.Show(s.root))
	} else if err != nil {
		return nil, err
	}
	_ = root.Close()

	var mu sync.Mutex
	var kept []T
	options := walk.Options{Project: view.Dir(), Skip: s.skipper(view.Dir())}
	err = options.Files(ctx, s.root, func(path string, d fs.DirEntry) error {
		if item, ok := keep(path, d); ok {
			mu.Lock()
			defer mu.Unlock()
			kept = append(kept, item)
		}
		return nil
	})
	return kept, err
}

// skipper returns the test for what the walk should leave out.
func (s scope) skipper(projectDir string) func(path string, isDir bool) bool {
	excluded := walk.Patterns(projectDir, s.exclude)
	if excluded.Match(s.root, true) {
		excluded = walk.Patterns(projectDir, nil)
	}
	shallow := s.anchored && !s.negated && s.glob != "" && !strings.Contains(s.glob, "**")
	return func(path string, isDir bool) bool {
		rel := strings.TrimPrefix(filepath.ToSlash(path[len(s.root):]), "/")
		switch {
		case excluded.Match(path, isDir):
			return true
		case isDir:
			return shallow && strings.Count(rel, "/") >= strings.Count(s.glob, "/")
		}
		return s.glob != "" && s.matches(rel) == s.negated
	}
}

// matches judges a path below the root. A glob in lower case matches any case,
// and one without wildcards may name a folder.
func (s scope) matches(rel string) bool {
	if !strings.ContainsFunc(s.glob, unicode.IsUpper) {
		rel = strings.ToLower(rel)
	}
	if !s.anchored {
		if !strings.ContainsAny(s.glob, wildcards) {
			return strings.Contains("/"+rel+"/", "/"+s.glob+"/")
		}
		rel = rel[strings.LastIndexByte(rel, '/')+1:]
	}
	// A name such as [id].tsx means itself, too.
	return rel == s.glob || doublestar.MatchUnvalidated(s.glob, rel)
}

// display returns a path that cannot pass for more than one line of output.
func display(paths tool.Paths, path string) string {
	if path = paths.Show(path); strings.ContainsFunc(path, unicode.IsControl) {
		return strconv.Quote(path)
	}
	return path
}
