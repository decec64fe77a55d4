package file

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const devNull = "/dev/null"

// section is what a patch does to one file.
type section struct {
	from, to string // from is empty for a new file, and to for a deleted one
	mode     string // git's, if the patch sets one
	hunks    []hunk
}

// hunk is one change within a file.
type hunk struct {
	before, after string   // whole lines
	line          int      // where before is said to start; with no before, the line that after follows
	numbered      bool     // line was given
	anchors       []string // lines that come earlier, each after the last
	atEnd         bool
	// openBefore and openAfter say that the file's last line has no line ending.
	openBefore, openAfter bool
}

// parsePatch reads a unified diff or OpenAI's format. go-gitdiff and git refuse
// what models write: wrong counts, bare @@ lines, blank lines without their space.
func parsePatch(patch string) (sections []section, err error) {
	if first, _, _ := strings.Cut(patch, "\n"); strings.HasSuffix(first, "\r") {
		patch = strings.ReplaceAll(patch, "\r\n", "\n")
	}
	lines := strings.Split(strings.TrimPrefix(patch, utf8BOM), "\n")
	if slices.ContainsFunc(lines, isEnvelopeFile) {
		sections, err = parseEnvelope(lines)
	} else {
		sections, err = parseUnified(lines)
	}
	if err == nil && len(sections) == 0 {
		err = errors.New("the diff names no file; start each file with the lines `--- a/PATH` and `+++ b/PATH`, and each change with a line `@@`")
	}
	return sections, err
}

func isEnvelopeFile(line string) bool {
	return hasAnyPrefix(line, "*** Update File:", "*** Add File:", "*** Delete File:")
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// parseEnvelope reads the format that starts with "*** Begin Patch".
func parseEnvelope(lines []string) (sections []section, err error) {
	var anchors []string
	for lines = lines[slices.IndexFunc(lines, isEnvelopeFile):]; len(lines) > 0; {
		line, size := strings.TrimSpace(lines[0]), 1
		key, name, _ := strings.Cut(line, ":")
		name = strings.TrimSpace(name)
		last := len(sections) - 1
		switch {
		case !endsEnvelopeHunk(lines[0]):
			size = len(lines)
			if end := slices.IndexFunc(lines, endsEnvelopeHunk); end >= 0 {
				size = end
			}
			if body := trimEnd(lines[:size], isEmpty); len(body) > 0 {
				sections[last].hunks, anchors = append(sections[last].hunks, envelopeHunk(body, anchors)), nil
			}
		case strings.HasPrefix(line, "@@"):
			anchors = append(anchors, line)
		case line == "*** End of File" && len(sections[last].hunks) > 0:
			sections[last].hunks[len(sections[last].hunks)-1].atEnd = true
		case line == "*** End Patch": // another may follow
			if size = slices.IndexFunc(lines, isEnvelopeFile); size < 0 {
				return sections, nil
			}
		case key == "*** Move to" && name != "":
			sections[last].to = name
		case key == "*** Update File" && name != "":
			sections, anchors = append(sections, section{from: name, to: name}), nil
		case key == "*** Add File" && name != "":
			sections, anchors = append(sections, section{to: name}), nil
		case key == "*** Delete File" && name != "":
			sections, anchors = append(sections, section{from: name}), nil
		default:
			return nil, fmt.Errorf("the line %q is not understood; after *** comes Update File: PATH, Add File: PATH, Delete File: PATH, Move to: PATH or End Patch", line)
		}
		lines = lines[size:]
	}
	return sections, nil
}

func endsEnvelopeHunk(line string) bool { return hasAnyPrefix(line, "@@", "*** ") }

func isEmpty(line string) bool { return line == "" }

func trimEnd(lines []string, drop func(string) bool) []string {
	for len(lines) > 0 && drop(lines[len(lines)-1]) {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// envelopeHunk reads a hunk that follows the @@ lines in headers.
func envelopeHunk(body, headers []string) hunk {
	var h hunk
	for _, header := range headers {
		anchor := strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(header, "@@"), "@@"))
		if line, _, _, ok := hunkRange(header); ok {
			h.line, h.numbered = line, true
		} else if anchor != "" {
			h.anchors = append(h.anchors, anchor)
		}
	}
	h.read(body)
	h.atEnd = h.atEnd || h.before == "" && h.anchors == nil && !h.numbered
	return h
}

// read takes in the lines of a hunk. One without a sign is context.
func (h *hunk) read(body []string) {
	var before, after strings.Builder
	var last byte
	for _, line := range body {
		sign, rest := byte(' '), line
		if hasAnyPrefix(line, " ", "+", "-", `\ `) {
			sign, rest = line[0], line[1:]
		}
		if sign == '\\' {
			h.openBefore, h.openAfter, h.atEnd = h.openBefore || last != '+', h.openAfter || last != '-', true
			continue
		}
		if last = sign; sign != '+' {
			before.WriteString(rest + "\n")
		}
		if sign != '-' {
			after.WriteString(rest + "\n")
		}
	}
	h.before, h.after = before.String(), after.String()
}

// hunkRange reads a line such as "@@ -3,7 +3,8 @@".
func hunkRange(header string) (line, before, after int, ok bool) {
	fields := strings.Fields(strings.ReplaceAll(header, "@@", " "))
	if len(fields) < 2 || fields[0][0] != '-' || fields[1][0] != '+' {
		return 0, 0, 0, false
	}
	before, after = 1, 1
	read, _ := fmt.Sscanf(fields[0], "-%d,%d", &line, &before) // a count may be left out
	_, _ = fmt.Sscanf(fields[1], "+%d,%d", new(int), &after)
	return line, before, after, read > 0 && line >= 0
}

// parseUnified reads diffs with or without git's headers, and passes over the words around them.
func parseUnified(lines []string) (sections []section, err error) {
	inGitHeader := false
	for len(lines) > 0 {
		line, size, last := strings.TrimSuffix(lines[0], "\r"), 1, len(sections)-1
		switch {
		case strings.HasPrefix(line, "diff --git "):
			sections, inGitHeader = append(sections, gitSection(strings.TrimPrefix(line, "diff --git "))), true
		case startsFile(lines):
			from, to := lines[0][len("--- "):], lines[1][len("+++ "):]
			if !inGitHeader || sections[last].standsApart(from, to) {
				sections, last = append(sections, section{}), last+1
			}
			sections[last].name(from, to)
			size, inGitHeader = 2, false
		case strings.HasPrefix(line, "@@") && last < 0:
			return nil, nil
		case strings.HasPrefix(line, "@@"):
			var h hunk
			h, size = unifiedHunk(lines)
			sections[last].hunks, inGitHeader = append(sections[last].hunks, h), false
		case hasAnyPrefix(line, "GIT binary patch", "Binary files ", "copy from "):
			return nil, errors.New("the diff copies a file or changes a binary one; use cp or git apply in shell for that")
		case inGitHeader:
			sections[last].gitHeader(line)
		case last >= 0 && len(sections[last].hunks) == 0 && hasAnyPrefix(line, "+", "-", " "): // the first @@ was left out
			var h hunk
			h, size = unifiedHunk(append([]string{"@@"}, lines...))
			sections[last].hunks, size = []hunk{h}, max(size-1, 1)
		}
		lines = lines[size:]
	}
	return sections, nil
}

func startsFile(lines []string) bool {
	return len(lines) > 1 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ")
}

func endsUnifiedHunk(lines []string) bool {
	return len(lines) == 0 || hasAnyPrefix(lines[0], "@@", "diff --git ", "Binary files ") || startsFile(lines)
}

// unifiedHunk reads the hunk that lines start with, and returns how many it takes.
func unifiedHunk(lines []string) (h hunk, size int) {
	var before, after int
	h.line, before, after, h.numbered = hunkRange(lines[0])
	body := lines[1:]
	if size = counted(body, before, after); size > 0 {
		h.read(body[:size])
		return h, size + 1
	}
	for !endsUnifiedHunk(body[size:]) {
		size++
	}
	// Past the last change, the first line without a sign ends the hunk: a fence, or words.
	body = body[:size]
	end := len(trimEnd(body, func(line string) bool { return !hasAnyPrefix(line, "+", "-") }))
	for end < len(body) && (body[end] == "" || hasAnyPrefix(body[end], " ", `\ `)) {
		end++
	}
	h.read(trimEnd(body[:end], isEmpty))
	return h, size + 1
}

// counted returns the length of a hunk whose counts are right, else 0.
func counted(body []string, before, after int) (size int) {
	for ; size < len(body) && (before > 0 || after > 0 || strings.HasPrefix(body[size], `\ `)); size++ {
		switch line := body[size]; {
		case hasAnyPrefix(line, " "), line == "" && size < len(body)-1 && !endsUnifiedHunk(body[size+1:]):
			before, after = before-1, after-1
		case hasAnyPrefix(line, "-"):
			before--
		case hasAnyPrefix(line, "+"):
			after--
		case !hasAnyPrefix(line, `\ `):
			return 0
		}
	}
	rest := body[size:]
	for len(rest) > 0 && rest[0] == "" {
		rest = rest[1:]
	}
	const signature = "-- " // of git format-patch
	if before != 0 || after != 0 || !endsUnifiedHunk(rest) && rest[0] != signature {
		return 0
	}
	return size
}

// gitSection starts a section from the two names on a "diff --git" line, which
// count only if they are the same: else later lines give them.
func gitSection(names string) (s section) {
	half := len(names) / 2
	s.name(names[:half], names[half:])
	return s
}

func (s *section) gitHeader(line string) {
	cut := func(prefix string) (found bool) {
		line, found = strings.CutPrefix(line, prefix)
		return found
	}
	switch {
	case cut("rename from "):
		s.from = fileName(line)
	case cut("rename to "):
		s.to = fileName(line)
	case cut("new file mode "):
		s.from, s.mode = "", line
	case cut("new mode "):
		s.mode = line
	case cut("deleted file mode "):
		s.to = ""
	}
}

// standsApart reports whether git's header is a change in itself, to another file than the lines --- and +++ name.
func (s section) standsApart(from, to string) bool {
	var next section
	next.name(from, to)
	return (s.mode != "" || s.from != s.to) && cmp.Or(next.to, next.from) != cmp.Or(s.to, s.from)
}

// name sets the files from the lines --- and +++.
func (s *section) name(from, to string) {
	from, to = fileName(from), fileName(to)
	plainFrom, isA := strings.CutPrefix(from, "a/")
	plainTo, isB := strings.CutPrefix(to, "b/")
	switch {
	case from == devNull:
		s.from, s.to = "", plainTo
	case to == devNull:
		s.from, s.to = plainFrom, ""
	case isA && isB:
		s.from, s.to = plainFrom, plainTo
	case s.from != from || s.to != to: // else git has said that it is a rename
		s.from = cmp.Or(to, from) // as in diff -u file.orig file
		s.to = s.from
	}
}

// fileName drops the time after a name, and git's quotes around it.
func fileName(field string) string {
	name, _, _ := strings.Cut(strings.TrimSpace(field), "\t")
	if plain, err := strconv.Unquote(name); err == nil {
		return plain
	}
	return name
}
