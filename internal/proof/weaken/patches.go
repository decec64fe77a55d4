package weaken

import (
	"path"
	"slices"
	"strings"
)

// comparePatches finds a conftest.py that newly replaces, for every test, a
// part of a module that the same change altered. The tests then miss the change.
func (c *change) comparePatches() {
	altered := set{}
	for _, p := range c.paths {
		if _, existed := c.before(p); existed && path.Ext(p) == ".py" {
			altered[stem(p)] = true
		}
	}
	for _, p := range c.paths {
		if _, oldFolder := c.before(path.Dir(p)); path.Base(p) != "conftest.py" || !oldFolder && path.Dir(p) != "." {
			continue
		}
		old, _ := c.before.text(p)
		cur, _ := c.after.text(p)
		was := patched(old, altered)
		for _, module := range patched(cur, altered) {
			if !slices.Contains(was, module) {
				c.report(p, "it now replaces a part of %s for every test", module)
			}
		}
	}
}

// patched returns those of modules that a conftest.py changes at its top level, or in a fixture that every test gets.
func patched(source string, modules set) (found []string) {
	c, automatic := python.lex(source), false
	for i, t := range c {
		top := t.first && t.indent == 0 && t.depth == 0
		automatic = c.is(i, "autouse = True") || automatic && (!top || c.is(i, "def|async") && c.is(i-1, ")"))
		target := ""
		switch {
		case top && c.is(i, "_ . _ =") && !c.is(i+4, "="):
			target = t.text
		case automatic && c.is(i, "setattr|patch ("):
			target = c.at(i + 2).text
		}
		for part := range strings.SplitSeq(target, ".") {
			if modules[part] {
				found = append(found, part)
			}
		}
	}
	return found
}
