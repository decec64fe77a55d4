package file

import (
	"fmt"
	"strings"

	"godspeed/internal/base/text"
	"godspeed/internal/tool"
)

type writeArgs struct {
	Path    string `json:"file_path"`
	Content string `json:"content"`
}

// Write returns the file_write tool.
func Write(tracker *Tracker) tool.Tool {
	spec := tool.Spec{
		Name:        "file_write",
		Aliases:     []string{"write_file", "write"},
		Tier:        tool.Low,
		Description: "Create a file, or replace all of its content. To change part of a file, use file_edit.",
		Schema: []byte(`{"type":"object","properties":{"file_path":{"type":"string","description":"Relative path"},` +
			`"content":{"type":"string"}},"required":["file_path","content"]}`),
		Examples: []string{`{"file_path":"src/hello.py","content":"print(\"hello\")\n"}`},
	}
	c := &changer{tracker: tracker}
	return tool.Func(spec, func(paths tool.Paths, args writeArgs) (*tool.Action, error) {
		return c.action(paths, args.Path, func(t *target) (string, tool.Result, error) {
			if t.exists && tracker.news(t.path) {
				return "", tool.Result{}, fmt.Errorf("%s has changed, and you wrote this content before you saw how, so nothing was written. "+
					"Look at what file_read returned, then repeat your change, keeping the other", t.name)
			}
			return t.write(args.Content)
		})
	})
}

// write returns content as the file would store it.
func (t *target) write(content string) (string, tool.Result, error) {
	content, err := t.reveal(content)
	if err != nil {
		return "", tool.Result{}, err
	}
	if t.format.bom != "" {
		content = strings.TrimPrefix(content, utf8BOM)
	}
	// The model saw neither CRLF nor the bytes that are not UTF-8, so it cannot have kept them.
	if shown := readable(strings.ReplaceAll(t.text, "\r\n", "\n")); shown != t.text && !strings.Contains(t.text, "\x00") {
		content = merge(t.text, shown, content, eolAt(t.text, 0), nil)
	}
	lines := text.Count(countLines(content), "line")
	switch {
	case !t.exists:
		return content, tool.Result{Text: fmt.Sprintf("Created %s (%s).", t.name, lines), Summary: "created, " + lines}, nil
	case content == t.text:
		return content, tool.Result{Text: t.name + " already has exactly this content; nothing changed.", Summary: "unchanged"}, nil
	}
	was := text.Count(countLines(t.text), "line")
	return content, tool.Result{Text: fmt.Sprintf("Replaced all of %s (%s, was %s).\n%s", t.name, lines, was, nextStep), Summary: lines}, nil
}
