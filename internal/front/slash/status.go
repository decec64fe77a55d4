package slash

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"godspeed/internal/agent"
	"godspeed/internal/base/text"
	"godspeed/internal/guard/audit"
	"godspeed/internal/model"
)

var errNoModel = errors.New("no model is set; /model picks one")

func showContext(_ context.Context, env *Env, _ string) error {
	s := env.Session
	used, window := s.ContextUsed(), s.Model().Window
	if window == 0 {
		return errNoModel
	}
	return env.say("About %d of %d tokens (%s), in %s.\nOlder messages are summarised at %.0f%% at the latest, or now with /compact.",
		used, window, percent(used, window), text.Count(len(s.State().History), "message"), 100*env.Options.Settings.CompactionThreshold)
}

func percent(part, whole int) string {
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(max(whole, 1)))
}

func stats(_ context.Context, env *Env, _ string) error {
	s := env.Session
	var replies, calls, failed int
	for _, e := range s.Conversation() {
		switch {
		case e.Role == model.Assistant:
			replies, calls = replies+1, calls+len(e.Calls)
		case e.IsError:
			failed++
		}
	}
	usage, spent := s.Budget().Spent()
	cost := fmt.Sprintf("$%.4f", spent)
	if !s.CostKnown() {
		if spent > 0 {
			cost = "unknown, at least " + cost
		} else {
			cost = "unknown"
		}
	}
	return env.table(slices.Concat([]string{
		"Session\t" + s.ID(),
		"Model\t" + s.Model().Name,
		fmt.Sprintf("Tokens\t%d in, %d out", usage.Input, usage.Output),
		fmt.Sprintf("Cache hits\t%s of input (%d read, %d written)", percent(usage.CacheRead, usage.Input), usage.CacheRead, usage.CacheWrite),
		"Cost\t" + cost,
	}, byModel(s), []string{
		fmt.Sprintf("Replies\t%d in this conversation", replies),
		fmt.Sprintf("Tool calls\t%d, of which %d failed or were denied", calls, failed),
	})...)
}

func tools(_ context.Context, env *Env, _ string) error {
	var rows []string
	for _, spec := range env.Session.Tools() {
		sentence, _, _ := strings.Cut(spec.Description, ". ")
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s", spec.Name, spec.Tier, text.Line(strings.TrimSuffix(sentence, "."), 200)))
	}
	return env.table(rows...)
}

func reindex(ctx context.Context, env *Env, _ string) error {
	report, err := env.Session.Reindex(ctx)
	if err != nil {
		return err
	}
	return env.say("%s", report)
}

func jobs(_ context.Context, env *Env, _ string) error {
	var rows []string
	for _, job := range env.Session.Jobs() {
		rows = append(rows, fmt.Sprintf("%d\t%s", job.ID, text.Line(env.redact(job.Command), 200)))
	}
	if rows == nil {
		return env.say("Nothing runs in the background.")
	}
	return env.table(rows...)
}

func verifyAudit(_ context.Context, env *Env, _ string) error {
	path := env.Session.Guard().AuditPath()
	if path == "" {
		return errors.New("this session has no audit log, as audit.enabled is off in the settings")
	}
	key, err := agent.AuditKey(env.Options.Settings)
	if err != nil {
		return err
	}
	report := audit.Verify(filepath.Dir(path), env.Session.ID(), key)
	switch report.Status {
	case audit.Broken:
		return fmt.Errorf("%s\n%s", agent.AuditVerdict(report), path)
	case audit.Valid:
		report.Why = "" // that it is not closed yet
	}
	return env.say("%s\n%s", agent.AuditVerdict(report), path)
}
