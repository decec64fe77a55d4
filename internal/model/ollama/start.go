package ollama

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"godspeed/internal/model/wire"
)

const startTimeout = 15 * time.Second

// ErrNoProgram reports that Ollama itself is missing.
var ErrNoProgram = errors.New("there is no ollama on PATH; install it from https://ollama.com, or choose another model with -m")

// Start runs `ollama serve`, waits until it answers, and returns its models.
// The server outlives this process, so that the next run finds the model loaded.
func (s *Server) Start(ctx context.Context, getenv func(string) string) ([]Installed, error) {
	program := wire.FindProgram("ollama", getenv("PATH"))
	if program == "" {
		return nil, ErrNoProgram
	}
	cmd := exec.Command(program, "serve")
	cmd.Dir = filepath.Dir(program) // it must not hold on to the project's folder
	cmd.Env = append(environment(getenv), "OLLAMA_HOST="+s.endpoint.Base.Host)
	cmd.SysProcAttr = detached()
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting Ollama: %w", err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState tells how it ended
		close(exited)
	}()

	deadline := time.After(startTimeout)
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-deadline:
			return nil, fmt.Errorf("`ollama serve` did not answer within %s; run it yourself to see why", startTimeout)
		case <-exited:
			if models, err := s.List(ctx); err == nil {
				return models, nil // another run started it first
			}
			return nil, fmt.Errorf("`ollama serve` stopped (%s); run it yourself to see why", cmd.ProcessState)
		case <-time.After(50 * time.Millisecond):
			if models, err := s.List(ctx); err == nil {
				return models, nil
			}
		}
	}
}

// environment returns what Ollama and its GPU drivers read, and so no provider's key.
func environment(getenv func(string) string) []string {
	names := []string{"PATH", "HOME", "TMPDIR", "OLLAMA_MODELS", "USERPROFILE", "LOCALAPPDATA", "SYSTEMROOT", "TEMP", "TMP"}
	prefixes := []string{"OLLAMA_", "CUDA_", "HIP_", "HSA_", "ROCR_", "GGML_", "GPU_", "VK_", "LD_LIBRARY_", "SSL_CERT_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(strings.ToUpper(name), p) }) {
			names = append(names, name)
		}
	}
	var env []string
	for _, name := range names {
		if value := getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}
