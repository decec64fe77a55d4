package tui

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"charm.land/bubbles/v2/textinput"

	"godspeed/internal/model/catalog"
	"godspeed/internal/model/provider"
	"godspeed/internal/store/settings"
)

var errNoModel = errors.New("no model is chosen. Send a prompt to choose one, or name one with /model")

// ensureModel reports whether the session has a model, after opening the one
// that is set or having the user choose. It runs on the work lane.
func (a *app) ensureModel(ctx context.Context) bool {
	s := a.opened
	if s.Model().Name != "" {
		return true
	}
	var err error
	if name := s.WantedModel(); name != "" {
		err = s.SetModel(ctx, name)
	} else {
		err = a.firstRun(ctx)
	}
	if err != nil {
		<-a.themed
		a.report(err)
	}
	a.survey(s)
	return err == nil
}

// firstRun has the user choose a model, and saves the choice.
func (a *app) firstRun(ctx context.Context) error {
	s := a.opened
	name, err := a.chooseModel(ctx)
	if err != nil {
		return err
	}
	if err := s.SetModel(ctx, name); err != nil {
		return err
	}
	file := s.opts.Settings.Files.Global
	if err := settings.Set(file, "model", name); err != nil {
		a.report(fmt.Errorf("the choice of model could not be saved: %w", err))
		return nil // the model serves this session all the same
	}
	a.post(func() {
		a.feed.Note("Using " + name + " from now on, as saved in " + file + ". /model switches for one session.")
	})
	return nil
}

func (a *app) chooseModel(ctx context.Context) (string, error) {
	a.setStatus("Looking for models")
	found := provider.Discover(ctx, a.opened.opts.ProviderOptions())
	a.setStatus(working)
	var labels []string
	for _, f := range found {
		switch {
		case f.NeedsPull:
			labels = append(labels, f.Name+" · free, local, to be downloaded")
		case f.Local:
			labels = append(labels, f.Name+" · free, local")
		default:
			labels = append(labels, f.Name+" · paid; "+f.Why)
		}
	}
	labels = append(labels, "Paste an API key")
	if !slices.ContainsFunc(found, func(f provider.Found) bool { return f.Local }) {
		labels = append(labels, "Get a free local model")
	}
	switch i, ok := a.pick(ctx, "Which model should Godspeed use?", labels); {
	case !ok:
		return "", errNoModel
	case i < len(found):
		return found[i].Name, nil
	case i == len(found):
		return a.askForKey(ctx)
	}
	return "", errors.New("local models need Ollama. Install it from https://ollama.com, then send a prompt to choose one")
}

// askForKey stores a provider's key, and returns the provider's default model.
func (a *app) askForKey(ctx context.Context) (string, error) {
	cfg := a.opened.opts.Settings
	providers := keyless(cfg)
	var names []string
	for _, p := range providers {
		names = append(names, p.Name)
	}
	d := picker("Whose key is it?", names)
	d.armed = true
	picked := a.ask(ctx, d)
	if !picked.ok {
		return "", errNoModel
	}
	p, file := providers[picked.index], filepath.Join(cfg.GlobalDir, ".env")
	d = &dialog{title: "Paste your " + p.Name + " key. It is kept in " + file + ", which only you can read.", field: newField(), armed: true}
	d.field.EchoMode, d.field.EchoCharacter = textinput.EchoPassword, '•'
	key := a.ask(ctx, d).text
	switch {
	case key == "":
		return "", errNoModel
	case strings.ContainsFunc(key, func(r rune) bool { return unicode.IsSpace(r) || r > unicode.MaxASCII }):
		return "", errors.New("that is not a key: it has spaces or letters beyond ASCII. Send a prompt to try again")
	}
	if err := settings.SetEnv(file, p.KeyVar, key); err != nil {
		return "", err
	}
	pair := p.KeyVar + "=" + key
	a.opened.Guard().Secrets.LearnEnv([]string{pair})
	cfg.Environ = append(slices.Clip(cfg.Environ), pair)
	return p.Name + "/" + p.Default, nil
}

// keyless returns the providers whose key is not set, the best known first.
func keyless(cfg *settings.Config) []catalog.Provider {
	known := []string{"anthropic", "openai", "gemini", "openrouter", "deepseek"}
	rank := func(p catalog.Provider) int { return slices.Index(append(known, p.Name), p.Name) }
	providers := slices.DeleteFunc(catalog.Providers(), func(p catalog.Provider) bool { return cfg.Getenv(p.KeyVar) != "" })
	slices.SortStableFunc(providers, func(p, q catalog.Provider) int { return rank(p) - rank(q) })
	return providers
}

// offerPull has no context to end it, but Esc and leaving both do.
func (a *app) offerPull(name string) bool {
	return a.confirm(context.Background(), "It is free, runs on this machine, and may take gigabytes.\nDownload "+name+" with Ollama?")
}

func (a *app) pullProgress(status string, done, total int64) {
	if total > 0 {
		status = fmt.Sprintf("%d%% of %d MB", done*100/total, total/1e6)
	}
	if status == "success" {
		a.setStatus(working)
	} else {
		a.setStatus("Downloading: " + status)
	}
}
