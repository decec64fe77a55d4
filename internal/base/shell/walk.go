package shell

import (
	"maps"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// analyzer follows a line through every branch, collecting its commands.
type analyzer struct {
	env      Env
	commands []*Command
	steps    int
	depth    int

	text   string     // the script being followed
	parent *Command   // the wrapper being followed
	feed   []*Command // the commands whose output the current one receives
	input  *string    // the here-document on standard input
	piped  bool       // within a pipeline or a background job
	found  []string   // the name patterns of the find whose action is being followed

	jumps     states // the states at break, continue and return
	functions []*function
	made      []string // the folders that mkdir has created
}

func (a *analyzer) source(node syntax.Node) string {
	start, end := int(node.Pos().Offset()), min(int(node.End().Offset()), len(a.text))
	return a.text[min(start, end):end]
}

func (a *analyzer) list(stmts []*syntax.Stmt, in states) outcome {
	out := either(in...)
	for _, stmt := range stmts {
		in = a.after(out).or(in)
		out = a.stmt(stmt, in)
	}
	return out
}

func (a *analyzer) stmt(stmt *syntax.Stmt, in states) (out outcome) {
	for _, s := range in {
		if a.steps++; a.steps > maxSteps {
			return either(in...)
		}
		feed, input, piped := a.feed, a.input, a.piped
		a.piped = piped || stmt.Background
		for _, redirect := range stmt.Redirs {
			a.redirect(redirect, s)
		}
		out = a.join(out, a.command(stmt.Cmd, s))
		a.feed, a.input, a.piped = feed, input, piped
	}
	switch {
	case stmt.Background:
		return either(in...)
	case stmt.Negated:
		return outcome{out.failed, out.ok}
	case len(stmt.Redirs) > 0: // one that fails skips the command
		out.failed = a.union(out.failed, in)
	}
	return out
}

func (a *analyzer) command(cmd syntax.Command, s *state) outcome {
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return a.simple(cmd, s)
	case *syntax.BinaryCmd:
		return a.binary(cmd, states{s})
	case *syntax.Block:
		return a.list(cmd.Stmts, states{s})
	case *syntax.Subshell:
		a.list(cmd.Stmts, states{s})
	case *syntax.IfClause:
		return a.branch(cmd, states{s})
	case *syntax.CaseClause:
		return a.cases(cmd, s)
	case *syntax.WhileClause:
		return a.repeat(slices.Concat(cmd.Cond, cmd.Do), s)
	case *syntax.ForClause:
		return a.loop(cmd, s)
	case *syntax.FuncDecl:
		return a.define(cmd, s)
	case *syntax.DeclClause:
		return a.declare(cmd, s)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return a.stmt(cmd.Stmt, states{s})
		}
	case *syntax.CoprocClause:
		a.stmt(cmd.Stmt, states{s})
	default: // [[ ]], (( )) and let
		return either(a.inspect(cmd, s))
	}
	return either(s)
}

func (a *analyzer) binary(cmd *syntax.BinaryCmd, in states) outcome {
	if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
		first := len(a.commands)
		a.piped = true
		a.stmt(cmd.X, in)
		a.feed, a.input = slices.Concat(a.feed, a.commands[first:]), nil
		a.stmt(cmd.Y, in)
		return either(in...)
	}
	left := a.stmt(cmd.X, in)
	if cmd.Op == syntax.AndStmt {
		return a.join(outcome{failed: left.failed}, a.stmt(cmd.Y, left.ok.or(in)))
	}
	return a.join(outcome{ok: left.ok}, a.stmt(cmd.Y, left.failed.or(in)))
}

func (a *analyzer) branch(clause *syntax.IfClause, in states) outcome {
	if len(clause.Cond) == 0 {
		return a.list(clause.Then, in)
	}
	cond := a.list(clause.Cond, in)
	then := a.list(clause.Then, cond.ok.or(in))
	if clause.Else == nil {
		return a.join(then, outcome{ok: cond.failed})
	}
	return a.join(then, a.branch(clause.Else, cond.failed.or(in)))
}

func (a *analyzer) cases(clause *syntax.CaseClause, s *state) outcome {
	s = a.inspect(clause.Word, s)
	in, out := states{s}, either(s)
	for _, item := range clause.Items {
		for _, pattern := range item.Patterns {
			a.inspect(pattern, s)
		}
		body := a.list(item.Stmts, in)
		if out = a.join(out, body); item.Op != syntax.Break {
			in = a.union(in, a.after(body))
		}
	}
	return out
}

// once follows a body that break, continue or return may leave early.
func (a *analyzer) once(body []*syntax.Stmt, in states) states {
	first := len(a.jumps)
	out := a.after(a.list(body, in))
	return a.union(out, slices.Clone(a.jumps[first:]))
}

// repeat follows a body that runs any number of times, until nothing more becomes unknown.
func (a *analyzer) repeat(body []*syntax.Stmt, s *state) outcome {
	for a.steps <= maxSteps {
		a.steps++
		next := a.blur(append(states{s}, a.once(body, states{s})...))
		if next.equal(s) {
			break
		}
		s = next
	}
	return either(s)
}

func (a *analyzer) loop(clause *syntax.ForClause, s *state) outcome {
	iter, ok := clause.Loop.(*syntax.WordIter)
	if !ok {
		return a.repeat(clause.Do, a.inspect(clause.Loop, s))
	}
	items, s := a.fields(iter.Items, s)
	if len(items) == 0 || len(items) > maxUnroll || clause.Select || !allKnown(items) {
		return a.repeat(clause.Do, s.assign(iter.Name.Value, Hole, false))
	}
	in, first := states{s}, len(a.jumps)
	for _, item := range items {
		var next states
		for _, s := range in {
			next = a.union(next, states{s.assign(iter.Name.Value, item, false)})
		}
		in = a.once(clause.Do, next).or(next)
	}
	return either(a.union(in, slices.Clone(a.jumps[first:]))...)
}

func (a *analyzer) define(decl *syntax.FuncDecl, s *state) outcome {
	if decl.Name == nil {
		return a.stmt(decl.Body, states{s})
	}
	i := slices.IndexFunc(a.functions, func(f *function) bool { return f.body == decl.Body })
	if i < 0 {
		i = len(a.functions)
		a.functions = append(a.functions, &function{body: decl.Body, text: a.text})
	}
	f := a.functions[i]
	f.defined = s.with(func(next *state) {
		next.funcs = map[string]*function{}
		maps.Copy(next.funcs, s.funcs)
		next.funcs[decl.Name.Value] = f
	})
	return either(f.defined)
}

// invoke follows a call of f. params is nil if the arguments are unknown.
func (a *analyzer) invoke(f *function, params []string, s *state) outcome {
	if f.running {
		c := a.unknown(a.text, "has a function that calls itself")
		if a.piped {
			c.Danger = "starts copies of itself until the machine stops"
		}
		return either(s)
	}
	text := a.text
	a.text, f.called, f.running = f.text, true, true
	ends := a.once([]*syntax.Stmt{f.body}, states{s.with(func(s *state) { s.params = params })})
	a.text, f.running = text, false
	var out states
	for _, end := range ends {
		end = end.with(func(end *state) { end.params = s.params })
		// What it assigned may have been local.
		out = a.union(out, states{end, end.with(func(end *state) { end.vars = s.vars })})
	}
	return either(out...)
}

// uncalledFunctions follows the functions that the line does not call by
// name, since the shell or a child may.
func (a *analyzer) uncalledFunctions() {
	for i := 0; i < len(a.functions); i++ { //nolint:intrange // the list grows
		if f := a.functions[i]; !f.called {
			a.invoke(f, nil, f.defined)
		}
	}
}

func (a *analyzer) redirect(r *syntax.Redirect, s *state) {
	first := len(a.commands)
	defer func() { a.feed = slices.Concat(a.feed, a.commands[first:]) }()
	access := Replace
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		text := a.document(r, s)
		if r.N == nil || r.N.Value == "0" {
			a.input = &text
		}
		return
	case syntax.RdrIn, syntax.DplIn:
		access, a.input = Read, nil
	case syntax.AppOut, syntax.AppAll, syntax.RdrInOut:
		access = Write
	}
	targets, _ := a.fields([]*syntax.Word{r.Word}, s)
	for _, target := range targets {
		if (r.Op == syntax.DplIn || r.Op == syntax.DplOut) && (target == "-" || numeric(target)) {
			continue
		}
		c := call{a: a, s: s, Command: &Command{
			Args: []string{r.Op.String(), target}, Dir: s.dir, Source: a.source(r), Parent: a.parent, ReadOnly: true,
		}}
		if c.touch(access, target); len(c.Paths) > 0 {
			c.judgePaths()
			a.commands = append(a.commands, c.Command)
		}
	}
}
