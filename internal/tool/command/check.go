package command

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"godspeed/internal/base/text"
	"godspeed/internal/tool"
)

// outputPatience is how long "output" waits for a job that has said nothing
// new, which spares the model a round of empty polls.
const outputPatience = time.Second

type checkArgs struct {
	Action string          `json:"action"`
	ID     json.RawMessage `json:"id"` // a number or a string
}

// BackgroundCheck returns the background_check tool, which reports on jobs and ends them.
func BackgroundCheck(jobs *Jobs) tool.Tool {
	spec := tool.Spec{
		Name:        "background_check",
		Aliases:     []string{"background"},
		Tier:        tool.ReadOnly,
		Description: "List the background jobs that shell started (status), get a job's new output (output), or end it (kill).",
		Schema: []byte(`{"type":"object","properties":{"action":{"type":"string","enum":["status","output","kill"]},` +
			`"id":{"type":["integer","string"],"description":"Job number"}},"required":["action"]}`),
		Examples: []string{`{"action":"status"}`, `{"action":"output","id":1}`},
	}
	return tool.Func(spec, func(_ tool.Paths, args checkArgs) (*tool.Action, error) {
		id := strings.Trim(string(args.ID), `" `)
		run := func(ctx context.Context, host tool.Host) (tool.Result, error) {
			return check(ctx, host, jobs.all(), args.Action, id)
		}
		return &tool.Action{Subject: strings.TrimSpace(args.Action + " " + id), Run: run}, nil
	})
}

func check(ctx context.Context, host tool.Host, jobs []*job, action, id string) (tool.Result, error) {
	if action == "status" && id == "" {
		return tool.Result{Text: describe(host, jobs), Summary: text.Count(len(jobs), "job")}, nil
	}
	j := find(jobs, id)
	if j == nil {
		return tool.Result{}, fmt.Errorf("id %q names no job; set id to a job's number.\n%s", id, describe(host, jobs))
	}
	switch action {
	case "status":
		return tool.Result{Text: describe(host, []*job{j}), Summary: j.state()}, nil
	case "kill":
		if _, err := j.stop(); err != nil {
			return tool.Result{}, err
		}
		result := j.report(ctx, host)
		result.IsError = false
		return result, nil
	default:
		return j.report(ctx, host), nil
	}
}

// find returns the job with that id. The only job needs none.
func find(jobs []*job, id string) *job {
	for _, j := range jobs {
		if strconv.Itoa(j.ID) == id || id == "" && len(jobs) == 1 {
			return j
		}
	}
	return nil
}

// report returns the job's state, and its output since the last report.
func (j *job) report(ctx context.Context, host tool.Host) tool.Result {
	ctx, cancel := context.WithTimeout(ctx, outputPatience)
	defer cancel()
	finished := j.finished()
	output := j.out.take(host, finished)
	for output == "" && !finished && ctx.Err() == nil {
		select {
		case <-j.done:
		case <-ctx.Done():
		case <-time.After(progressEvery):
		}
		finished = j.finished()
		output = j.out.take(host, finished)
	}
	output = present(host, output)
	result, note := tool.Result{Summary: "running"}, ""
	if finished {
		exit := j.exit
		result = tool.Result{Summary: j.state(), Exit: &exit, IsError: exit != 0 || j.err != nil}
		note = j.explain(output)
	}
	if output == "" {
		output = "[no new output]"
	}
	result.Text = joinLines(output, fmt.Sprintf("[job %d, %s]", j.ID, result.Summary), note)
	return result
}
