package weaken

import (
	"slices"
	"strings"
)

type unitKind uint8

const (
	suiteUnit  unitKind = iota // what skips it skips the tests inside
	testUnit                   // one test, which may hold subtests
	helperUnit                 // what skips it skips the tests that name it
	setupUnit                  // what skips it skips the suite around it
	hiddenUnit                 // no runner looks inside
)

// unit is a declaration, from the token that starts its annotations to the one after its end.
type unit struct {
	kind            unitKind
	name            string
	from, body, end int
	skips           int  // how many things may skip it
	never           bool // one of them always does
	focused         bool
}

// disable marks a unit that does not run.
func (u *unit) disable() { u.skips, u.never = u.skips+1, true }

// braced returns the unit whose body is the first block after the token at i.
func (c code) braced(kind unitKind, name string, from, i int) unit {
	for n := 0; n < lookahead && i < len(c) && !c.is(i, "{|;|}"); n++ {
		i = c.next(i)
	}
	return unit{kind: kind, name: name, from: from, body: i + 1, end: c.next(i)}
}

// indentedBlock returns the unit that holds the lines indented below the one at i.
func (c code) indentedBlock(kind unitKind, name string, from, i int) unit {
	u := unit{kind: kind, name: name, from: from, body: c.lineEnd(i)}
	for u.end = u.body; u.end < len(c) && c[u.end].indent > c[i].indent; {
		u.end = c.lineEnd(u.end)
	}
	if u.end == u.body { // all on one line
		u.body = i + 2
	}
	return u
}

func pythonUnits(f *file) []unit {
	c, from := f.code, 0
	var units []unit
	for i := 0; i < len(c); i = c.lineEnd(i) {
		at := i
		if c.is(i, "async") {
			at++
		}
		name := c.at(at + 1).text
		switch {
		case c.is(i, "@"):
			continue
		case c.is(at, "def _"):
			units = append(units, c.indentedBlock(pythonFunction(name, c[from:i]), name, from, i))
		case c.is(i, "class _"):
			kind := hiddenUnit
			if strings.HasPrefix(name, "Test") || c.is(i+2, "( _") && !c.is(i+3, "object") || f.uses(name) > 1 {
				kind = suiteUnit
			}
			units = append(units, c.indentedBlock(kind, name, from, i))
		case c.is(i, "import|from") && c[i].indent == 0:
			units = append(units, unit{kind: hiddenUnit, from: i, body: i, end: c.lineEnd(i)})
		case c.is(i, "if False|0 :"):
			units = append(units, c.indentedBlock(hiddenUnit, "", i, i))
		case c[i].indent == 0 && c.is(i, "_ =") && !c.is(i, "pytestmark|__test__") && !c.is(i+2, "pytest . importorskip"):
			units = append(units, unit{kind: helperUnit, name: c[i].text, from: i, body: i + 2, end: c.lineEnd(i)})
		}
		from = c.lineEnd(i)
	}
	return units
}

func pythonFunction(name string, decorators code) unitKind {
	words := decorators.values()
	switch {
	case slices.Contains(words, "autouse"), matches(name, "setUp* asyncSetUp setup setup_class setup_method setup_module setup_function"):
		return setupUnit
	case strings.HasPrefix(name, "test") && !slices.Contains(words, "fixture"):
		return testUnit
	}
	return helperUnit
}

const (
	testCalls  = "it|test|specify|example|scenario|property|xit|xtest|xspecify|xexample|xscenario|fit"
	suiteCalls = "describe|context|suite|feature|xdescribe|xcontext|fdescribe|fcontext"
)

func scriptUnits(f *file) []unit {
	c := f.code
	var units []unit
	for i := range c {
		switch {
		case c[i].kind != word, c.is(i-1, ".") && !c.is(i-2, "_ . test|describe"):
		case c.is(i, "function _ (") && !c.is(i-1, ",|("):
			units = append(units, c.braced(helperUnit, c[i+1].text, i, i+2))
		case c.is(i, testCalls), c.is(i, suiteCalls):
			if u, ok := c.scriptCall(i); ok {
				units = append(units, u)
			}
		}
	}
	return units
}

// scriptCall reads a call such as it("name", f) or test.each(rows)("name", f).
func (c code) scriptCall(i int) (unit, bool) {
	open := i + 1
	for n := 0; n < 4 && c.is(open, ". skip|only|todo|each|for|concurrent|serial|sequential|skipIf|runIf|fixme|failing|fails|ignore"); n++ {
		curried := c.is(open+1, "each|for|skipIf|runIf")
		if open += 2; curried {
			open = c.next(open)
		}
	}
	if !c.is(open, "(") || c.is(i-1, "function") {
		return unit{}, false
	}
	u := unit{kind: testUnit, name: c.at(open + 1).text, from: i, body: c.next(open), end: c.next(open), focused: c.is(i, "fit|fdescribe")}
	if c.is(i-1, ".") {
		u.from -= 2
	}
	if c.is(i, suiteCalls) {
		u.kind = suiteUnit
	}
	for j := open + 1; j < u.end && u.body == u.end; j = c.next(j) {
		switch {
		case c.is(j, "= > {"):
			u.body = j + 3
		case c.is(j, "= >"):
			u.body = j + 2
		case c.is(j, ") {") || c.is(j-1, ") {"):
			u.body = j + 1
		case c.is(j, "{"):
			c.scriptOptions(j, &u)
		}
	}
	// Only the function tells a subtest from pattern.test("text").
	return u, u.body < u.end || c.is(open+1, "$") && !c.is(i-1, ".")
}

// scriptOptions reads an argument such as {skip: true}.
func (c code) scriptOptions(open int, u *unit) {
	for j := open + 1; j < c[open].pair; j = c.next(j) {
		switch {
		case c.is(j+2, "false"):
		case c.is(j, "name : $"):
			u.name = c[j+2].text
		case c.is(j, "only :"):
			u.focused = true
		case c.is(j, "skip|todo|ignore : true"), c.is(j, "skip|todo : $"):
			u.disable()
		case c.is(j, "skip|todo|ignore :"):
			u.skips++
		}
	}
}

func rustUnits(f *file) []unit {
	c := f.code
	var units []unit
	var marks unit // what the attributes read so far say
	for i := 0; i < len(c); i++ {
		switch {
		case c.is(i, "# ! ["):
			var whole unit
			c.rustAttribute(i+3, &whole)
			units = append(units, unit{kind: setupUnit, from: i, body: i, end: i + 1, skips: whole.skips})
			marks = unit{from: c.next(i + 2)}
		case c.is(i, "# ["):
			c.rustAttribute(i+2, &marks)
			i = c.next(i+1) - 1
		case c.is(i, "fn|mod _"):
			u := c.braced(helperUnit, c[i+1].text, min(marks.from, i), i)
			if c.is(i, "mod") {
				u.kind = suiteUnit
			} else if marks.kind == testUnit {
				u.kind = testUnit
			}
			if u.kind != helperUnit {
				u.skips, u.never = marks.skips, marks.never
			}
			if c.is(i, "mod _ ;") && mentions(u.name, "test") {
				f.modules = append(f.modules, u)
			}
			units = append(units, u)
		case c.is(i, ";|{|}"):
			marks = unit{from: i + 1}
		}
	}
	return units
}

func (c code) rustAttribute(i int, u *unit) {
	switch {
	case c.is(i, "test|rstest|test_case|quickcheck|wasm_bindgen_test"), c.is(i, "_ : : test"):
		u.kind = testUnit
	case c.is(i, "ignore"), c.is(i, "cfg ( any ( ) )"):
		u.disable()
	case c.is(i, "cfg (") && !c.is(i+2, "test )"), c.is(i, "should_panic"):
		u.skips++
	case c.is(i, "cfg_attr ("):
		for j := i + 2; j < c[i+1].pair; j = c.next(j) {
			if c.is(j, "ignore") {
				u.skips++
			}
		}
	}
}

func jvmUnits(f *file) []unit {
	c := f.code
	var units []unit
	from, kind := -1, helperUnit
	for i := 0; i < len(c); i++ {
		if from < 0 {
			from = i
		}
		switch {
		case c.is(i, "package|import"):
			end := c.lineEnd(i)
			units = append(units, unit{kind: hiddenUnit, from: i, body: i, end: end})
			i, from = end-1, -1
		case c.is(i, "@ _"):
			i, kind = c.annotation(i+1, kind)
		case c.is(i, "class|object _") && !c.is(i-1, ".|:"):
			units = append(units, c.braced(suiteUnit, c[i+1].text, from, i))
		case c[i].kind != punct && c.is(i+1, "(") && (kind != helperUnit || c.is(i-1, "void")):
			if c.is(i-2, "public void") && strings.HasPrefix(c[i].text, "test") && f.uses("TestCase") > 0 {
				kind = testUnit
			}
			u := c.method(kind, from, i)
			units = append(units, u)
			i, from, kind = u.end-1, -1, helperUnit
		case c.is(i, ";|{|}"):
			from = -1
		}
	}
	return units
}

// annotation returns the last token of the annotation named at i, and the kind that it gives its method.
func (c code) annotation(i int, kind unitKind) (int, unitKind) {
	for c.is(i+1, ". _") {
		i += 2
	}
	if c.is(i, "Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate") {
		kind = testUnit
	} else if c.is(i, "Before|BeforeEach|BeforeAll|BeforeClass") {
		kind = setupUnit
	}
	if c.is(i+1, "(") {
		i = c[i+1].pair
	}
	return i, kind
}

// method reads the method whose name ends at i. Kotlin's names may be `quoted`, and its bodies expressions.
func (c code) method(kind unitKind, from, i int) unit {
	u := c.braced(kind, c[i].text, from, i)
	if after := c.next(i + 1); c.is(after, "=") {
		u.body, u.end = after+1, c.lineEnd(after+1)
	}
	if c.is(i-1, "private") || c.is(i-2, "private") {
		u.kind = helperUnit
	}
	return u
}

func cUnits(f *file) []unit {
	c := f.code
	var units []unit
	for i := 0; i < len(c); i++ {
		if !c.is(i, "_ (") || !c.is(c.next(i+1), "{") {
			continue
		}
		u := c.braced(helperUnit, c[i].text, i, i)
		switch {
		case matches(u.name, "TEST TEST_[FP] TYPED_TEST* TEST_CASE* SCENARIO BOOST_*_TEST_CASE START_TEST Test"):
			name := strings.Join(c[i+1:c.next(i+1)].values(), ".")
			if c.is(i+2, "$") {
				name = c[i+2].text
			}
			u.kind, u.name = testUnit, strings.ReplaceAll(name, "DISABLED_", "")
			if u.name != name || c.is(i+2, "$ , $") && mentions(c[i+4].text, "[. [!hide [!mayfail [!shouldfail") {
				u.disable()
			}
		case strings.HasPrefix(u.name, "test") && (f.lang.namedAsTests(f.path) || inFolder(f.path, f.lang.folders)):
			if u.kind = testUnit; f.uses(u.name) == 1 { // nothing here calls it
				u.disable()
			}
		case u.name == "SetUp":
			u.kind = setupUnit
		case u.name == "main":
			u.kind = suiteUnit
		}
		units = append(units, u)
		i = u.end - 1
	}
	return units
}

// blockUnits reads Ruby and Elixir, whose blocks run from "do" or "def" to an "end" below.
func blockUnits(f *file) []unit {
	c, from := f.code, 0
	var units []unit
	for i := range c {
		if !c[i].first || c.is(i, "@ tag") {
			continue
		}
		at := i
		if c.is(i, "RSpec .") {
			at += 2
		}
		name := c.at(at + 1).text
		if name == "(" {
			name = c.at(at + 2).text
		}
		switch {
		case c.is(at+1, "=|."):
		case c.is(i, "def") && strings.HasPrefix(name, "test_"), c.is(i, testCalls), c.is(i, "doctest"):
			units = append(units, c.indentedBlock(testUnit, name, from, i))
		case c.is(at, suiteCalls), c.is(i, "class|defmodule"):
			units = append(units, c.indentedBlock(suiteUnit, name, i, i))
		case c.is(i, "def|defp") && name != "setup":
			units = append(units, c.indentedBlock(helperUnit, name, i, i))
		}
		from = c.lineEnd(i)
	}
	return units
}

func shellUnits(f *file) []unit {
	c := f.code
	var units []unit
	for i := range c {
		switch {
		case c.is(i, "@ test $"):
			units = append(units, c.braced(testUnit, c[i+2].text, i, i))
		case c.is(i, "_ ( ) {"), c.is(i-1, "function _ {"):
			u := c.braced(helperUnit, c[i].text, i, i)
			if strings.HasPrefix(u.name, "test") {
				if u.kind = testUnit; f.uses(u.name) == 1 {
					u.skips++ // nothing here calls it
				}
			} else if among(u.name, "setup setup_file setUp") {
				u.kind = setupUnit
			}
			units = append(units, u)
		}
	}
	return units
}
