package file

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"godspeed/internal/base/text"
	"godspeed/internal/tool"
	"godspeed/internal/tool/syntax"
)

// nextStep ends the report of a change. Without it a small model goes on editing what it has fixed.
const nextStep = "If that was the last change to code, run the tests with shell."

// target is a file that is about to change.
type target struct {
	view       tool.View
	path, name string // resolved, and as the model sees it
	exists     bool
	mode       fs.FileMode
	data       []byte
	format     format
	text       string
}

// changer is what the tools that change files share: the checks around a change.
type changer struct {
	tracker *Tracker
	gate    syntax.Gate
}

// action returns the action that gives the file at path the text that change computes.
func (c *changer) action(paths tool.Paths, path string, change func(*target) (string, tool.Result, error)) (*tool.Action, error) {
	if strings.HasSuffix(path, "/") {
		return nil, fmt.Errorf("%s names a folder; add the file's name to file_path, and its folders are made for you", path)
	}
	path, err := resolve(paths, path)
	if err != nil {
		return nil, err
	}
	var (
		result tool.Result
		after  []byte
	)
	plan := func(ctx context.Context, view tool.View) ([]tool.Edit, error) {
		t, err := c.load(view, path)
		if err != nil {
			return nil, err
		}
		var changed string
		if changed, result, err = change(t); err != nil {
			return nil, err
		}
		if t.exists && changed == t.text {
			after = t.data
			return nil, nil
		}
		if err := c.check(ctx, t, changed); err != nil {
			return nil, fmt.Errorf("%s was not changed: %w", t.name, err)
		}
		after = t.format.encode(changed)
		return []tool.Edit{{Path: path, Before: t.data, After: after, Creates: !t.exists}}, nil
	}
	run := func(context.Context, tool.Host) (tool.Result, error) {
		result.Seen = c.tracker.saw(path, after)
		return result, nil
	}
	return &tool.Action{Subject: paths.Show(path), Effects: tool.Effects{Writes: []string{path}}, Plan: plan, Run: run}, nil
}

// load reads the file at path, if there is one and it may be changed.
func (c *changer) load(view tool.View, path string) (*target, error) {
	t := &target{view: view, path: path, name: view.Show(path)}
	f, info, err := open(view, path)
	if absent(err) {
		return t, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	switch {
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; set file_path to a file in it", t.name)
	case info.Mode().Perm()&0o222 == 0:
		return nil, fmt.Errorf("%s is read-only, so it was not changed; if it is generated, change its source, else ask the user", t.name)
	case info.Size() > maxFile:
		return nil, fmt.Errorf("%s is larger than %d MiB; change it with shell", t.name, maxFile>>20)
	}
	if t.data, err = readAll(f, info.Size()); err != nil {
		return nil, err
	}
	t.exists, t.mode, t.format = true, info.Mode().Perm(), formatOf(t.data)
	t.text = t.format.decode(t.data)
	if former, changed := c.tracker.changed(path, t.data); changed {
		return nil, fmt.Errorf("%s has changed since you last saw it, so nothing was written. Read it again with file_read, then repeat your change%s",
			t.name, t.changeSince(former))
	}
	if t.format.utf16 != nil && !bytes.Equal(t.format.encode(t.text), t.data) {
		return nil, fmt.Errorf("%s starts like UTF-16 but holds other bytes, which would be lost; change it with shell", t.name)
	}
	return t, nil
}

// changeSince shows how the file differs from its former bytes, if those are known.
func (t *target) changeSince(former []byte) string {
	if former == nil || strings.Contains(t.text, "\x00") {
		return ""
	}
	was := findSecrets(t.view, formatOf(former).decode(former))
	plain := func(s string) string { return readable(strings.ReplaceAll(s, "\r\n", "\n")) }
	diff := udiff.Unified("as you saw it", "now", plain(was.redacted), plain(was.hide(t.view, t.text)))
	if diff == "" {
		return ". Only its line endings or encoding differ"
	}
	return ", keeping this one:\n" + text.Cut(diff, 4000)
}

// check refuses a new text that is too large, would garble the file or breaks its parse.
func (c *changer) check(ctx context.Context, t *target, changed string) error {
	if len(changed) > maxFile {
		return fmt.Errorf("it would be larger than %d MiB; make it with shell", maxFile>>20)
	}
	if !t.exists {
		return nil
	}
	if err := checkEncoding(t.text, changed); err != nil {
		return err
	}
	fault := c.gate.Check(ctx, t.view.Dir(), t.path, t.text, changed)
	if fault == nil {
		return ctx.Err()
	}
	known := findSecrets(t.view, t.text)
	redacted := known.hide(t.view, changed)
	fault.Message = text.Line(known.hide(t.view, fault.Message), 200)
	if strings.Contains(nthLine(redacted, fault.Line), placeholderStart) {
		fault.Message = "near a secret" // a parser quotes pieces of the line
	}
	return fmt.Errorf("your change would cause a %w\nIt would read:\n%s\nCorrect the new text (check brackets, quotes and indentation) and call again",
		fault, excerpt(redacted, fault.Line-3, fault.Line+2))
}

func nthLine(text string, number int) string {
	line, _, _ := strings.Cut(skipLines(text, number-1), "\n")
	return line
}

// reveal puts the file's secrets in place of their placeholders in s.
func (t *target) reveal(s string) (string, error) {
	if t.format.utf16 != nil {
		return t.view.Reveal(s, []byte(t.text))
	}
	return t.view.Reveal(s, t.data)
}
