package settings

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"godspeed/internal/base/files"
	"godspeed/internal/base/text"
)

// trust is the project's content as it was loaded, and the user's word on it.
type trust struct {
	root, workspace string
	file            string            // where the user's word is kept
	parts           map[string]string // a hash for each file that is not blank
	folders         map[string]bool   // resolved, already covered
	granted         bool
}

func (t *trust) relative(path string) string {
	return filepath.ToSlash(strings.TrimLeft(strings.TrimPrefix(path, t.root), string(filepath.Separator)))
}

func (t *trust) cover(path, content string) {
	if strings.TrimSpace(content) == "" {
		delete(t.parts, t.relative(path))
		return
	}
	t.parts[t.relative(path)] = fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
}

// coverPath covers a file, or a folder and all in it. A link to a folder
// outside the workspace counts by where it leads.
func (t *trust) coverPath(path string) {
	info, err := os.Stat(path)
	if err != nil {
		return
	}
	if !info.IsDir() {
		if data, err := readFile(path); err == nil {
			t.cover(path, text.Decode(data))
		} else {
			t.cover(path, fmt.Sprint(info.Mode(), info.Size(), info.ModTime().UnixNano()))
		}
		return
	}
	resolved, _ := filepath.EvalSymlinks(path)
	if t.folders[resolved] || !files.Within(t.workspace, resolved) {
		t.cover(path, "link to "+resolved)
		return
	}
	t.folders[resolved] = true
	entries, _ := os.ReadDir(path) // what cannot be listed cannot be loaded either
	for _, e := range entries {
		t.coverPath(filepath.Join(path, e.Name()))
	}
}

// record returns what the trust file holds when this content is trusted.
func (t *trust) record() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(t.parts)) {
		fmt.Fprintf(sum, "%q %s\n", name, t.parts[name])
	}
	return fmt.Sprintf("godspeed-trust 1\n%q\n%x\n", t.root, sum.Sum(nil))
}

// stored reports whether the user trusted this content, or there is none.
func (t *trust) stored() bool {
	if len(t.parts) == 0 {
		return true
	}
	data, err := readFile(t.file)
	return err == nil && string(data) == t.record()
}

func (t *trust) store() error {
	if err := os.MkdirAll(filepath.Dir(t.file), 0o700); err != nil {
		return err
	}
	return files.Replace(t.file, []byte(t.record()), 0o600)
}

// Trusted reports whether the project's content is trusted, for good or for
// this run. A project that has none is.
func (c *Config) Trusted() bool { return c.trust.granted }

// Trust records that the user trusts the project's content as it was loaded.
// Load again to apply what was held back.
func (c *Config) Trust() error {
	if err := c.trust.store(); err != nil {
		return fmt.Errorf("cannot record trust: %w", err)
	}
	c.trust.granted = true
	return nil
}

// Distrust forgets that the user trusted the project. Load again to hold its
// settings back.
func (c *Config) Distrust() error {
	if err := os.Remove(c.trust.file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot revoke trust: %w", err)
	}
	c.trust.granted = c.trust.stored()
	return nil
}
