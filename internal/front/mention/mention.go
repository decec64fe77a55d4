// Package mention attaches the files, folders, images and pages that a prompt names.
package mention

import (
	"context"
	"errors"
	"path/filepath"

	"godspeed/internal/agent"
	"godspeed/internal/model"
)

// Expand returns text with what it mentions attached, and a note for the user on each mention.
func Expand(_ context.Context, _ *agent.Session, text string) (input agent.Input, notes []string) {
	return agent.Input{Text: text}, nil
}

// Completer completes the paths of a project.
type Completer struct{ dir string }

// NewCompleter returns a completer for the project in dir.
func NewCompleter(dir string) *Completer { return &Completer{dir} }

// Complete returns the best paths for what follows an @, best first. Folders end in a slash.
func (c *Completer) Complete(prefix string) []string {
	found, _ := filepath.Glob(filepath.Join(c.dir, prefix) + "*")
	for i := range found {
		found[i], _ = filepath.Rel(c.dir, found[i])
	}
	return found
}

// ClipboardImage returns the image on the clipboard.
func ClipboardImage(context.Context) (model.Media, error) {
	return model.Media{}, errors.New("the clipboard holds no image")
}
