package file

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"godspeed/internal/base/files"
	"godspeed/internal/base/text"
	"godspeed/internal/tool"
)

const (
	maxEntries   = 10_000 // read from one folder
	maxListed    = 150
	maxSuggested = 5
)

// entries returns the sorted names in a folder that view may read. Those of folders end in a slash.
func entries(view tool.View, f *os.File, path string) ([]string, error) {
	found, err := f.ReadDir(maxEntries)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	found = slices.DeleteFunc(found, func(e fs.DirEntry) bool { return !view.MayRead(filepath.Join(path, e.Name())) })
	names := make([]string, len(found))
	for i, e := range found {
		if names[i] = e.Name(); e.IsDir() {
			names[i] += "/"
		}
	}
	slices.Sort(names)
	return names, nil
}

func listFolder(view tool.View, f *os.File, path string) (tool.Result, error) {
	names, err := entries(view, f, path)
	if err != nil {
		return tool.Result{}, err
	}
	if len(names) == 0 {
		return tool.Result{Text: view.Show(path) + " is an empty folder.", Summary: "empty folder"}, nil
	}
	summary := "folder of " + text.Count(len(names), "name")
	if len(names) > maxListed {
		names = append(names[:maxListed], "[There are more. Find them with glob_search.]")
	}
	return tool.Result{Text: view.Show(path) + " is a folder. It holds:\n" + strings.Join(names, "\n"), Summary: summary}, nil
}

// missing is the error for a file that does not exist: near names if there are any, then advice.
func missing(view tool.View, path, advice string) error {
	if near := nearNames(view, path); len(near) > 0 {
		advice = "Did you mean " + strings.Join(near, " or ") + "? If not: " + advice
	} else if !files.Within(view.Dir(), path) {
		advice = fmt.Sprintf("It is outside the project: for a file of the project, use a relative path, such as %q. %s", filepath.Base(path), advice)
	}
	return fmt.Errorf("%s does not exist. %s", view.Show(path), advice)
}

// nearFolder returns, for a file of the project that does not exist, the closest
// folder above it that does. An action declares it in order to suggest names.
func nearFolder(paths tool.Paths, path string) []string {
	for dir := path; files.Within(paths.Dir(), dir); dir = filepath.Dir(dir) {
		info, err := os.Lstat(dir)
		if err == nil && dir != path && info.IsDir() {
			return []string{dir}
		} else if !absent(err) {
			break
		}
	}
	return nil
}

// nearNames looks in the near folder for names like the one that is missing
// there and like that of the file.
func nearNames(view tool.View, path string) []string {
	near := nearFolder(view, path)
	if near == nil {
		return nil
	}
	dir, name := near[0], path
	for filepath.Dir(name) != dir {
		name = filepath.Dir(name)
	}
	f, err := view.Open(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := entries(view, f, dir) // a folder that cannot be listed has no suggestions
	like, likeFile := likeness(stem(filepath.Base(name))), likeness(stem(filepath.Base(path)))
	score := func(name string) float64 { return max(like(stem(name)), likeFile(stem(name))) }
	names = slices.DeleteFunc(names, func(name string) bool { return score(name) < 0.4 })
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(score(b), score(a)) })
	names = names[:min(len(names), maxSuggested)]
	for i, name := range names {
		names[i] = view.Show(filepath.Join(dir, name))
	}
	return names
}

// stem returns a name in lower case, without its extension, and padded so that its ends count.
func stem(name string) string {
	name = strings.ToLower(strings.TrimSuffix(name, "/"))
	return " " + cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), name) + " "
}

// likeness returns a measure, from 0 to 1, of the pairs of bytes that a string shares with want.
func likeness(want string) func(string) float64 {
	var pairs [1 << 16 / 64]uint64
	for i := 1; i < len(want); i++ {
		pair := uint(want[i-1])<<8 | uint(want[i])
		pairs[pair/64] |= 1 << (pair % 64)
	}
	return func(s string) float64 {
		shared := 0
		for i := 1; i < len(s); i++ {
			pair := uint(s[i-1])<<8 | uint(s[i])
			shared += int(pairs[pair/64] >> (pair % 64) & 1)
		}
		return 2 * float64(min(shared, len(want)-1)) / float64(max(1, len(s)+len(want)-2))
	}
}
