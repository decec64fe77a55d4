package shell

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Bounds on the work spent on one line. What exceeds them is unknown.
const (
	maxStates = 8
	maxSteps  = 20000
	maxDepth  = 32
	maxUnroll = 500
	maxValue  = 1 << 16
)

// state is one thing that the shell may look like at a point in the line.
// It is never changed once it is shared.
type state struct {
	dir      string            // as cd spells it; empty if unknown
	pushed   []string          // the stack of pushd
	vars     map[string]string // a name that is absent is unknown
	env      []string          // NAME=value, for the settings that may change what programs do
	params   []string          // $1 and on; nil if unknown
	funcs    map[string]*function
	wideGlob bool // shopt may have made globs match more
}

// function is a shell function and the script that defines it.
type function struct {
	body            *syntax.Stmt
	text            string
	defined         *state
	called, running bool
}

// fresh returns the state of a new shell.
func (a *analyzer) fresh(dir string, env []string) *state {
	s := &state{dir: dir, env: env, vars: map[string]string{}}
	for name, value := range map[string]string{"HOME": a.env.Home, "TMPDIR": a.env.Temp} {
		if value != "" {
			s.vars[name] = value
		}
	}
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		s.vars[name] = value
	}
	return s
}

func (s *state) with(change func(*state)) *state {
	next := *s
	change(&next)
	return &next
}

// assign returns s with a variable set. Programs see it if it is exported now
// or may have been before.
func (s *state) assign(name, value string, export bool) *state {
	if len(value) > maxValue {
		value = Hole
	}
	return s.with(func(s *state) {
		s.vars = maps.Clone(s.vars)
		s.vars[name] = value
		same := func(setting string) bool { return strings.HasPrefix(setting, name+"=") }
		if export || steers(name) || slices.ContainsFunc(s.env, same) {
			s.env = slices.DeleteFunc(slices.Clone(s.env), same)
			if !harmless(name, value) {
				s.env = append(s.env, name+"="+value)
			}
		}
	})
}

// steers reports whether a variable that is commonly exported, or that the
// shell itself reads, changes what commands do.
func steers(name string) bool {
	return among(name, "PATH HOME PWD OLDPWD ENV SHELL SHELLOPTS CDPATH GLOBIGNORE EXECIGNORE PS4 PAGER EDITOR VISUAL "+
		"TMPDIR POSIXLY_CORRECT KUBECONFIG BASH* LD_* DYLD_* GIT_* GH_* SSH_* XDG_* LESS* RIPGREP_* GREP_* "+
		"DOCKER_* AWS_* NODE_* PYTHON* GOFLAGS HTTP_PROXY HTTPS_PROXY http_proxy https_proxy")
}

// harmless reports whether a setting makes no program write or run anything else.
func harmless(name, value string) bool {
	if among(name, "PAGER GIT_PAGER GH_PAGER EDITOR GIT_EDITOR GIT_SEQUENCE_EDITOR") {
		return value == "" || among(value, "cat true :")
	}
	return among(name, "CI DEBUG LANG LANGUAGE LC_* TZ TERM COLUMNS LINES IFS NO_COLOR FORCE_COLOR CLICOLOR* "+
		"GOOS GOARCH CGO_ENABLED NODE_ENV RUST_BACKTRACE RUST_LOG PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE "+
		"GIT_AUTHOR_* GIT_COMMITTER_* GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS")
}

// Get implements expand.Environ.
func (s *state) Get(name string) expand.Variable {
	value, ok := s.vars[name]
	switch {
	case name == "PWD" && s.dir != "":
		value = s.dir
	case name == "@" || name == "*":
		return expand.Variable{Set: true, Kind: expand.Indexed, List: s.params}
	case len(name) == 1 && name >= "1" && name <= "9" && s.params != nil:
		if int(name[0]-'1') >= len(s.params) {
			return expand.Variable{}
		}
		value = s.params[name[0]-'1']
	case name == "IFS" && !ok:
		return expand.Variable{}
	case !ok:
		value = Hole
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

// Each implements expand.Environ. No expansion that lists names gets this far.
func (s *state) Each(func(string, expand.Variable) bool) {}

// knows reports whether the value of a parameter is known in full.
func (s *state) knows(name string) bool {
	if ifs, ok := s.vars["IFS"]; ok && !Known(ifs) {
		return false
	}
	if name == "@" || name == "*" {
		return s.params != nil && Known(strings.Join(s.params, ""))
	}
	if _, assigned := s.vars[name]; assigned && name == "PWD" {
		return false
	}
	return Known(s.Get(name).Str)
}

func (s *state) equal(t *state) bool {
	return s == t || s.dir == t.dir && s.wideGlob == t.wideGlob && slices.Equal(s.pushed, t.pushed) &&
		slices.Equal(s.env, t.env) && maps.Equal(s.vars, t.vars) && maps.Equal(s.funcs, t.funcs) &&
		slices.Equal(s.params, t.params) && (s.params == nil) == (t.params == nil)
}

// states are all that the shell may look like at one point.
type states []*state

// outcome holds the states after a command succeeds and after it fails.
type outcome struct{ ok, failed states }

func either(s ...*state) outcome { return outcome{s, s} }

func (a *analyzer) after(o outcome) states { return a.union(o.ok, o.failed) }

func (a *analyzer) join(o, p outcome) outcome {
	return outcome{a.union(o.ok, p.ok), a.union(o.failed, p.failed)}
}

// or returns fallback if there are no states: code that cannot be reached is still followed.
func (ss states) or(fallback states) states {
	if len(ss) == 0 {
		return fallback
	}
	return ss
}

func (a *analyzer) union(ss, more states) states {
	if len(ss) == 0 && len(more) <= maxStates {
		return more
	}
	for _, s := range more {
		if !slices.ContainsFunc(ss, s.equal) {
			ss = append(slices.Clip(ss), s)
		}
	}
	if len(ss) > maxStates {
		return states{a.blur(ss)}
	}
	return ss
}

// blur returns one state in which all that differs among ss is unknown.
func (a *analyzer) blur(ss states) *state {
	b := ss[0]
	for _, s := range ss[1:] {
		b = b.with(func(b *state) {
			if b.dir != s.dir || !slices.Equal(b.pushed, s.pushed) {
				b.dir, b.pushed = "", nil
			}
			if !slices.Equal(b.params, s.params) || s.params == nil {
				b.params = nil
			}
			b.wideGlob = b.wideGlob || s.wideGlob
		})
		for _, name := range slices.Concat(slices.Sorted(maps.Keys(b.vars)), slices.Sorted(maps.Keys(s.vars))) {
			exported := slices.Contains(s.env, name+"="+s.vars[name])
			if b.Get(name).Str != s.Get(name).Str || exported && !slices.Contains(b.env, name+"="+b.vars[name]) {
				b = b.assign(name, Hole, exported)
			}
		}
		if !maps.Equal(b.funcs, s.funcs) {
			a.unknown(a.text, "defines functions in too many ways to follow")
		}
	}
	return b
}
