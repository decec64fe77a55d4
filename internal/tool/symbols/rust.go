package symbols

func (p *Parser) rustScope(from, to int, parent string) {
	for i := from; i < to; i = p.next(i) {
		switch p.word(i) {
		case "fn":
			if p.kind(i+1) == kindWord {
				p.add(i+1, Func, parent)
				i = p.seek(i, to, ";{")
			}
		case "struct", "enum", "union", "type":
			p.add(i+1, Type, parent)
			i = p.seek(i, to, ";{")
		case "const", "static":
			if p.word(i+1) == "mut" {
				i++
			}
			if p.kind(i+2) == ':' {
				p.add(i+1, Const, parent)
				i = p.seek(i, to, ";")
			}
		case "macro_rules":
			p.add(i+2, Macro, "")
			i += 3
		case "trait":
			p.add(i+1, Type, "")
			i = p.rustBody(i, to, p.word(i+1))
		case "impl":
			i = p.rustBody(i, to, p.rustImplementer(i, to))
		case "mod":
			before, tests := len(p.found), p.word(i+1) == "tests" || p.word(i+1) == "test"
			i = p.rustBody(i, to, "")
			for j := before; tests && j < len(p.found); j++ {
				p.found[j].Test = true
			}
		case "use":
			i = p.seek(i, to, ";")
		case "":
			if p.kind(i) == '{' && p.word(i-2) != "quote" { // an extern block, or a macro that wraps items
				p.rustBody(i, to, parent)
			}
		}
	}
}

// rustBody reads the items in the next braces, and returns where those open.
func (p *Parser) rustBody(i, to int, parent string) int {
	i = p.seek(i, to, ";{")
	p.within(i, func(from, to int) { p.rustScope(from, to, parent) })
	return i
}

// rustImplementer returns the name of the type that the impl at i is for.
func (p *Parser) rustImplementer(i, to int) (name string) {
	for i = p.pastAngles(i + 1); i < to && !p.is(i, ";{") && p.word(i) != "where"; i = p.pastAngles(p.next(i)) {
		if p.kind(i) == kindWord {
			name = p.text(i)
		}
	}
	return name
}
