package file

import (
	"errors"
	"fmt"
	"strings"

	"godspeed/internal/base/text"
	"godspeed/internal/tool"
)

type editArgs struct {
	Path string `json:"file_path"`
	Old  string `json:"old_string"`
	New  string `json:"new_string"`
	All  bool   `json:"replace_all"`
}

// Edit returns the file_edit tool.
func Edit(tracker *Tracker) tool.Tool {
	spec := tool.Spec{
		Name:        "file_edit",
		Aliases:     []string{"edit_file", "edit"},
		Tier:        tool.Low,
		Description: "Change a file: replace old_string with new_string. Read the file first.",
		Schema: []byte(`{"type":"object","properties":{"file_path":{"type":"string","description":"Relative path"},` +
			`"old_string":{"type":"string","description":"Text copied exactly from the file, without line numbers. Must occur once"},` +
			`"new_string":{"type":"string","description":"Text to put in its place"},` +
			`"replace_all":{"type":"boolean","description":"Replace every occurrence"}},"required":["file_path","old_string","new_string"]}`),
		Examples: []string{`{"file_path":"notes.txt","old_string":"text as it is","new_string":"text as it should be"}`},
	}
	c := &changer{tracker: tracker}
	return tool.Func(spec, func(paths tool.Paths, args editArgs) (*tool.Action, error) {
		if args.Old == args.New {
			return nil, errors.New("old_string and new_string are the same; put the text as it is now in old_string, and the corrected text in new_string")
		}
		action, err := c.action(paths, args.Path, func(t *target) (string, tool.Result, error) { return t.edit(args) })
		if err == nil {
			action.Effects.Reads = nearFolder(paths, action.Effects.Writes[0])
		}
		return action, err
	})
}

// edit returns the file's text with the replacement made.
func (t *target) edit(args editArgs) (string, tool.Result, error) {
	var none tool.Result
	switch {
	case args.Old == "" && t.text == "":
		return t.write(args.New)
	case args.Old == "":
		return "", none, errors.New("old_string is empty; to add text, put a line that is next to the place in old_string, " +
			"and that line together with the added text in new_string")
	case !t.exists:
		return "", none, missing(t.view, t.path, "Find it with glob_search, or create it with file_write.")
	}
	from, err := t.reveal(args.Old)
	if err != nil {
		return "", none, err
	}
	to, err := t.reveal(args.New)
	if err != nil {
		return "", none, err
	}
	known := findSecrets(t.view, t.text)
	m := find(t.text, from, to, known.splits)
	if m.named != nil && !args.All {
		m.hits = m.named
	}
	switch {
	case len(m.hits) == 0:
		return "", none, notFound(t.name, known.redacted, args.Old, args.New)
	case len(m.hits) > 1 && !args.All:
		return "", none, ambiguous(t.name, known.redacted, m)
	}
	changed, count, first := m.apply()
	if changed == t.text {
		return "", none, fmt.Errorf("%s already reads as new_string does%s, so nothing changed; read it again with file_read", t.name, m.how())
	}

	const around = 3
	line, summary := lineOf(changed, first.start), text.Count(count, "replacement")
	last := line + strings.Count(strings.TrimSuffix(changed[first.start:first.end], "\n"), "\n")
	report := fmt.Sprintf("Edited %s: %s%s. ", t.name, summary, m.how())
	if shown := excerpt(known.hide(t.view, changed), line-around, last+around); shown == "" {
		report += "It is now empty."
	} else {
		report += fmt.Sprintf("Around line %d it now reads:\n%s\n%s", line, shown, nextStep)
	}
	return changed, tool.Result{Text: report, Summary: summary + m.how()}, nil
}
