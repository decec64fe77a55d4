package shell

import (
	"slices"
	"strings"
)

func (c *call) find() {
	args := c.args
	for len(args) > 0 && among(args[0], "-H -L -P -E -O* --") {
		args = args[1:]
	}
	start := slices.IndexFunc(args, func(arg string) bool { return among(arg, "-* ( !") })
	if start < 0 {
		start = len(args)
	}
	roots, expr := orDot(args[:start]), args[start:]
	if slices.Contains(expr, "-files0-from") {
		roots = []string{Hole}
	}
	outer := c.a.found
	if c.a.found = foundNames(expr); c.a.found == nil && anyAmong(expr, "-empty -size -mtime -mmin -newer* -path -iname -regex") {
		c.a.found = []string{"*"} // some of the files, whatever their names
	}
	defer func() { c.a.found = outer }()

	c.ReadOnly = allKnown(roots)
	c.touch(List, roots...)
	for len(expr) > 0 {
		word := expr[0]
		expr = expr[1:]
		switch {
		case word == "-delete":
			for _, root := range roots {
				c.touch(Remove, root+below)
			}
		case among(word, "-exec -execdir -ok -okdir"):
			expr = c.findAction(roots, expr, strings.HasSuffix(word, "dir"))
		case len(expr) > 0 && among(word, "-fprint* -fls"):
			c.ReadOnly = false
			c.touch(Replace, expr[0])
		case len(expr) > 0 && among(word, "-name -iname -path -ipath -regex -iregex -newer -printf -type -mtime -size -maxdepth"):
			expr = expr[1:]
		case strings.HasPrefix(strings.TrimPrefix(word, "-"), Hole):
			c.ReadOnly = false
		}
	}
}

// findAction follows the command of -exec, and returns the expression after it.
func (c *call) findAction(roots, expr []string, elsewhere bool) []string {
	end := 0
	for end < len(expr) && expr[end] != ";" && (expr[end] != "+" || end == 0 || expr[end-1] != "{}") {
		end++
	}
	c.ReadOnly = c.ReadOnly && allKnown(expr[:end]) // an unknown word could end the action
	for _, root := range roots {
		s := c.s
		if elsewhere {
			s, root = s.with(func(s *state) { s.dir = "" }), absolute(c.Dir, root)
		}
		args := slices.Clone(expr[:end])
		for i, arg := range args {
			if args[i] = strings.ReplaceAll(arg, "{}", Hole); arg == "{}" && root != "" {
				args[i] = root + below
			}
		}
		c.exec(args, s)
	}
	return expr[min(end+1, len(expr)):]
}

// foundNames returns patterns one of which matches the name of every file
// that an expression acts on, or nil if that cannot be told.
func foundNames(expr []string) (names []string) {
	named, acted := false, false
	for i, word := range expr {
		negated := i > 0 && among(expr[i-1], "! -not")
		switch {
		case word == "," || word == "(" && negated:
			return nil
		case word == "-name" && !negated && i+1 < len(expr) && Known(expr[i+1]):
			named, names = true, append(names, expr[i+1])
		case word == "-prune" && !acted && i+1 < len(expr) && among(expr[i+1], "-o -or"):
			named, names = true, nil
		case among(word, "-o -or -delete -exec* -ok*"):
			if !named {
				return nil
			}
			named = word != "-o" && word != "-or"
			acted = acted || named
		}
	}
	return names
}
