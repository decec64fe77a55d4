package weaken

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// pairing says what became of each test.
type pairing struct {
	heir   map[*node]*node
	taken  map[*node]bool
	spread map[string]int            // how many of the old tests have each feature
	grown  map[string]map[string]int // by file, the features of its new and extended tests
}

// pair matches tests by place and name, and those that are left by their bodies.
func pair(was, now []*node) *pairing {
	m := &pairing{heir: map[*node]*node{}, taken: map[*node]bool{}, grown: map[string]map[string]int{}, spread: map[string]int{}}
	for _, old := range was {
		for f := range old.features {
			m.spread[f]++
		}
	}
	m.byKey(was, now, func(n *node) string { return n.file.path + "\x00" + n.title + "\x00" + n.fingerprint() })
	m.byKey(was, now, func(n *node) string { return n.file.path + "\x00" + n.title })
	extended := map[*node]bool{}
	for old, cur := range m.heir {
		extended[cur] = cur.asserts > old.asserts || cur.end-cur.from > old.end-old.from && len(cur.features) > len(old.features)
	}
	m.byKey(was, now, func(n *node) string { return n.name + "\x00" + n.fingerprint() })
	m.byKey(was, now, (*node).fingerprint)
	for _, n := range now {
		if !m.taken[n] || extended[n] {
			if m.grown[n.file.path] == nil {
				m.grown[n.file.path] = map[string]int{}
			}
			maps.Copy(m.grown[n.file.path], n.features)
		}
	}
	m.byLikeness(was, now)
	m.byKey(was, now, func(n *node) string {
		if n.shape == 0 {
			return ""
		}
		return strconv.FormatUint(n.shape, 16)
	})
	return m
}

func (n *node) fingerprint() string {
	return strings.Join(slices.Sorted(maps.Keys(n.features)), "\x00")
}

// byKey pairs free tests that have the same key, in order. The empty key pairs nothing.
func (m *pairing) byKey(was, now []*node, key func(*node) string) {
	free := map[string][]*node{}
	for _, n := range now {
		if !m.taken[n] {
			k := key(n)
			free[k] = append(free[k], n)
		}
	}
	for _, old := range was {
		if m.heir[old] != nil {
			continue
		}
		if k := key(old); k != "" && len(free[k]) > 0 {
			m.heir[old], m.taken[free[k][0]] = free[k][0], true
			free[k] = free[k][1:]
		}
	}
}

// The shares of a test's features that another must have to count as the same test.
const (
	sameNameShare = 0.3
	renamedShare  = 0.7
	nameBonus     = 0.3 // is added for a name of the same words
	absorbedShare = 0.9 // for tests that were split or merged
)

// candidates bounds how many tests one feature can propose, which keeps pairing linear.
const candidates = 32

func (m *pairing) byLikeness(was, now []*node) {
	index := map[string][]*node{}
	for _, n := range now {
		if m.taken[n] {
			continue
		}
		for _, f := range append(slices.Collect(maps.Keys(n.features)), "\x00"+n.name) {
			if len(index[f]) < candidates {
				index[f] = append(index[f], n)
			}
		}
	}
	for _, old := range was {
		if m.heir[old] == nil {
			m.take(old, index["\x00"+old.name], sameNameShare+nameBonus)
		}
	}
	for _, least := range []float64{1, renamedShare} { // the closest go first
		for _, old := range was {
			if m.heir[old] == nil {
				m.take(old, propose(old, index), least)
			}
		}
	}
}

// propose returns the tests that share one of the rarest features of old.
func propose(old *node, index map[string][]*node) []*node {
	features := slices.Sorted(maps.Keys(old.features))
	features = slices.DeleteFunc(features, func(f string) bool { return len(index[f]) == 0 })
	slices.SortStableFunc(features, func(a, b string) int { return len(index[a]) - len(index[b]) })
	var proposed []*node
	for _, f := range features[:min(len(features), 6)] {
		proposed = append(proposed, index[f]...)
	}
	return proposed
}

// take pairs old with the free test that is most like it, if that has the least share or more.
func (m *pairing) take(old *node, proposed []*node, least float64) {
	var best *node
	for _, n := range proposed {
		if m.taken[n] {
			continue
		}
		if s := m.share(old, n.features); s+nameBonus > least {
			if s += nameBonus * nameLikeness(old.name, n.name); s > least {
				best, least = n, s
			}
		}
	}
	if best != nil {
		m.heir[old], m.taken[best] = best, true
	}
}

// nameLikeness returns the share of the longer name that is a start or an end common to both.
func nameLikeness(a, b string) float64 {
	a, b = strings.TrimPrefix(strings.ToLower(a), "test"), strings.TrimPrefix(strings.ToLower(b), "test")
	start, end, short := 0, 0, min(len(a), len(b))
	for start < short && a[start] == b[start] {
		start++
	}
	for start+end < short && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	return float64(start+end) / float64(max(len(a), len(b), 1))
}

// share returns how much of a test's features are among others. Those that many tests have count for less.
func (m *pairing) share(n *node, others map[string]int) float64 {
	found, total := 0, 0 // integers, so that the order of adding does not matter
	for f, weight := range n.features {
		weight = 1 + int(100*float64(weight)/math.Sqrt(float64(m.spread[f])))
		if total += weight; others[f] > 0 {
			found += weight
		}
	}
	return float64(found) / float64(max(total, 1))
}

// lost reports whether n is a test that has no heir, and lives on neither in
// other tests of its file nor as the row of a table.
func (m *pairing) lost(n *node) bool {
	if n.kind != testUnit || m.heir[n] != nil {
		return false
	}
	grown := m.grown[n.file.path]
	return grown[n.name] == 0 && m.share(n, grown) < absorbedShare
}
