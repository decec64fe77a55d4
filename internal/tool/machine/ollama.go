// Package machine holds the tools for the user's computer: ollama and system_optimizer.
package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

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

// Ollama returns the ollama tool, for the server that options name.
func Ollama(options provider.Options) tool.Tool {
	spec := tool.Spec{
		Name:        "ollama",
		Aliases:     []string{"ollama_manager"},
		Tier:        tool.Low,
		Description: "List, show, download or delete the local models of Ollama. pull and delete need the user's consent, and cannot be rewound.",
		Schema:      []byte(`{"type":"object","properties":{"action":{"type":"string","enum":["list","pull","show","delete"]},"model":{"type":"string"}},"required":["action"]}`),
		Examples:    []string{`{"action":"list"}`, `{"action":"pull","model":"qwen3:4b"}`},
	}
	return tool.Func(spec, func(_ tool.Paths, args ollamaArgs) (*tool.Action, error) {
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
		action.Effects = args.effects()
		action.Run = func(ctx context.Context, host tool.Host) (tool.Result, error) { return args.run(ctx, host, options) }
		return action, nil
	})
}

func (a ollamaArgs) effects() tool.Effects {
	effects := tool.Effects{Outside: a.Action == "pull" || a.Action == "delete"}
	parts := strings.Split(a.Model[strings.LastIndex(a.Model, "//")+1:], "/")
	if a.Action == "pull" && len(parts) > 2 { // [SCHEME://]HOST/OWNER/NAME
		effects.Hosts = []string{cmp.Or(parts[0], parts[1])}
	}
	return effects
}

func (a ollamaArgs) run(ctx context.Context, host tool.Host, options provider.Options) (tool.Result, error) {
	if host.Redact(a.Model) != a.Model {
		return tool.Result{}, errors.New("the model's name holds a secret, so it was not sent")
	}
	// Starting the server would leave a process outside the sandbox.
	server, installed, err := provider.OllamaIfRunning(ctx, options)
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
