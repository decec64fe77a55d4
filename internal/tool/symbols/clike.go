package symbols

import "strings"

// head is a declaration of C, C++ or Java, up to its body or its end. Its fields are tokens, or -1.
type head struct {
	start, end int
	keyword    int // class, struct, enum and the like
	call       int // the name before the parameters
	assign     int
	typedef    bool
	scope      bool // a namespace, or extern "C"
}

// cScope reads declarations of C, C++ or Java.
func (p *Parser) cScope(from, to int, parent string) {
	for i := from; i < to; {
		if p.kind(i) == kindMacro {
			p.cMacro(i)
			i++
			continue
		}
		i = p.next(p.cDeclaration(p.cHead(i, to), to, parent))
	}
}

// cMacro records a #define, unless it is a header's guard.
func (p *Parser) cMacro(i int) {
	end := int(p.tokens[i].end)
	if i > 0 || strings.TrimSpace(p.src[end:lineEnd(p.src, end)]) != "" {
		p.addNamed(i, p.text(i), Macro, "")
	}
}

func (p *Parser) cHead(i, to int) head {
	h := head{start: i, keyword: -1, call: -1, assign: -1}
	initializers := false // of a constructor, which may have braces
	for ; i < to && p.kind(i) != ';' && (p.kind(i) != '{' || initializers && p.is(i-1, "a>")); i = p.next(i) {
		switch p.kind(i) {
		case kindMacro:
			p.cMacro(i)
		case '=':
			h.assign, h.end = i, p.seek(i, to, ";")
			return h
		case ':':
			if word := p.word(i - 1); word == "public" || word == "private" || word == "protected" {
				h = head{start: i + 1, keyword: -1, call: -1, assign: -1}
			}
			initializers = h.call >= 0 && h.keyword < 0
		case '@':
			for i++; p.kind(i+1) == '.'; {
				i += 2
			}
			if p.word(i) == "interface" {
				h.keyword = i
			}
		case kindWord:
			if !initializers {
				i = p.cWord(&h, i, to)
			}
		}
	}
	h.end = min(i, to)
	return h
}

// cWord notes the word at i in h, and returns the last token that belongs to it.
func (p *Parser) cWord(h *head, i, to int) int {
	switch word := p.text(i); word {
	case "class", "struct", "union", "enum":
		if p.kind(i+1) == '(' { // Java's methods may have these names
			h.call = i
		} else {
			h.keyword, h.call = i, -1
		}
	case "interface", "record":
		if p.lang == java && p.kind(i+1) == kindWord {
			h.keyword = i
		}
	case "typedef":
		h.typedef = true
	case "namespace", "extern":
		h.scope = p.lang == clang && (word == "namespace" || p.kind(i+2) == '{')
	case "__attribute__", "__declspec", "__asm__", "asm", "alignas", "decltype", "noexcept", "throw", "requires", "sizeof", "static_assert", "explicit":
	case "operator":
		if p.lang == clang {
			h.call = i
			return p.seek(i+2, to, "(;{") - 1
		}
	default:
		// What may be a macro, by its name or for want of a type before it, gives way to a later name.
		if p.kind(i+1) == '(' && p.kind(i+2) != '*' && (h.call < 0 || (h.call == h.start || macroLike(p.text(h.call))) && !macroLike(word)) {
			h.call = i
		}
	}
	return p.pastAngles(i+1) - 1
}

func macroLike(name string) bool { return shouts(name) || strings.HasPrefix(name, "__") }

// cDeclaration records what h declares, and returns the token to go on after.
func (p *Parser) cDeclaration(h head, to int, parent string) int {
	body := p.kind(h.end) == '{'
	switch {
	case body && h.scope:
		p.within(h.end, func(from, to int) { p.cScope(from, to, "") })
	case body && h.keyword >= 0 && (h.call < 0 || p.lang == java || shouts(p.text(h.call))):
		p.cType(h, parent)
		if h.typedef {
			end := p.seek(h.end, to, ";")
			p.cTypedef(p.next(h.end), end, parent)
			return end
		}
	case h.typedef:
		p.cTypedef(h.start, h.end, parent)
	case h.call >= 0:
		p.cFunction(h, body, parent)
	case h.assign >= 0 && p.word(h.assign-2) == "using":
		p.add(h.assign-1, Type, parent)
	case h.assign >= 0 && (shouts(p.word(h.assign-1)) || p.lang == clang && parent == ""):
		p.add(h.assign-1, Var, parent)
	}
	return h.end
}

func (p *Parser) cType(h head, parent string) {
	name := h.keyword + 1
	for i := name; p.lang == clang && i < h.end && !p.is(i, ":<"); i = p.next(i) {
		if word := p.word(i); word != "" && word != "final" && p.kind(i+1) != '(' {
			name = i
		}
	}
	p.add(name, Type, parent)
	p.within(h.end, func(from, to int) {
		if p.word(h.keyword) == "enum" || p.word(h.keyword-1) == "enum" {
			from = p.seek(from, to, ";") // only Java has members after the constants
		}
		p.cScope(from, to, p.word(name))
	})
}

// cTypedef records the name that a typedef ends with, or that it has in "(*name)".
func (p *Parser) cTypedef(from, to int, parent string) {
	name := -1
	for i := from; i < to && p.kind(i) != ','; i = p.pastAngles(p.next(i)) {
		if p.kind(i) == '(' && p.kind(p.next(i)) == '(' {
			name = p.next(i) - 2
			break
		}
		if word := p.word(i); word != "" && (p.kind(i+1) != '(' || !macroLike(word)) {
			name = i
		}
	}
	if n := len(p.found); n == 0 || p.found[n-1].Name != p.word(name) {
		p.add(name, Type, parent)
	}
}

func (p *Parser) cFunction(h head, body bool, parent string) {
	name, first := p.text(h.call), h.call
	if !body && name != parent && (h.call == h.start || p.lang == clang && shouts(name)) {
		return // a macro in use
	}
	if name == "operator" && p.lang == clang {
		last := p.seek(h.call+2, h.end, "(") - 1
		name = strings.Join(strings.Fields(p.src[p.tokens[h.call].start:p.tokens[last].end]), " ")
	}
	if p.kind(first-1) == '~' {
		name, first = "~"+name, first-1
	}
	if p.kind(first-1) == kindScope {
		parent = p.word(first - 2)
	}
	p.addNamed(h.call, name, Func, parent)
}
