package secret

import (
	"slices"
	"strings"
)

// A Mark identifies a secret to a holder of the key, without holding it.
type Mark struct {
	Placeholder string `json:"placeholder"`
	Size        int    `json:"size"`
}

// Moved returns the secrets of a file that an edit has kept, but parted from
// the words by which they were found.
func (r *Redactor) Moved(before, after string) (marks []Mark) {
	had := builtin().find(before)
	if len(had) == 0 {
		return nil
	}
	bare := r.replace(after, 0, builtin().find(after))
	for _, sp := range had {
		if value := before[sp.start:sp.end]; learnable(value) && strings.Contains(bare, value) {
			marks = append(marks, Mark{r.placeholder(value), len(value)})
		}
	}
	return slices.Compact(marks)
}

// Recall has r redact the secret that a Mark stands for, if text holds it.
func (r *Redactor) Recall(m Mark, text string) {
	inWord := func(i int) bool { return i >= 0 && i < len(text) && alnum.has(text[i]) }
	for start, end := 0, m.Size; m.Size > 0 && end <= len(text); start, end = start+1, end+1 {
		if value := text[start:end]; !inWord(start-1) && !inWord(end) && learnable(value) && r.nameOf(value) == m.Placeholder {
			r.learn([]string{value})
			return
		}
	}
}
