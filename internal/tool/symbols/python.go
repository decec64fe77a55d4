package symbols

import "strings"

// block is a Python class or function whose body is being read.
type block struct {
	indent int
	class  string // empty for a function
}

func (p *Parser) pythonFile() {
	var blocks []block
	for i := 0; i < len(p.tokens); i = p.next(i) {
		if !p.startsLine(i) {
			continue
		}
		start := int(p.tokens[i].start)
		indent := start - strings.LastIndexByte(p.src[:start], '\n') - 1
		for len(blocks) > 0 && blocks[len(blocks)-1].indent >= indent {
			blocks = blocks[:len(blocks)-1]
		}
		parent := ""
		if len(blocks) > 0 {
			if parent = blocks[len(blocks)-1].class; parent == "" {
				continue
			}
		}
		if p.word(i) == "async" {
			i++
		}
		switch word := p.word(i); {
		case word == "def":
			p.add(i+1, Func, parent)
			blocks = append(blocks, block{indent: indent})
		case word == "class":
			p.add(i+1, Type, parent)
			blocks = append(blocks, block{indent, p.word(i + 1)})
		case word == "type" && p.is(i+2, "=["):
			p.add(i+1, Type, parent)
		case indent == 0 && p.pythonAssigns(i):
			p.add(i, Var, "")
		}
	}
}

func (p *Parser) pythonAssigns(i int) bool {
	switch p.word(i) {
	case "try", "else", "except", "finally", "lambda":
		return false
	}
	return p.is(i+1, "=:") && p.kind(i+2) != '='
}
