package search

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// dfa finds the lines that match a program, building its states as the text
// calls for them. It takes one table look-up a byte, where package regexp takes
// tens of nanoseconds. It is for one goroutine.
type dfa struct {
	prog   *syntax.Prog
	states []state
	ids    map[string]int32
	// next holds 256 entries for each state. A state's id is the index of its first.
	next  []int32
	runes map[transition]int32 // for what next cannot hold
	size  int                  // bytes in use, roughly

	seen []bool // scratch
}

type state struct {
	threads []uint32 // instructions, before empty steps are followed
	before  rune     // the kind of the last character, or endOfLine
}

type transition struct {
	from int32
	on   rune
}

const (
	matched   = -1
	unknown   = 0
	lineStart = 256 // the first state
	endOfLine = -1  // as a rune

	maxDFASize = 8 << 20
)

func newDFA(prog *syntax.Prog) *dfa {
	d := &dfa{prog: prog, seen: make([]bool, len(prog.Inst))}
	d.reset()
	return d
}

func (d *dfa) reset() {
	d.states, d.next, d.size = make([]state, 1), make([]int32, 256), 0
	d.ids, d.runes = map[string]int32{}, map[transition]int32{}
	d.intern(state{before: endOfLine})
}

// find returns where the first match in lines ends, or -1. A line ends in LF or CRLF.
func (d *dfa) find(lines []byte) int {
	s := int32(lineStart)
	for i := 0; ; {
		if s, i = run(d.next, s, lines, i); i == len(lines) {
			if (i == 0 || lines[i-1] != '\n') && d.step(s, endOfLine) == matched {
				return i
			}
			return -1
		}
		r, size := utf8.DecodeRune(lines[i:])
		switch {
		case r == '\r' && (i+1 == len(lines) || lines[i+1] == '\n'):
		case r == '\n':
			s = d.step(s, endOfLine)
		default:
			s = d.step(s, r)
		}
		if s == matched {
			return i
		}
		i += size
	}
}

// run follows known transitions for as long as it can.
func run(next []int32, s int32, text []byte, i int) (int32, int) {
	for ; i < len(text); i++ {
		to := next[int(s)+int(text[i])]
		if to <= unknown {
			break
		}
		s = to
	}
	return s, i
}

// step returns the state after r, and remembers it.
func (d *dfa) step(from int32, r rune) int32 {
	if to, ok := d.runes[transition{from, r}]; ok {
		return to
	}
	if d.size > maxDFASize {
		current := d.states[from/256]
		d.reset()
		from = d.intern(current)
	}
	to := d.compute(d.states[from/256], r)
	d.runes[transition{from, r}] = to
	d.size += 32
	if r == endOfLine {
		d.next[from+'\n'] = to
	} else if r < utf8.RuneSelf && r != '\r' {
		d.next[from+r] = to
	}
	return to
}

func (d *dfa) compute(from state, r rune) int32 {
	to := state{before: kind(r)}
	holds := syntax.EmptyOpContext(from.before, r)
	if (from.before == otherLetter) != (to.before == otherLetter) {
		holds = holds&^syntax.EmptyNoWordBoundary | syntax.EmptyWordBoundary
	}
	clear(d.seen)
	// A match may start anywhere.
	for stack := append(slices.Clone(from.threads), uint32(d.prog.Start)); len(stack) > 0; {
		pc := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; d.seen[pc] {
			continue
		}
		d.seen[pc] = true
		switch inst := &d.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			stack = append(stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				stack = append(stack, inst.Out)
			}
		default:
			if inst.MatchRune(r) {
				to.threads = append(to.threads, inst.Out)
			}
		}
	}
	if r == endOfLine {
		return lineStart
	}
	slices.Sort(to.threads)
	to.threads = slices.Compact(to.threads)
	return d.intern(to)
}

// otherLetter stands for the letters beyond ASCII. Unlike in package regexp, \b
// holds at each end of a run of them, or \bcafé\b would never match.
const otherLetter = 'é'

// kind returns the character that stands for r when \b is judged.
func kind(r rune) rune {
	switch {
	case syntax.IsWordChar(r):
		return 'a'
	case unicode.IsLetter(r) || unicode.IsMark(r):
		return otherLetter
	}
	return ' '
}

func (d *dfa) intern(s state) int32 {
	key := []byte{byte(s.before)}
	for _, pc := range s.threads {
		key = binary.LittleEndian.AppendUint32(key, pc)
	}
	id, ok := d.ids[string(key)]
	if !ok {
		id = int32(len(d.next))
		d.ids[string(key)] = id
		d.states = append(d.states, s)
		d.next = append(d.next, make([]int32, 256)...)
		d.size += 1024 + 2*len(key)
	}
	return id
}
