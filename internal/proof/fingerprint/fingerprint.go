// Package fingerprint sums up the code in a git working copy, without writing
// anything.
package fingerprint

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"godspeed/internal/base/toolchain"
	"godspeed/internal/proof/git"
	"godspeed/internal/proof/jsorder"
)

const (
	stateFolder = ".godpowers"
	stateFile   = stateFolder + "/STATE.md"
)

// Snapshot is the code below a folder at one moment. Its two digests depend on
// content alone, so that staging, committing and cloning keep them.
type Snapshot struct {
	// Hash is the fingerprint that Godpowers 7 computes.
	Hash string
	// Strict also covers executable bits, files hidden by index flags, all
	// that is in submodules, and scripts in .godpowers.
	Strict string

	repo  *repository
	files []file // in the order of hashing
}

// file is an entry of the index or, without an id, an untracked file.
type file struct {
	path        string
	id          string // binary
	mode, flags uint32
	stamp       stamp
	// now is nil if the working copy is as the index has it.
	now *values
}

// values are what a file adds to each digest. An empty one adds nothing.
type values struct{ plain, strict string }

// repository is where a project lies in git.
type repository struct {
	root        string
	top, gitDir string
	prefix      string // root as seen from top
	newHash     func() hash.Hash
	depth       int // of nesting in other repositories
}

// Take fingerprints the folder root. It fails unless git lists the files there.
func Take(ctx context.Context, root string) (*Snapshot, error) { return take(ctx, root, 0) }

func take(ctx context.Context, root string, depth int) (*Snapshot, error) {
	others := git.Start(ctx, root, "ls-files", "--others", "--exclude-standard", "-z")
	defer others() //nolint:errcheck // leaves no process behind
	r, err := locate(ctx, root, depth)
	if err != nil {
		return nil, err
	}
	tracked, written, err := r.readIndex(ctx)
	if err != nil {
		return nil, err
	}
	tracked = slices.CompactFunc(tracked, func(a, b file) bool { return a.path == b.path })
	r.markTouched(tracked, written)
	untracked, err := others()
	if err != nil {
		return nil, err
	}
	s := &Snapshot{repo: r, files: tracked}
	s.add(git.Split(untracked))
	if len(s.files) == 0 && r.prefix != "" {
		if _, err := git.Run(ctx, root, "", "check-ignore", "--quiet", "."); err == nil {
			return nil, fmt.Errorf("the repository at %s ignores this folder; run `git init` in it", r.top)
		}
	}
	if _, listed := s.find(stateFile); !listed {
		s.add(s.ignoredScripts())
	}
	if err := r.resolve(ctx, s.files); err != nil {
		return nil, err
	}
	var wg sync.WaitGroup
	wg.Go(func() { s.Hash = s.sum(inPlain, (*file).appendPlain) })
	s.Strict = s.sum(inStrict, (*file).appendStrict)
	wg.Wait()
	return s, ctx.Err()
}

func locate(ctx context.Context, root string, depth int) (*repository, error) {
	out, err := git.Run(ctx, root, "", "rev-parse", "--show-toplevel", "--absolute-git-dir", "--show-object-format", "--show-prefix")
	if err != nil {
		return nil, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 5 {
		return nil, errors.New("git rev-parse: unexpected answer; git 2.29 or later is needed")
	}
	r := &repository{root: root, top: lines[0], gitDir: lines[1], prefix: lines[3], newHash: sha1.New, depth: depth}
	if lines[2] == "sha256" {
		r.newHash = sha256.New
	}
	return r, nil
}

func byPath(a, b file) int { return jsorder.Compare(a.path, b.path) }

// add merges untracked paths into the files.
func (s *Snapshot) add(paths []string) {
	slices.SortFunc(s.files, byPath) // git's order differs only for rare characters
	slices.SortFunc(paths, jsorder.Compare)
	old := len(s.files)
	s.files = slices.Grow(s.files, len(paths))[:old+len(paths)]
	for i, path := range slices.Backward(paths) {
		f := file{path: path, now: &values{}}
		at, _ := slices.BinarySearchFunc(s.files[:old], f, byPath)
		copy(s.files[at+i+1:], s.files[at:old])
		s.files[at+i], old = f, at
	}
}

func (s *Snapshot) find(path string) (*file, bool) {
	at, ok := slices.BinarySearchFunc(s.files, file{path: path}, byPath)
	if !ok {
		return &file{path: path, now: &values{}}, false
	}
	return &s.files[at], true
}

// ignoredScripts lists the scripts in a state folder that git ignores.
func (s *Snapshot) ignoredScripts() (paths []string) {
	_ = fs.WalkDir(os.DirFS(s.repo.root), stateFolder, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.Name() == "__pycache__" || d.Name() == "node_modules" {
			return fs.SkipDir
		}
		if _, listed := s.find(path); !d.IsDir() && !listed && inStrict(path) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// inPlain reports whether Godpowers 7 hashes the file at path.
func inPlain(path string) bool {
	return path != stateFolder && !strings.HasPrefix(path, stateFolder+"/") && !strings.Contains(path, "\n")
}

// inStrict leaves out only the documents, the ledger and the archive in .godpowers.
func inStrict(path string) bool {
	name, inside := strings.CutPrefix(path, stateFolder+"/")
	return !inside || !toolchain.Docs(name) && !strings.HasPrefix(name, "evidence.jsonl") && !strings.HasPrefix(name, "archive/")
}

// sum hashes "path NUL value LF" for each file that counts and has a value.
func (s *Snapshot) sum(counts func(string) bool, appendValue func(*file, []byte) []byte) string {
	h, b := sha256.New(), make([]byte, 0, 16<<10)
	for i := range s.files {
		f := &s.files[i]
		if !counts(f.path) {
			continue
		}
		named := append(append(b, f.path...), 0)
		if line := appendValue(f, named); len(line) > len(named) {
			b = line
			b = append(b, '\n')
		}
		if len(b) > 15<<10 {
			h.Write(b)
			b = b[:0]
		}
	}
	h.Write(b)
	return hex.EncodeToString(h.Sum(nil))
}

func (f *file) appendPlain(b []byte) []byte {
	if f.now != nil {
		return append(b, f.now.plain...)
	}
	if f.mode == modeSubmodule {
		b = append(b, tag(f.mode)...)
	}
	return hex.AppendEncode(b, []byte(f.id))
}

func (f *file) appendStrict(b []byte) []byte {
	if f.now != nil {
		return append(b, f.now.strict...)
	}
	return hex.AppendEncode(append(b, tag(f.mode)...), []byte(f.id))
}

func (f *file) strict() string { return string(f.appendStrict(nil)) }

// indexed returns the values of the file as it is in the index.
func (f file) indexed() values {
	if f.id == "" || f.flags&(flagStage|flagIntentToAdd) != 0 {
		return values{}
	}
	f.now = nil
	return values{string(f.appendPlain(nil)), f.strict()}
}

// tag is what precedes an object's id in a strict value.
func tag(mode uint32) string {
	switch mode {
	case modeExecutable:
		return "exec:"
	case modeLink:
		return "link:"
	case modeSubmodule:
		return "commit:"
	}
	return ""
}

func fileMode(executable bool) uint32 {
	if executable {
		return modeExecutable
	}
	return modeFile
}
