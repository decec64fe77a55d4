package cli

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// arguments is a parsed command line. As in Godpowers 7, a long flag that the
// command does not know is ignored.
type arguments struct {
	name  string            // the command
	words []string          // what follows it and is no flag
	flags map[string]string // by long name, without dashes
}

var valueFlags = []string{"project", "name", "goal", "verify", "claim", "timeout", "summary", "waive"}

// has reports whether a flag was given.
func (a arguments) has(flag string) bool {
	_, ok := a.flags[flag]
	return ok
}

// value returns the value of a flag, or "".
func (a arguments) value(flag string) string { return a.flags[flag] }

// word returns the first word after the command, or "".
func (a arguments) word() string {
	if len(a.words) == 0 {
		return ""
	}
	return a.words[0]
}

func parse(args []string) (arguments, error) {
	a := arguments{flags: map[string]string{}}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		switch {
		case arg == "--":
			a.words, args = append(a.words, args...), nil
		case a.name == "verify" && len(a.words) > 0 && !followsCheck(arg):
			a.words = append(a.words, arg)
		case len(arg) > 1 && arg[0] == '-':
			var err error
			if args, err = a.takeFlag(arg, args); err != nil {
				return a, err
			}
		case a.name == "":
			a.name = arg
		case a.name == "verify" && !hasSpace(arg):
			// The rest is the command to run, flags and all.
			a.words, args = append([]string{arg}, args...), nil
		default:
			a.words = append(a.words, arg)
		}
	}
	return a, nil
}

// followsCheck reports whether arg is one of our flags that may come after a
// command given as one quoted argument.
func followsCheck(arg string) bool {
	flag, _, _ := strings.Cut(arg, "=")
	return slices.Contains([]string{"--claim", "--timeout", "--waive", "--project", "--json"}, flag)
}

// takeFlag notes the flag arg, and returns rest less any value that it took.
func (a arguments) takeFlag(arg string, rest []string) ([]string, error) {
	long, ok := strings.CutPrefix(arg, "--")
	if !ok {
		long, ok = map[string]string{"-g": "global", "-l": "local", "-u": "uninstall", "-h": "help", "-v": "version"}[arg]
	}
	if !ok {
		return nil, fmt.Errorf("unknown flag %s; `godpowers help` lists the flags", arg)
	}
	flag, value, joined := strings.Cut(long, "=")
	if !joined && slices.Contains(valueFlags, flag) {
		if len(rest) == 0 {
			return nil, fmt.Errorf("--%s needs a value", flag)
		}
		value, rest = rest[0], rest[1:]
	}
	a.flags[flag] = value
	return rest, nil
}

func hasSpace(s string) bool { return strings.ContainsFunc(s, unicode.IsSpace) }

// shellLine joins the words after verify. A first word with a space in it is
// already a line of shell.
func shellLine(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if i > 0 || !hasSpace(word) {
			quoted[i] = quoteWord(word)
		}
	}
	return strings.Join(quoted, " ")
}

// quoteWord quotes as Godpowers 7 does, since commands are compared as text.
func quoteWord(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_/.,:=@%+-"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
