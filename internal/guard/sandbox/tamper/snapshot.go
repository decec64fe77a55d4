package tamper

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxFile is the most that is kept of one file. A larger one cannot be put back.
const maxFile = 8 << 20

// role says which changes to a file are harmless.
type role int

const (
	guarded  role = iota // those that the user's history holds
	hook                 // none
	folder               // any, but for becoming a link
	config               // plain settings
	gitFile              // naming a git folder that is watched
	common               // naming the parent repository
	backLink             // naming a .git file
	todo                 // no new exec line
	strategy             // a strategy built into git
)

// content is a file, folder or link, or the absence of one.
type content struct {
	exists, tooLarge bool
	mode             fs.FileMode
	data             string
	links            int
}

type entry struct {
	content
	role role
	// owner is the git folder that the file belongs to, and goes with.
	owner string
}

// snapshot holds the watched files that exist.
type snapshot struct {
	entries map[string]entry
	// exposed reports whether the command could change path, and may not.
	exposed func(path string) bool
}

func read(path string) content {
	info, err := os.Lstat(path)
	if err != nil {
		return content{}
	}
	c := content{exists: true, mode: info.Mode()}
	switch {
	case c.mode&fs.ModeSymlink != 0:
		c.data, _ = os.Readlink(path)
	case c.mode.IsRegular():
		var data []byte
		if c.tooLarge = info.Size() > maxFile; !c.tooLarge {
			data, err = os.ReadFile(path)
		}
		if c.data, c.links = string(data), Links(info); c.tooLarge || err != nil {
			c.tooLarge, c.data = true, fmt.Sprint(info.Size(), info.ModTime())
		}
	}
	return c
}

func (s snapshot) add(path string, r role, owner string) content {
	if !s.exposed(path) {
		return content{}
	}
	c := read(path)
	if c.exists {
		s.entries[path] = entry{c, r, owner}
	}
	return c
}

// addTree adds path and what is below it, except git's samples and checkouts.
func (s snapshot) addTree(path string, r role, owner string) {
	if !s.add(path, r, owner).mode.IsDir() {
		return
	}
	for _, name := range list(path) {
		child := filepath.Join(path, name)
		if r == hook && strings.HasSuffix(name, ".sample") {
			continue
		}
		// Other agents keep whole work trees in their folders.
		if _, err := os.Lstat(child + "/.git"); err != nil || filepath.Base(path) != "worktrees" {
			s.addTree(child, r, owner)
		}
	}
}

// list returns the names in dir, even if a command took away the right to list it.
func list(dir string) []string {
	entries, err := os.ReadDir(dir)
	if os.IsPermission(err) && os.Chmod(dir, 0o755) == nil {
		entries, _ = os.ReadDir(dir)
	}
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	return names
}

// addRepo adds all that decides what git runs for the repository at mark.
func (s snapshot) addRepo(mark string) {
	if !isDir(mark) {
		s.add(mark, gitFile, filepath.Dir(mark))
	}
	if repo := locate(mark); repo.Common != "" && s.exposed(repo.Common) {
		s.addGitDir(repo.Common)
	}
}

func (s snapshot) addGitDir(dir string) {
	if _, seen := s.entries[dir]; seen || !s.add(dir, folder, filepath.Dir(dir)).mode.IsDir() {
		return
	}
	roles := map[string]role{
		"config": config, "config.worktree": config, "commondir": common, "gitdir": backLink,
		"rebase-merge": folder, "rebase-merge/git-rebase-todo": todo, "rebase-merge/strategy": strategy,
		"sequencer": folder, "sequencer/todo": todo, "sequencer/opts": config,
	}
	for name, r := range roles {
		s.add(filepath.Join(dir, name), r, dir)
	}
	s.addTree(filepath.Join(dir, "hooks"), hook, dir)
	s.addNested(filepath.Join(dir, "worktrees"), dir)
	s.addNested(filepath.Join(dir, "modules"), dir)
}

// addNested adds the git folders below dir. A submodule's name may have slashes.
func (s snapshot) addNested(dir, owner string) {
	if !s.add(dir, folder, owner).mode.IsDir() {
		return
	}
	for _, name := range list(dir) {
		child := filepath.Join(dir, name)
		if _, err := os.Lstat(child + "/HEAD"); err == nil {
			s.addGitDir(child)
		} else {
			s.addNested(child, owner)
		}
	}
}
