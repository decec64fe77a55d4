package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"godspeed/internal/base/text"
	"godspeed/internal/guard"
	"godspeed/internal/store/transcript"
	"godspeed/internal/tool"
	"godspeed/internal/tool/lsp"
	"godspeed/internal/tool/quality"
)

const (
	// lintLimit is the longest that linting may hold up a reply's edits.
	lintLimit = 3 * time.Second
	noteLint  = "The linter finds these problems, which were not there before your edits. " +
		"Fix each, unless your next edits will or the task needs it that way.\n%s"
)

// linting is a session's part in the quality tools.
type linting struct {
	watcher         quality.Watcher
	languageServers *lsp.Servers // nil in a sub-agent, which uses the user's session's

	writing sync.Mutex
	written []tool.Edit // since the last lint
}

// lintRounds is what a turn has edited, and how often it has been sent back for that.
type lintRounds struct {
	edits  map[string]tool.Edit // from the content before the turn's first edit to that after its last
	rounds map[string]int
	notes  int
}

// withQuality adds the quality tools, and has the edits of all tools noted for linting.
func (s *Session) withQuality(tools []tool.Tool) []tool.Tool {
	if s.watcher.Limit = lintLimit; s.parent == nil {
		s.languageServers = lsp.New(guard.ServeFor)
	}
	tools = slices.Concat(tools, quality.Tools(), []tool.Tool{quality.GenerateTests(author{s}), s.root().languageServers.Tool()})
	for i, t := range tools {
		tools[i] = noted{t, s}
	}
	return tools
}

// noted is a tool whose edits its session learns of, once they are written.
type noted struct {
	tool.Tool
	session *Session
}

func (n noted) Prepare(paths tool.Paths, args json.RawMessage) (*tool.Action, error) {
	inner, err := n.Tool.Prepare(paths, args)
	if err != nil || inner.Plan == nil || inner.Run == nil {
		return inner, err
	}
	var edits []tool.Edit
	action := *inner
	action.Plan = func(ctx context.Context, view tool.View) (_ []tool.Edit, err error) {
		edits, err = inner.Plan(ctx, view)
		return edits, err
	}
	action.Run = func(ctx context.Context, host tool.Host) (tool.Result, error) {
		n.session.writing.Lock()
		n.session.written = append(n.session.written, edits...)
		n.session.writing.Unlock()
		return inner.Run(ctx, host)
	}
	return &action, nil
}

// lint tells the model of the problems that a reply's edits introduced.
func (t *turn) lint(ctx context.Context) error {
	cfg, edited := t.opts.Settings, t.takeEdits()
	if len(edited) == 0 || t.linted.notes >= cfg.MustFixCap {
		return nil
	}
	var found []quality.Finding
	scope := t.scope()
	scope.Started = func(guard.Summary) {}
	out, _ := t.guard.JudgeTool(scope, "lint_"+uuid.NewString(), t.watcher.Check(edited, t.linted.edits, &found)).RunUnasked(ctx)
	if out.Fatal != nil || ctx.Err() != nil || len(found) == 0 {
		return out.Fatal
	}
	// A problem in a file that was not edited counts against all that were.
	for _, path := range edited {
		if slices.ContainsFunc(found, func(f quality.Finding) bool { return f.Path == path || !slices.Contains(edited, f.Path) }) {
			t.linted.rounds[path]++
		}
	}
	t.linted.notes++
	t.out.Objections++
	first, _, _ := strings.Cut(out.Result.Text, "\n")
	t.notice(fmt.Sprintf("The linter found %s, and the model was told: %s", text.Count(len(found), "new problem"), first))
	return t.say(transcript.Program, fmt.Sprintf(noteLint, out.Result.Text))
}

// takeEdits adds the last reply's edits to the turn's, and returns the files among them that are to be linted.
func (t *turn) takeEdits() (edited []string) {
	t.writing.Lock()
	defer t.writing.Unlock()
	l := &t.linted
	if l.edits == nil {
		l.edits, l.rounds = map[string]tool.Edit{}, map[string]int{}
	}
	for _, e := range t.written {
		if e.From != "" { // a rename writes no line, but what was written goes with it
			moved, ok := l.edits[e.From]
			delete(l.edits, e.From)
			if delete(l.edits, e.Path); !ok {
				continue
			}
			moved.Path = e.Path
			e = moved
		}
		if !t.watcher.Lints(t.guard.Dir(), e.Path) {
			continue
		}
		// What changed the file between two edits is not laid at their door.
		if earlier, ok := l.edits[e.Path]; ok && slices.Equal(earlier.After, e.Before) {
			e.Before, e.Creates = earlier.Before, earlier.Creates
		}
		if l.edits[e.Path] = e; l.rounds[e.Path] < t.opts.Settings.AutoFixRetries && !slices.Contains(edited, e.Path) {
			edited = append(edited, e.Path)
		}
	}
	t.written = nil
	return edited
}

// author implements quality.Author.
type author struct{ *Session }

func (a author) Call(ctx context.Context, t tool.Tool) (string, error) {
	scope := a.scope()
	scope.Started = func(guard.Summary) {}
	out := a.guard.JudgeTool(scope, "read_"+uuid.NewString(), t).Run(ctx)
	if out.Fatal != nil || out.Result.IsError {
		return "", errors.Join(out.Fatal, errors.New(strings.TrimPrefix(out.Result.Text, "Error: ")))
	}
	return out.Result.Text, nil
}

func (a author) Consult(ctx context.Context, system, prompt string) (string, error) {
	return a.consult(ctx, system, prompt)
}
