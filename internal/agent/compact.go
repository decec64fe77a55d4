package agent

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"godspeed/internal/base/text"
	"godspeed/internal/guard/audit"
	"godspeed/internal/model"
	"godspeed/internal/store/transcript"
)

//go:embed compact.md
var compactPrompt string

const (
	bytesPerToken = 4
	smallWindow   = 32_768
	askTerse      = "Write the notes in at most 150 words: what is done, what was decided, what fails, what is next."
	askDetailed   = "Write the notes under these headings: Done, Decisions and why, Findings, Still failing, Next."
)

// ErrNothingToCompact says that the conversation is as short as it can be.
var ErrNothingToCompact = errors.New("there is nothing to compact yet")

// ContextUsed returns the size of the next request in tokens: as last
// reported, plus an estimate for what came since.
func (s *Session) ContextUsed() int {
	since := 0
	for _, e := range slices.Backward(s.log.History) {
		if e.Usage != nil && e.Usage.Input > 0 {
			return e.Usage.Input + e.Usage.Output + since
		}
		since += tokens(e)
	}
	return since + model.EstimateTokens(&model.Request{System: s.log.Prefix.System, Tools: s.log.Prefix.Tools})
}

func tokens(e transcript.Entry) int {
	return model.EstimateTokens(&model.Request{Messages: []*model.Message{e.Message}})
}

func (s *Session) full() bool {
	info := s.model.Info()
	return s.ContextUsed() > min(int(s.opts.Settings.CompactionThreshold*float64(info.Window)), info.Window-info.MaxOutput/2)
}

// Compact replaces the older part of the conversation with a summary. If it
// fails, the conversation is as it was.
func (s *Session) Compact(ctx context.Context) error {
	return s.compact(ctx, min(s.ContextUsed(), s.model.Info().Window)/4)
}

// compact keeps the whole steps at the end that fit in recent tokens.
func (s *Session) compact(ctx context.Context, recent int) error {
	history := s.log.History
	cut := len(history)
	for i, e := range slices.Backward(history) {
		if recent -= tokens(e); recent < 0 {
			break
		}
		if e.Role != model.Tool {
			cut = i
		}
	}
	old := history[:cut]
	if !slices.ContainsFunc(old, func(e transcript.Entry) bool { return e.Role == model.Assistant }) {
		return ErrNothingToCompact
	}
	notes, err := s.summarise(ctx, old)
	if err != nil {
		return err
	}
	keep := len(history) - cut
	marker := fmt.Sprintf("[compacted: %d messages → %d messages]", len(history), keep+1)
	summary := marker + "\n" + s.carried(uncompacted(old)) + notesHeading + s.guard.Secrets.Redact(notes)
	if err := s.log.Compact(summary, keep); err != nil {
		return err
	}
	s.notice(marker)
	return s.guard.Record(audit.Compaction{Before: len(history), After: keep + 1})
}

const notesHeading = "\n## Notes on the work so far\n"

// summarise has the model write notes on entries, a piece at a time if they do not fit.
func (s *Session) summarise(ctx context.Context, entries []transcript.Entry) (notes string, err error) {
	window, ask := s.model.Info().Window, askDetailed
	if window <= smallWindow {
		ask = askTerse
	}
	room := window * bytesPerToken / 3
	var piece strings.Builder
	for i, e := range entries {
		if e.Source == transcript.Summary {
			notes = e.Text[strings.LastIndex(e.Text, notesHeading)+1:]
		} else {
			fmt.Fprintf(&piece, "[%s] %s\n", e.Role, text.Cut(e.Text, min(room/4, 4000)))
		}
		for _, call := range e.Calls {
			fmt.Fprintf(&piece, "[call] %s %s\n", call.Name, text.Cut(call.Args, min(room/8, 1000)))
		}
		if piece.Len() < room && i < len(entries)-1 {
			continue
		}
		prompt := fmt.Sprintf("<earlier_notes>\n%s\n</earlier_notes>\n<log>\n%s</log>\n%s", notes, &piece, ask)
		if notes, err = s.consult(ctx, compactPrompt, prompt); err != nil {
			return "", err
		}
		notes = text.Cut(notes, room/3)
		piece.Reset()
	}
	return notes, nil
}

// consult asks the model one question, outside the conversation.
func (s *Session) consult(ctx context.Context, system, prompt string) (string, error) {
	request := &model.Request{System: system, Messages: []*model.Message{{Role: model.User, Text: prompt}}}
	reply, err := s.model.Stream(ctx, request, func(model.Delta) {})
	if err != nil {
		return "", err
	}
	if err := errors.Join(s.log.Spend(reply.Usage, reply.CostUSD), s.recordReply(reply)); err != nil {
		return "", err
	}
	answer := strings.TrimSpace(reply.Message.Text)
	if answer == "" {
		return "", errors.New("the model's reply was empty")
	}
	return answer, nil
}

// carried renders what survives a compaction word for word, whatever the model writes.
func (s *Session) carried(entries []transcript.Entry) string {
	var rules, words, calls []string
	for _, e := range entries {
		switch {
		case e.Source == transcript.Rules:
			rules = append(rules, e.Text)
		case e.Role == model.User && e.Source != transcript.Program:
			words = append(words, e.Text)
		}
		for _, call := range e.Calls {
			calls = append(calls, call.Name+" "+text.Line(call.Args, 100))
		}
	}
	if s.toldPlan {
		rules = append(rules, notePlanOn)
	}
	room := s.model.Info().Window * bytesPerToken / 5
	var b strings.Builder
	for _, rule := range rules {
		fmt.Fprintf(&b, "\n%s\n", rule)
	}
	b.WriteString("\n## What the user said, in order\n")
	for _, said := range shorten(words, room) {
		fmt.Fprintf(&b, "<user>\n%s\n</user>\n", said)
	}
	if len(calls) > 0 {
		fmt.Fprintf(&b, "\n## Tool calls\n%s\n", text.Cut(strings.Join(calls, "\n"), min(room/4, 8000)))
	}
	return b.String()
}

// shorten cuts the longest of texts, and only those, until all fit in room bytes.
func shorten(texts []string, room int) []string {
	lengths := make([]int, len(texts))
	for i, t := range texts {
		lengths[i] = len(t)
	}
	slices.Sort(lengths)
	for i, length := range lengths {
		if share := room / (len(lengths) - i); length > share {
			short := slices.Clone(texts)
			for j, t := range short {
				short[j] = text.Cut(t, max(share, 200))
			}
			return short
		}
		room -= length
	}
	return texts
}

// uncompacted returns entries with each summary replaced by what it stands for.
func uncompacted(entries []transcript.Entry) []transcript.Entry {
	if len(entries) == 0 || entries[0].Covers == nil {
		return entries
	}
	return slices.Concat(uncompacted(entries[0].Covers), entries[1:])
}
