package index

import (
	"cmp"
	"strings"

	"godspeed/internal/tool/symbols"
)

const (
	maxChunk   = 60 // lines
	maxRepeats = 3  // of a term in a chunk; bm25 makes little of more
)

// chunk is a run of lines: a definition with its comment, or a piece of a long one.
type chunk struct {
	from, to int // as indexes into the file's lines
	defines  []symbols.Symbol
}

// split divides a file along its symbols. Constants and variables in a row share a chunk.
func split(lines []string, found []symbols.Symbol) []chunk {
	var chunks []chunk
	open := chunk{}
	closeAt := func(line int) {
		for open.from < line {
			open.to = min(line, open.from+maxChunk)
			n := 0
			for n < len(open.defines) && open.defines[n].Line <= open.to {
				n++
			}
			chunks = append(chunks, chunk{open.from, open.to, open.defines[:n:n]})
			open = chunk{from: open.to, defines: open.defines[n:]}
		}
	}
	for i, sym := range found {
		if i == 0 || !isValue(sym) || !isValue(found[i-1]) {
			start, floor := sym.Line-1, 0
			if i > 0 {
				floor = found[i-1].Line
			}
			for start > floor && introduces(lines[start-1]) {
				start--
			}
			closeAt(start)
		}
		open.defines = append(open.defines, sym)
	}
	closeAt(len(lines))
	return chunks
}

func isValue(sym symbols.Symbol) bool { return sym.Kind != symbols.Func && sym.Kind != symbols.Type }

// introduces reports whether a line is a comment or annotation of what follows it.
func introduces(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && strings.IndexByte("/*#@", line[0]) >= 0
}

// row is a chunk as the index holds it.
type row struct {
	line        int
	minor       bool // not the project's own working code
	names, body string
}

// analyser turns files into rows, and reuses its memory.
type analyser struct {
	parser  symbols.Parser
	repeats map[term]int
	buffer  []byte
}

// rows takes redacted source. Of a generated file, it keeps only the names that are defined.
func (a *analyser) rows(rel, source string) []row {
	role, module, lines := symbols.RoleOf(rel, source), symbols.Module(rel), strings.Split(source, "\n")
	var rows []row
	for _, c := range split(lines, a.parser.Parse(rel, source)) {
		r := row{line: c.from, minor: role != symbols.Own || len(c.defines) > 0 && c.defines[0].Test, names: a.names(module, c.defines)}
		if role != symbols.Generated {
			r.body = a.body(rel + "\n" + strings.Join(lines[c.from:c.to], "\n"))
		}
		if r.names != "" || r.body != "" {
			rows = append(rows, r)
		}
	}
	return rows
}

func (a *analyser) names(module string, defines []symbols.Symbol) string {
	b := a.buffer[:0]
	for _, sym := range defines {
		b = termOf(sym.Name, wholeName).appendTo(b)
		b = termOf(cmp.Or(sym.Parent, module)+sym.Name, wholeName).appendTo(b)
		if sym.Parent == "" {
			b = termOf(sym.Name, spelled).appendTo(b)
		}
		for _, part := range appendParts(appendParts(nil, sym.Parent), sym.Name) {
			b = termOf(part, mentioned).appendTo(termOf(part, inName).appendTo(b))
		}
	}
	a.buffer = b
	return string(b)
}

func (a *analyser) body(s string) string {
	b := a.buffer[:0]
	clear(a.repeats)
	for t := range mentions(s) {
		if a.repeats[t]++; a.repeats[t] <= maxRepeats {
			b = t.appendTo(b)
		}
	}
	a.buffer = b
	return string(b)
}
