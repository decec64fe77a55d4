package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"godspeed/internal/base/files"
	"godspeed/internal/tool"
)

type moveArgs struct {
	Source      string `json:"source"`
	Destination string `json:"destination"`
	Force       bool   `json:"force"`
}

// Move returns the file_move tool.
func Move(tracker *Tracker) tool.Tool {
	spec := tool.Spec{
		Name:        "file_move",
		Aliases:     []string{"move_file"},
		Tier:        tool.Low,
		Description: "Move or rename a file or folder. Missing folders are made. Imports and other references are not updated.",
		Schema: []byte(`{"type":"object","properties":{"source":{"type":"string","minLength":1},` +
			`"destination":{"type":"string","minLength":1,"description":"The new path, or a folder with / at its end"},` +
			`"force":{"type":"boolean","description":"Replace a file at destination"}},"required":["source","destination"]}`),
		Examples: []string{`{"source":"src/util.py","destination":"src/text/util.py"}`},
	}
	c := &changer{tracker: tracker}
	return tool.Func(spec, func(paths tool.Paths, args moveArgs) (*tool.Action, error) {
		from, err := resolveEntry(paths, args.Source)
		if err != nil {
			return nil, err
		}
		if strings.HasSuffix(args.Destination, "/") && !strings.HasSuffix(args.Source, "/") {
			args.Destination += filepath.Base(from)
		}
		to, err := resolveEntry(paths, args.Destination)
		switch {
		case err != nil:
			return nil, err
		case files.Within(from, paths.Dir()):
			return nil, errors.New("the project folder cannot be moved while the session works in it")
		case files.Within(from, to):
			return nil, fmt.Errorf("%s cannot be moved onto or into itself", paths.Show(from))
		}
		subject := paths.Show(from) + " to " + paths.Show(to)
		return &tool.Action{
			Subject: subject, Effects: tool.Effects{Writes: []string{from, to}},
			Plan: func(_ context.Context, view tool.View) ([]tool.Edit, error) {
				return c.planMove(view, from, to, args.Force)
			},
			Run: func(context.Context, tool.Host) (tool.Result, error) {
				return tool.Result{Text: "Moved " + subject + ".", Summary: "moved", Seen: tracker.moved(from, to)}, nil
			},
		}, nil
	})
}

// resolveEntry resolves all of path but its last element, so that a link stands for itself.
func resolveEntry(paths tool.Paths, path string) (string, error) {
	dir, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
	if name == "" || name == "." || name == ".." || dir == "" && name == "~" {
		return paths.Resolve(path)
	}
	dir, err := paths.Resolve(dir + ".")
	if err != nil {
		return "", err
	}
	if _, err := os.Readlink(filepath.Join(dir, name)); err == nil {
		return filepath.Join(dir, name), nil
	}
	return paths.Resolve(path)
}

func (c *changer) planMove(view tool.View, from, to string, force bool) ([]tool.Edit, error) {
	source, err := os.Lstat(from)
	if absent(err) {
		return nil, fmt.Errorf("%s does not exist; find it with glob_search", view.Show(from))
	} else if err != nil {
		return nil, err
	}
	move, name := tool.Edit{Path: to, From: from}, view.Show(to)
	switch taken, err := os.Lstat(to); {
	case errors.Is(err, fs.ErrNotExist):
		return []tool.Edit{move}, nil
	case err != nil:
		return nil, err
	case os.SameFile(source, taken):
		return nil, fmt.Errorf("%s is another name of the same file; to change only its letter case, use git mv in shell", name)
	case taken.IsDir():
		return nil, fmt.Errorf("%s is a folder, which is never replaced; to move into it, set destination to %[1]s/%s", name, filepath.Base(from))
	case !taken.Mode().IsRegular():
		return nil, fmt.Errorf("%s is a link or a special file, which is never replaced; remove it with shell first", name)
	case !force:
		return nil, fmt.Errorf("%s exists; set force to true to replace it", name)
	}
	replaced, err := c.load(view, to)
	if err != nil {
		return nil, err
	}
	return []tool.Edit{{Path: to, Before: replaced.data, Deletes: true}, move}, nil
}
