package shell

import (
	"slices"
	"strings"
)

// among reports whether word is in a list that spaces divide. An entry that
// ends in * matches whatever starts with the rest.
func among(word, list string) bool {
	for entry := range strings.SplitSeq(list, " ") {
		if prefix, wild := strings.CutSuffix(entry, "*"); entry != "" && (entry == word || wild && strings.HasPrefix(word, prefix)) {
			return true
		}
	}
	return false
}

func anyAmong(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return among(word, list) })
}

type flag struct {
	name, value string
	long        bool
}

// is reports whether f is one of names: letters, and long names, which may be abbreviated.
func (f flag) is(names string) bool {
	for name := range strings.SplitSeq(names, " ") {
		if f.long && len(name) > 1 && strings.HasPrefix(name, f.name) || !f.long && name == f.name {
			return true
		}
	}
	return false
}

// options are arguments as getopt_long would divide them.
type options struct {
	flags    []flag
	operands []string
	dashes   int  // how many operands come before --, or -1
	unsure   bool // an argument may be a flag that cannot be seen, or a value may be an operand
}

// parse divides arguments, among which flags may come anywhere. valued names
// the flags that take a value.
func parse(args []string, valued string) options { return scan(args, valued, false) }

// parseLeading is parse for a program whose flags end at the first operand.
func parseLeading(args []string, valued string) options { return scan(args, valued, true) }

func scan(args []string, valued string, leading bool) options {
	o := options{dashes: -1}
	for len(args) > 0 {
		arg := args[0]
		switch {
		case arg == "--":
			o.dashes, o.operands = len(o.operands), append(o.operands, args[1:]...)
			return o
		case len(arg) > 1 && arg[0] == '-':
			args = o.flag(arg, args[1:], valued)
		case leading:
			o.operands = args
			return o
		default:
			o.unsure = o.unsure || strings.HasPrefix(arg, Hole)
			o.operands, args = append(o.operands, arg), args[1:]
		}
	}
	return o
}

// flag takes one argument of flags, and returns rest without any value that they use.
func (o *options) flag(arg string, rest []string, valued string) []string {
	takes := false
	if long, ok := strings.CutPrefix(arg, "--"); ok {
		name, value, joined := strings.Cut(long, "=")
		f := flag{name, value, true}
		takes = !joined && f.is(valued)
		o.unsure = o.unsure || !Known(name) || takes && !among(name, valued)
		o.flags = append(o.flags, f)
	} else {
		for i, letter := range arg[1:] {
			f := flag{name: string(letter)}
			o.unsure = o.unsure || f.name == Hole
			if f.is(valued) {
				f.value = arg[i+2:]
				o.flags, takes = append(o.flags, f), f.value == ""
				break
			}
			o.flags = append(o.flags, f)
		}
	}
	if !takes || len(rest) == 0 {
		return rest
	}
	o.flags[len(o.flags)-1].value = rest[0]
	return rest[1:]
}

func (o options) has(names string) bool {
	return slices.ContainsFunc(o.flags, func(f flag) bool { return f.is(names) })
}

// only reports whether every flag is one of names.
func (o options) only(names string) bool {
	return !o.unsure && !slices.ContainsFunc(o.flags, func(f flag) bool { return !f.is(names) })
}

func (o options) values(names string) (values []string) {
	for _, f := range o.flags {
		if f.is(names) {
			values = append(values, f.value)
		}
	}
	return values
}

// first returns the first operand, if there is one.
func (o options) first() string {
	if len(o.operands) == 0 {
		return ""
	}
	return o.operands[0]
}

// from returns the operands after the first n.
func (o options) from(n int) []string { return o.operands[min(n, len(o.operands)):] }

func orDot(paths []string) []string {
	if len(paths) == 0 {
		return []string{"."}
	}
	return paths
}
