package symbols

import (
	"slices"
	"strings"
)

// A token of punctuation has its own byte as its kind. These are the others.
const (
	kindWord    = 'a'
	kindLiteral = '"' // a string, number or regular expression
	kindMacro   = 'm' // the name in a #define
	kindScope   = 's' // ::
	kindArrow   = 'r' // -> or =>
)

type token struct {
	start, end int32
	line       int32
	closer     int32 // of an opening bracket: its partner, or the number of tokens
	kind       byte
	first      bool // on its line
}

// lexer splits source into tokens, without the comments.
type lexer struct {
	lang       language
	src        string
	tokens     []token
	open       []int32 // brackets that await their partner
	conditions []int   // len(open) at each #if in force
	line       int32
	fresh      bool // no token yet on this line
}

// IsWordByte reports whether c can be part of an identifier.
func IsWordByte(c byte) bool {
	return (c|0x20)-'a' < 26 || c-'0' < 10 || c == '_' || c == '$' || c >= 0x80
}

func wordEnd(s string, i int) int {
	for i < len(s) && IsWordByte(s[i]) {
		i++
	}
	return i
}

// past returns the offset after the first mark from i on, or the end of s.
func past(s string, i int, mark string) int {
	if n := strings.Index(s[i:], mark); n >= 0 {
		return i + n + len(mark)
	}
	return len(s)
}

func lineEnd(s string, i int) int {
	if n := strings.IndexByte(s[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(s)
}

func (l *lexer) lex(lang language, src string) {
	*l = lexer{lang: lang, src: src, tokens: slices.Grow(l.tokens[:0], len(src)/4), open: l.open[:0], line: 1, fresh: true}
	for i := 0; i < len(src); {
		switch c := src[i]; {
		case c == '\n':
			l.line++
			l.fresh = true
			i++
		case c <= ' ':
			i++
		case c-'0' < 10:
			i = l.emit(kindLiteral, i, l.numberEnd(i))
		case IsWordByte(c):
			i = l.lexWord(i)
		default:
			i = l.lexMark(i)
		}
	}
	for _, i := range l.open {
		l.tokens[i].closer = int32(len(l.tokens))
	}
}

func (l *lexer) emit(kind byte, start, end int) int {
	l.tokens = append(l.tokens, token{start: int32(start), end: int32(end), line: l.line, kind: kind, first: l.fresh})
	l.fresh = false
	return end
}

// skip passes over text that may hold line breaks.
func (l *lexer) skip(start, end int) int {
	l.line += int32(strings.Count(l.src[start:end], "\n"))
	return end
}

func (l *lexer) literal(start, end int) int { return l.skip(start, l.emit(kindLiteral, start, end)) }

func (l *lexer) numberEnd(i int) int {
	i = wordEnd(l.src, i)
	for l.lang == clang && i+1 < len(l.src) && l.src[i] == '\'' && IsWordByte(l.src[i+1]) { // 1'000
		i = wordEnd(l.src, i+1)
	}
	return i
}

func (l *lexer) lexWord(start int) int {
	end := wordEnd(l.src, start)
	if end < len(l.src) && (l.src[end] == '"' || l.src[end] == '#') {
		word, rest := l.src[start:end], l.src[end:]
		switch body := strings.TrimLeft(rest, "#"); {
		case l.lang == rust && (word == "r" || word == "br" || word == "cr"):
			hashes := len(rest) - len(body)
			if !strings.HasPrefix(body, `"`) { // r#type
				return end + hashes
			}
			return l.literal(start, past(l.src, end+hashes+1, `"`+rest[:hashes]))
		case l.lang == clang && rest[0] == '"' && strings.HasSuffix(word, "R") && len(word) <= 3:
			if mark, _, ok := strings.Cut(rest[1:min(len(rest), 18)], "("); ok {
				return l.literal(start, past(l.src, end, ")"+mark+`"`))
			}
		}
	}
	return l.emit(kindWord, start, end)
}

// lexMark reads what starts with punctuation.
func (l *lexer) lexMark(i int) int {
	c, pair := l.src[i], l.src[i:min(i+2, len(l.src))]
	switch c {
	case '(', '[', '{':
		l.open = append(l.open, int32(len(l.tokens)))
	case ')', ']', '}':
		l.close(c)
	case '"', '\'', '`':
		if end := l.stringEnd(i); end > 0 {
			return l.literal(i, end)
		}
		c = '\''
	case '/':
		return l.lexSlash(i, pair)
	case '#':
		return l.lexHash(i)
	case '\\':
		if pair == "\\\n" {
			return l.skip(i, i+2)
		}
	case ':', '-', '=':
		switch pair {
		case "::":
			return l.emit(kindScope, i, i+2)
		case "->", "=>":
			return l.emit(kindArrow, i, i+2)
		}
	}
	return l.emit(c, i, i+1)
}

// close pairs a closing bracket. A brace also closes what was left open within it.
func (l *lexer) close(c byte) {
	for len(l.open) > 0 {
		top := &l.tokens[l.open[len(l.open)-1]]
		if top.kind == '{' && c != '}' {
			return
		}
		top.closer, l.open = int32(len(l.tokens)), l.open[:len(l.open)-1]
		if top.kind == '{' || c != '}' {
			return
		}
	}
}

func (l *lexer) lexSlash(i int, pair string) int {
	switch {
	case l.lang == python:
	case pair == "//":
		return lineEnd(l.src, i)
	case pair == "/*":
		before := l.line
		end := l.skip(i, l.commentEnd(i))
		l.fresh = l.fresh || l.line > before
		return end
	case l.lang == script && l.expectsValue():
		if end := regexpEnd(l.src, i); end > 0 {
			return l.literal(i, end)
		}
	}
	return l.emit('/', i, i+1)
}

func (l *lexer) lexHash(i int) int {
	switch {
	case l.lang == python, i == 0 && strings.HasPrefix(l.src, "#!/"):
		return lineEnd(l.src, i)
	case l.lang == clang && l.fresh:
		return l.lexDirective(i)
	case l.lang == script && wordEnd(l.src, i+1) > i+1: // a private member
		return l.emit(kindWord, i, wordEnd(l.src, i+1))
	}
	return l.emit('#', i, i+1)
}

// expectsValue reports whether a slash here starts a regular expression.
func (l *lexer) expectsValue() bool {
	last := len(l.tokens) - 1
	switch l.word(last) {
	case "return", "typeof", "case", "in", "of", "void", "yield", "await", "else", "throw":
		return true
	}
	return !l.is(last, `a")]}<`)
}
