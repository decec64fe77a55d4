package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"godspeed/internal/base/files"
	"godspeed/internal/base/text"
	"godspeed/internal/proof"
)

// review has a read-only agent judge the change, and records its verdict. The
// program writes the reviewer's task, so the author's opinions do not reach it.
func (s *Session) review(ctx context.Context, kind proof.Kind, role string) (report string, pass bool, err error) {
	project := s.guard.Project()
	var tree proof.Tree
	if project != nil {
		if tree, err = project.Tree(ctx); err != nil {
			return "", false, err
		}
	}
	change, err := s.changeToReview(ctx)
	if err != nil {
		return "", false, err
	}
	room := s.Model().Window * bytesPerToken / 2
	task := fmt.Sprintf("<requirements>\n%s\n</requirements>\n<change>\n%s\n</change>\nWhere a part is marked as cut, read the files.",
		text.Cut(s.requirements(), room/4), text.Cut(change, room*3/4))
	if report, err = s.delegate(ctx, brief{Task: task, Agent: role, Reason: "a verdict takes the session's own model"}); err != nil {
		return "", false, err
	}
	pass, given := verdictOf(report)
	switch {
	case !given:
		return report + "\n\n[The reviewer gave no verdict, so none is recorded.]", false, nil
	case project == nil:
		return report + "\n\n[Not recorded: the project has no .godpowers folder.]", pass, nil
	}
	err = s.attest(kind, pass, report, role+" on "+s.Model().Name, tree)
	return report + "\n\n[The program recorded this verdict for the code as it stands.]", pass, err
}

// verdictOf reads the last line of a reviewer's report.
func verdictOf(report string) (pass, given bool) {
	report = strings.TrimRight(report, " \t\r\n`")
	last := strings.ToLower(report[strings.LastIndexByte(report, '\n')+1:])
	verdict := strings.Join(strings.FieldsFunc(last, func(r rune) bool { return r < 'a' || r > 'z' }), " ")
	return verdict == "verdict pass", verdict == "verdict pass" || verdict == "verdict fail"
}

// requirements returns what the user asked for, and the project's goal and plan.
func (s *Session) requirements() string {
	var b strings.Builder
	for _, turn := range s.root().log.Turns {
		fmt.Fprintf(&b, "The user: %s\n", turn.Prompt)
	}
	if project := s.guard.Project(); project != nil {
		fmt.Fprintf(&b, "The project's goal: %s\n", project.State.Goal)
		if plan, err := files.OpenExact(filepath.Join(project.Root, proof.PlanFile)); err == nil {
			defer plan.Close()
			if s.guard.MayRead(plan.Name()) {
				data, _ := io.ReadAll(io.LimitReader(plan, maxDiffBytes))
				b.WriteString(text.Decode(data))
			}
		}
	}
	return s.guard.Secrets.Redact(b.String())
}

// changeToReview returns the uncommitted work, and the commits that belong with it.
func (s *Session) changeToReview(ctx context.Context) (string, error) {
	changes, err := s.Changes(ctx)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	for _, diff := range changes.Diffs {
		if !strings.Contains(diff.Path, proof.Folder+"/") {
			b.WriteString(diff.Unified)
		}
	}
	for _, unshown := range changes.Unshown {
		fmt.Fprintf(&b, "Changed, but not shown: %s\n", unshown)
	}
	committed, err := s.commitsToReview(ctx, b.Len() == 0)
	if err == nil && committed+b.String() == "" {
		err = errors.New("there is no change to review")
	}
	return committed + b.String(), err
}

// commitsToReview returns the diff of the commits on this branch alone, else of
// those made in this session, else, if it must, of the last one.
func (s *Session) commitsToReview(ctx context.Context, must bool) (string, error) {
	git, err := s.repository(ctx)
	if err != nil {
		return "", err
	}
	var ways [][]string
	for _, trunk := range []string{"origin/HEAD", "@{upstream}", "main", "master"} {
		ways = append(ways, []string{"merge-base", "HEAD", trunk})
	}
	ways = append(ways, []string{"rev-list", "-1", "--before=" + s.root().opened.Format(time.RFC3339), "HEAD"})
	if must {
		ways = append(ways, []string{"rev-parse", "--verify", "HEAD~"})
	}
	for _, way := range ways {
		base, err := git.Run(ctx, nil, way...)
		if base = strings.TrimSpace(base); err != nil || base == "" {
			continue
		}
		listed, err := git.Run(ctx, nil, "diff", "--name-only", "--no-renames", "-z", base, "HEAD")
		names := slices.DeleteFunc(strings.Split(listed, "\x00"), func(name string) bool {
			return name == "" || strings.Contains(name, proof.Folder+"/") || !s.guard.MayRead(filepath.Join(s.guard.Workspace()[0], name))
		})
		if err != nil || len(names) == 0 {
			continue
		}
		args := []string{"diff", "--no-ext-diff", "--no-textconv", "--no-color", base, "HEAD", "--"}
		diff, err := git.Run(ctx, nil, append(args, names[:min(len(names), maxDiffFiles)]...)...)
		if more := len(names) - maxDiffFiles; more > 0 {
			diff += fmt.Sprintf("[cut: %d more files changed since commit %s]\n", more, base)
		}
		return s.guard.Secrets.Redact(diff), err
	}
	return "", nil
}
