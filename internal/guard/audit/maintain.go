package audit

import (
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const day = 24 * time.Hour

// Maintain gzips the logs in dir that have been idle for over a day, and
// deletes those idle for over retentionDays, if that is positive. It spares the
// sessions for which live is true, and does nothing if it ran within a day.
func Maintain(dir string, retentionDays int, live func(id string) bool) error {
	stamp := filepath.Join(dir, ".maintained")
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()).Abs() < day {
		return nil
	}
	ids, err := List(dir)
	if err != nil || len(ids) == 0 {
		return err
	}
	lock := flock.New(filepath.Join(dir, ".maintain.lock"))
	if locked, err := lock.TryLock(); !locked {
		return err
	}
	defer lock.Close()
	var errs []error
	for _, id := range ids {
		errs = append(errs, session{dir, id}.maintain(retentionDays, live))
	}
	errs = append(errs, os.WriteFile(stamp, []byte(time.Now().Format(time.RFC3339)+"\n"), 0o600))
	return errors.Join(errs...)
}

func (s session) maintain(retentionDays int, live func(id string) bool) error {
	written := s.lastWritten()
	idleDays := time.Since(written).Hours() / 24
	// A session may be resumed while its log is being compressed.
	untouched := func() bool { return !live(s.id) && s.lastWritten().Equal(written) }
	switch {
	case retentionDays > 0 && idleDays > float64(retentionDays) && untouched():
		return s.remove(tempFile, tornFile, gzipFile, plainFile, headFile)
	case idleDays > 1 && s.has(plainFile) && untouched():
		if err := s.compress(written); err != nil {
			return err
		}
		if !untouched() {
			return nil // the plain log counts, and Open or the next run drops the copy
		}
		return s.remove(plainFile)
	}
	return nil
}

// lastWritten is the time of the log or, if that is gone, of the head.
func (s session) lastWritten() time.Time {
	for _, ending := range []string{plainFile, gzipFile, headFile} {
		if info, err := os.Stat(s.path(ending)); err == nil {
			return info.ModTime()
		}
	}
	return time.Now()
}

// compress puts a durable gzipped copy beside the plain log.
func (s session) compress(written time.Time) error {
	defer s.syncFolder()
	return s.create(gzipFile, func(f *os.File) error {
		return s.read(func(r io.Reader) error {
			w := gzip.NewWriter(f)
			_, err := io.Copy(w, r)
			return errors.Join(err, w.Close(), f.Sync(), os.Chtimes(f.Name(), written, written))
		})
	})
}
