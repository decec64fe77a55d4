// Package symbols finds the definitions in source files, and holds repo_map.
// It reads tokens and brackets, not a grammar, so broken code yields symbols too.
package symbols

import (
	"path/filepath"
	"strings"
)

// Kind says what a symbol defines.
type Kind string

// The kinds of symbol.
const (
	Func  Kind = "func"
	Type  Kind = "type"
	Const Kind = "const"
	Var   Kind = "var"
	Macro Kind = "macro"
)

// Symbol is a definition outside any function.
type Symbol struct {
	Name   string
	Parent string // the type that it belongs to, if any
	Kind   Kind
	Line   int  // of the name, from 1
	Test   bool // in a module of tests within other code
}

type language byte

const (
	unknown language = iota
	golang
	python
	script // JavaScript and TypeScript
	rust
	java
	clang // C and C++
)

func languageOf(path string) language {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".go":
		return golang
	case ".py", ".pyi", ".pyw":
		return python
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return script
	case ".rs":
		return rust
	case ".java":
		return java
	case ".c", ".h", ".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx", ".inl", ".tcc", ".cu":
		return clang
	}
	return unknown
}

// Supported reports whether a file of this name can have symbols.
func Supported(path string) bool { return languageOf(path) != unknown }

// Parser extracts symbols. The zero value is ready, and reuses its memory from file to file.
type Parser struct {
	lexer
	found []Symbol
	depth int
}

// Parse returns the symbols of a file, in the order of their lines.
func (p *Parser) Parse(path, source string) []Symbol {
	p.found = nil
	lang := languageOf(path)
	if lang == unknown {
		return nil
	}
	p.lex(lang, source)
	switch lang {
	case golang:
		p.goFile()
	case python:
		p.pythonFile()
	case script:
		p.scriptScope(0, len(p.tokens))
	case rust:
		p.rustScope(0, len(p.tokens), "")
	default:
		p.cScope(0, len(p.tokens), "")
	}
	return p.found
}

// add records the word at i, if it is one.
func (p *Parser) add(i int, kind Kind, parent string) {
	if name := p.word(i); name != "" && name != "_" {
		p.addNamed(i, name, kind, parent)
	}
}

func (p *Parser) addNamed(i int, name string, kind Kind, parent string) {
	p.found = append(p.found, Symbol{Name: strings.Clone(name), Parent: strings.Clone(parent), Kind: kind, Line: int(p.tokens[i].line)})
}

// within calls scan on what the bracket at i encloses, to a bounded depth.
func (p *Parser) within(i int, scan func(from, to int)) {
	const maxDepth = 32
	if p.depth < maxDepth && p.opens(i) {
		p.depth++
		scan(i+1, int(p.tokens[i].closer))
		p.depth--
	}
}

// kind returns the kind of token i, or 0 if there is none.
func (l *lexer) kind(i int) byte {
	if i < 0 || i >= len(l.tokens) {
		return 0
	}
	return l.tokens[i].kind
}

func (l *lexer) text(i int) string { return l.src[l.tokens[i].start:l.tokens[i].end] }

// word returns token i if it is a name or keyword.
func (l *lexer) word(i int) string {
	if l.kind(i) != kindWord {
		return ""
	}
	return l.text(i)
}

func (l *lexer) is(i int, kinds string) bool { return strings.IndexByte(kinds, l.kind(i)) >= 0 }
func (l *lexer) opens(i int) bool            { return l.is(i, "([{") }
func (l *lexer) startsLine(i int) bool       { return i == 0 || i < len(l.tokens) && l.tokens[i].first }

// next returns the token after i and, if i is a bracket, after all that it encloses.
func (l *lexer) next(i int) int {
	if i < len(l.tokens) && l.tokens[i].closer > 0 {
		return int(l.tokens[i].closer) + 1
	}
	return i + 1
}

// seek returns the first token of one of kinds from i on, outside brackets, or else to.
func (l *lexer) seek(i, to int, kinds string) int {
	for i < to && !l.is(i, kinds) {
		i = l.next(i)
	}
	return min(i, to)
}

// pastAngles returns the token after the type parameters at i, or i if there are none.
func (l *lexer) pastAngles(i int) int {
	const longest = 400 // tokens
	if l.kind(i) != '<' {
		return i
	}
	for j, open := i, 0; j < min(len(l.tokens), i+longest) && l.kind(j) != ';'; j = l.next(j) {
		switch l.kind(j) {
		case '<':
			open++
		case '>':
			if open--; open == 0 {
				return j + 1
			}
		}
	}
	return i + 1
}

// shouts reports whether a name is in capitals, as constants and macros are.
func shouts(name string) bool { return len(name) > 1 && name == strings.ToUpper(name) }
