package command

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"godspeed/internal/base/text"
	"godspeed/internal/tool"
)

const (
	maxRunning = 10
	maxKept    = 2 * maxRunning // jobs remembered, finished ones included
)

// Job names a background command.
type Job struct {
	ID      int
	Command string
}

// Jobs holds a session's background commands. It is safe for concurrent use.
type Jobs struct {
	mu     sync.Mutex
	jobs   []*job // oldest first
	lastID int
	closed bool
}

type job struct {
	Job
	*process
}

// NewJobs returns an empty set of jobs.
func NewJobs() *Jobs { return &Jobs{} }

// Running lists the jobs that have not exited, oldest first.
func (js *Jobs) Running() []Job {
	var running []Job
	for _, j := range js.all() {
		if !j.finished() {
			running = append(running, j.Job)
		}
	}
	return running
}

// Close ends every job, and refuses new ones.
func (js *Jobs) Close() {
	js.mu.Lock()
	js.closed = true
	js.mu.Unlock()
	var wg sync.WaitGroup
	for _, j := range js.all() {
		wg.Go(func() { _, _ = j.stop() })
	}
	wg.Wait()
}

func (js *Jobs) all() []*job {
	js.mu.Lock()
	defer js.mu.Unlock()
	return slices.Clone(js.jobs)
}

func (js *Jobs) start(host tool.Host, command string) (tool.Result, error) {
	js.mu.Lock()
	defer js.mu.Unlock()
	if js.closed {
		return tool.Result{}, errors.New("the session is ending, so no job can start")
	}
	if running := slices.DeleteFunc(slices.Clone(js.jobs), (*job).finished); len(running) >= maxRunning {
		return tool.Result{}, fmt.Errorf(`%d jobs are running, which is the limit; end one with background_check {"action":"kill","id":%d}`+"\n%s",
			maxRunning, running[0].ID, describe(host, running))
	}
	p, err := start(host)
	if err != nil {
		return tool.Result{}, err
	}
	if len(js.jobs) == maxKept {
		oldest := slices.IndexFunc(js.jobs, (*job).finished)
		js.jobs = slices.Delete(js.jobs, oldest, oldest+1)
	}
	js.lastID++
	js.jobs = append(js.jobs, &job{Job{js.lastID, command}, p})
	note := ""
	if leavesJob(command) {
		note = "What it starts with & is ended when the command itself exits; leave out the & to keep it running."
	}
	return tool.Result{
		Text: joinLines(fmt.Sprintf(`Started job %d. See its output with background_check {"action":"output","id":%[1]d}; action "kill" ends it.`,
			js.lastID), note),
		Summary: fmt.Sprintf("job %d", js.lastID),
	}, nil
}

func (j *job) finished() bool { return closed(j.done) }

func (j *job) state() string {
	switch {
	case !j.finished():
		return "running"
	case j.err != nil:
		return "lost (" + j.err.Error() + ")"
	default:
		return fmt.Sprintf("exit %d", j.exit)
	}
}

func describe(view tool.View, jobs []*job) string {
	if len(jobs) == 0 {
		return "There are no background jobs. Start one with shell and background set to true."
	}
	lines := make([]string, len(jobs))
	for i, j := range jobs {
		lines[i] = fmt.Sprintf("job %d, %s: %s", j.ID, j.state(), text.Line(view.Redact(j.Command), 120))
	}
	return joinLines(lines...)
}
