package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// readerSpec describes a program that only reads, unless certain flags are given.
type readerSpec struct {
	access Access // to its operands; Mention if they are not files
	valued string // flags that take a value
	reads  string // flags whose value is a file to read
	writes string // flags whose value is a file to write
	unsafe string // other flags that write or run something
	lists  string // flags that take the names of files from a file
}

var readers = sync.OnceValue(func() map[string]readerSpec {
	byName := map[string]readerSpec{}
	for names, spec := range map[string]readerSpec{
		"true false : echo pwd whoami id groups uname arch nproc uptime sleep seq yes expr basename dirname " +
			"realpath readlink which whereis type tr printenv ps pgrep free df stat tty locale getconf jobs": {},
		"cat tac rev nl fold expand unexpand paste comm join cmp od hexdump strings column": {access: Read},
		"md5sum sha1sum sha256sum sha512sum shasum cksum b2sum":                             {access: Read, lists: "c check"},

		"head tail": {access: Read, valued: "n c lines bytes"},
		"cut":       {access: Read, valued: "d f c b delimiter fields characters bytes"},
		"wc":        {access: Read, lists: "files0-from"},
		"base64":    {access: Read, valued: "w wrap", writes: "o output"},
		"file":      {access: Read, reads: "m magic-file", unsafe: "C compile z Z uncompress p preserve-date", lists: "f files-from"},
		"sort": {
			access: Read, valued: "k t S key field-separator buffer-size", writes: "o output",
			unsafe: "compress-program T temporary-directory", lists: "files0-from",
		},
		"diff": {access: ReadTree, valued: "I x U C exclude label", reads: "X from-file to-file exclude-from", unsafe: "l paginate"},
		"ls":   {access: List, valued: "I ignore"},
		"du":   {access: List, valued: "d B t max-depth exclude", reads: "X", lists: "files0-from"},
		"tree": {access: List, valued: "L I P", writes: "o", unsafe: "R", lists: "fromfile"},
	} {
		for name := range strings.SplitSeq(names, " ") {
			spec := spec
			spec.valued += " " + spec.reads + " " + spec.writes
			byName[name] = spec
		}
	}
	return byName
})

// reader works out a program that is mostly used to read, and reports whether this is one.
func (c *call) reader() bool {
	c.ReadOnly = true
	switch c.Name {
	case "grep", "egrep", "fgrep":
		c.grep()
	case "rg":
		c.ripgrep()
	case "sed", "gsed":
		c.sed()
	case "awk", "gawk", "mawk":
		c.awk()
	case "jq":
		c.jq()
	case "uniq", "xxd":
		c.filter()
	case "pdftotext": // from its input to its output
		c.ReadOnly = strings.HasSuffix(strings.Join(c.args, " "), " - -") &&
			!slices.ContainsFunc(c.args, func(arg string) bool {
				return !among(arg, "- -layout -enc UTF-8 -f -l") && strings.Trim(arg, "0123456789") != ""
			})
		return c.ReadOnly
	case "date":
		o := parse(c.args, "d r f date reference file")
		c.ReadOnly = o.only("d r f u R I date reference file utc iso-8601 rfc-3339") && (o.first() == "" || o.first()[0] == '+')
		c.touch(Read, o.values("f file")...)
	default:
		spec, ok := readers()[c.Name]
		if c.ReadOnly = ok; ok {
			c.read(spec)
		}
		return ok
	}
	return true
}

func (c *call) read(spec readerSpec) {
	if spec.access == Mention {
		return
	}
	o := parse(c.args, spec.valued)
	if spec.writes+spec.unsafe != "" {
		c.vet(o, spec.unsafe)
	}
	if spec.access == List {
		o.operands = orDot(o.operands)
	}
	c.touch(spec.access, o.operands...)
	c.touch(Read, o.values(spec.reads)...)
	c.touch(Replace, o.values(spec.writes)...)
	if o.has(spec.lists) {
		c.touch(Read, append(o.values(spec.lists), Hole)...)
	}
}

// vet keeps a command read-only if it surely has none of the unsafe flags.
func (c *call) vet(o options, unsafe string) {
	if o.unsure || o.has(unsafe) {
		c.ReadOnly = false
		c.mention(c.args)
	}
}

// searched returns the files of a search, whose first operand is the pattern unless a flag gives it.
func (c *call) searched(o options) []string {
	c.touch(Read, o.values("f file")...)
	if o.has("e f regexp file") {
		return o.operands
	}
	return o.from(1)
}

// search records the folders that a search reads, as far as include narrows it.
func (c *call) search(roots, include []string, visible bool) {
	first := len(c.Paths)
	c.touch(ReadTree, orDot(roots)...)
	if slices.ContainsFunc(include, func(pattern string) bool { return strings.ContainsAny(pattern, "!{/"+Hole) }) {
		include = nil
	}
	for i := first; i < len(c.Paths); i++ {
		if c.Paths[i].Visible = visible; include != nil {
			c.Paths[i].Only = include
		}
	}
}

func (c *call) grep() {
	o := parse(c.args, "e f m A B C d D regexp file max-count after-context before-context context directories devices "+
		"include exclude exclude-dir exclude-from label")
	paths := c.searched(o)
	if o.unsure {
		c.mention(c.args)
	}
	if o.has("r R d recursive dereference-recursive directories") {
		include := o.values("include")
		if o.has("exclude exclude-from") { // with both, a file that matches neither may be searched
			include = nil
		}
		c.search(paths, include, false)
	} else {
		c.touch(Read, paths...)
	}
}

func (c *call) ripgrep() {
	o := parse(c.args, "e f g t T m A B C E j M r d regexp file glob iglob type type-not type-add max-count max-depth "+
		"after-context before-context context encoding threads max-columns replace sort sortr color max-filesize pre")
	c.vet(o, "pre hostname-bin z search-zip")
	switch {
	case slices.Contains(c.args, "--files"):
		c.touch(List, orDot(o.operands)...)
	case o.has("iglob"):
		c.search(c.searched(o), nil, false)
	default:
		c.search(c.searched(o), o.values("g glob"), !o.has(". u g t hidden unrestricted glob type"))
	}
}

// printingSed matches a sed script that only selects, replaces and prints.
var printingSed = sync.OnceValue(func() *regexp.Regexp {
	// A delimiter within brackets means different things to different seds.
	text := func(d string) string { return `(?:[^\\\n\[` + d + `]|\\.|\[[^\]\n\\\[` + d + `]+\])*` }
	address := `(?:[+~]?\d+(?:~\d+)?|\$|/` + text("/") + `/I?)`
	commands := []string{`[pPdq=nNl{}]`}
	for _, d := range []string{"/", `\|`, "#", ","} {
		commands = append(commands, `s`+d+text(d)+d+text(d)+d+`[gpiI\d]*\s*(?:[;}\n]|$)`)
	}
	return regexp.MustCompile(`^(?:[\s;]*(?:` + address + `(?:,` + address + `)?)?\s*!?\s*(?:` + strings.Join(commands, "|") + `))*[\s;]*$`)
})

func (c *call) sed() {
	args := slices.Clone(c.args)
	for i, arg := range args {
		if strings.HasPrefix(arg, "-i") { // what follows is a suffix, not more flags
			args[i] = "-i"
		}
	}
	o := parse(slices.DeleteFunc(args, func(arg string) bool { return arg == "" }), "e f l expression file line-length")
	scripts, paths := o.values("e expression"), o.operands
	if !o.has("e f expression file") {
		scripts, paths = []string{o.first()}, o.from(1)
	}
	script := strings.Join(scripts, "\n")
	c.ReadOnly = !slices.Contains(c.args, "") && Known(script) && printingSed().MatchString(script)
	c.vet(o, "f file i I in-place")
	if !c.ReadOnly {
		c.mention(strings.Fields(script))
	}
	if c.touch(Read, paths...); o.has("i I in-place") {
		c.touch(Write, paths...)
	}
}

func (c *call) awk() {
	o := parseLeading(c.args, "F v f i e")
	program := o.first()
	c.ReadOnly = o.only("F v") && Known(program) && !strings.ContainsAny(program, ">|@") &&
		!slices.ContainsFunc([]string{"system", "getline", "ARGV", "SYMTAB"}, func(s string) bool { return strings.Contains(program, s) })
	if !c.ReadOnly {
		c.mention(slices.Concat(c.args, strings.Split(program, `"`)))
	}
	c.touch(Read, o.from(1)...)
}

func (c *call) jq() {
	var args []string
	for i := 0; i < len(c.args); i++ {
		switch arg := c.args[i]; {
		case among(arg, "--arg --argjson"):
			i += 2
		case among(arg, "--slurpfile --rawfile") && i+2 < len(c.args):
			i += 2
			c.touch(Read, c.args[i])
		default:
			args = append(args, arg)
		}
	}
	o := parse(args, "L indent")
	if o.has("f from-file") {
		c.touch(Read, o.first())
	}
	c.touch(Read, o.from(1)...)
}

// filter works out a program whose second operand is its output.
func (c *call) filter() {
	o := parse(c.args, "f s w skip-fields skip-chars check-chars")
	if c.Name == "xxd" {
		o = parse(c.args, "c g l o s n")
	}
	c.vet(o, "")
	c.touch(Read, o.first())
	c.touch(Replace, o.from(1)...)
}
