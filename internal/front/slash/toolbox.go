package slash

import (
	"context"
	"strings"
)

func showTasks(_ context.Context, env *Env, _ string) error {
	progress, lines := env.Session.Tasks().Show(true)
	if lines == "" {
		return env.say("The model has listed no tasks.")
	}
	return env.say("%s%s", lines, progress)
}

func actions(ctx context.Context, env *Env, _ string) error {
	runs, err := env.Session.Runs(ctx)
	switch {
	case err != nil:
		return err
	case len(runs) == 0:
		return env.say("GitHub Actions has no runs for this repository.")
	}
	var rows []string
	for _, run := range runs {
		rows = append(rows, strings.Join(run.Columns(), "\t"))
	}
	return env.table(rows...)
}
