package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"godspeed/internal/base/text"
	"godspeed/internal/guard"
	"godspeed/internal/tool/git"
)

// CIRun is a run of GitHub Actions. It holds no secret.
type CIRun struct {
	Status, Conclusion, WorkflowName, HeadBranch, DisplayTitle, URL string
}

// Columns returns the run as a row of a table.
func (r CIRun) Columns() []string {
	return []string{text.Line(cmp.Or(r.Conclusion, r.Status), 20), text.Line(r.WorkflowName, 20), text.Line(r.HeadBranch, 30), text.Line(r.DisplayTitle, 40), r.URL}
}

// Runs asks gh for the repository's last five CI runs, as the user's own command. The model is not told.
func (s *Session) Runs(ctx context.Context) (runs []CIRun, err error) {
	id, args := shellCall("gh run list --limit=5 --json=status,conclusion,workflowName,headBranch,displayTitle,url")
	scope := s.scope()
	scope.Started, scope.Progress, scope.Limit = func(guard.Summary) {}, func(guard.Summary, string) {}, maxResult
	out := s.guard.JudgeOwn(scope, id, "shell", args).Run(ctx)
	const notFound = 127
	switch result := out.Result; {
	case out.Fatal != nil:
		return nil, out.Fatal
	case result.Exit != nil && *result.Exit == notFound:
		return nil, errors.New("gh is not installed; " + git.NoGH)
	case result.IsError:
		return nil, fmt.Errorf("gh failed: %s", result.Text)
	}
	if err := json.NewDecoder(strings.NewReader(out.Result.Text)).Decode(&runs); err != nil {
		return nil, fmt.Errorf("gh did not answer with JSON: %s", text.Cut(out.Result.Text, 500))
	}
	return runs, nil
}
