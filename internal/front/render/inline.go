package render

import (
	"bytes"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// inlineParser knows code, links and emphasis. It knows no HTML, which so stays as written.
var inlineParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 0)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 0),
			util.Prioritized(parser.NewLinkParser(), 1),
			util.Prioritized(emphasis{}, 2),
		),
	)
})

// emphasis parses *, _ and ~~ as CommonMark does, except where they are more
// likely part of a name, a pattern or a formula.
type emphasis struct{ mark byte }

// emphasized is text between two marks.
type emphasized struct {
	ast.Emphasis
	attrs attrs
}

func (emphasis) Trigger() []byte { return []byte("*_~") }

func (emphasis) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	line, segment := block.PeekLine()
	d := parser.ScanDelimiter(line, before, 1, emphasis{line[0]})
	if d == nil {
		return nil
	}
	n, after := d.OriginalLength, line[d.OriginalLength:]
	next := func(prefix string) bool { return bytes.HasPrefix(after, []byte(prefix)) }
	switch {
	case d.Char == '_' && n > 1, d.Char == '~' && n != 2, before == '/' && next("/"): // __init__, ~/a, a/**/b
		d.CanOpen, d.CanClose = false, false
	case n == 1: // *.go, a/*, x*y
		d.CanOpen = d.CanOpen && !next(".") && !next("/") && before != '/'
		d.CanClose = d.CanClose && before != '/' && (len(after) == 0 || !inWord(rune(after[0])))
	}
	d.CanOpen = d.CanOpen && !inWord(before) && !next("/*") // 2**8, **/*.go
	d.Segment = segment.WithStop(segment.Start + n)
	block.Advance(n)
	pc.PushDelimiter(d)
	return d
}

func (e emphasis) IsDelimiter(b byte) bool { return b == e.mark }

func (emphasis) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char
}

func (e emphasis) OnMatch(marks int) ast.Node {
	switch {
	case e.mark == '~':
		return &emphasized{attrs: struck}
	case marks == 1:
		return &emphasized{attrs: italic}
	}
	return &emphasized{attrs: bold}
}

func inWord(r rune) bool { return r < 0x80 && util.IsAlphaNumeric(byte(r)) }

var unescaper = sync.OnceValue(func() *strings.Replacer {
	// Other backslashes are more often those of a path or a regular expression.
	return strings.NewReplacer(`\*`, "*", `\_`, "_", "\\`", "`", `\|`, "|", `\#`, "#", `\~`, "~")
})

// inline appends one line of Markdown to r.
func (t *Theme) inline(r row, source string, base style) row {
	body := strings.Trim(source, " \t")
	if !strings.ContainsAny(body, "*_~`[\\") {
		return r.add(source, base)
	}
	lead := indentOf(source)
	w := inlineWriter{Theme: t, source: []byte(body), row: r.add(source[:lead], base)}
	w.children(inlineParser().Parse(text.NewReader(w.source)), base)
	return w.row.add(source[lead+len(body):], base)
}

type inlineWriter struct {
	*Theme
	source []byte
	row    row
}

func (w *inlineWriter) write(text string, s style) { w.row = w.row.add(text, s) }

func (w *inlineWriter) children(parent ast.Node, s style) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Text:
			w.write(unescaper().Replace(string(n.Value(w.source))), s)
		case *ast.CodeSpan:
			w.code(n, s)
		case *emphasized:
			w.children(n, style{fg: s.fg, attrs: s.attrs | n.attrs})
		case *ast.Link:
			w.link(n, "[", string(n.Destination), string(n.Title), s)
		case *ast.Image:
			w.link(n, "![", string(n.Destination), string(n.Title), s)
		default:
			w.children(n, s)
		}
	}
}

func (w *inlineWriter) code(n *ast.CodeSpan, s style) {
	var code []byte
	for part := n.FirstChild(); part != nil; part = part.NextSibling() {
		if t, ok := part.(*ast.Text); ok {
			code = append(code, t.Value(w.source)...)
		}
	}
	if s.fg = w.accent; w.noColor {
		code = []byte("`" + string(code) + "`")
	}
	w.write(string(code), s)
}

// link shows the target after the label, so that a label cannot pass for another address.
func (w *inlineWriter) link(n ast.Node, opener, target, title string, s style) {
	if title != "" {
		target += ` "` + title + `"`
	}
	start := len(w.row)
	if start > 0 && inWord(rune(w.row[start-1].text[0])) || !n.HasChildren() || target == "" { // handlers[name](request)
		w.write(opener, s)
		w.children(n, s)
		w.write("]("+target+")", s)
		return
	}
	w.children(n, style{fg: s.fg, attrs: s.attrs | underline})
	var label strings.Builder
	for _, c := range w.row[min(start, len(w.row)):] {
		label.WriteString(c.text)
	}
	if label.String() != target {
		w.write(" ("+target+")", style{fg: w.dim})
	}
}
