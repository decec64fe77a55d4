// Package tasks holds the model's to-do list.
package tasks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"godspeed/internal/base/text"
	"godspeed/internal/tool"
)

const (
	// Name is the tool's.
	Name = "tasks"
	// Heading starts the result of each call that worked.
	Heading = "Tasks: "

	maxTasks = 100
)

// List is a to-do list. The zero value is empty, and safe for concurrent use.
type List struct {
	mu    sync.Mutex
	tasks []task
}

type task struct {
	Title       string `json:"title"`
	Description string `json:"description"`
	Status      string `json:"status"`
}

type args struct {
	task
	Action string `json:"action"`
	ID     int    `json:"task_id"`
}

// Tool returns the tasks tool, which works on l.
func (l *List) Tool() tool.Tool {
	spec := tool.Spec{
		Name:        Name,
		Tier:        tool.ReadOnly,
		Description: "Keep a to-do list for work of several steps, which the user sees. Each call returns the whole list.",
		Schema: []byte(`{"type":"object","properties":{"action":{"type":"string","enum":["create","update","list","complete"]},` +
			`"title":{"type":"string","maxLength":200},"description":{"type":"string","maxLength":2000},"task_id":{"type":"integer"},` +
			`"status":{"type":"string","enum":["pending","in_progress","completed"]}},"required":["action"]}`),
		Examples: []string{`{"action":"create","title":"Add the migration"}`, `{"action":"update","task_id":1,"status":"in_progress"}`},
	}
	return tool.Func(spec, func(_ tool.Paths, a args) (*tool.Action, error) {
		return &tool.Action{Subject: a.Action, Run: func(context.Context, tool.Host) (tool.Result, error) {
			if err := l.apply(a); err != nil {
				return tool.Result{}, err
			}
			progress, lines := l.Show(a.Action == "list")
			return tool.Result{Text: Heading + progress + "\n" + lines, Summary: progress}, nil
		}}, nil
	})
}

// Replay makes l what the calls with these arguments, all of which worked, have left.
func (l *List) Replay(calls []json.RawMessage) {
	l.mu.Lock()
	l.tasks = nil
	l.mu.Unlock()
	for _, call := range calls {
		var a args
		if json.Unmarshal(call, &a) == nil {
			_ = l.apply(a) // it worked then
		}
	}
}

func (l *List) apply(a args) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case a.Action == "list":
	case a.Action == "create" && strings.TrimSpace(a.Title) == "":
		return errors.New("create needs a title")
	case a.Action == "create" && len(l.tasks) == maxTasks:
		return fmt.Errorf("the list is full at %d tasks; give a completed one a new title and status with update", maxTasks)
	case a.Action == "create":
		l.tasks = append(l.tasks, a.task)
	case a.ID < 1 || a.ID > len(l.tasks):
		return fmt.Errorf("%s needs the task_id of a task; the list has %s, counted from 1", a.Action, text.Count(len(l.tasks), "task"))
	case a.Action == "complete":
		l.tasks[a.ID-1].Status = "completed"
	case a.task == task{}:
		return errors.New("update needs a status, a title or a description")
	default:
		t := &l.tasks[a.ID-1]
		*t = task{cmp.Or(a.Title, t.Title), cmp.Or(a.Description, t.Description), cmp.Or(a.Status, t.Status)}
	}
	return nil
}

// Show returns how far the work has come, and a line for each task. With full, descriptions follow their tasks.
func (l *List) Show(full bool) (progress, lines string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var b strings.Builder
	done := 0
	for i, t := range l.tasks {
		mark, remark := " ", ""
		switch t.Status {
		case "completed":
			mark, done = "x", done+1
		case "in_progress":
			mark, remark = ">", " (in progress)"
		}
		fmt.Fprintf(&b, "[%s] %d. %s%s\n", mark, i+1, strings.Join(strings.Fields(t.Title), " "), remark)
		if full && t.Description != "" {
			fmt.Fprintf(&b, "    %s\n", strings.ReplaceAll(strings.TrimSpace(t.Description), "\n", "\n    "))
		}
	}
	return fmt.Sprintf("%d of %d done", done, len(l.tasks)), b.String()
}
