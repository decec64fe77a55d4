// Package lsp holds the lsp tool, which asks an installed language server about code.
package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"godspeed/internal/base/files"
	"godspeed/internal/base/proc"
	"godspeed/internal/base/toolchain"
	"godspeed/internal/tool"
)

// patience bounds one call, which may have to wait for a server to read the project.
const patience = 2 * time.Minute

// Start starts a program that outlives the action of host, if policy allows it as a command.
type Start func(ctx context.Context, host tool.Host, p tool.Program) (*proc.Piped, error)

// Servers is the language servers of a session. Each starts when it is first needed.
type Servers struct {
	start Start

	mu      sync.Mutex // held for the whole of a call
	running map[key]*server
}

type key struct{ language, root string }

// New returns servers that start starts.
func New(start Start) *Servers { return &Servers{start: start, running: map[key]*server{}} }

// Close ends every server.
func (s *Servers) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, srv := range s.running {
		srv.stop()
	}
	clear(s.running)
}

type arguments struct {
	Action string `json:"action"`
	Path   string `json:"file_path"`
	Line   int    `json:"line"`
	Symbol string `json:"symbol"`
}

// Tool returns the lsp tool.
func (s *Servers) Tool() tool.Tool {
	spec := tool.Spec{
		Name: "lsp",
		Tier: tool.ReadOnly,
		Description: "Ask a language server for a file's errors, or for a symbol's definition or references. " +
			"It knows types and scopes, unlike a search. For Go, Python, JavaScript, TypeScript and Rust.",
		Schema: []byte(`{"type":"object","properties":{"file_path":{"type":"string","minLength":1},` +
			`"action":{"type":"string","enum":["diagnostics","definition","references"]},` +
			`"line":{"type":"integer","minimum":1,"description":"A line on which the symbol stands"},` +
			`"symbol":{"type":"string","description":"Its name, as written there"}},"required":["file_path","action"]}`),
		Examples: []string{
			`{"action":"diagnostics","file_path":"src/app.ts"}`,
			`{"action":"references","file_path":"store/db.go","line":42,"symbol":"Open"}`,
		},
	}
	return tool.Func(spec, func(paths tool.Paths, args arguments) (*tool.Action, error) {
		path, err := paths.Resolve(args.Path)
		if err != nil {
			return nil, err
		}
		language := toolchain.LanguageOf(path)
		if language == nil || language.Server == nil {
			return nil, fmt.Errorf("no language server is known for %s: give a file of Go, Python, JavaScript, TypeScript or Rust", paths.Show(path))
		}
		if args.Action != "diagnostics" && (args.Line == 0 || strings.TrimSpace(args.Symbol) == "") {
			return nil, errors.New("give line and symbol, to say which name is meant")
		}
		return &tool.Action{
			Subject: paths.Show(path),
			Effects: tool.Effects{Reads: []string{path, files.Workspace(paths.Dir())}, Programs: true},
			Run: func(ctx context.Context, host tool.Host) (tool.Result, error) {
				return s.ask(ctx, query{Host: host, arguments: args, path: path, language: language})
			},
		}, nil
	})
}

func (s *Servers) ask(ctx context.Context, q query) (tool.Result, error) {
	if err := q.locate(); err != nil {
		return tool.Result{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	srv, err := s.serverFor(ctx, q)
	if err != nil {
		return tool.Result{}, err
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	result, err := q.answer(limited, srv)
	switch {
	case err == nil || ctx.Err() != nil:
		return result, err
	case limited.Err() != nil:
		return result, fmt.Errorf("%s gave no answer in %s. It may still be reading the project: try again, or use grep_search", srv.name, patience)
	}
	return result, srv.explain(q, err)
}

// serverFor returns the server for a query's file, and starts it if it is not running.
func (s *Servers) serverFor(ctx context.Context, q query) (*server, error) {
	place := toolchain.At(q.Dir(), filepath.Dir(q.path))
	k := key{q.language.Name, cmp.Or(q.language.Root(place), place.Top)}
	if srv := s.running[k]; srv != nil {
		if srv.alive() {
			return srv, nil
		}
		srv.stop()
		delete(s.running, k)
	}
	program := q.language.Server[0]
	name, found := place.Find(program, k.root)
	if !found {
		return nil, fmt.Errorf("%s is %w (%s)", program, tool.ErrMissing, toolchain.Install(program))
	}
	piped, err := s.start(ctx, q.Host, tool.Program{
		Argv: append([]string{name}, q.language.Server[1:]...), Dir: k.root,
		ReadOnly: q.language.Name != toolchain.Rust, // cargo writes Cargo.lock and target
	})
	if err != nil {
		return nil, err
	}
	s.running[k] = newServer(piped, q.language, k.root, place.Python())
	return s.running[k], nil
}
