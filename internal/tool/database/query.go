// Package database holds the db_query tool.
package database

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"godspeed/internal/base/text"
	"godspeed/internal/tool"
)

const (
	maxRows  = 50
	maxCell  = 500 // bytes
	maxShown = 30_000
	maxValue = 16 << 20 // the longest text or blob that a query may handle
)

// budget is what one query may spend.
type budget struct {
	time   time.Duration
	memory uint64 // bytes by which the process may grow
}

type args struct {
	Path  string `json:"path"`
	Query string `json:"query"`
}

// Query returns the db_query tool.
func Query() tool.Tool { return queryTool(budget{10 * time.Second, 512 << 20}) }

func queryTool(b budget) tool.Tool {
	spec := tool.Spec{
		Name:        "db_query",
		Tier:        tool.ReadOnly,
		Description: "Run one read-only SQL statement on a SQLite file, for up to 50 rows. SELECT, WITH, EXPLAIN and the PRAGMAs that describe a schema work.",
		Schema:      []byte(`{"type":"object","properties":{"path":{"type":"string"},"query":{"type":"string"}},"required":["path","query"]}`),
		Examples: []string{
			`{"path":"app.db","query":"SELECT name, sql FROM sqlite_schema"}`,
			`{"path":"app.db","query":"SELECT status, count(*) FROM orders GROUP BY 1"}`,
		},
	}
	var one sync.Mutex // closing a file drops every POSIX lock that the process has on it
	return tool.Func(spec, func(paths tool.Paths, a args) (*tool.Action, error) {
		path, err := paths.Resolve(a.Path)
		if err != nil {
			return nil, err
		}
		run := func(ctx context.Context, host tool.Host) (tool.Result, error) {
			one.Lock()
			defer one.Unlock()
			return query(ctx, host, path, a.Query, b)
		}
		reads := []string{path, path + "-wal", path + "-shm", path + "-journal"}
		return &tool.Action{Subject: a.Path, Effects: tool.Effects{Reads: reads}, Run: run}, nil
	})
}

func query(ctx context.Context, view tool.View, path, sql string, b budget) (tool.Result, error) {
	isWAL, err := identify(view, path)
	if err != nil {
		return tool.Result{}, err
	}
	if isWAL {
		holder, err := hold(path)
		if err != nil {
			return tool.Result{}, err
		}
		defer holder.close()
	}
	unlocked, err := survey(view, path, isWAL)
	if err != nil {
		return tool.Result{}, err
	}
	c, err := open(path, unlocked != nil)
	if err != nil {
		return tool.Result{}, err
	}
	defer c.close()
	watched, stop := c.watch(ctx, b)
	result, err := table(watched, view, c, sql)
	if err != nil && watched.Err() != nil {
		err = context.Cause(watched)
	}
	stop()
	if unlocked != nil {
		if now, statErr := os.Stat(path); statErr != nil || !now.ModTime().Equal(unlocked.ModTime()) || now.Size() != unlocked.Size() {
			return tool.Result{}, errors.New("another program changed the database while it was read; run the query again")
		}
	}
	return result, err
}

// table runs a statement, and lists its rows under the names of its columns.
func table(ctx context.Context, view tool.View, c *connection, sql string) (tool.Result, error) {
	names, err := c.prepare(sql)
	if err != nil {
		return tool.Result{}, err
	}
	for i, name := range names {
		names[i] = cell(view, name)
	}
	var b strings.Builder
	b.WriteString(text.Cut(strings.Join(names, " | "), maxShown/3) + "\n")
	for rows := 0; ; rows++ {
		more, err := c.step()
		if err != nil {
			return tool.Result{}, err
		}
		count := text.Count(rows, "row")
		if !more {
			return tool.Result{Text: b.String() + "(" + count + ")", Summary: count}, nil
		}
		if rows == maxRows || b.Len() > maxShown {
			return tool.Result{Text: b.String() + "(the first " + count + "; there are more, so narrow the query or use OFFSET)", Summary: "first " + count}, nil
		}
		cells := make([]string, len(names))
		for i := range cells {
			if ctx.Err() != nil {
				return tool.Result{}, ctx.Err()
			}
			switch value, blob := c.column(i); {
			case blob && (!utf8.ValidString(value) || text.Printable(value) != value):
				cells[i] = "<blob of " + text.Count(len(value), "byte") + ">"
			default:
				cells[i] = cell(view, value)
			}
		}
		b.WriteString(text.Cut(strings.Join(cells, " | "), maxShown/3) + "\n")
	}
}

// cell returns a value as one short line. It is redacted first, as a secret
// that is cut or reshaped is no longer known.
func cell(view tool.View, value string) string {
	shown, rest := view.Redact(value), ""
	if len(shown) > maxCell {
		shown, rest = strings.ToValidUTF8(shown[:maxCell], ""), fmt.Sprintf("… (%d bytes)", len(value))
	}
	return text.Visible(strings.NewReplacer("\n", `\n`, "|", `\|`).Replace(shown)) + rest
}
