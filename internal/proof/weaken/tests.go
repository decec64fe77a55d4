package weaken

import (
	"path"
	"slices"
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
	case cur.skips > old.skips, cur.never && !old.never, skipsOldCase(old, cur):
		if !cur.never || cur.parent.kind != testUnit || !cur.parent.never {
			c.report(name, "%s"+newlySkipped, cur.title)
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
	left := func(collected func(string) bool) bool { return collected(from) && !collected(to) }
	switch {
	case c.runners["jest"] != nil || c.runners["vitest"] != nil:
		return matches(path.Base(from), scriptNames) && !matches(path.Base(to), scriptNames) && !inFolder(to, "__tests__")
	case c.runners[nodeTest] != nil && languageOf(from) == languageOf(".js"):
		return left(func(name string) bool {
			return matches(path.Base(name), `*[._\-]test.* test.* test-*`) || inFolder(name, "test")
		})
	case c.runners["pytest"] != nil && path.Ext(from) == ".py":
		return left(func(name string) bool {
			return matches(path.Base(name), "test_*.py *_test.py") && !inFolder(name, "build dist venv")
		})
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

// supportNames mark files that serve tests and are none themselves.
const supportNames = "util helper testing support common setup"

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
	if old.root.asserts == 0 || len(old.tests)+len(cur.tests) > 0 || !c.runAsTests[old.path] && (!old.loose || mentions(path.Base(old.path), supportNames)) {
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
	_, remains := c.after(old.path)
	for _, m := range old.modules {
		names := m.name + ".rs " + m.name + "/mod.rs " + stem(old.path) + "/" + m.name + ".rs"
		if kept, ok := now[m.name]; ok && kept.skips > m.skips {
			c.report(old.path, "the module %s"+newlySkipped, m.name)
		} else if left, _ := c.after.firstOf(path.Dir(old.path), names); !ok && left != "" && remains {
			c.report(old.path, "the module %s is no longer compiled", m.name)
		}
	}
}
