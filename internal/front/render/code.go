package render

import "strings"

// fence is the open block of code, if it has a marker. Code gets no margin,
// even in a list or a quote, so that it can be copied.
type fence struct {
	marker         string
	quotes, indent int // what stands before each line in the source
	highlighter
}

// fenceMarker returns the backticks or tildes with which a line opens a block of code.
func fenceMarker(body string) string {
	if !strings.HasPrefix(body, "```") && !strings.HasPrefix(body, "~~~") {
		return ""
	}
	info := strings.TrimLeft(body, body[:1])
	if strings.Contains(info, body[:1]) {
		return ""
	}
	return body[:len(body)-len(info)]
}

func isIndentedCode(line string) bool {
	body := strings.TrimLeft(line, " ")
	return len(line)-len(body) >= 4 && body != "" && itemMarker(body) == "" && fenceMarker(body) == ""
}

// openFence starts a block of code. before is what precedes the marker in the source.
func (d *document) openFence(before, body string) {
	if d.markerDue() {
		d.put(nil)
	}
	d.fence = fence{marker: fenceMarker(body), quotes: strings.Count(before, ">"), indent: len(before)}
	if d.fence.quotes > 0 {
		d.fence.indent = len(strings.TrimPrefix(before[strings.LastIndexByte(before, '>')+1:], " "))
	}
	info := strings.FieldsFunc(body[len(d.fence.marker):], func(r rune) bool { return strings.ContainsRune(" \t,:{}", r) })
	if len(info) > 0 {
		d.fence.highlighter = d.forLanguage(info[0])
	}
	d.emitCode(styled(body, style{fg: d.dim}))
}

// code renders a line of the open block, unless the quote that held the block has ended.
func (d *document) code(line string, ended bool) bool {
	f := &d.fence
	for range f.quotes {
		var quoted bool
		if line, quoted = unquote(line); !quoted {
			*f = fence{}
			return false
		}
	}
	line = line[min(f.indent, len(line)-len(strings.TrimLeft(line, " "))):]
	body := strings.TrimSpace(line)
	switch {
	case !ended:
		d.flow = flow{verbatim: true}
		d.pour(line, false)
	case strings.HasPrefix(body, f.marker) && strings.Trim(body, f.marker[:1]) == "" && indentOf(line) < 4:
		*f = fence{}
		d.emitCode(styled(body, style{fg: d.dim}))
	default:
		d.emitCode(row(nil).addSpans(f.line(line)))
	}
	return true
}

func (d *document) emitCode(r row) {
	for _, part := range r.chop(d.width) {
		d.emit(part)
	}
}
