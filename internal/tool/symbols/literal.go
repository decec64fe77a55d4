package symbols

import (
	"strings"
	"unicode/utf8"
)

// stringEnd returns the offset after the string at i, or 0 if the quote starts none.
func (l *lexer) stringEnd(i int) int {
	s, quote := l.src, l.src[i:i+1]
	switch {
	case quote == "`" && l.lang == golang:
		return past(s, i+1, quote)
	case quote == "`" && l.lang == script:
		return templateEnd(s, i)
	case (l.lang == python || l.lang == java) && (strings.HasPrefix(s[i:], `"""`) || strings.HasPrefix(s[i:], "'''")):
		return quotedEnd(s, i+3, s[i:i+3], true)
	case quote == "'" && l.lang == rust:
		if r, size := utf8.DecodeRuneInString(s[i+1:]); r != '\\' && !strings.HasPrefix(s[i+1+size:], quote) {
			return 0 // a lifetime
		}
	}
	return quotedEnd(s, i+1, quote, l.lang == rust)
}

// quotedEnd returns the offset after the closing quote, or 0 if a string of one line has none.
func quotedEnd(s string, i int, quote string, multiline bool) int {
	for ; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\':
			i++
		case c == '\n' && !multiline:
			return 0
		case c == quote[0] && strings.HasPrefix(s[i:], quote):
			return i + len(quote)
		}
	}
	return len(s)
}

// templateEnd returns the offset after a JavaScript template, which may hold others.
func templateEnd(s string, i int) int {
	open := []byte{'`'}
	for i++; i < len(s) && len(open) > 0; i++ {
		switch c, inText := s[i], open[len(open)-1] == '`'; {
		case c == '\\':
			i++
		case inText && c == '`', !inText && c == '}':
			open = open[:len(open)-1]
		case inText && strings.HasPrefix(s[i:], "${"):
			open = append(open, '{')
			i++
		case inText:
		case c == '`', c == '{':
			open = append(open, c)
		case c == '"', c == '\'':
			i = max(i, quotedEnd(s, i+1, s[i:i+1], false)-1)
		case c == '/' && s[i-1] == '(':
			i = max(i, regexpEnd(s, i)-1)
		}
	}
	return min(i, len(s))
}

// regexpEnd returns the offset after the regular expression at i, or 0 if there is none.
func regexpEnd(s string, i int) int {
	const longest = 4096
	inSet := false
	for j := i + 1; j < min(len(s), i+longest) && s[j] != '\n'; j++ {
		switch c := s[j]; {
		case c == '\\':
			j++
		case c == '[', c == ']':
			inSet = c == '['
		case c == '/' && !inSet:
			return j + 1
		}
	}
	return 0
}

// commentEnd returns the offset after the block comment at i. Rust's comments nest.
func (l *lexer) commentEnd(i int) int {
	for open := 1; ; {
		end := past(l.src, i+2, "*/")
		if l.lang == rust {
			open += strings.Count(l.src[i+2:end], "/*")
		}
		if open--; open == 0 || end == len(l.src) {
			return end
		}
		i = end - 2
	}
}

// directive splits the preprocessor line at i into its verb and the offset of its argument.
func directive(s string, i int) (verb string, argument int) {
	blanks := func(i int) int { return len(s) - len(strings.TrimLeft(s[i:], " \t")) }
	if i = blanks(i); !strings.HasPrefix(s[i:], "#") {
		return "", i
	}
	i = blanks(i + 1)
	end := wordEnd(s, i)
	return s[i:end], blanks(end)
}

// lexDirective reads a line of the C preprocessor. It passes over "#if 0", and
// over the alternatives to a branch that leaves brackets open.
func (l *lexer) lexDirective(i int) int {
	verb, argument := directive(l.src, i)
	end, last := l.directiveEnd(i), len(l.conditions)-1
	switch name := l.src[argument:wordEnd(l.src, argument)]; {
	case verb == "define" && name != "":
		l.emit(kindMacro, argument, argument+len(name))
	case strings.HasPrefix(verb, "if"):
		if l.conditions = append(l.conditions, len(l.open)); name == "0" {
			end = branchEnd(l.src, end)
		}
	case last < 0:
	case verb == "endif":
		l.conditions = l.conditions[:last]
	case strings.HasPrefix(verb, "el") && l.conditions[last] != len(l.open):
		end = branchEnd(l.src, end)
	}
	return l.skip(i, end)
}

func (l *lexer) directiveEnd(i int) int {
	for i < len(l.src) && l.src[i] != '\n' {
		switch rest := l.src[i:]; {
		case rest[0] == '\\':
			i += 2
		case rest[0] == '"':
			i = max(i+1, l.stringEnd(i))
		case strings.HasPrefix(rest, "//"):
			return lineEnd(l.src, i)
		case strings.HasPrefix(rest, "/*"):
			i = l.commentEnd(i)
		default:
			i++
		}
	}
	return min(i, len(l.src))
}

// branchEnd returns the line break before the #else, #elif or #endif of the branch that starts at the line break i.
func branchEnd(s string, i int) int {
	for nested := 0; i < len(s); i = lineEnd(s, i+1) {
		switch verb, _ := directive(s, i+1); {
		case strings.HasPrefix(verb, "if"):
			nested++
		case nested == 0 && (verb == "endif" || strings.HasPrefix(verb, "el")):
			return i
		case verb == "endif":
			nested--
		}
	}
	return len(s)
}
