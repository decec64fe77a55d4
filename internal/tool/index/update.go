package index

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/fnv"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"godspeed/internal/base/secret"
	"godspeed/internal/base/text"
	"godspeed/internal/tool"
	"godspeed/internal/tool/symbols"
)

// batchSize is how many files share a transaction. An interrupted build keeps its finished batches.
const batchSize = 500

// entry is a file of the project.
type entry struct {
	rel   string // slash-separated
	stamp int64  // changes when the file does
}

// listing is the project's files as they are now.
type listing struct {
	entries []entry
	digest  int64
}

func (c Config) list(ctx context.Context, view tool.View) (listing, error) {
	var mu sync.Mutex
	var l listing
	now, root := time.Now().UnixNano(), view.Dir()
	own, err := view.Resolve(c.GlobalDir) // it can be within the project, and yolo mode would show it
	if err != nil {
		return l, err
	}
	own += string(filepath.Separator)
	err = symbols.Walk(ctx, view, root, c.Exclude, func(path string) {
		changed, size, err := changeOf(path)
		if err != nil || strings.HasPrefix(path, own) || !view.MayRead(path) {
			return
		}
		e := entry{strings.TrimPrefix(filepath.ToSlash(path[len(root):]), "/"), stampOf(changed, size, now)}
		h := fnv.New64a()
		_, _ = h.Write([]byte(e.rel))
		mu.Lock()
		defer mu.Unlock()
		l.entries = append(l.entries, e)
		l.digest += int64(h.Sum64()|1) * e.stamp
	})
	return l, err
}

// stampOf gives a stamp that will not recur to a file so new that a second change could leave its time as it is.
func stampOf(changed, size, now int64) int64 {
	tick := 50 * time.Millisecond
	if changed%int64(time.Millisecond) == 0 {
		tick = 3 * time.Second // a file system with coarse times
	}
	if time.Duration(now-changed).Abs() < tick {
		return -now
	}
	return changed + size*1_000_003
}

// update brings the database in line with the project, and returns how many files that has.
func (c Config) update(ctx context.Context, host tool.Host, s *store) (int, error) {
	l, err := c.list(ctx, host)
	if err != nil || s.built && l.digest == s.digest {
		return len(l.entries), err
	}
	stored := map[string]int64{}
	err = s.each(ctx, func(rows *sql.Rows) error {
		var e entry
		err := rows.Scan(&e.rel, &e.stamp)
		stored[e.rel] = e.stamp
		return err
	}, "SELECT path, stamp FROM files")
	if err != nil {
		return 0, err
	}
	var fresh []entry
	for _, e := range l.entries {
		if stamp, ok := stored[e.rel]; ok && stamp == e.stamp {
			delete(stored, e.rel)
		} else {
			fresh = append(fresh, e)
		}
	}
	if err := s.forget(ctx, host, stored); err != nil {
		return 0, err
	}
	if err := c.add(ctx, host, s, fresh); err != nil {
		return 0, err
	}
	_, err = s.db.Exec("UPDATE state SET digest = ?, built = 1", l.digest)
	return len(l.entries), err
}

// forget removes files. What one that is now denied has left in the database is overwritten.
func (s *store) forget(ctx context.Context, view tool.View, files map[string]int64) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		denied := false
		for rel := range files {
			var id int64
			if err := tx.QueryRow("DELETE FROM files WHERE path = ? RETURNING id", rel).Scan(&id); err != nil {
				return err
			}
			if _, err := tx.Exec("DELETE FROM chunks WHERE rowid >= ? AND rowid < ?", id<<fileShift, (id+1)<<fileShift); err != nil {
				return err
			}
			denied = denied || !view.MayRead(resolve(view, rel))
		}
		if denied {
			if _, err := tx.Exec("INSERT INTO chunks (chunks) VALUES ('optimize')"); err != nil {
				return err
			}
		}
		_, err := tx.Exec("UPDATE state SET digest = random()") // until the update ends
		return err
	})
}

func (s *store) transact(ctx context.Context, use func(*sql.Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	if err := use(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func resolve(view tool.View, rel string) string {
	return filepath.Join(view.Dir(), filepath.FromSlash(rel))
}

// read returns a file's redacted text. A store of secrets is not read, even in a mode that allows it.
func (c Config) read(view tool.View, rel string) (string, bool) {
	path := resolve(view, rel)
	if secret.Protected(c.Home, path) {
		return "", false
	}
	source, ok := symbols.Read(view, path)
	if !ok {
		return "", false
	}
	return view.Redact(source), true
}

// analysed is a file that is ready to be stored.
type analysed struct {
	entry
	rows []row
}

// add indexes files. Each batch is analysed while the one before it is written.
func (c Config) add(ctx context.Context, host tool.Host, s *store, files []entry) error {
	slices.SortFunc(files, func(a, b entry) int { return strings.Compare(a.rel, b.rel) })
	group, ctx := errgroup.WithContext(ctx)
	batches := make(chan []analysed)
	group.Go(func() error {
		defer close(batches)
		for batch := range slices.Chunk(files, batchSize) {
			select {
			case batches <- c.analyse(host, batch):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	group.Go(func() error {
		done := 0
		for batch := range batches {
			if err := s.transact(ctx, func(tx *sql.Tx) error { return insert(tx, batch) }); err != nil {
				return err
			}
			if done += len(batch); done < len(files) {
				host.Progress(fmt.Sprintf("Indexed %d of %s\n", done, text.Count(len(files), "file")))
			}
		}
		return nil
	})
	return group.Wait()
}

func (c Config) analyse(view tool.View, files []entry) []analysed {
	out := make([]analysed, len(files))
	var workers sync.WaitGroup
	n := runtime.GOMAXPROCS(0)
	for first := range n {
		workers.Go(func() {
			a := analyser{repeats: map[term]int{}}
			for i := first; i < len(files); i += n {
				out[i].entry = files[i]
				if source, ok := c.read(view, files[i].rel); ok {
					out[i].rows = a.rows(files[i].rel, source)
				}
			}
		})
	}
	workers.Wait()
	return out
}

func insert(tx *sql.Tx, batch []analysed) error {
	addChunk, err := tx.Prepare("INSERT INTO chunks (rowid, names, body) VALUES (?, ?, ?)")
	if err != nil {
		return err
	}
	defer addChunk.Close()
	var id int64
	if err := tx.QueryRow("SELECT coalesce(max(id), 0) FROM files").Scan(&id); err != nil {
		return err
	}
	for _, f := range batch {
		id++
		if _, err := tx.Exec("INSERT INTO files VALUES (?, ?, ?)", id, f.rel, f.stamp); err != nil {
			return err
		}
		for _, r := range f.rows {
			chunkID := id<<fileShift | int64(r.line)<<1
			if r.minor {
				chunkID |= 1
			}
			if _, err := addChunk.Exec(chunkID, r.names, r.body); err != nil {
				return err
			}
		}
	}
	return nil
}
