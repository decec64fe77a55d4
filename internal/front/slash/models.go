package slash

import (
	"context"
	"errors"
	"os"
	"strings"

	"godspeed/internal/model/hardware"
	"godspeed/internal/model/provider"
)

// presets names the presets, as in a sentence.
func presets() string {
	var names []string
	for _, p := range provider.Presets() {
		names = append(names, p.Name)
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

func setModel(ctx context.Context, env *Env, name string) error {
	if name == "" {
		found, rows := discover(ctx, env)
		if len(found) == 0 {
			return errors.New("no model was found to pick from; name one, as in /model ollama/qwen3:4b")
		}
		i, ok := env.UI.Pick(ctx, "Model", columns(rows))
		if !ok {
			return nil
		}
		name = found[i].Name
	}
	if err := env.Session.SetModel(ctx, name); err != nil {
		return err
	}
	return env.say("The model is %s.", env.Session.Model().Name)
}

func listModels(ctx context.Context, env *Env, search string) error {
	if search != "" {
		rows, err := provider.Search(env.Options.ProviderOptions(), search)
		if err != nil {
			return err
		}
		return env.table(rows...)
	}
	_, rows := discover(ctx, env)
	return env.table(append(rows, "/model takes any PROVIDER/MODEL, or a preset: "+presets()+".")...)
}

func scan(ctx context.Context, env *Env, _ string) error {
	return env.table(hardware.Scan(ctx, os.Getenv("PATH")).Report()...)
}

// discover returns the model in use and the others at hand, with a row for each.
func discover(ctx context.Context, env *Env) (found []provider.Found, rows []string) {
	current := env.Session.Model().Name
	if current != "" {
		found = append(found, provider.Found{Name: current, Why: "in use"})
	}
	for _, f := range provider.Discover(ctx, env.Options.ProviderOptions()) {
		if f.NeedsPull {
			f.Why += "; needs a download"
		}
		if f.Name != current {
			found = append(found, f)
		}
	}
	for _, f := range found {
		rows = append(rows, f.Name+"\t"+f.Why)
	}
	return found, rows
}
