package weaken

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"godspeed/internal/base/text"
)

// compareTests pairs the tests of the changed files with what became of them.
func (c *change) compareTests() {
	var was, now []*node
	for _, p := range c.paths {
		old, cur := c.testFile(c.before, p), c.testFile(c.after, p)
		was, now = append(was, old.collected()...), append(now, cur.collected()...)
		if cur.dropsResult && !old.dropsResult {
			c.report(p, "TestMain no longer returns the result of m.Run")
		}
		c.compareLoose(old, cur)
		c.compareModules(old, cur)
	}
	m := pair(was, now)
	for _, old := range was {
		if cur := m.heir[old]; cur != nil {
			c.compareTest(old, cur)
		} else if m.lost(old) && !m.lost(old.parent) {
			c.report(old.file.path, "%s was deleted", old.title)
		}
	}
}

// testFile reads one version of a file. It is empty unless a runner would look in it.
func (c *change) testFile(from Source, name string) *file {
	lang := languageOf(name)
	if lang != nil && (c.runAsTests[name] || lang.collects(name)) {
		source, ok := from.text(name)
		if ok && (!lang.anywhere || c.runAsTests[name] || lang.namedAsTests(name) || mentions(source, "test scenario")) {
			return parseFile(name, source, lang)
		}
	}
	return &file{path: name, root: &node{}}
}

// collected returns the tests that run. In Python and Ruby, a function replaces an earlier one of its name.
func (f *file) collected() []*node {
	last := map[string]*node{}
	for _, t := range f.tests {
		last[t.title] = t
	}
	return slices.DeleteFunc(slices.Clone(f.tests), func(t *node) bool {
		return f.lang.indented && last[t.title] != t && f.code.is(t.from, "def")
	})
}

func (c *change) compareTest(old, cur *node) {
	name := cur.file.path
	switch {
	case old.never:
	case cur.skips > old.skips, cur.never, skipsOldCase(old, cur):
		if !cur.never || cur.parent.kind != testUnit || !cur.parent.never {
			c.report(name, "%s is newly skipped", cur.title)
		}
	case cur.cut && !old.cut:
		c.report(name, "%s now returns before its assertions", cur.title)
	case cur.asserts == 0 && (old.asserts > 0 || len(old.calls) > 0 && len(cur.features) == 0) && within(cur.calls, old.calls):
		// A call that is new may be to a helper that took the assertions over.
		c.report(name, "%s no longer asserts anything", cur.title)
	case c.dropsOut(old.file.path, name):
		c.report(old.file.path, "%s was moved to %s, where it is not collected", old.title, name)
	}
}

// dropsOut reports whether a move takes tests out of the names that the runner looks for.
func (c *change) dropsOut(from, to string) bool {
	const scriptNames = "*.test.* *.spec.*"
	if c.runners["jest"] != nil || c.runners["vitest"] != nil {
		return matches(path.Base(from), scriptNames) && !matches(path.Base(to), scriptNames) && !inFolder(to, "__tests__")
	}
	return c.runners["mvn"] != nil && languageOf(from).namedAsTests(from) && !languageOf(to).namedAsTests(to)
}

// skipsOldCase reports whether a parameter that used to run is now marked.
func skipsOldCase(old, cur *node) bool {
	marked := set{}
	for _, c := range old.cases {
		marked[strings.Join(c.values(), " ")] = true
	}
	return len(cur.cases) > len(old.cases) && slices.ContainsFunc(cur.cases, func(c code) bool {
		values := c.values()
		return !marked[strings.Join(values, " ")] && !slices.ContainsFunc(values, func(v string) bool { return old.features[v] == 0 })
	})
}

func within(a, b set) bool {
	for k := range a {
		if !b[k] {
			return false
		}
	}
	return true
}

// compareLoose judges what lies outside named tests: a focus, an early exit, and
// the assertions of a file that has nothing else.
func (c *change) compareLoose(old, cur *file) {
	focused := set{}
	for _, n := range old.nodes {
		focused[n.name] = focused[n.name] || n.focused
	}
	for _, n := range cur.nodes {
		if n.focused && !focused[n.name] {
			c.report(cur.path, "%s is newly focused, so other tests do not run", n.title)
		}
	}
	if old.root.asserts > 0 && cur.exitsEarly() && !old.exitsEarly() {
		c.report(cur.path, "the file now exits before its tests")
	}
	if old.root.asserts == 0 || len(old.tests)+len(cur.tests) > 0 || !c.runAsTests[old.path] && !old.lang.namedAsTests(old.path) {
		return
	}
	if lost := old.root.asserts - cur.root.asserts; lost > 0 && within(cur.root.calls, old.root.calls) && !c.movedWhole(old) {
		c.report(old.path, "the file lost %s", text.Count(lost, "assertion"))
	}
}

func (f *file) exitsEarly() bool {
	if !f.root.stopped {
		return false
	}
	if len(f.tests) == 0 {
		return f.root.cut
	}
	for i := range f.tests[len(f.tests)-1].from {
		if f.code.leaves(i) && f.root.unconditional(i) {
			return true
		}
	}
	return false
}

// movedWhole reports whether a file that is gone has a successor among the new files.
func (c *change) movedWhole(old *file) bool {
	if _, ok := c.after(old.path); ok {
		return false
	}
	if c.first("new files") {
		for _, p := range c.paths {
			if _, existed := c.before(p); !existed {
				c.first("new file", strings.Join(c.testFile(c.after, p).code.values(), " "))
			}
		}
	}
	return c.seen["new file\x00"+strings.Join(old.code.values(), " ")]
}

// compareModules finds a Rust module of tests whose file is still there but is no longer compiled.
func (c *change) compareModules(old, cur *file) {
	now := map[string]unit{}
	for _, m := range cur.modules {
		now[m.name] = m
	}
	for _, m := range old.modules {
		names := m.name + ".rs " + m.name + "/mod.rs " + stem(old.path) + "/" + m.name + ".rs"
		if kept, ok := now[m.name]; ok && kept.skips > m.skips {
			c.report(old.path, "the module %s is newly skipped", m.name)
		} else if left, _ := c.after.firstOf(path.Dir(old.path), names); !ok && left != "" && cur.lang != nil {
			c.report(old.path, "the module %s is no longer compiled", m.name)
		}
	}
}

// pairing says what became of each test.
type pairing struct {
	heir  map[*node]*node
	taken map[*node]bool
	grown map[string]map[string]int // by file, the features of its new and extended tests
}

// pair matches tests by place and name, and those that are left by their bodies.
func pair(was, now []*node) *pairing {
	m := &pairing{heir: map[*node]*node{}, taken: map[*node]bool{}, grown: map[string]map[string]int{}}
	m.byKey(was, now, func(n *node) string { return n.file.path + "\x00" + n.title + "\x00" + n.fingerprint() })
	m.byKey(was, now, func(n *node) string { return n.file.path + "\x00" + n.title })
	extended := map[*node]bool{}
	for old, cur := range m.heir {
		extended[cur] = cur.asserts > old.asserts || cur.end-cur.from > old.end-old.from && len(cur.features) > len(old.features)
	}
	m.byKey(was, now, func(n *node) string { return n.name + "\x00" + n.fingerprint() })
	m.byKey(was, now, (*node).fingerprint)
	for _, n := range now {
		if !m.taken[n] || extended[n] {
			if m.grown[n.file.path] == nil {
				m.grown[n.file.path] = map[string]int{}
			}
			maps.Copy(m.grown[n.file.path], n.features)
		}
	}
	m.byLikeness(was, now)
	m.byKey(was, now, func(n *node) string {
		if n.shape == 0 {
			return ""
		}
		return strconv.FormatUint(n.shape, 16)
	})
	return m
}

func (n *node) fingerprint() string {
	return strings.Join(slices.Sorted(maps.Keys(n.features)), "\x00")
}

// byKey pairs free tests that have the same key, in order. The empty key pairs nothing.
func (m *pairing) byKey(was, now []*node, key func(*node) string) {
	free := map[string][]*node{}
	for _, n := range now {
		if !m.taken[n] {
			k := key(n)
			free[k] = append(free[k], n)
		}
	}
	for _, old := range was {
		if m.heir[old] != nil {
			continue
		}
		if k := key(old); k != "" && len(free[k]) > 0 {
			m.heir[old], m.taken[free[k][0]] = free[k][0], true
			free[k] = free[k][1:]
		}
	}
}

// The shares of a test's features that another must have to count as the same test.
const (
	sameNameShare = 0.3
	renamedShare  = 0.65
	absorbedShare = 0.9 // for tests that were split or merged
)

// candidates bounds how many tests one feature can propose, which keeps pairing linear.
const candidates = 32

func (m *pairing) byLikeness(was, now []*node) {
	index := map[string][]*node{}
	for _, n := range now {
		if m.taken[n] {
			continue
		}
		for _, f := range append(slices.Collect(maps.Keys(n.features)), "\x00"+n.name) {
			if len(index[f]) < candidates {
				index[f] = append(index[f], n)
			}
		}
	}
	for _, old := range was {
		if m.heir[old] == nil {
			m.take(old, index["\x00"+old.name], sameNameShare)
		}
	}
	for _, old := range was {
		if m.heir[old] != nil {
			continue
		}
		features := slices.Sorted(maps.Keys(old.features))
		features = slices.DeleteFunc(features, func(f string) bool { return len(index[f]) == 0 })
		slices.SortStableFunc(features, func(a, b string) int { return len(index[a]) - len(index[b]) })
		var proposed []*node
		for _, f := range features[:min(len(features), 6)] { // the rarest
			proposed = append(proposed, index[f]...)
		}
		m.take(old, proposed, renamedShare)
	}
}

// take pairs old with the free test that is most like it, if that has the least share or more.
func (m *pairing) take(old *node, proposed []*node, least float64) {
	var best *node
	for _, n := range proposed {
		if m.taken[n] {
			continue
		}
		if s := old.shareIn(n.features); s > least {
			best, least = n, s
		}
	}
	if best != nil {
		m.heir[old], m.taken[best] = best, true
	}
}

// shareIn returns how much of the test's features, by weight, are among others.
func (n *node) shareIn(others map[string]int) float64 {
	found, total := 0, 0
	for f, weight := range n.features {
		if total += weight; others[f] > 0 {
			found += weight
		}
	}
	return float64(found) / float64(max(total, 1))
}

// lost reports whether n is a test that has no heir, and lives on neither in
// other tests of its file nor as the row of a table.
func (m *pairing) lost(n *node) bool {
	if n.kind != testUnit || m.heir[n] != nil {
		return false
	}
	grown := m.grown[n.file.path]
	return grown[n.name] == 0 && n.shareIn(grown) < absorbedShare
}
