package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
)

// Kind says what is at a path.
type Kind uint8

// The kinds of State. Their numbers are part of the stored format.
const (
	Absent Kind = iota
	File
	Link
	Folder
	Special // a FIFO, socket or device
	Unknown // not known, as in a folder that is not saved
)

// Hash is the SHA-256 of a stored object.
type Hash [sha256.Size]byte

// String returns the hash in hexadecimal.
func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// MarshalText implements encoding.TextMarshaler.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hash) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(h)) {
		return fmt.Errorf("%q is not a snapshot id", text)
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// State describes one path at one moment. The zero State is an absent path.
type State struct {
	// Hash is that of a file's bytes or a link's target. For a file that is not
	// saved it is made from the size, time and inode instead.
	Hash Hash        `json:"hash,omitzero"`
	Size int64       `json:"size,omitzero"`
	Mode fs.FileMode `json:"mode,omitzero"` // permission bits only
	Kind Kind        `json:"kind,omitzero"`
	// Saved reports that the store holds the content; for a folder, that it
	// knows every name in it.
	Saved bool `json:"saved,omitzero"`
	// Ignored reports that the path is untracked, and that git ignores it or it
	// lies in a dependency folder.
	Ignored bool `json:"ignored,omitzero"`
}

// sameContent reports whether s and o are alike but for their modes.
func (s State) sameContent(o State) bool { return s.Kind == o.Kind && s.Hash == o.Hash }

func (s State) same(o State) bool { return s.sameContent(o) && s.Mode == o.Mode }

// restorable reports whether a path can be put into this state.
func (s State) restorable() bool { return s.Saved || s.Kind == Absent || s.Kind == Folder }

// Change is the passage of one absolute path from one state to another.
type Change struct {
	Path          string
	Before, After State
}

// Ignored reports whether the path is ignored, judged by its last existing state.
func (c Change) Ignored() bool {
	if c.After.Kind == Absent {
		return c.Before.Ignored
	}
	return c.After.Ignored
}
