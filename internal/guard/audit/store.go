package audit

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The endings of a session's files.
const (
	plainFile = ".audit.jsonl"
	gzipFile  = ".audit.jsonl.gz"
	headFile  = ".audit.head"
	tornFile  = ".audit.torn"
	tempFile  = ".audit.tmp"
)

// session names the files of one session.
type session struct{ dir, id string }

func newSession(dir, id string) (session, error) {
	if !filepath.IsLocal(id) || strings.ContainsAny(id, `/\`) {
		return session{}, fmt.Errorf("%q is not a session ID; `godspeed sessions` lists them", id)
	}
	return session{dir, id}, nil
}

func (s session) path(ending string) string { return filepath.Join(s.dir, s.id+ending) }

func (s session) has(ending string) bool {
	_, err := os.Stat(s.path(ending))
	return err == nil
}

// List returns the sorted IDs of the sessions that have a log or a head in dir.
func List(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []string
	for _, entry := range entries {
		for _, ending := range []string{plainFile, gzipFile, headFile} {
			if id, ok := strings.CutSuffix(entry.Name(), ending); ok {
				ids = append(ids, id)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// read passes the log to use. Both forms exist only while one replaces the
// other, and then the plain one counts.
func (s session) read(use func(io.Reader) error) error {
	f, err := os.Open(s.path(plainFile))
	if errors.Is(err, fs.ErrNotExist) {
		return s.readGzip(use)
	} else if err != nil {
		return err
	}
	defer f.Close()
	return use(f)
}

func (s session) readGzip(use func(io.Reader) error) error {
	f, err := os.Open(s.path(gzipFile))
	if err != nil {
		return err
	}
	defer f.Close()
	r, err := gzip.NewReader(f)
	if err != nil {
		return fmt.Errorf("%s is not a gzip file: %w", f.Name(), err)
	}
	return use(r)
}

// lines passes each line of the log to use, with its ending if it has one.
func (s session) lines(use func(line []byte) error) error {
	return s.read(func(r io.Reader) error {
		lines := bufio.NewReaderSize(r, 64<<10)
		for {
			line, err := lines.ReadBytes('\n')
			if err != nil && err != io.EOF {
				return err
			}
			if len(line) == 0 {
				return nil
			}
			if err := use(line); err != nil {
				return err
			}
		}
	})
}

// create makes one of the session's files appear whole or not at all.
func (s session) create(ending string, fill func(*os.File) error) error {
	f, err := os.OpenFile(s.path(tempFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(f), f.Close()); err == nil {
		err = os.Rename(f.Name(), s.path(ending))
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}

// remove deletes those of the files that exist.
func (s session) remove(endings ...string) error {
	for _, ending := range endings {
		if err := os.Remove(s.path(ending)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// syncFolder makes new names durable, on systems that can sync a folder.
func (s session) syncFolder() {
	if f, err := os.Open(s.dir); err == nil {
		_ = f.Sync()
		_ = f.Close()
	}
}
