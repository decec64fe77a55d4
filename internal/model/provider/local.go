package provider

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"path"
	"strings"
	"time"

	"github.com/pbnjay/memory"

	"godspeed/internal/model"
	"godspeed/internal/model/catalog"
	"godspeed/internal/model/ollama"
	"godspeed/internal/model/openai"
	"godspeed/internal/model/textcall"
	"godspeed/internal/model/wire"
)

const probeTimeout = 2 * time.Second

// ollamaServer is the server that OLLAMA_HOST names.
type ollamaServer struct {
	*ollama.Server
	here bool // on this machine
}

func (o Options) ollama() (ollamaServer, error) {
	endpoint, err := o.endpoint(ollamaAddress(cmp.Or(o.env("OLLAMA_HOST"), o.env("OLLAMA_API_BASE"))), "OLLAMA_HOST", "OLLAMA_API_KEY")
	if err != nil {
		return ollamaServer{}, err
	}
	endpoint.Idle = cmp.Or(o.IdleTimeout, localIdle)
	endpoint.Base.Path = strings.TrimSuffix(endpoint.Base.Path, "/v1")
	return ollamaServer{ollama.NewServer(endpoint), onThisMachine(endpoint.Base)}, nil
}

// ollamaAddress completes an address as Ollama does: every part may be left out.
func ollamaAddress(address string) string {
	scheme, rest, hasScheme := strings.Cut(address, "://")
	if !hasScheme {
		scheme, rest = "http", address
	}
	hostPort, prefix, _ := strings.Cut(rest, "/")
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		host, port = strings.Trim(hostPort, "[]"), "11434"
		if hasScheme {
			port = ""
		}
	}
	if ip, _ := netip.ParseAddr(host); host == "" || ip.IsUnspecified() {
		host = "127.0.0.1"
	}
	return scheme + "://" + strings.TrimSuffix(net.JoinHostPort(host, port), ":") + "/" + prefix
}

// memory returns the server's memory in bytes, or 0 if that is unknown.
func (s ollamaServer) memory() uint64 {
	if !s.here {
		return 0
	}
	return memory.TotalMemory()
}

// stopped reports whether a failure to list the models calls for starting the server.
func (s ollamaServer) stopped(err error) bool {
	e, ok := errors.AsType[*wire.Error](err)
	return ok && e.Kind == wire.Unreachable && s.here
}

func (t *target) openOllama(ctx context.Context) (model.Model, error) {
	server, err := t.ollama()
	if err != nil {
		return nil, err
	}
	installed, err := server.List(ctx)
	if server.stopped(err) {
		installed, err = server.Start(ctx, t.env)
	}
	if err != nil {
		return nil, err
	}
	details, err := server.Show(ctx, t.id)
	if errors.Is(err, ollama.ErrNotInstalled) && t.OfferPull != nil && t.OfferPull(t.id) {
		if err = server.Pull(ctx, t.id, t.Progress); err != nil {
			return nil, err
		}
		if installed, err = server.List(ctx); err == nil {
			details, err = server.Show(ctx, t.id)
		}
	}
	if err != nil {
		return nil, err
	}
	var weights uint64
	for _, m := range installed {
		if strings.EqualFold(m.Name, t.id) || strings.EqualFold(m.Name, t.id+":latest") {
			weights = m.Size
		}
	}
	if details.MaxWindow > 0 {
		t.override.Window = min(t.override.Window, details.MaxWindow) // Ollama would do so, and not tell
	}
	window := details.Window(server.memory(), weights)
	return textcall.Recovering(server.Model(t.describe(catalog.Model{Window: window}, !details.Remote), details)), nil
}

// llamaCpp is a running llama.cpp server.
type llamaCpp struct {
	endpoint *wire.Endpoint
	model    string
	window   int // 0 if the server did not say
	dialect  openai.Dialect
}

func (o Options) llamaCpp(ctx context.Context) (llamaCpp, error) {
	const urlVar = "LLAMACPP_BASE_URL"
	endpoint, err := o.endpoint(cmp.Or(o.env(urlVar), "http://127.0.0.1:8080"), urlVar, "LLAMA_API_KEY")
	if err != nil {
		return llamaCpp{}, err
	}
	endpoint.Idle = cmp.Or(o.IdleTimeout, localIdle)
	endpoint.Base.Path = strings.TrimSuffix(endpoint.Base.Path, "/v1")
	var props struct {
		Alias    string `json:"model_alias"`
		Path     string `json:"model_path"`
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Template struct {
			Tools *bool `json:"supports_tools"`
		} `json:"chat_template_caps"`
	}
	// A server that is down or still loading is reported, or waited for, by the first request.
	_ = endpoint.Ask(ctx, probeTimeout, "/props", nil, &props)
	endpoint.Base.Path += "/v1"
	name := path.Base(strings.ReplaceAll(cmp.Or(props.Alias, props.Path, "default"), `\`, "/"))
	server := llamaCpp{endpoint: endpoint, model: name, window: props.Settings.Window}
	if tools := props.Template.Tools; tools != nil && !*tools {
		server.dialect = openai.PromptedTools
	}
	return server, nil
}

func (t *target) openLlamaCpp(ctx context.Context) (model.Model, error) {
	server, err := t.llamaCpp(ctx)
	if err != nil {
		return nil, err
	}
	info := t.describe(catalog.Model{Window: server.window}, true)
	return textcall.Recovering(openai.New(info, t.id, server.endpoint, server.dialect)), nil
}
