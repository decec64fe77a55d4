// Package machine holds the tools for the user's computer: ollama and system_optimizer.
package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"godspeed/internal/base/files"
	"godspeed/internal/base/text"
	"godspeed/internal/model/ollama"
	"godspeed/internal/model/provider"
	"godspeed/internal/tool"
)

const (
	maxModels = 100
	maxName   = 300
)

type ollamaArgs struct {
	Action string `json:"action"`
	Model  string `json:"model"`
}

// Ollama returns the ollama tool, for the server that options name. workspace
// gives the folders in which the guard takes a write for an ordinary edit.
func Ollama(options provider.Options, workspace func() []string) tool.Tool {
	spec := tool.Spec{
		Name:        "ollama",
		Aliases:     []string{"ollama_manager"},
		Tier:        tool.Low,
		Description: "List, show, download or delete the local models of Ollama. pull and delete need the user's consent, and cannot be rewound.",
		Schema:      []byte(`{"type":"object","properties":{"action":{"type":"string","enum":["list","pull","show","delete"]},"model":{"type":"string"}},"required":["action"]}`),
		Examples:    []string{`{"action":"list"}`, `{"action":"pull","model":"qwen3:4b"}`},
	}
	return tool.Func(spec, func(paths tool.Paths, args ollamaArgs) (_ *tool.Action, err error) {
		if verb, name, ok := strings.Cut(args.Action, " "); ok { // as a rule writes it: ollama(pull NAME)
			args = ollamaArgs{verb, name}
		}
		action := &tool.Action{Subject: args.Action}
		if args.Action != "list" {
			args.Model = provider.OllamaName(strings.TrimSpace(args.Model))
			if args.Model == "" || len(args.Model) > maxName || strings.Trim(strings.ToLower(args.Model), "abcdefghijklmnopqrstuvwxyz0123456789._-:/") != "" {
				return nil, fmt.Errorf("%s needs model, a name such as qwen3:4b", args.Action)
			}
			action.Subject += " " + args.Model
		}
		if args.Action == "pull" || args.Action == "delete" {
			if action.Effects, err = args.effects(paths, cmp.Or(options.Getenv("OLLAMA_MODELS"), "~/.ollama/models"), workspace()); err != nil {
				return nil, err
			}
		}
		action.Run = func(ctx context.Context, host tool.Host) (tool.Result, error) { return args.run(ctx, host, options) }
		return action, nil
	})
}

// effects returns what a pull or a delete does. They name different paths, so
// that lasting consent to downloads is none to deletions.
func (a ollamaArgs) effects(paths tool.Paths, store string, workspace []string) (tool.Effects, error) {
	store, err := paths.Resolve(store)
	if err != nil {
		return tool.Effects{}, err
	}
	for _, folder := range workspace {
		if root, err := paths.Resolve(folder); err == nil && files.Within(root, store) {
			return tool.Effects{}, fmt.Errorf("the models are inside the workspace, where this would pass for an edit; ask the user to run: godspeed ollama %s %s", a.Action, a.Model)
		}
	}
	if a.Action == "delete" {
		return tool.Effects{Writes: []string{filepath.Join(store, "manifests"), filepath.Join(store, "blobs")}}, nil
	}
	effects := tool.Effects{Writes: []string{store}}
	if parts := strings.Split(a.Model[strings.LastIndex(a.Model, "//")+1:], "/"); len(parts) > 2 { // [SCHEME://]HOST/OWNER/NAME
		effects.Hosts = []string{cmp.Or(parts[0], parts[1])}
	}
	return effects, nil
}

func (a ollamaArgs) run(ctx context.Context, host tool.Host, options provider.Options) (tool.Result, error) {
	if host.Redact(a.Model) != a.Model {
		return tool.Result{}, errors.New("the model's name holds a secret, so it was not sent")
	}
	server, installed, err := running(ctx, options)
	if err != nil {
		return tool.Result{}, err
	}
	switch a.Action {
	case "show":
		details, err := server.Show(ctx, a.Model)
		return tool.Result{Text: strings.Join(details.Report(), "\n")}, err
	case "pull":
		return tool.Result{Text: "Downloaded " + a.Model + ".", Summary: "downloaded"}, server.Pull(ctx, a.Model, progress(host))
	case "delete":
		return tool.Result{Text: "Deleted " + a.Model + ".", Summary: "deleted"}, server.Delete(ctx, a.Model)
	}
	count := text.Count(len(installed), "model")
	rows := ollama.Table(installed[:min(len(installed), maxModels)])
	return tool.Result{Text: fmt.Sprintf("%s\n(%d of %s)", strings.Join(rows, "\n"), len(rows)-1, count), Summary: count}, nil
}

// running returns the server if it runs. Starting it would leave a process
// outside the sandbox, so it is sought with no PATH.
func running(ctx context.Context, options provider.Options) (*ollama.Server, []ollama.Installed, error) {
	getenv := options.Getenv
	options.Getenv = func(name string) string {
		if name == "PATH" {
			return ""
		}
		return getenv(name)
	}
	server, installed, err := provider.Ollama(ctx, options)
	if errors.Is(err, ollama.ErrNoProgram) {
		err = errors.New("no Ollama server is running; ask the user to start one with `ollama serve`, or to set OLLAMA_HOST")
	}
	return server, installed, err
}

// progress shows each step of a download, and each tenth of a long one.
func progress(host tool.Host) func(status string, done, total int64) {
	var last string
	return func(status string, done, total int64) {
		if total > 0 {
			status += fmt.Sprintf(" %d%%", done*10/total*10)
		}
		if status != last {
			host.Progress(status + "\n")
		}
		last = status
	}
}
