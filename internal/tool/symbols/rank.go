package symbols

import (
	"cmp"
	"context"
	"hash/maphash"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"godspeed/internal/tool"
)

// file is a source file and its symbols.
type file struct {
	path    string
	shown   string
	lang    language
	role    Role
	symbols []Symbol
}

// A key stands for one way to refer to a name: bare, after any dot, or after a given word.
type key uint64

// keys makes keys. Those of different languages differ.
type keys struct{ seed maphash.Seed }

func (k keys) scope(lang language, qualifier string) key {
	return key(maphash.String(k.seed, qualifier))*31 + key(lang)
}

func (k keys) name(name string) key { return key(maphash.String(k.seed, name)) }

// bare is the scope of a name without a qualifier. In Go it reaches no further than the folder.
func (k keys) bare(f *file) key {
	if f.lang == golang {
		return k.scope(golang, path.Dir(f.shown)+"/")
	}
	return k.scope(f.lang, "")
}

// Module returns the word by which other files qualify the names of the file at a slash-separated path.
func Module(rel string) string {
	stem, _, _ := strings.Cut(path.Base(rel), ".")
	if languageOf(rel) == golang || stem == "__init__" || stem == "index" || stem == "mod" {
		return path.Base(path.Dir(rel))
	}
	return stem
}

// mention counts the files that use a key.
type mention struct{ lastFile, files int32 }

// tally adds the names in the file that p has just parsed, whose number is n, to mentions.
func (k keys) tally(p *Parser, f *file, n int32, mentions map[key]mention) {
	var recent [1024]key // spares most look-ups
	count := func(at key) {
		if slot := &recent[at%key(len(recent))]; *slot != at {
			*slot = at
			if m := mentions[at]; m.lastFile != n {
				mentions[at] = mention{n, m.files + 1}
			}
		}
	}
	bare, member := k.bare(f), k.scope(f.lang, ".")
	for i, t := range p.tokens {
		if t.kind != kindWord || t.end-t.start < 2 {
			continue
		}
		switch name, before := k.name(p.text(i)), p.kind(i-1); {
		case before == '.', before == kindArrow && f.lang == clang:
			count(member ^ name)
			count(k.scope(f.lang, p.word(i-2)) ^ name)
		case before == kindScope:
			count(member ^ name)
			count(bare ^ name)
		default:
			count(bare ^ name)
		}
	}
}

// survey is the symbols of a set of files, and what those files mention.
type survey struct {
	keys
	files    []file
	mentions []map[key]mention // one for each worker
}

func newSurvey(ctx context.Context, view tool.View, paths []string) (*survey, error) {
	s := &survey{keys: keys{maphash.MakeSeed()}, files: make([]file, len(paths))}
	var next atomic.Int32
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		mentions := map[key]mention{}
		s.mentions = append(s.mentions, mentions)
		workers.Go(func() {
			var p Parser
			for n := next.Add(1); int(n) <= len(paths) && ctx.Err() == nil; n = next.Add(1) {
				path, f := paths[n-1], &s.files[n-1]
				source, ok := Read(view, path)
				if !ok {
					continue
				}
				shown := view.Show(path)
				*f = file{path, shown, languageOf(path), RoleOf(shown, source), p.Parse(path, source)}
				if f.role != Generated {
					s.tally(&p, f, n, mentions)
				}
			}
		})
	}
	workers.Wait()
	return s, ctx.Err()
}

// ranked is a symbol with its place in the order.
type ranked struct {
	file  *file
	index int32 // in file.symbols
	role  int32
	score float64
}

func (r ranked) symbol() Symbol { return r.file.symbols[r.index] }

// ways returns the keys that may refer to a symbol: by its name alone, and through its type or module.
func (s *survey) ways(f *file, bare, module key, sym Symbol) (alone, qualified key) {
	name := s.name(sym.Name)
	if sym.Parent != "" {
		return s.scope(f.lang, ".") ^ name, s.scope(f.lang, sym.Parent) ^ name
	}
	return bare ^ name, module ^ name
}

// rank orders the symbols of the files that keep accepts. The files that use a
// name are shared among all of its definitions.
func (s *survey) rank(keep func(*file) bool) []ranked {
	definitions := map[key]int32{}
	var all []ranked
	for i := range s.files {
		f := &s.files[i]
		bare, module := s.bare(f), s.scope(f.lang, Module(f.shown))
		for _, sym := range f.symbols {
			if f.role != Generated {
				alone, qualified := s.ways(f, bare, module, sym)
				definitions[alone]++
				definitions[qualified]++
			}
		}
	}
	share := func(at key) float64 {
		var files int32
		for _, mentions := range s.mentions {
			files += mentions[at].files
		}
		return float64(files) / float64(max(definitions[at], 1))
	}
	for i := range s.files {
		if f := &s.files[i]; len(f.symbols) > 0 && keep(f) {
			all = s.score(all, f, share)
		}
	}
	slices.SortFunc(all, func(a, b ranked) int {
		if order := cmp.Or(cmp.Compare(a.role, b.role), cmp.Compare(b.score, a.score)); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.index, b.index), strings.Compare(a.file.shown, b.file.shown))
	})
	return all
}

func (s *survey) score(all []ranked, f *file, share func(key) float64) []ranked {
	bare, module := s.bare(f), s.scope(f.lang, Module(f.shown))
	types := map[string]float64{}
	for i, sym := range f.symbols {
		alone, qualified := s.ways(f, bare, module, sym)
		guess := share(alone)
		switch {
		case sym.Parent != "": // any value's method of that name was counted
			guess = min(guess, max(types[sym.Parent], 2)) / 2
		case f.lang != golang && (strings.HasPrefix(sym.Name, "_") || !strings.ContainsAny(sym.Name, "_ABCDEFGHIJKLMNOPQRSTUVWXYZ")):
			guess = min(guess, 2+guess/20) // private, or a plain word that local variables use too
		}
		r := ranked{file: f, index: int32(i), role: int32(f.role), score: guess + share(qualified)}
		if sym.Kind == Type {
			types[sym.Name] = r.score
		} else if sym.Kind != Func {
			r.score /= 2
		}
		if sym.Test {
			r.role = max(r.role, int32(Test))
		}
		all = append(all, r)
	}
	return all
}
