// Package secret finds secrets in text and on disk, and keeps them from
// models, terminals and stored records.
package secret

import (
	"path/filepath"
	"strings"
)

// A Redactor replaces secrets with placeholders. Detection is not built yet.
type Redactor struct{}

// New returns a Redactor whose placeholders are keyed with key.
func New(key []byte) *Redactor { return &Redactor{} }

// LearnEnv learns the values of the secret variables in environ.
func (r *Redactor) LearnEnv(environ []string) {}

// LearnFile learns the secret values of a protected file.
func (r *Redactor) LearnFile(path string, data []byte) {}

// Redact replaces each secret in s with a placeholder.
func (r *Redactor) Redact(s string) string { return s }

// RedactJSON redacts within the strings of a JSON document.
func (r *Redactor) RedactJSON(s string) string { return s }

// Reveal resolves the placeholders in text from a file's current bytes.
func (r *Redactor) Reveal(text string, current []byte) (string, error) { return text, nil }

// A Stream redacts text that arrives in chunks.
type Stream struct{}

// Stream starts a stream.
func (r *Redactor) Stream() *Stream { return &Stream{} }

// Write returns the text that is now safe to show.
func (s *Stream) Write(chunk string) string { return chunk }

// Flush ends the text and returns the rest.
func (s *Stream) Flush() string { return "" }

// HasPlaceholder reports whether s holds a placeholder.
func HasPlaceholder(s string) bool { return strings.Contains(s, "[REDACTED:") }

// SecretVar reports whether a variable is withheld from commands.
func SecretVar(name, value string) bool { return strings.HasSuffix(name, "_KEY") }

// Protected reports whether the resolved path is a secret store.
func Protected(home, resolved string) bool { return filepath.Base(resolved) == ".env" }

// A Finder lists the protected files that exist.
type Finder struct{}

// NewFinder returns a Finder for roots and home.
func NewFinder(home string, roots []string, also func(path string) bool) *Finder { return &Finder{} }

// Find returns the protected files and folders that exist now.
func (f *Finder) Find() []string { return nil }

// Teach has r learn from the protected files that are new or changed.
func (f *Finder) Teach(r *Redactor) {}

// TeachNearby is Teach for the top folder of each root.
func (f *Finder) TeachNearby(r *Redactor) {}
