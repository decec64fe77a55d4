package tui

import (
	"context"

	"godspeed/internal/agent"
	"godspeed/internal/front/tui/editor"
	"godspeed/internal/guard"
)

// commandUI is the screen as slash commands see it.
type commandUI struct{ *app }

func (u commandUI) Print(text string)       { u.post(func() { u.feed.Print(text) }) }
func (u commandUI) Markdown(text string)    { u.post(func() { u.feed.Markdown(text) }) }
func (u commandUI) Diff(diffs []guard.Diff) { u.post(func() { u.feed.Diffs(diffs) }) }
func (u commandUI) Quit()                   { u.post(u.quit) }

func (u commandUI) Confirm(ctx context.Context, question string) bool {
	return u.confirm(ctx, question)
}

func (u commandUI) Pick(ctx context.Context, title string, items []string) (int, bool) {
	return u.pick(ctx, title, items)
}

func (u commandUI) Prompt(input agent.Input) {
	u.post(func() { u.follow(u.inputJob(editor.Draft{}, input)) })
}

func (u commandUI) Resume(id string) {
	u.post(func() { u.follow(&job{run: func(ctx context.Context) { u.report(u.resume(ctx, id)) }}) })
}
