package fingerprint

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"godspeed/internal/proof/git"
	"godspeed/internal/proof/jsorder"
)

// Baseline is an earlier state of the code, kept small: a commit, and the
// strict values of the files that differed from it.
type Baseline struct {
	Commit string            `json:"commit"` // empty before the first commit
	Files  map[string]string `json:"files,omitempty"`
	Strict string            `json:"strict,omitempty"`
}

// Head returns the commit that is checked out in root, as a baseline.
func Head(ctx context.Context, root string) Baseline {
	out, _ := git.Run(ctx, root, "", "rev-parse", "--verify", "--quiet", "HEAD") // fails before the first commit
	return Baseline{Commit: strings.TrimSpace(out)}
}

// Baseline returns s in a form that can be stored.
func (s *Snapshot) Baseline(ctx context.Context) (Baseline, error) {
	b := Head(ctx, s.repo.root)
	changed, err := s.Changed(ctx, b)
	b.Strict, b.Files = s.Strict, map[string]string{}
	for _, path := range changed {
		f, _ := s.find(path)
		b.Files[path] = f.strict()
	}
	return b, err
}

// Changed returns the paths that differ from the baseline, sorted.
func (s *Snapshot) Changed(ctx context.Context, since Baseline) ([]string, error) {
	if since.Strict == s.Strict {
		return nil, nil
	}
	before, err := s.staged(ctx, since.Commit)
	if err != nil {
		return nil, err
	}
	for i := range s.files {
		if f := &s.files[i]; f.now != nil {
			if _, known := before[f.path]; !known {
				before[f.path] = f.indexed().strict
			}
		}
	}
	maps.Copy(before, since.Files)
	var changed []string
	for path, was := range before {
		if f, _ := s.find(path); inStrict(path) && f.strict() != was {
			changed = append(changed, path)
		}
	}
	slices.SortFunc(changed, jsorder.Compare)
	return changed, nil
}

// staged returns the strict value in commit of each path that the index has otherwise.
func (s *Snapshot) staged(ctx context.Context, commit string) (map[string]string, error) {
	before := map[string]string{}
	if commit == "" {
		for i := range s.files {
			before[s.files[i].path] = ""
		}
		return before, nil
	}
	out, err := git.Run(ctx, s.repo.root, "", "diff-index", "--cached", "--raw", "-z", "--relative", "--no-renames",
		"--no-abbrev", "--ignore-submodules=none", "--ita-invisible-in-index", "--end-of-options", commit, "--")
	if err != nil {
		return nil, err
	}
	for change := range slices.Chunk(git.Split(out), 2) {
		fields := strings.Fields(strings.TrimPrefix(change[0], ":"))
		if len(change) != 2 || len(fields) != 5 {
			return nil, fmt.Errorf("git diff-index: unexpected answer %q", change[0])
		}
		before[change[1]] = ""
		if mode, _ := strconv.ParseUint(fields[0], 8, 32); mode != 0 {
			before[change[1]] = tag(uint32(mode)) + fields[2]
		}
	}
	return before, nil
}

// HalfStaged returns the paths that are staged in another form than the
// working copy has, so that a commit would hold code that no check has seen.
func (s *Snapshot) HalfStaged(ctx context.Context) ([]string, error) {
	var unstaged []string
	for i := range s.files {
		if f := &s.files[i]; f.now != nil && f.id != "" && f.flags&flagIntentToAdd == 0 && inStrict(f.path) && f.now.strict != f.indexed().strict {
			unstaged = append(unstaged, f.path)
		}
	}
	if unstaged == nil {
		return nil, nil
	}
	staged, err := s.staged(ctx, "HEAD")
	if err != nil && Head(ctx, s.repo.root).Commit == "" {
		return unstaged, nil
	}
	return slices.DeleteFunc(unstaged, func(path string) bool {
		_, ok := staged[path]
		return !ok
	}), err
}

// Unseen reports whether the working copy differs from the index in a way
// that moves Strict but not Hash.
func (s *Snapshot) Unseen() bool {
	for i := range s.files {
		f := &s.files[i]
		if f.now == nil || !inStrict(f.path) {
			continue
		}
		if was := f.indexed(); f.now.strict != was.strict && (!inPlain(f.path) || f.now.plain == was.plain) {
			return true
		}
	}
	return false
}
