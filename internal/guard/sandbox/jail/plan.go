// Package jail is the sandbox's hold on the operating system. A Worker is a
// helper process that runs one command at a time under a Plan and ends all that
// the command leaves. At the full level a Hub holds the namespaces that a
// session's workers share.
package jail

import (
	"os"
	"slices"
	"strings"

	"godspeed/internal/base/files"
)

// Access is what a command may do below a path.
type Access int

// The kinds of access. Where two rules name one path, the later kind wins.
const (
	Write Access = iota
	Read
	Hide
)

// Rule sets the access below an existing path that has no symbolic links.
type Rule struct {
	Path   string
	Access Access
	// Source, at the full level, is shown at Path in place of what is there.
	Source string
}

// Plan is what a command sees. The deepest rule for a path holds, and a path
// without one is read-only.
type Plan struct {
	Rules []Rule
	// Pins are folders below a Write rule that cannot be renamed.
	Pins []string
	// Mask is the file that stands in for a hidden file.
	Mask string
	// Landlock is the version of Landlock to use, 0 for none.
	Landlock int
}

// Sort puts parents before their children and leaves one rule for each path.
func (p *Plan) Sort() {
	slices.SortStableFunc(p.Rules, func(a, b Rule) int {
		if c := strings.Compare(a.Path, b.Path); c != 0 {
			return c
		}
		return int(b.Access - a.Access)
	})
	p.Rules = slices.CompactFunc(p.Rules, func(a, b Rule) bool { return a.Path == b.Path })
	slices.Sort(p.Pins)
	p.Pins = slices.Compact(p.Pins)
}

// Equal reports whether two sorted plans, either of which may be nil, are the same.
func (p *Plan) Equal(q *Plan) bool {
	if p == nil || q == nil {
		return p == q
	}
	return slices.Equal(p.Rules, q.Rules) && slices.Equal(p.Pins, q.Pins)
}

// Access returns what a sorted plan allows at path.
func (p *Plan) Access(path string) Access {
	for _, rule := range slices.Backward(p.Rules) {
		if files.Within(rule.Path, path) {
			return rule.Access
		}
	}
	return Read
}

// Command is a program to run.
type Command struct {
	Argv, Env []string
	Dir       string
	// Plan is nil for a command that is not confined.
	Plan *Plan
	// Stdio is standard input, output and error; nil is the null device.
	Stdio [3]*os.File
	// Ports, if set, is told the TCP ports that a command of a Hub's worker
	// listens on, whenever they change.
	Ports func([]uint16)
}

// Overlay shows Lower at Dir/merged and keeps what is written there in Dir.
type Overlay struct{ Lower, Dir string }
