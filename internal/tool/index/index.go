// Package index holds code_search and the SQLite index behind it. The index
// only says where to look: what is shown comes from the files as they are now.
package index

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"godspeed/internal/base/text"
	"godspeed/internal/tool"
)

const (
	toolName    = "code_search"
	defaultHits = 5
	maxHits     = 50
	maxOutput   = 20_000
)

var errNotBuilt = errors.New("there is no usable index, and auto_index is off; use grep_search, or ask the user to run /reindex")

// Config says where indexes are kept and what they leave out.
type Config struct {
	GlobalDir string
	Home      string
	// Exclude holds patterns in the syntax of .gitignore.
	Exclude []string
	// Auto lets a search build the index. One that has been built is always kept up to date.
	Auto bool
}

type searchArgs struct {
	Query string `json:"query"`
	TopK  int    `json:"top_k"`
}

// Search returns the tool code_search.
func Search(c Config) tool.Tool {
	spec := tool.Spec{
		Name:    toolName,
		Aliases: []string{"search_code"},
		Tier:    tool.ReadOnly,
		Description: "Find code by name or keywords, best match first. " +
			"Definitions come before uses, and readFile, read_file and \"read file\" find each other. For exact text, use grep_search.",
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"query":{"type":"string","description":"A name, or a few words that the code would hold"},` +
			`"top_k":{"type":"integer","minimum":0,"description":"Results; default 5, at most 50"}},"required":["query"]}`),
		Examples: []string{`{"query":"parseConfig"}`, `{"query":"retry request backoff","top_k":10}`},
	}
	return tool.Func(spec, func(paths tool.Paths, args searchArgs) (*tool.Action, error) {
		q := parseQuery(args.Query)
		if len(q.words) == 0 {
			return nil, errors.New("query holds no word; give a name or keywords, or use grep_search for punctuation")
		}
		limit := min(cmp.Or(max(args.TopK, 0), defaultHits), maxHits)
		return c.action(paths, args.Query, func(ctx context.Context, host tool.Host, s *store) (tool.Result, error) {
			result, err := c.search(ctx, host, s, q, limit)
			if damaged(err) {
				if err = s.discard(); err == nil {
					return c.search(ctx, host, s, q, limit)
				}
			}
			return result, err
		}), nil
	})
}

// Rebuild returns a tool, without arguments, that builds the index afresh. It
// has the name of code_search, so that the same rules bind it.
func Rebuild(c Config) tool.Tool {
	return tool.Func(tool.Spec{Name: toolName, Tier: tool.ReadOnly}, func(paths tool.Paths, _ struct{}) (*tool.Action, error) {
		return c.action(paths, "/reindex", func(ctx context.Context, host tool.Host, s *store) (tool.Result, error) {
			if err := errors.Join(s.discard(), s.open(ctx)); err != nil {
				return tool.Result{}, err
			}
			n, err := c.update(ctx, host, s)
			summary := text.Count(n, "file")
			return tool.Result{Text: "Indexed " + summary + ".", Summary: summary}, err
		}), nil
	})
}

// action reads the project, and has its database to itself.
func (c Config) action(paths tool.Paths, subject string, run func(context.Context, tool.Host, *store) (tool.Result, error)) *tool.Action {
	return &tool.Action{
		Subject: subject, Effects: tool.Effects{Reads: []string{paths.Dir()}},
		Run: func(ctx context.Context, host tool.Host) (tool.Result, error) {
			s, err := lockStore(ctx, c.GlobalDir, host.Dir())
			if err != nil {
				return tool.Result{}, fmt.Errorf("cannot open the index: %w; use grep_search", err)
			}
			defer s.release()
			return run(ctx, host, s)
		},
	}
}

func (c Config) search(ctx context.Context, host tool.Host, s *store, q query, limit int) (tool.Result, error) {
	if err := s.open(ctx); err != nil {
		return tool.Result{}, err
	}
	if !s.built && !c.Auto {
		return tool.Result{}, errNotBuilt
	}
	if _, err := c.update(ctx, host, s); err != nil {
		return tool.Result{}, err
	}
	var snippets []string
	size, note, documents := 0, "", map[string]document{}
	err := s.search(ctx, q, limit, func(h hit) bool {
		if _, known := documents[h.rel]; !known {
			if source, ok := c.read(host, h.rel); ok {
				documents[h.rel] = newDocument(h.rel, source)
			}
		}
		snippet, ok := documents[h.rel].snippet(q, h)
		if size += len(snippet) + 1; size > maxOutput {
			note = "[Cut: no more results fit.]\n"
			return false
		}
		if ok {
			snippets = append(snippets, snippet)
		}
		return len(snippets) < limit
	})
	out := cmp.Or(strings.Join(snippets, "\n"), "No code holds these words. Try others, or grep_search for part of a word.")
	return tool.Result{Text: out + note, Summary: text.Count(len(snippets), "result")}, err
}
