package weaken

import (
	"hash/fnv"
	"io"
	"slices"
	"strings"
)

// file is one version of a source file.
type file struct {
	path, source string
	lang         *language
	code         code
	counts       map[string]int

	root        *node
	nodes       []*node // parents first
	tests       []*node
	modules     []unit // Rust's "mod tests;"
	loose       bool   // it asserts outside any function, or in main
	dropsResult bool   // it has a TestMain that hides failures
}

// node is a unit with what its tokens say. A token belongs to the innermost unit around it.
type node struct {
	unit
	file     *file
	parent   *node
	title    string // the name below those of its suites
	asserts  int    // with those of the units inside
	stopped  bool   // an unconditional return has been passed
	cut      bool   // assertions follow it
	calls    set
	features map[string]int // its words and literals, by weight
	shape    uint64         // a hash of the body without its names; 0 if it has no literal
	cases    []code         // parameters that carry a skip mark of their own
}

func parseFile(name, source string, lang *language) *file {
	f := &file{path: name, source: source, lang: lang, code: lang.lex(source)}
	f.root = &node{unit: unit{end: len(f.code)}, file: f, calls: set{}, features: map[string]int{}}
	f.read(lang.units(f))
	f.inherit()
	return f
}

// uses counts how often the file has a word.
func (f *file) uses(name string) int {
	if f.counts == nil {
		f.counts = map[string]int{}
		for _, t := range f.code {
			if t.kind == word {
				f.counts[t.text]++
			}
		}
	}
	return f.counts[name]
}

// read gives each token to its unit. The units come in the order of their starts.
func (f *file) read(units []unit) {
	n := f.root
	for i := range f.code {
		for ; ; units = units[1:] {
			for n != f.root && n.end <= i {
				n = n.parent
			}
			if len(units) == 0 || units[0].from > i {
				break
			}
			n = f.open(units[0], n)
		}
		n.note(i)
	}
}

// open returns the node for a unit inside parent.
func (f *file) open(u unit, parent *node) *node {
	if parent.kind == testUnit && u.kind != suiteUnit && u.name != "" && (u.kind != testUnit || f.lang.indented) {
		return parent // a local function is part of its test
	}
	if parent.kind == hiddenUnit || parent.kind == helperUnit && f.lang.indented {
		u.kind = hiddenUnit
	}
	if parent.stopped && parent != f.root && parent.kind != helperUnit {
		u.disable()
	}
	u.end = min(u.end, parent.end)
	n := &node{unit: u, file: f, parent: parent, title: u.name, calls: set{}, features: map[string]int{}}
	if parent.title != "" && parent.kind != helperUnit {
		n.title = head(parent.title) + " > " + u.name
	}
	f.nodes = append(f.nodes, n)
	if u.kind == testUnit {
		f.tests = append(f.tests, n)
		n.shape = f.code[min(u.body, u.end):u.end].shape()
	}
	return n
}

// inherit passes assertions outwards, and skips from helpers, set-up and suites to tests.
func (f *file) inherit() {
	skipping := map[string]*node{}
	for _, n := range slices.Backward(f.nodes) {
		if n.kind != hiddenUnit {
			n.parent.asserts += n.asserts
		}
		if n.kind == helperUnit && n.skips > 0 {
			skipping[n.name] = n
		}
		if n.kind == setupUnit {
			n.parent.takeSkips(n)
		}
	}
	for _, n := range f.nodes {
		for name := range n.features {
			if helper := skipping[name]; helper != nil && n.kind != helperUnit {
				n.skips += helper.skips
				n.never = n.never || helper.never
			}
		}
		if n.kind == testUnit || n.kind == suiteUnit {
			n.takeSkips(n.parent)
		}
	}
}

func (n *node) takeSkips(from *node) { n.skips, n.never = n.skips+from.skips, n.never || from.never }

// plainWords are too common in tests to tell one from another.
const plainWords = "t|T|testing|self|this|def|func|fn|function|async|await|void|public|if|err|nil|let|const|var|do|end|got|want|" +
	"test|Test|it|to|eq|toBe|toEqual|equal|Equal|Errorf|Fatalf|Error|Fatal|print|println|Println|Printf|Log|Logf|Parallel|Helper|log|puts|pass"

// note records what the token at i says about its unit.
func (n *node) note(i int) {
	c, lang := n.file.code, n.file.lang
	t := &c[i]
	asserts := t.kind == word && assertingWord(t.text) && !c.is(i+1, "=|:|,|from") && !c.is(i, "require ( $") || t.kind != quoted && c.isAny(i, lang.asserts)
	if asserts && (i >= n.body || n.kind != testUnit || c.is(i, "should_panic")) && !c.vacuous(i+1) {
		n.asserts++
		n.cut = n.cut || n.stopped
		n.file.loose = n.file.loose || n.kind == suiteUnit && n.name == "main" ||
			n.parent == nil && t.depth == 0 && (lang.extensions == shellExtensions || strings.HasPrefix(t.text, "assert"))
	}
	switch {
	case t.kind == punct, asserts, t.fits(plainWords), t.text == n.name && i < n.body:
	case t.kind == word && c.is(i+1, "("):
		n.calls[t.text], n.features[t.text] = true, 3
	default:
		n.features[t.text] = max(1, n.features[t.text])
	}
	if c.isAny(i, lang.skips) || n.skipStatement(i) {
		n.noteSkip(i)
	}
	n.focused = n.focused || c.isAny(i, lang.focuses)
	n.stopped = n.stopped || c.leaves(i) && n.unconditional(i)
}

func assertingWord(w string) bool {
	return len(w) > 3 && mentions(w, "assert expect require should refute verify check fail panic must") &&
		!mentions(w, "expected required checked failed failure")
}

// vacuous reports whether the arguments at i make an assertion that cannot fail.
func (c code) vacuous(i int) bool {
	if c.is(i, ". ok|True") {
		i += 2
	}
	if c.is(i, "!") {
		i++
	}
	if c.is(i, "(") {
		return c.is(i+1, "true|True|1 )") || c.is(i+1, "t , true )")
	}
	return c.is(i, "true|True|1") && (c.at(i+1).first || c.is(i+1, ","))
}

// skipStatement reports whether a bare skip of Ruby or bats, or a call like skipIfShort(t), is at i.
func (n *node) skipStatement(i int) bool {
	c := n.file.code
	if c[i].kind != word {
		return false
	}
	if c.is(i+1, "( t )") {
		return matches(c[i].text, "[sS]kip[A-Z]*")
	}
	return c.is(i, "skip|pending|omit") && among(n.file.lang.extensions[:3], ".rb .sh") &&
		(c[i].first || c.is(i-1, "{|;|&|then|do") || c.at(i-1).text == "|") &&
		(c.at(i+1).first || c.is(i+1, "$") || c.is(i+1, "(|;|}|if|unless"))
}

func (n *node) noteSkip(i int) {
	c := n.file.code
	if c.is(i-4, "marks = pytest .") || c.is(i-5, "marks = [ pytest .") {
		from := i
		for from > max(0, i-lookahead) && !c.is(from-2, "param (") {
			from--
		}
		to := i
		for !c.is(to, "marks") {
			to--
		}
		n.cases = append(n.cases, c[min(from, to):to])
		return
	}
	n.skips++
	name := strings.Join(c[i:min(i+3, len(c))].values(), " ")
	conditional := mentions(name, "skipif runif unless importorskip assume") && !c.is(i+3, "( True|true") && !c.is(i+2, "( True|true")
	n.never = n.never || !conditional && (i < n.body || n.unconditional(i))
}

// leaves reports whether a statement at i ends the test as passed.
func (c code) leaves(i int) bool {
	switch {
	case c.is(i, "return|next"):
		return c.at(i+1).first || c.is(i+1, ";|}|None|0|Ok|nil")
	case c.is(i, "exit"):
		return c.is(i+1, "0") || c.is(i+1, "( 0 )")
	}
	return c.is(i, "process|sys|os . exit|Exit ( 0 )")
}

// unconditional reports whether the statement at i is directly in the unit's body, or under "if true".
func (n *node) unconditional(i int) bool {
	c := n.file.code
	for _, guard := range []string{"if true|True {|:", "if ( true )", "if ( true ) {"} {
		if at := i - strings.Count(guard, " ") - 1; c.is(at, guard) {
			i = at
		}
	}
	start := c.at(n.body)
	if i < n.body || c[i].depth != start.depth {
		return false
	}
	if n.file.lang.indented || n.file.lang.extensions == shellExtensions {
		return c[i].first && c[i].indent == start.indent
	}
	guarded := c.is(i-1, "else") || c.is(i-1, ")") && c.is(c[i-1].pair-1, "if|while|for")
	return !guarded && (c[i].first || c.is(i-1, "{|;|}"))
}

// shape hashes code without its names, so that it survives their renaming.
func (c code) shape() uint64 {
	h, literals := fnv.New64a(), 0
	for _, t := range c[:min(len(c), lookahead)] {
		literal := t.kind == quoted || t.kind == word && t.text[0] <= '9'
		if literal {
			literals++
		}
		if literal || t.kind == punct {
			_, _ = io.WriteString(h, t.text)
		}
	}
	if literals < 2 {
		return 0
	}
	return h.Sum64()
}
