// Package file holds the tools that read, change, patch and move files,
// notebooks, images and PDFs among them.
package file

import (
	"container/list"
	"crypto/sha256"
	"encoding/hex"
	"sync"

	"godspeed/internal/base/files"
)

const (
	maxTracked = 20_000    // files
	maxCopy    = 512 << 10 // bytes of one file, kept to show how it changed
	maxCopies  = 8 << 20   // bytes of all such copies
)

// Tracker remembers what a session last saw of each file, so that it never
// overwrites a change that it does not know of. It is safe for concurrent use.
type Tracker struct {
	mu     sync.Mutex
	files  map[string]*list.Element
	order  list.List // of *sighting, oldest first
	copies list.List // of the sightings that have content, oldest first
	copied int
	// unheard holds the files in which a read found a change that the model has yet to be sent.
	unheard map[string]bool
}

type sighting struct {
	path, hash string
	content    []byte
	inCopies   *list.Element
}

// NewTracker returns a Tracker that has seen nothing.
func NewTracker() *Tracker {
	return &Tracker{files: map[string]*list.Element{}, unheard: map[string]bool{}}
}

// Restore adds what an earlier run saw, as given in its results' Seen.
func (t *Tracker) Restore(seen map[string]string) {
	for path, hash := range seen {
		t.add(&sighting{path: path, hash: hash})
	}
}

// Reset forgets every file.
func (t *Tracker) Reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.files)
	t.order.Init()
	t.copies.Init()
	t.copied = 0
}

// Sent says that the model is being sent the results of all reads so far.
func (t *Tracker) Sent() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.unheard)
}

// read is saw for content that the model will not know before its next reply.
func (t *Tracker) read(path string, content []byte) map[string]string {
	if _, changed := t.changed(path, content); changed {
		t.mu.Lock()
		t.unheard[path] = true
		t.mu.Unlock()
	}
	return t.saw(path, content)
}

// news reports whether the file holds a change that was read, but not yet sent.
func (t *Tracker) news(path string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.unheard[path]
}

// saw records a file's content, which must not change afterwards, and returns a Result's Seen.
func (t *Tracker) saw(path string, content []byte) map[string]string {
	s := &sighting{path: path, hash: hash(content)}
	if len(content) <= maxCopy {
		s.content = content
	}
	t.add(s)
	return map[string]string{path: s.hash}
}

// moved carries what was seen at and below from over to its new name, and returns a Result's Seen.
func (t *Tracker) moved(from, to string) map[string]string {
	seen := map[string]string{}
	t.mu.Lock()
	for path, e := range t.files {
		if files.Within(from, path) {
			seen[to+path[len(from):]] = e.Value.(*sighting).hash
		}
		if files.Within(from, path) || files.Within(to, path) {
			t.remove(e)
		}
	}
	t.mu.Unlock()
	t.Restore(seen)
	return seen
}

func (t *Tracker) add(s *sighting) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if old := t.files[s.path]; old != nil {
		t.remove(old)
	}
	t.files[s.path] = t.order.PushBack(s)
	if s.content != nil {
		s.inCopies = t.copies.PushBack(s)
		t.copied += cap(s.content)
	}
	for t.copied > maxCopies {
		t.dropCopy(t.copies.Front().Value.(*sighting))
	}
	if len(t.files) > maxTracked {
		t.remove(t.order.Front())
	}
}

func (t *Tracker) remove(e *list.Element) {
	s := t.order.Remove(e).(*sighting)
	delete(t.files, s.path)
	t.dropCopy(s)
}

func (t *Tracker) dropCopy(s *sighting) {
	if s.inCopies != nil {
		t.copies.Remove(s.inCopies)
		t.copied -= cap(s.content)
		s.content, s.inCopies = nil, nil
	}
}

// changed reports whether the file was last seen with other content than
// current, and returns that content if it is still at hand.
func (t *Tracker) changed(path string, current []byte) (former []byte, changed bool) {
	t.mu.Lock()
	e := t.files[path]
	if e == nil {
		t.mu.Unlock()
		return nil, false
	}
	s := *e.Value.(*sighting)
	t.mu.Unlock()
	return s.content, s.hash != hash(current)
}

func hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
