package symbols

// scriptScope reads the statements of a JavaScript or TypeScript module.
func (p *Parser) scriptScope(from, to int) {
	for i := from; i < to; i = p.next(i) {
		switch {
		case p.kind(i) == '(' && (p.is(i-1, ";!") || p.startsLine(i) && !p.is(i-1, "=r")):
			p.within(i, p.scriptWrapper)
		case p.kind(i) == '=':
			p.scriptAssignment(i)
		case p.kind(i) == kindWord && p.kind(i-1) != '.':
			i = p.scriptDeclaration(i, to)
		}
	}
}

// scriptWrapper reads the functions in parentheses that older modules wrap themselves in.
func (p *Parser) scriptWrapper(from, to int) {
	for i := from; i < to; i = p.next(i) {
		switch {
		case p.kind(i) == '{' && p.is(i-1, ")r"):
			p.within(i, p.scriptScope)
		case p.kind(i) == '(':
			p.within(i, p.scriptWrapper)
		}
	}
}

// scriptDeclaration reads what the word at i declares, and returns the token to go on after.
func (p *Parser) scriptDeclaration(i, to int) int {
	named := p.kind(i+1) == kindWord && !p.startsLine(i+1)
	switch keyword := p.word(i); keyword {
	case "import":
		if p.word(i+1) == "type" {
			return i + 1
		}
	case "function":
		if p.kind(i+1) == '*' {
			i++
		}
		if p.kind(i-1) != '=' {
			p.add(i+1, Func, "")
		}
	case "class", "interface":
		return p.scriptClass(i, to)
	case "enum", "type":
		if named && p.is(i+2, "=<{") {
			p.add(i+1, Type, "")
			return p.pastAngles(i + 2)
		}
	case "namespace", "module", "global":
		if named || p.is(i+1, `"{`) {
			i = p.seek(i, to, ";{")
			p.within(i, p.scriptScope)
		}
	case "default":
		if p.kind(i+1) == '{' {
			p.scriptMembers(i+1, "")
		}
	case "const", "let", "var":
		p.scriptVariable(i + 1)
	}
	return i
}

func (p *Parser) scriptClass(i, to int) int {
	name := p.word(i + 1)
	if name == "extends" || p.kind(i-1) == '=' {
		name = p.word(i - 2)
	} else {
		p.add(i+1, Type, "")
	}
	for i < to && !p.is(i, ";{") {
		i = p.pastAngles(p.next(i))
	}
	p.scriptMembers(i, name)
	return i
}

func (p *Parser) scriptVariable(name int) {
	switch {
	case p.word(name) == "enum", p.word(name+2) == "require":
	case p.kind(name+1) == '=' && p.scriptFunction(name+2):
		p.add(name, Func, "")
	default:
		p.add(name, Var, "")
	}
}

// scriptAssignment reads a function or an object that is assigned, as in "exports.run = () => {}".
func (p *Parser) scriptAssignment(i int) {
	switch name, property := p.word(i-1), p.kind(i-2) == '.'; {
	case p.kind(i+1) == '{' && name == "exports":
		p.scriptMembers(i+1, "")
	case p.kind(i+1) == '{' && name != "":
		p.scriptMembers(i+1, name)
	case !property, p.is(i-4, ":r"): // the latter is a type, as in "f: ns.Handler ="
	case p.word(i+1) == "class":
		p.add(i-1, Type, "")
	case !p.scriptFunction(i + 1):
	case name == "exports":
		if p.word(i+1) == "function" {
			p.add(i+2, Func, "")
		}
	case p.word(i-3) == "prototype":
		p.add(i-1, Func, p.word(i-5))
	default:
		p.add(i-1, Func, "")
	}
}

// scriptFunction reports whether the expression at i is a function.
func (p *Parser) scriptFunction(i int) bool {
	if p.word(i) == "async" {
		i++
	}
	i = p.pastAngles(i)
	return p.word(i) == "function" || p.kind(p.next(i)) == kindArrow || p.kind(i) == '(' && p.kind(p.next(i)) == ':'
}

// scriptMembers reads the methods of the class, interface or object whose braces open at open.
func (p *Parser) scriptMembers(open int, parent string) {
	p.within(open, func(from, to int) {
		for i := from; i < to; i = p.next(i) {
			if p.kind(i) != kindWord || !p.scriptStartsMember(i) {
				continue
			}
			after := i + 1
			if p.kind(after) == '?' {
				after++
			}
			if after = p.pastAngles(after); p.kind(after) == '(' || p.is(after, "=:") && p.scriptFunction(after+1) {
				p.add(i, Func, parent)
			}
		}
	})
}

func (p *Parser) scriptStartsMember(i int) bool {
	switch p.word(i - 1) {
	case "static", "async", "get", "set", "public", "private", "protected", "override", "abstract", "readonly":
		return p.word(i) != "function"
	}
	return p.is(i-1, "{};,*") || p.startsLine(i) && p.is(i-1, `a")]>`)
}
