package walk

import "strings"

// rule is one line of an ignore file. Like git, it matches bytes, not characters.
type rule struct {
	negated  bool
	dirOnly  bool
	anchored bool   // matches the whole path, not only the last name
	names    []glob // one for each element of the path
}

// glob matches one name, or any number of names if deep.
type glob struct {
	deep   bool
	tokens []token
}

// token matches a run of any bytes, a byte of a set, or one given byte.
type token struct {
	star bool
	char byte
	set  *byteSet
}

type byteSet [256]bool

// parseRule reports false for a line that can match nothing.
func parseRule(line string, fold bool) (r rule, ok bool) {
	line = trimUnescapedSpace(line)
	if line == "" || line[0] == '#' {
		return r, false
	}
	line, r.negated = strings.CutPrefix(line, "!")
	line, r.dirOnly = strings.CutSuffix(line, "/")
	r.anchored = strings.Contains(line, "/")
	r.names, ok = parseGlobs(strings.TrimPrefix(line, "/"), fold)
	if !ok {
		return r, false
	}
	if last := len(r.names) - 1; r.names[last].deep { // "a/**" needs a name below a
		r.names = append(r.names[:last], glob{tokens: []token{{star: true}}}, glob{deep: true})
	}
	return r, true
}

func trimUnescapedSpace(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return line[:len(trimmed)+1]
	}
	return trimmed
}

func parseGlobs(s string, fold bool) (names []glob, ok bool) {
	var tokens []token
	for s != "" {
		t := token{char: s[0]}
		s = s[1:]
		switch t.char {
		case '*':
			t.star = true
		case '?':
			t.set = new(byteSet)
			t.set.invert()
		case '[':
			if t.set, s = parseSet(s, fold); t.set == nil {
				return nil, false
			}
		case '\\':
			if s == "" {
				return nil, false
			}
			t.char, s = s[0], s[1:]
		}
		if fold {
			t.char = lowerByte(t.char)
		}
		if t.char == '/' {
			names, tokens = append(names, newGlob(tokens)), nil
		} else {
			tokens = append(tokens, t)
		}
	}
	return append(names, newGlob(tokens)), true
}

func newGlob(tokens []token) glob {
	deep := len(tokens) > 1
	for _, t := range tokens {
		deep = deep && t.star
	}
	return glob{deep, tokens}
}

// parseSet reads what follows "[". The set is nil if that is malformed.
func parseSet(s string, fold bool) (set *byteSet, rest string) {
	set = new(byteSet)
	negated := strings.HasPrefix(s, "!") || strings.HasPrefix(s, "^")
	if negated {
		s = s[1:]
	}
	for first := true; first || !strings.HasPrefix(s, "]"); first = false {
		var ok bool
		if s, ok = set.addItem(s); !ok {
			return nil, ""
		}
	}
	if fold {
		for c := byte('A'); c <= 'Z'; c++ {
			set[lowerByte(c)] = set[lowerByte(c)] || set[c]
		}
	}
	if negated {
		set.invert()
	}
	return set, s[1:]
}

// addItem adds the byte, range or named class at the start of s.
func (set *byteSet) addItem(s string) (rest string, ok bool) {
	if item, rest, closed := strings.Cut(s, "]"); closed && len(item) > 2 && strings.HasPrefix(item, "[:") && strings.HasSuffix(item, ":") {
		ranges := namedClass(item[2 : len(item)-1])
		for i := 0; i < len(ranges); i += 2 {
			set.add(ranges[i], ranges[i+1])
		}
		return rest, ranges != ""
	}
	low, s, ok := setByte(s)
	high := low
	if len(s) > 1 && s[0] == '-' && s[1] != ']' {
		high, s, ok = setByte(s[1:])
	}
	set.add(low, max(low, high))
	return s, ok
}

func setByte(s string) (c byte, rest string, ok bool) {
	if s = strings.TrimPrefix(s, `\`); s == "" {
		return 0, "", false
	}
	return s[0], s[1:], true
}

// namedClass returns the first and last byte of each range in a POSIX class.
func namedClass(name string) string {
	return map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x00\x1f\x7f\x7f",
		"digit": "09", "graph": "!~", "lower": "az", "print": " ~", "punct": "!/:@[`{~",
		"space": "  \t\n\r\r", "upper": "AZ", "xdigit": "09AFaf",
	}[name]
}

func (set *byteSet) add(low, high byte) {
	for c := int(low); c <= int(high); c++ {
		set[c] = true
	}
}

func (set *byteSet) invert() {
	for c := range set {
		set[c] = !set[c]
	}
}

// match judges a slash-separated path that ends in name.
func (r *rule) match(path, name string, isDir bool) bool {
	switch {
	case r.dirOnly && !isDir:
		return false
	case r.anchored:
		return matchPath(r.names, path)
	}
	return r.names[0].match(name)
}

// matchPath, like glob.match, returns only to the latest wildcard, so that no
// pattern takes exponential time.
func matchPath(globs []glob, path string) bool {
	i, retry, retryPath := 0, -1, ""
	for path != "" {
		name, rest, _ := strings.Cut(path, "/")
		switch {
		case i < len(globs) && globs[i].deep:
			i++
			retry, retryPath = i, path
		case i < len(globs) && globs[i].match(name):
			i, path = i+1, rest
		case retry >= 0:
			_, retryPath, _ = strings.Cut(retryPath, "/")
			i, path = retry, retryPath
		default:
			return false
		}
	}
	for i < len(globs) && globs[i].deep {
		i++
	}
	return i == len(globs)
}

func (g *glob) match(name string) bool {
	tokens := g.tokens
	// Most patterns, such as "*.o", are settled by their last bytes.
	for len(tokens) > 0 && !tokens[len(tokens)-1].star {
		if name == "" || !tokens[len(tokens)-1].match(name[len(name)-1]) {
			return false
		}
		tokens, name = tokens[:len(tokens)-1], name[:len(name)-1]
	}
	i, retry, retryName := 0, -1, ""
	for name != "" {
		switch {
		case i < len(tokens) && tokens[i].star:
			if i++; i == len(tokens) {
				return true
			}
			retry, retryName = i, name
		case i < len(tokens) && tokens[i].match(name[0]):
			i, name = i+1, name[1:]
		case retry >= 0:
			retryName = retryName[1:]
			i, name = retry, retryName
		default:
			return false
		}
	}
	for i < len(tokens) && tokens[i].star {
		i++
	}
	return i == len(tokens)
}

func (t token) match(c byte) bool {
	if t.set != nil {
		return t.set[c]
	}
	return t.char == c
}

// lower folds ASCII letters only, as git does.
func lower(s string) string {
	b := []byte(s)
	for i, c := range b {
		b[i] = lowerByte(c)
	}
	return string(b)
}

func lowerByte(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
