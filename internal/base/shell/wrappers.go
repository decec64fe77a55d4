package shell

import (
	"slices"
	"strings"
)

// wrapper follows a program that runs another, and reports whether this is one.
func (c *call) wrapper() bool {
	switch c.Name {
	case "env":
		c.env()
	case "xargs":
		c.xargs()
	case "sh", "bash", "dash", "ash", "zsh", "ksh", "fish":
		c.shell()
	case "timeout":
		c.prefix("s k signal kill-after", 1, true)
	case "nice":
		c.prefix("n adjustment", 0, true)
	case "stdbuf":
		c.prefix("i o e input output error", 0, true)
	case "busybox", "setsid":
		c.prefix("", 0, true)
	case "time":
		o := c.prefix("f o format output", 0, true)
		c.touch(Replace, o.values("o output")...)
	case "nohup", "caffeinate", "unbuffer", "xvfb-run", "chronic":
		c.prefix("", 0, false)
	case "ionice", "strace", "ltrace":
		c.prefix("c n p e o s", 0, false)
	case "taskset", "chrt", "chroot":
		c.prefix("", 1, false)
	case "sudo", "doas", "pkexec":
		o := parseLeading(c.args, "u g h p C D R T U user group host prompt chdir")
		c.exec(c.settings(o.operands, c.s))
	case "flock", "su", "script", "watch", "parallel":
		c.scripted()
	default:
		return c.runner() || c.interpreter()
	}
	return true
}

// prefix follows a wrapper whose command comes after its flags and skip operands.
func (c *call) prefix(valued string, skip int, readOnly bool) options {
	o := parseLeading(c.args, valued)
	c.ReadOnly = readOnly && !o.unsure && o.dashes <= 0 && !o.has("install")
	c.exec(o.from(skip), c.s)
	return o
}

// settings takes NAME=value words off the front of args.
func (c *call) settings(args []string, s *state) ([]string, *state) {
	for len(args) > 0 {
		name, value, ok := strings.Cut(args[0], "=")
		if !ok || !Known(name) {
			break
		}
		args, s = args[1:], s.assign(name, value, true)
	}
	return args, s
}

func (c *call) env() {
	o := parseLeading(c.args, "u C S P a unset chdir split-string argv0")
	c.ReadOnly = o.only("i u C 0 unset chdir ignore-environment null")
	s, args := c.s, o.operands
	for _, dir := range o.values("C chdir") {
		s = s.with(func(s *state) { s.dir = resolve(c.Dir, dir) })
	}
	if o.first() == "-" {
		args = args[1:]
	}
	if split := o.values("S split-string"); len(split) > 0 {
		rest := Command{Name: c.Name, Args: args}
		c.eval("env "+strings.Join(split, " ")+" "+rest.Text(), s)
		return
	}
	c.exec(c.settings(args, s))
}

func (c *call) xargs() {
	o := parseLeading(c.args, "a d E I J L n P s arg-file delimiter max-args max-procs max-chars process-slot-var")
	c.ReadOnly = o.only("a d E I L n P s 0 r t x arg-file delimiter max-args max-procs max-chars null no-run-if-empty verbose")
	c.touch(Read, o.values("a arg-file")...)
	if len(o.operands) == 0 {
		return
	}
	marks := o.values("I J")
	if o.has("i replace") {
		marks = append(append(marks, "{}"), o.values("replace")...)
	}
	args := slices.Clone(o.operands)
	for _, mark := range slices.DeleteFunc(marks, func(mark string) bool { return mark == "" }) {
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], mark, Hole)
		}
	}
	if allKnown(args) || o.has("L n") {
		args = append(args, Hole, Hole)
	}
	c.exec(args, c.s)
}

func (c *call) shell() {
	args := slices.Clone(c.args)
	for i := 0; i < len(args) && among(args[i], "-* +* pipefail errexit"); i++ {
		args[i] = strings.Replace(args[i], "+", "-", 1)
	}
	o := parseLeading(args, "o O rcfile init-file")
	// Other shells, and login or interactive ones, read files of their own first.
	c.ReadOnly = among(c.Name, "sh bash dash") && o.only("c e u x s o noprofile norc") &&
		!slices.ContainsFunc(o.values("o"), func(name string) bool { return name != "pipefail" })
	switch {
	case o.has("version help"):
	case o.has("c"):
		s := c.a.fresh(c.Dir, c.Env)
		s.params, s.wideGlob = append([]string{}, o.from(2)...), o.has("O")
		c.eval(o.first(), s)
	case o.has("s") || len(o.operands) == 0:
		c.runFile("-")
	default:
		c.ReadOnly = false
		c.runFile(o.first())
		c.mention(o.from(1))
	}
}

// runFile follows a shell that takes its commands from a file or a stream.
func (c *call) runFile(path string) {
	input := c.a.input
	switch {
	case (path == "-" || path == "/dev/stdin") && input != nil:
		c.a.input = nil
		c.spawn(*input)
	case path == "-" || stream(path) || strings.HasPrefix(path, Hole) && !strings.Contains(path, "/"):
		c.runsUnknown()
	default:
		c.touch(Mention, path)
	}
}

// scripted follows the wrappers that may hand their command to a shell.
func (c *call) scripted() {
	switch c.Name {
	case "watch":
		c.spawn(strings.Join(parseLeading(c.args, "n interval").operands, " "))
	case "parallel":
		words := parseLeading(c.args, "j n N I jobs").operands
		if end := slices.Index(words, ":::"); end >= 0 {
			words = words[:end]
		}
		c.spawn(strings.Join(words, " ") + ` "$input"`)
	default:
		o := parseLeading(c.args, "c w E s command timeout")
		if rest := o.from(1); c.Name == "flock" && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
			c.exec(rest, c.s)
			return
		}
		for _, script := range parse(c.args, "c command").values("c command") {
			c.spawn(script)
		}
	}
}

// runner follows a package manager that runs a program in its environment.
func (c *call) runner() bool {
	args := c.args
	switch {
	case among(c.Name, "npx bunx uvx"):
	case len(args) > 1 && among(c.Name+":"+args[0], "uv:run poetry:run pipenv:run pdm:run pipx:run bundle:exec npm:exec pnpm:exec pnpm:dlx yarn:exec yarn:dlx"):
		args = args[1:]
	case len(args) > 1 && among(c.Name, "python*") && args[0] == "-m":
		args = args[1:]
	default:
		return false
	}
	c.mention(c.args)
	o := parseLeading(args, "c p call package with python project from extra group env-file")
	for _, script := range o.values("c call") {
		c.spawn(script)
	}
	first := len(c.a.commands)
	if c.exec(o.operands, c.s); len(c.a.commands) > first {
		c.a.commands[first].Managed = true
	}
	return true
}

// interpreter notes a script language that runs what was just downloaded, or edits in place.
func (c *call) interpreter() bool {
	if !among(c.Name, "python* node perl ruby php deno bun") {
		return false
	}
	c.mention(c.args)
	o := parseLeading(c.args, "c e E m p r eval print")
	if c.Name == "perl" {
		if o = parseLeading(c.args, "e E I M"); o.has("i") {
			c.touch(Write, o.operands...)
		}
	}
	code := o.values("c e E m p r eval print")
	fromStream := len(code) == 0 && c.a.input == nil && (o.first() == "" || o.first() == "-" || stream(o.first()))
	if (fromStream || !allKnown(code)) && slices.ContainsFunc(c.a.feed, fetches) {
		c.runsUnknown()
	}
	return true
}
