package traceback

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// step is one thing that a trace says: an error, or else a frame.
type step struct {
	message        string
	file, function string
	line           int
}

// format is how one language prints a trace.
type format struct {
	language string
	// frames have the groups file and line, and may have function.
	frames []*regexp.Regexp
	// function finds the function in the line before a frame that names none.
	function *regexp.Regexp
	message  *regexp.Regexp
	// outermostFirst says that the failure is printed last.
	outermostFirst bool
}

var formats = sync.OnceValue(func() []format {
	re := regexp.MustCompile
	return []format{{
		language: "Python", outermostFirst: true,
		frames: []*regexp.Regexp{
			re(`File "(?P<file>[^"]+)", line (?P<line>\d+)(?:, in (?P<function>.+))?`),
			re(`^(?P<file>\S.*\.py):(?P<line>\d+):(?: in (?P<function>\S+)| \w+)?$`), // pytest
		},
		message: re(`^(?:E +|\| )?(?:[\w.]*(?:Error|Exception|Interrupt|Exit|Warning|Group)$|[\w.]*[A-Z]\w*[a-z]\w*: |assert )`),
	}, {
		language: "Rust",
		frames: []*regexp.Regexp{
			re(`(?:^at|panicked at(?: '.*',)?) (?P<file>.+\.rs):(?P<line>\d+)`),
		},
		function: re(`^\d+: +(?:0x[0-9a-f]+ - )?(.+)`),
		message:  re(`panicked at `),
	}, {
		language: "Go",
		frames:   []*regexp.Regexp{re(`^(?P<file>.+\.(?:go|s)):(?P<line>\d+)(?: \+0x.*| fp=.*)?$`)},
		function: re(`^(created by \S+)|^(\S+)\([^()]*\)$`),
		message:  re(`^(?:panic: |fatal error: |WARNING: DATA RACE|\[signal |--- FAIL)`),
	}, {
		language: "JavaScript",
		frames: []*regexp.Regexp{
			re(`^at (?P<function>.+?) \((?P<file>.+):(?P<line>\d+):\d+\)(?: \{)?$`),
			re(`^at (?:async )?(?P<file>.+):(?P<line>\d+):\d+(?: \{)?$`),
			re(`^(?P<file>(?:/|file:|[A-Z]:).+\.[cm]?[jt]sx?):(?P<line>\d+)$`), // Node's heading, the only frame of a syntax error
		},
		message: re(`^(?:Uncaught |\[cause\]: )|^\w*(?:Error|Exception)\b`),
	}}
})

// parse returns the steps of a trace, innermost first, in the language that finds the most frames in it.
func parse(trace string) (language string, steps []step) {
	lines := strings.Split(trace, "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	most := 0
	for _, f := range formats() {
		if found, frames := f.parse(lines); frames > most {
			language, steps, most = f.language, distinct(found), frames
		}
	}
	return language, steps
}

// distinct keeps the first of each error and place, with any name that a later frame gives it.
func distinct(steps []step) (kept []step) {
	at := map[step]int{}
	for _, s := range steps {
		place := step{message: s.message, file: s.file, line: s.line}
		if i, seen := at[place]; seen {
			kept[i].function = cmp.Or(kept[i].function, s.function)
		} else {
			at[place], kept = len(kept), append(kept, s)
		}
	}
	return kept
}

func (f format) parse(lines []string) (steps []step, frames int) {
	for i, line := range lines {
		frame, isFrame := f.frame(line)
		if f.message.MatchString(line) {
			if isFrame && strings.HasSuffix(line, ":") && i+1 < len(lines) { // Rust gives the reason on the next line
				line += " " + lines[i+1]
			}
			steps = append(steps, step{message: line})
		}
		if !isFrame {
			continue
		}
		if f.function != nil && i > 0 {
			if m := f.function.FindStringSubmatch(lines[i-1]); m != nil {
				frame.function = strings.Join(m[1:], "")
			}
		}
		steps = append(steps, frame)
		frames++
	}
	if len(steps) > 2 && !f.outermostFirst && steps[0].message == "" && steps[1].message != "" { // Node's heading precedes its error
		steps[0], steps[1] = steps[1], steps[0]
	}
	if f.outermostFirst {
		slices.Reverse(steps)
	}
	return steps, frames
}

func (f format) frame(line string) (s step, ok bool) {
	for _, pattern := range f.frames {
		m := pattern.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		s.file = pathOf(m[pattern.SubexpIndex("file")])
		s.line, _ = strconv.Atoi(m[pattern.SubexpIndex("line")]) // one that overflows is past the end of any file
		if i := pattern.SubexpIndex("function"); i >= 0 {
			s.function = m[i]
		}
		return s, true
	}
	return s, false
}

// pathOf turns a file URL into a path.
func pathOf(file string) string {
	u, err := url.Parse(file)
	if err != nil || u.Scheme != "file" {
		return strings.TrimPrefix(file, "./")
	}
	if len(u.Path) > 2 && u.Path[2] == ':' { // /C:/app.js
		return u.Path[1:]
	}
	return u.Path
}
