package mention

import (
	"slices"
	"strings"
)

// candidate is a path, ready to be matched.
type candidate struct {
	path, lower string
	name        int // where its last part starts in lower
	// letters and nameLetters rule out most candidates at a glance.
	letters, nameLetters uint64
}

func newCandidate(path string) candidate {
	lower := strings.ToLower(path)
	name := strings.LastIndexByte(strings.TrimSuffix(lower, "/"), '/') + 1
	return candidate{path, lower, name, letterSet(lower), letterSet(lower[name:])}
}

func letterSet(s string) (set uint64) {
	for i := range len(s) {
		b := s[i]
		if b >= 'a' {
			b -= 'a' - 'A'
		}
		set |= 1 << (b % 64)
	}
	return set
}

// The kinds of match, best first.
const (
	wholeName = iota // but for its extension
	startOfName
	inName
	inPath
	spreadInName
	spreadInPath
	noMatch
)

// rank returns the best matches for query. Among matches of one kind, earlier candidates win.
func rank(list []candidate, query string) []string {
	query = strings.ToLower(query)
	letters := letterSet(query)
	var kinds [noMatch][]string
	cutoff := noMatch // matches of this kind and worse come too late
	for i := 0; i < len(list) && cutoff > 0; i++ {
		c := &list[i]
		if c.letters&letters != letters {
			continue
		}
		if kind := c.match(query, letters, cutoff); kind < cutoff {
			if kinds[kind] = append(kinds[kind], c.path); len(kinds[kind]) == maxCompletions {
				cutoff = kind
			}
		}
	}
	found := slices.Concat(kinds[:]...)
	return found[:min(len(found), maxCompletions)]
}

func (c *candidate) match(query string, letters uint64, cutoff int) int {
	name, named := c.lower[c.name:], c.nameLetters&letters == letters
	if named {
		switch at := strings.Index(name, query); {
		case at > 0:
			return inName
		case at == 0 && (query == "" || len(name) == len(query) || name[len(query)] == '.' || name[len(query)] == '/'):
			return wholeName
		case at == 0:
			return startOfName
		}
	}
	switch {
	case cutoff > inPath && strings.Contains(c.lower, query):
		return inPath
	case cutoff > spreadInName && named && spread(name, query):
		return spreadInName
	case cutoff > spreadInPath && spread(c.lower, query):
		return spreadInPath
	}
	return noMatch
}

// spread reports whether s has the bytes of query in order.
func spread(s, query string) bool {
	for i := range len(query) {
		at := strings.IndexByte(s, query[i])
		if at < 0 {
			return false
		}
		s = s[at+1:]
	}
	return true
}
