// Package ollama speaks Ollama's native API, which unlike its /v1 can set the
// context size. It also starts the server, and lists, downloads and deletes models.
package ollama

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"godspeed/internal/base/text"
	"godspeed/internal/model/wire"
)

const (
	listTimeout = 3 * time.Second
	showTimeout = 30 * time.Second
)

// ErrNotInstalled reports that the server does not have a model.
var ErrNotInstalled = errors.New("not installed")

// Server is an Ollama server, running or not.
type Server struct{ endpoint *wire.Endpoint }

// NewServer returns the server at endpoint.
func NewServer(endpoint *wire.Endpoint) *Server { return &Server{endpoint} }

// Installed is a model in the server's list.
type Installed struct {
	Name   string
	Size   uint64 // of its weights, in bytes
	Remote string `json:"remote_host"` // set if it runs in Ollama's cloud
	Build  `json:"details"`
}

// List returns the installed models.
func (s *Server) List(ctx context.Context) ([]Installed, error) {
	var list struct{ Models []Installed }
	err := s.endpoint.Ask(ctx, listTimeout, "/api/tags", nil, &list)
	return list.Models, err
}

type nameRequest struct {
	Model string `json:"model"`
}

// Show returns what the server knows of a model.
func (s *Server) Show(ctx context.Context, name string) (Details, error) {
	var shown shown
	err := s.endpoint.Ask(ctx, showTimeout, "/api/show", wire.Body{wire.JSON(nameRequest{name})}, &shown)
	if notFound(err) {
		return Details{}, fmt.Errorf("%s is %w; run: ollama pull %[1]s", name, ErrNotInstalled)
	}
	return shown.details(name), err
}

// Delete removes a model.
func (s *Server) Delete(ctx context.Context, name string) error {
	err := s.endpoint.Delete(ctx, "/api/delete", wire.Body{wire.JSON(nameRequest{name})})
	if notFound(err) {
		return fmt.Errorf("%s is %w; see: godspeed ollama list", name, ErrNotInstalled)
	}
	return err
}

func notFound(err error) bool {
	e, ok := errors.AsType[*wire.Error](err)
	return ok && e.Status == http.StatusNotFound
}

// Pull downloads a model. progress may be nil.
func (s *Server) Pull(ctx context.Context, name string, progress func(status string, done, total int64)) error {
	err := s.endpoint.Do(ctx, "/api/pull", s.endpoint.Bearer(), wire.Body{wire.JSON(nameRequest{name})}, func(resp *http.Response) error {
		for lines := json.NewDecoder(resp.Body); ; {
			var step struct {
				Status           string
				Completed, Total int64
				Error            *wire.Fault
			}
			if err := lines.Decode(&step); err != nil {
				return err
			}
			if step.Error != nil {
				return step.Error.Err()
			}
			if progress != nil {
				progress(text.Printable(step.Status), step.Completed, step.Total)
			}
			if step.Status == "success" {
				return nil
			}
		}
	})
	if err != nil {
		return fmt.Errorf("downloading %s: %w", name, err)
	}
	return nil
}
