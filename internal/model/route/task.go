// Package route chooses the model for a request: by the type of task, by
// price, and down a chain of fallbacks when one fails.
package route

import (
	"slices"

	"godspeed/internal/model"
)

// Task is a type of work that may have a model of its own.
type Task string

// The types of task.
const (
	Plan       Task = "plan"
	Edit       Task = "edit"
	Read       Task = "read"
	Shell      Task = "shell"
	Chat       Task = "chat"
	Compaction Task = "compaction"
	Architect  Task = "architect"
)

// Classify returns the task of the next reply, going by the last one. tool
// names the tool that a call reaches.
func Classify(history []*model.Message, tool func(model.Call) string) Task {
	for i, m := range slices.Backward(history) {
		if m.Role != model.Assistant {
			continue
		}
		if len(m.Calls) == 0 && !worked(history[:i]) {
			return Chat
		}
		var tasks []Task
		for _, call := range m.Calls {
			tasks = append(tasks, taskOf(tool(call)))
		}
		for _, task := range []Task{Edit, Shell, Plan, Read} {
			if slices.Contains(tasks, task) {
				return task
			}
		}
		break
	}
	return Plan
}

// worked reports whether the last reply in history called a tool.
func worked(history []*model.Message) bool {
	for _, m := range slices.Backward(history) {
		if m.Role == model.Assistant {
			return len(m.Calls) > 0
		}
	}
	return false
}

func taskOf(tool string) Task {
	switch tool {
	case "file_edit", "file_write", "diff_apply", "notebook_edit", "generate_tests":
		return Edit
	case "shell", "git", "github", "test_runner":
		return Shell
	case "file_read", "pdf_read", "image_read", "grep_search", "glob_search", "code_search", "repo_map", "web_fetch", "web_search",
		"complexity", "dep_audit", "security_scan", "tasks", "background_check":
		return Read
	}
	return Plan
}
