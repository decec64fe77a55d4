package tool

import (
	"errors"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"
)

// Program is a command that a tool runs for its own ends, such as a linter.
type Program struct {
	Argv    []string
	Dir     string // resolved; the project folder if empty
	Stdin   []byte
	Timeout time.Duration
	// Live shows the user its output as it comes.
	Live bool
	// ReadOnly says that a program which outlives its action needs no right to change the workspace.
	ReadOnly bool
}

// Output is what a Program left. It is not redacted: use View.Redact before cutting it.
type Output struct {
	Stdout, Stderr []byte // the first MaxOutput bytes of each
	Exit           int
	TimedOut       bool
	// Note says what the sandbox blocked, if anything.
	Note string
}

// MaxOutput is how much of each of a Program's streams is kept.
const MaxOutput = 32 << 20

// Errors of Host.Exec.
var (
	ErrDenied  = errors.New("denied")
	ErrMissing = errors.New("not installed")
)

// Line returns the program as a line of shell, which is what policy judges and the user sees.
func (p Program) Line(paths Paths) (string, error) {
	words := p.Argv
	elsewhere := p.Dir != "" && p.Dir != paths.Dir()
	if elsewhere {
		words = append([]string{p.Dir}, words...)
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		if quoted[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
			return "", err
		}
	}
	if elsewhere {
		return "cd " + quoted[0] + " && " + strings.Join(quoted[1:], " "), nil
	}
	return strings.Join(quoted, " "), nil
}
