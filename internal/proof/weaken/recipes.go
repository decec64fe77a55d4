package weaken

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// definition is a target or a variable of a Makefile or justfile.
type definition struct {
	file  string
	needs []string // prerequisites
	lines []string // the recipe, or each assignment
	guard []string // the conditions that it stands under
}

// recipes is a Makefile with those that it includes, or a justfile.
type recipes struct {
	just      bool
	targets   map[string]*definition
	variables map[string]*definition
	goal      string
	read      set
}

func readRecipes(from Source, dir, names string, just bool) *recipes {
	r := &recipes{just: just, targets: map[string]*definition{}, variables: map[string]*definition{}, read: set{}}
	file, source := from.firstOf(dir, names)
	r.parse(from, dir, file, source)
	return r
}

func define(in map[string]*definition, name, file string, guard []string) *definition {
	if in[name] == nil {
		in[name] = &definition{file: file}
	}
	in[name].guard = append(in[name].guard, guard[max(0, len(guard)-maxDepth):]...)
	return in[name]
}

func (r *recipes) parse(from Source, dir, file string, source string) {
	r.read[file] = true
	var open []*definition // those that take the next recipe line
	var guard []string
	inDefine := false
	for line := range strings.Lines(strings.ReplaceAll(source, "\\\n", " ")) {
		bare, _, _ := strings.Cut(line, "#")
		fields := strings.Fields(bare)
		switch {
		case len(fields) == 0:
		case fields[0] == "endef":
			open, inDefine = nil, false
		case inDefine, len(open) > 0 && (line[0] == '\t' || r.just && line[0] == ' '):
			for _, d := range open {
				d.lines = append(d.lines, strings.TrimLeft(line, " \t@"))
			}
		case fields[0] == "define" && len(fields) > 1:
			open, inDefine = []*definition{define(r.variables, fields[1], file, guard)}, true
		case among(fields[0], "ifeq ifneq ifdef ifndef"):
			guard = append(guard, bare)
		case fields[0] == "endif":
			guard = guard[:max(0, len(guard)-1)]
		case fields[0] == "else":
		case among(fields[0], "include -include sinclude import"):
			for _, name := range fields[1:] {
				if included, source := from.firstOf(dir, strings.Trim(name, `'"`)); !r.read[included] {
					r.parse(from, dir, included, source)
				}
			}
		default:
			open = r.statement(file, strings.TrimSpace(bare), guard)
		}
	}
}

// statement reads an assignment or the head of a rule, and returns the rule's targets.
func (r *recipes) statement(file, line string, guard []string) (targets []*definition) {
	left, right, isRule := strings.Cut(line, ":")
	if name, value, ok := strings.Cut(line, "="); ok && (!isRule || matches(head(right)[:min(2, len(right))], "=* :=") || !r.just && len(name) < len(left)) {
		if fields := strings.Fields(strings.TrimRight(name, ":+?! \t")); len(fields) > 0 {
			d := define(r.variables, fields[len(fields)-1], file, guard)
			d.lines = append(d.lines, value)
		}
		return nil
	}
	names := strings.Fields(strings.TrimPrefix(left, "@"))
	if !isRule || len(names) == 0 {
		return nil
	}
	right, recipe, _ := strings.Cut(strings.TrimPrefix(right, ":"), ";")
	needs := strings.Fields(right)
	if r.just { // the other words are parameters
		names, needs = names[:1], append(strings.FieldsFunc(right, func(r rune) bool { return strings.ContainsRune(" \t()", r) }), names[1:]...)
	}
	for _, name := range names[:min(len(names), lookahead)] {
		d := define(r.targets, name, file, guard)
		d.needs = append(d.needs, needs...)
		if recipe != "" {
			d.lines = append(d.lines, recipe)
		}
		if r.goal == "" && name[0] != '.' {
			r.goal = name
		}
		targets = append(targets, d)
	}
	return targets
}

func (d *definition) words() []string {
	if d == nil {
		return nil
	}
	var words []string
	for _, line := range slices.Concat(d.guard, d.needs, d.lines) {
		words = append(words, shellWords(line)...)
	}
	return words
}

// expand replaces the variables in s by their values, within a budget of replacements.
func (r *recipes) expand(s string, budget *int) string {
	var b strings.Builder
	openers := "$( ${"
	if r.just {
		openers = "{{"
	}
	for i := 0; i < len(s); i++ {
		if i+2 > len(s) || s[i] != openers[0] || !among(s[i:i+2], openers) {
			b.WriteByte(s[i])
			continue
		}
		end := strings.IndexAny(head(s[i:]), ")}")
		if end < 0 {
			continue
		}
		name := strings.TrimSpace(s[i+2 : i+end])
		if d := r.variables[name]; d != nil && *budget > 0 {
			*budget--
			b.WriteString(strings.TrimSpace(r.expand(strings.Join(d.lines, " "), budget)))
		} else if name == "MAKE" {
			b.WriteString("make")
		}
		if i += end; r.just {
			i++
		}
	}
	return strings.ReplaceAll(b.String(), "$$", "$")
}

// expansions bounds the replacements in one line, since variables can refer to themselves.
const expansions = 64

func (r *recipes) expanded(s string) string {
	budget := expansions
	return r.expand(s, &budget)
}

// references returns the names that a definition may use as variables.
func (r *recipes) references(d *definition) []string {
	var names []string
	for _, line := range slices.Concat(d.guard, d.needs, d.lines) {
		pieces := strings.Split(line, "$")[1:]
		if r.just {
			pieces = strings.Fields(strings.ReplaceAll(line, "{{", " "))
		}
		for _, piece := range pieces {
			piece = strings.TrimPrefix(strings.TrimLeft(piece, "({$"), "call ")
			if end := strings.IndexAny(piece, ")}:, \n/\""); end >= 0 {
				piece = piece[:end]
			}
			names = append(names, piece)
		}
	}
	return names
}

// recipeChange is the two versions of a Makefile or justfile.
type recipeChange struct {
	*change
	at       place
	old, cur *recipes
	key      string
}

func (c *change) followMake(at place, args []string) {
	dir, args := option(args, "-C --directory")
	names, args := option(args, "-f --file --makefile")
	at.dir = at.resolve(dir)
	goals := slices.DeleteFunc(operands(args), func(a string) bool { return matches(a, "[0-9]*") })
	c.followRecipes(at, cmp.Or(names, "GNUmakefile makefile Makefile"), goals, false)
}

func (c *change) followJust(at place, args []string) {
	names, args := option(args, "-f --justfile")
	c.followRecipes(at, cmp.Or(names, "justfile Justfile .justfile"), operands(args), true)
}

func (c *change) followRecipes(at place, names string, goals []string, just bool) {
	at.direct, at.script = false, ""
	key := path.Join(at.dir, names)
	if !c.first("recipes", key, strings.Join(goals, " ")) {
		return
	}
	r := recipeChange{c, at, readRecipes(c.before, at.dir, names, just), readRecipes(c.after, at.dir, names, just), key}
	if len(goals) == 0 {
		goals = []string{r.old.goal}
		if d := r.old.variables[".DEFAULT_GOAL"]; d != nil {
			goals = d.words()
		} else if d := r.cur.targets[r.cur.goal]; d != nil && r.cur.goal != r.old.goal && r.old.goal != "" {
			c.report(d.file, "the default target is now %s", r.cur.goal)
		}
	}
	for _, goal := range append(goals, ".IGNORE", ".ONESHELL") {
		r.target(goal)
	}
	// These act on a recipe without being named in it.
	for name := range strings.FieldsSeq("SHELL .SHELLFLAGS MAKEFLAGS GOFLAGS PYTEST_ADDOPTS shell") {
		r.variable(name)
	}
}

func (r recipeChange) compare(kind, name string, old, cur *definition) {
	if r.differs(old.words(), cur.words()) || kind == "target" && (old == nil) != (cur == nil) && name[0] == '.' {
		r.report(cmp.Or(cur, old).file, "the %s %s was %s", kind, name, verb(old != nil, cur != nil))
	}
	if old != nil {
		for _, used := range r.old.references(old) {
			r.variable(used)
		}
	}
}

func (r recipeChange) variable(name string) {
	if r.first("variable", r.key, name) {
		r.compare("variable", name, r.old.variables[name], r.cur.variables[name])
	}
}

func (r recipeChange) target(name string) {
	old := r.old.targets[name]
	if name == "" || old == nil && name[0] != '.' || !r.first("target", r.key, name) {
		return
	}
	r.compare("target", name, old, r.cur.targets[name])
	if old == nil {
		return
	}
	for need := range strings.FieldsSeq(r.old.expanded(strings.Join(old.needs, " "))) {
		r.target(need)
	}
	for _, line := range old.lines {
		r.followLine(r.at, strings.TrimLeft(r.old.expanded(line), "@+- \t"))
	}
}
