package symbols

func (p *Parser) goFile() {
	for i := 0; i < len(p.tokens); i = p.next(i) {
		if !p.goStarts(i) {
			continue
		}
		switch keyword := p.word(i); keyword {
		case "func":
			if p.kind(i+1) == '(' {
				p.add(p.next(i+1), Func, p.goReceiver(i+1))
			} else {
				p.add(i+1, Func, "")
			}
		case "type", "const", "var":
			p.goDeclaration(i+1, Kind(keyword))
		}
	}
}

// goStarts reports whether a statement starts at i.
func (p *Parser) goStarts(i int) bool {
	return p.is(i-1, ";(") || p.startsLine(i) && (i == 0 || p.is(i-1, `a")]}`))
}

func (p *Parser) goReceiver(open int) (name string) {
	for i := open + 1; i < int(p.tokens[open].closer); i = p.next(i) {
		if p.kind(i) == kindWord {
			name = p.text(i)
		}
	}
	return name
}

func (p *Parser) goDeclaration(i int, kind Kind) {
	names := func(i int) {
		for p.add(i, kind, ""); p.kind(i+1) == ','; i += 2 {
			p.add(i+2, kind, "")
		}
	}
	if p.kind(i) != '(' {
		names(i)
		return
	}
	p.within(i, func(from, to int) {
		for i := from; i < to; i = p.next(i) {
			if p.goStarts(i) {
				names(i)
			}
		}
	})
}
