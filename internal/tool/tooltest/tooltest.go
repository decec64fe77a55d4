// Package tooltest runs tools in tests, against a small stand-in for the guard.
package tooltest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"godspeed/internal/base/files"
	"godspeed/internal/base/proc"
	"godspeed/internal/base/secret"
	"godspeed/internal/tool"
)

// Run calls a tool in the folder dir: it prepares, plans, writes the edits and runs.
func Run(t testing.TB, dir string, tl tool.Tool, argsJSON string) (tool.Result, error) {
	t.Helper()
	return New(t, dir).Run(t.Context(), tl, argsJSON)
}

// Host is a tool.Host on a folder. Like the guard, it opens only what an action
// declared. Unlike the guard, it neither redacts nor cuts results.
type Host struct {
	// Secrets matches what Redact hides.
	Secrets *regexp.Regexp
	// Redactor, if set, does the work of Redact and Reveal in place of Secrets.
	Redactor *secret.Redactor
	// Deny reports whether policy hides a file.
	Deny func(resolved string) bool
	// OnProgress receives live output.
	OnProgress func(text string)

	t       testing.TB
	dir     string
	effects tool.Effects
}

// New returns a Host whose project folder is dir.
func New(t testing.TB, dir string) *Host {
	t.Helper()
	dir, err := files.Resolve(".", dir)
	if err != nil {
		t.Fatal(err)
	}
	return &Host{t: t, dir: dir}
}

// Run prepares a call, plans it, writes the edits and runs it.
func (h *Host) Run(ctx context.Context, tl tool.Tool, argsJSON string) (tool.Result, error) {
	action, err := tl.Prepare(h, json.RawMessage(argsJSON))
	if err != nil {
		return tool.Result{}, err
	}
	call := *h
	call.effects = action.Effects
	if action.Plan != nil {
		edits, err := action.Plan(ctx, &call)
		if err != nil {
			return tool.Result{}, err
		}
		for _, edit := range edits {
			if err := call.write(edit); err != nil {
				return tool.Result{}, err
			}
		}
	}
	if action.Run == nil {
		return tool.Result{}, nil
	}
	return action.Run(ctx, &call)
}

func (h *Host) write(edit tool.Edit) error {
	if !slices.Contains(h.effects.Writes, edit.Path) {
		return fmt.Errorf("undeclared write to %s", edit.Path)
	}
	if err := os.MkdirAll(filepath.Dir(edit.Path), 0o777); err != nil {
		return err
	}
	switch {
	case edit.From != "":
		return files.RenameExact(edit.From, edit.Path)
	case edit.Deletes:
		return files.RemoveExact(edit.Path)
	}
	err := files.Replace(edit.Path, edit.After, cmp.Or(edit.Mode, 0o666))
	if err != nil || edit.Mode == 0 || edit.Creates {
		return err
	}
	return files.ChmodExact(edit.Path, edit.Mode)
}

// Dir implements tool.Paths.
func (h *Host) Dir() string { return h.dir }

// Resolve implements tool.Paths.
func (h *Host) Resolve(path string) (string, error) { return files.Resolve(h.dir, path) }

// Show implements tool.Paths.
func (h *Host) Show(resolved string) string {
	if rel, err := filepath.Rel(h.dir, resolved); err == nil && files.Within(h.dir, resolved) {
		return filepath.ToSlash(rel)
	}
	return resolved
}

// Open implements tool.View.
func (h *Host) Open(resolved string) (*os.File, error) {
	covers := func(declared string) bool { return files.Within(declared, resolved) }
	if !slices.ContainsFunc(h.effects.Reads, covers) && !slices.ContainsFunc(h.effects.Writes, covers) {
		return nil, fmt.Errorf("undeclared read of %s", resolved)
	}
	if !h.MayRead(resolved) {
		return nil, fmt.Errorf("%s is protected", resolved)
	}
	if info, err := os.Stat(resolved); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil, fmt.Errorf("%s is not a regular file", resolved)
	}
	return os.Open(resolved)
}

// MayRead implements tool.View.
func (h *Host) MayRead(resolved string) bool { return h.Deny == nil || !h.Deny(resolved) }

// Placeholder returns what Redact puts in place of one line of a secret.
func Placeholder(value string) string {
	sum := sha256.Sum256([]byte(value))
	return fmt.Sprintf("[REDACTED:%x]", sum[:4])
}

// Redact implements tool.View.
func (h *Host) Redact(text string) string {
	if h.Redactor != nil {
		return h.Redactor.Redact(text)
	}
	if h.Secrets == nil {
		return text
	}
	return h.Secrets.ReplaceAllStringFunc(text, func(value string) string {
		var b strings.Builder
		for line := range strings.Lines(value) {
			body := strings.TrimRight(line, "\r\n")
			b.WriteString(Placeholder(body) + line[len(body):])
		}
		return b.String()
	})
}

// Reveal implements tool.View.
func (h *Host) Reveal(text string, current []byte) (string, error) {
	if h.Redactor != nil {
		return h.Redactor.Reveal(text, current)
	}
	if h.Secrets == nil {
		return text, nil
	}
	for _, value := range h.Secrets.FindAllString(string(current), -1) {
		for line := range strings.Lines(value) {
			body := strings.TrimRight(line, "\r\n")
			text = strings.ReplaceAll(text, Placeholder(body), body)
		}
	}
	if strings.Contains(text, "[REDACTED:") {
		return "", errors.New("a placeholder stands for no secret in this file")
	}
	return text, nil
}

// Start implements tool.Host. The command gets only PATH, and the folder as its HOME.
func (h *Host) Start(out *os.File) (proc.Process, error) {
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + h.dir}
	return proc.Start(proc.Spec{Argv: proc.Shell(h.effects.Command), Dir: h.dir, Env: env, Stdout: out, Stderr: out})
}

// Exec implements tool.Host. The program gets this process's environment.
func (h *Host) Exec(ctx context.Context, p tool.Program) (tool.Output, error) {
	if !h.effects.Programs {
		return tool.Output{}, errors.New("the action declared no programs")
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, p.Argv[0], p.Argv[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = cmp.Or(p.Dir, h.dir), bytes.NewReader(p.Stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return tool.Output{}, fmt.Errorf("%s is %w: %w", p.Argv[0], tool.ErrMissing, err)
	}
	return tool.Output{Stdout: stdout.Bytes(), Stderr: stderr.Bytes(), Exit: cmd.ProcessState.ExitCode()}, nil
}

// Fetch implements tool.Host. It uses no proxy, and follows any redirect.
func (h *Host) Fetch(req *http.Request) (*http.Response, error) {
	if address, _ := tool.Address(req.URL); !slices.Contains(h.effects.Hosts, address) {
		return nil, fmt.Errorf("undeclared request to %s", req.URL)
	}
	return (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Do(req)
}

// Spill implements tool.Host.
func (h *Host) Spill() (*os.File, error) { return os.CreateTemp(h.t.TempDir(), "output-*.txt") }

// Progress implements tool.Host.
func (h *Host) Progress(text string) {
	if h.OnProgress != nil {
		h.OnProgress(text)
	}
}
