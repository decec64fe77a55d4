package tui

import (
	"context"
	"strings"

	"charm.land/lipgloss/v2"

	"godspeed/internal/front/tui/feed"
	"godspeed/internal/guard"
	"godspeed/internal/guard/policy"
)

// option is a choice, and the answer that it gives.
type option struct {
	choice
	answer guard.Answer
}

// options returns the ways to answer a question.
func options(q guard.Question) []option {
	d := q.Decision
	no := choice{key: "n", label: "no, and say why", followUp: "No. Tell the model why, or just press enter."}
	switch q.Tool {
	case guard.AboutCheck, guard.AboutWeakening, "network", "sign": // no call is refused, so no reason would reach the model
		no = choice{key: "n", label: "no"}
	}
	all := []option{{choice{key: "y", label: "yes"}, guard.Answer{Yes: true}}, {choice: no}}
	add := func(key, label string, answer guard.Answer) {
		answer.Yes = true
		all = append(all, option{choice{key: key, label: label}, answer})
	}
	switch {
	case len(q.Diffs) > 0 && (d.Verdict == policy.Allow || d.Edits):
		add("a", "yes to all edits in this session", guard.Answer{AllEdits: true})
	case len(d.Grants) > 0:
		add("a", "always, in this project: "+describe(d.Grants), guard.Answer{Remember: d.Grants})
	}
	if d.Ordinary && len(d.Grants) > 0 {
		every := []policy.Grant{{Key: policy.KeyAllow, Value: "shell(*)"}}
		add("s", "always, for every command in the sandbox: "+describe(every), guard.Answer{Remember: every})
	}
	return all
}

func describe(grants []policy.Grant) string {
	var rules []string
	for _, grant := range grants {
		if grant.Key == policy.KeyAllow {
			rules = append(rules, grant.Value)
		} else {
			rules = append(rules, grant.Key+" "+grant.Value)
		}
	}
	return strings.Join(rules, ", ")
}

// consent puts one of the guard's questions to the user.
func (a *app) consent(ctx context.Context, q guard.Question) guard.Answer {
	body := func() []string {
		if a.session == nil { // a server that starts with the session can ask this early
			return a.feed.Question(q, guard.Paths{})
		}
		return a.feed.Question(q, a.session.Guard().Paths)
	}
	d := &dialog{title: feed.Title(q), body: body, diffs: q.Diffs, ofTurn: true}
	answers := map[string]guard.Answer{}
	for _, o := range options(q) {
		d.choices, answers[o.key] = append(d.choices, o.choice), o.answer
	}
	r := a.ask(ctx, d)
	answer := answers[r.key]
	answer.Reason = r.text
	return answer
}

// yesOrNo returns a dialog that asks the last line of question, about the lines before it.
func (a *app) yesOrNo(question string) *dialog {
	d := &dialog{title: question, choices: []choice{{key: "y", label: "yes"}, {key: "n", label: "no"}}}
	if i := strings.LastIndexByte(question, '\n'); i >= 0 {
		d.title = question[i+1:]
		d.body = func() []string { return a.feed.Prose(lipgloss.NewStyle(), question[:i]) }
	}
	return d
}

func (a *app) confirm(ctx context.Context, question string) bool {
	return a.ask(ctx, a.yesOrNo(question)).key == "y"
}

func (a *app) pick(ctx context.Context, title string, items []string) (int, bool) {
	if len(items) == 0 {
		return 0, false
	}
	r := a.ask(ctx, picker(title, items))
	return r.index, r.ok
}
