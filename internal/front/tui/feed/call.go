package feed

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"godspeed/internal/agent"
	"godspeed/internal/agent/done"
	"godspeed/internal/base/text"
	"godspeed/internal/guard"
)

const (
	tailLines    = 5
	maxDiffLines = 30
	// maxOutput is about how many bytes of a running command's output are kept.
	maxOutput = 64 << 10
)

// call is a call that is running.
type call struct {
	id, agent, tool, subject string
	title, args              string
	output                   []byte // the end of it
	dropped                  int    // lines before output
}

// verb names what a tool does.
func verb(tool string) string {
	switch tool {
	case "file_read", "image_read", "pdf_read":
		return "Read"
	case "file_edit", "diff_apply", "notebook_edit":
		return "Edit"
	case "file_move":
		return "Move"
	case "tasks":
		return "Tasks"
	case "file_write":
		return "Write"
	case "shell":
		return "Run"
	case "grep_search":
		return "Search"
	case "glob_search":
		return "Find"
	case "web_fetch":
		return "Fetch"
	case "network":
		return "Connect"
	case done.ToolCheck:
		return "Check"
	case done.ToolStart:
		return "Check the starting code with"
	case guard.AboutWeakening:
		return "Weakened"
	}
	return text.Line(tool, 40)
}

func newCall(e agent.Event) *call {
	return &call{id: e.CallID, agent: e.Agent, tool: e.Tool, subject: e.Subject, title: verb(e.Tool) + " " + e.Subject, args: string(e.Args)}
}

func (f *Feed) startCall(e agent.Event) { f.calls = append(f.calls, newCall(e)) }

func (f *Feed) running(e agent.Event) int {
	return slices.IndexFunc(f.calls, func(c *call) bool { return c.id == e.CallID && c.agent == e.Agent })
}

func (f *Feed) callOutput(e agent.Event) {
	i := f.running(e)
	if i < 0 {
		return
	}
	c := f.calls[i]
	if c.output = append(c.output, e.Text...); len(c.output) > 2*maxOutput {
		cut := len(c.output) - maxOutput
		c.dropped += bytes.Count(c.output[:cut], []byte("\n"))
		c.output = bytes.Clone(c.output[cut:])
	}
}

func (f *Feed) liveCall(c *call) []string {
	tail, _ := f.tail(string(c.output), c.dropped)
	return append([]string{f.headline(f.Theme.Dim.Render("○"), c, "")}, tail...)
}

func (f *Feed) endCall(e agent.Event) {
	c := newCall(e)
	if i := f.running(e); i >= 0 {
		c = f.calls[i]
		f.calls = slices.Delete(f.calls, i, i+1)
	}
	mark, summary := f.Theme.Good.Render("●"), e.Summary
	var body []string
	switch {
	case e.Denied:
		mark, summary = f.Theme.Warn.Render("⊘"), "denied"
		body = f.aside(e.Summary)
	case f.Verbose:
		body = append(f.aside(c.args), f.quote(e.Text)...)
	case c.tool == "shell" && strings.HasPrefix(e.Summary, "job "): // the result only tells the model how to follow it
	case c.tool == "shell" || c.tool == done.ToolCheck && e.IsError:
		body = f.commandOutput(c, e)
	case c.tool == "tasks" && !e.IsError:
		_, list, _ := strings.Cut(e.Text, "\n")
		body = f.quote(list)
	case e.IsError && c.tool != done.ToolStart:
		summary, body = "failed", f.aside(text.Cut(cmp.Or(e.Summary, e.Text), 400))
	}
	if e.IsError && !e.Denied {
		mark = f.Theme.Bad.Render("✗")
	}
	for _, d := range e.Diffs {
		if !slices.Contains(f.printed, d) {
			if d.Path != c.subject {
				body = append(body, "  "+f.Theme.Bold.Render(text.Line(d.Path, f.width-2)))
			}
			body = append(body, f.foldedDiff(d)...)
		}
	}
	if len(e.Diffs) == 0 && len(e.Changed) > 0 {
		body = append(body, "  "+f.Theme.Dim.Render(text.Line("changed "+text.Count(len(e.Changed), "file")+": "+strings.Join(e.Changed, ", "), f.width-2)))
	}
	f.printed = nil
	f.add(row, append([]string{f.headline(mark, c, summary)}, body...)...)
	if len(body) > 0 {
		f.last = block
	}
}

// headline is the one line that stands for a call.
func (f *Feed) headline(mark string, c *call, summary string) string {
	name := verb(c.tool)
	if c.agent != "" {
		name = text.Line(c.agent, 20) + ": " + name
	}
	if summary = text.Line(summary, f.width/3); summary != "" {
		summary = " · " + summary
	}
	subject := text.Line(c.subject, max(1, f.width-3-ansi.StringWidth(name+summary)))
	return mark + " " + f.Theme.Bold.Render(name) + " " + subject + f.Theme.Dim.Render(summary)
}

func (f *Feed) aside(s string) []string { return paint(f.Theme.Dim, "  ", Wrap(s, f.proseWidth()-2)) }

func (f *Feed) commandOutput(c *call, e agent.Event) []string {
	output := withoutStatus(e.Text, e.Summary)
	if f.WholeOutput && output != "" {
		return f.quote(output)
	}
	lines, partial := f.tail(output, 0)
	if partial || ansi.StringWidth(c.title) > f.width/2 { // the headline may have cut the command
		f.keep(fold{title: c.title, text: output})
	}
	return lines
}

// withoutStatus drops a last line that only tells the model what the headline tells the user.
func withoutStatus(output, summary string) string {
	start := strings.LastIndexByte(output, '\n') + 1
	if last := output[start:]; summary != "" && strings.HasPrefix(last, "["+summary) && !strings.Contains(last, ". ") {
		return output[:start]
	}
	return output
}

// tail returns the last lines of output, each cut at the margin, and whether anything was left out.
func (f *Feed) tail(output string, dropped int) (lines []string, partial bool) {
	if output = strings.TrimRight(output, "\r\n"); output == "" {
		return nil, false
	}
	for start := 0; len(lines) < tailLines && start >= 0; output = output[:max(start, 0)] {
		start = strings.LastIndexByte(output, '\n')
		line := untab(text.Printable(overwritten(output[start+1:])))
		short := ansi.Truncate(line, f.width-4, "…")
		partial = partial || short != line
		lines = append(lines, f.Theme.Dim.Render(short))
	}
	if output != "" {
		lines, partial = append(lines, f.hidden(dropped+strings.Count(output, "\n")+1)), true
	} else if partial {
		lines = append(lines, f.Theme.Dim.Render("… long lines cut"+f.unfoldHint()))
	}
	slices.Reverse(lines)
	return indent(f.gutter(f.Theme.Dim), lines), partial
}

// overwritten returns what is left of a line that redraws itself, as a progress bar does.
func overwritten(line string) string {
	line = strings.TrimRight(line, "\r")
	return strings.ToValidUTF8(line[strings.LastIndexByte(line, '\r')+1:], "")
}

func (f *Feed) gutter(style lipgloss.Style) string { return "  " + style.Render("│") + " " }

// quote returns all of a text behind a gutter.
func (f *Feed) quote(s string) []string {
	return indent(f.gutter(f.Theme.Dim), hardwrap(strings.TrimRight(text.Printable(s), "\n"), f.width-4))
}

// foldedDiff returns the start of a diff. Only that much is highlighted.
func (f *Feed) foldedDiff(d guard.Diff) []string {
	lines := strings.SplitAfterN(d.Unified, "\n", maxDiffLines+1)
	if f.Verbose || len(lines) <= maxDiffLines || lines[maxDiffLines] == "" {
		return f.diff(d)
	}
	f.keep(fold{diff: &d})
	start := guard.Diff{Path: d.Path, Note: d.Note, Unified: strings.Join(lines[:maxDiffLines], "")}
	return append(f.diff(start), "  "+f.hidden(strings.Count(lines[maxDiffLines], "\n")))
}
