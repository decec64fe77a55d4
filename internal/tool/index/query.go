package index

import (
	"context"
	"database/sql"
	"slices"
	"strings"
)

const (
	maxWords = 24
	// spare is how many chunks are fetched for each result, as some match by their path alone.
	spare = 8
	// common is the number of chunks from which a word is too usual to be searched for alone.
	common = 2000
)

// query is the terms of a search. None of its text reaches SQLite.
type query struct {
	spelled []term // the name as it was typed, if it is one name
	names   []term // the whole names that it may be asking for
	inName  []term
	words   []term
	wholes  []term // its identifiers of several parts
}

func parseQuery(s string) query {
	ids := slices.Collect(identifiers(s))
	var q query
	if len(ids) == 0 {
		return q
	}
	q.names = []term{termOf(strings.Join(ids, ""), wholeName)}
	if telling := slices.DeleteFunc(slices.Clone(ids), filler); len(telling) > 0 {
		ids = telling
	}
	q.names = append(q.names, termOf(strings.Join(ids, ""), wholeName))
	if len(ids) == 1 {
		q.spelled = []term{termOf(ids[0], spelled)}
	}
	for _, id := range ids[:min(len(ids), maxWords)] {
		parts := appendParts(nil, id)
		if len(parts) > 1 {
			q.names, q.wholes = append(q.names, termOf(id, wholeName)), append(q.wholes, termOf(stem(id), mentioned))
		}
		for _, part := range parts {
			if t := termOf(part, mentioned); !slices.Contains(q.words, t) && len(q.words) < maxWords {
				q.words, q.inName = append(q.words, t), append(q.inName, termOf(part, inName))
			}
		}
	}
	return q
}

// filler reports whether a word only holds a question or a declaration together.
func filler(word string) bool {
	switch strings.ToLower(word) {
	case "a", "an", "the", "of", "to", "in", "on", "for", "and", "or", "is", "are", "do", "does", "we", "it", "that", "with",
		"itself", "this", "be", "by", "from", "when", "why", "how", "where", "what", "which", "func", "def", "fn", "function", "class":
		return true
	}
	return false
}

// join returns an expression of FTS5.
func join(terms []term, operator string) string {
	var b []byte
	for i, t := range terms {
		if i > 0 {
			b = append(b, operator+" "...)
		}
		b = t.appendTo(b)
	}
	return string(b)
}

// hit is a chunk that matches.
type hit struct {
	rel   string
	line  int
	minor bool
}

// search offers take the best chunks until it has had enough: definitions of
// the name, uses of it, definitions with all its words, and then chunks with all words or some.
func (s *store) search(ctx context.Context, q query, limit int, take func(hit) (more bool)) error {
	seen := map[hit]bool{}
	matching := func(terms []term, operator string) func() ([]hit, error) {
		return func() ([]hit, error) { return s.best(ctx, join(terms, operator), spare*limit+len(seen)) }
	}
	var uses []term
	if len(q.wholes) > 0 {
		uses = slices.Concat(q.wholes, q.words)
	}
	for _, stage := range []func() ([]hit, error){
		func() ([]hit, error) { return s.namesakes(ctx, q) },
		matching(q.names, "OR"), matching(uses, "AND"), matching(q.inName, "AND"), matching(q.words, "AND"),
		func() ([]hit, error) { return s.partial(ctx, q, spare*limit+len(seen)) },
	} {
		hits, err := stage()
		if err != nil {
			return err
		}
		for _, h := range hits {
			if !seen[h] && !take(h) {
				return nil
			}
			seen[h] = true
		}
	}
	return nil
}

// namesakes returns the project's own definitions of the very name. They match equally well, so those nearest its top lead.
func (s *store) namesakes(ctx context.Context, q query) ([]hit, error) {
	const enough = 200
	hits, err := s.best(ctx, join(q.spelled, "OR"), enough)
	hits = slices.DeleteFunc(hits, func(h hit) bool { return h.minor })
	slices.SortStableFunc(hits, func(a, b hit) int { return strings.Count(a.rel, "/") - strings.Count(b.rel, "/") })
	return hits, err
}

// partial returns the chunks that have any of the query's rarer words, ranked by all of them.
func (s *store) partial(ctx context.Context, q query, limit int) ([]hit, error) {
	var rare []term
	for _, t := range q.words {
		var n int
		const count = "SELECT count(*) FROM (SELECT 1 FROM chunks WHERE chunks MATCH ? LIMIT ?)"
		if err := s.db.QueryRow(count, string(t.appendTo(nil)), common).Scan(&n); err != nil {
			return nil, err
		}
		if n > 0 && n < common {
			rare = append(rare, t)
		}
	}
	if len(rare) == 0 {
		return s.best(ctx, join(q.inName, "OR"), limit)
	}
	return s.best(ctx, "("+join(rare, "OR")+") AND ("+join(q.words, "OR")+")", limit)
}

// best ranks by bm25, in which a name counts four times and a minor chunk half.
func (s *store) best(ctx context.Context, match string, limit int) (hits []hit, err error) {
	if match == "" {
		return nil, nil
	}
	err = s.each(ctx, func(rows *sql.Rows) error {
		var h hit
		var id int64
		err := rows.Scan(&h.rel, &id)
		h.line, h.minor = int(id&(1<<fileShift-1)>>1), id&1 == 1
		hits = append(hits, h)
		return err
	}, `SELECT path, chunk FROM (
			SELECT rowid AS chunk, bm25(chunks, 4, 1) / (1 + (rowid & 1)) AS score FROM chunks WHERE chunks MATCH ? ORDER BY score, chunk LIMIT ?
		) JOIN files ON files.id = chunk >> ? ORDER BY score, chunk`, match, limit, fileShift)
	return hits, err
}
