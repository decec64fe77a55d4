package proof

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"godspeed/internal/base/files"
	"godspeed/internal/base/text"
	"godspeed/internal/base/toolchain"
	"godspeed/internal/proof/git"
)

// The markers around the note in AGENTS.md.
const (
	NoteBegin = "<!-- godpowers:begin -->"
	NoteEnd   = "<!-- godpowers:end -->"
)

// AgentsNote is the block that Init puts in AGENTS.md. Godpowers 7 removes a
// block that lacks its npx command, taking it for one of version 6.
const AgentsNote = NoteBegin + `
## Godpowers
The goal, the next step and the open risks are in ` + "`.godpowers/STATE.md`" + `.
After your last code change run ` + "`godpowers verify`" + `, and say "done" only if it passes.
Where that program is missing, ` + "`npx -y godpowers@7`" + ` uses the same files.
` + NoteEnd

// DecisionsHeader is the content of a new DECISIONS.md.
const DecisionsHeader = "# Decisions\n\nAdd entries at the end, each headed `## YYYY-MM-DD: title`, with Context, Decision and Why lines.\n"

const unionRule = LedgerFile + " merge=union"

// InitOptions are the choices for a new project. All may be left out.
type InitOptions struct {
	Name, Goal, Verify string
	NoAgentsMD         bool
}

// InitResult says what Init did.
type InitResult struct {
	Status string   `json:"status"` // created, exists or legacy
	Files  []string `json:"files"`
	// Verify and Agents are set only if the project was created.
	Verify *string `json:"verify,omitempty"`
	Agents string  `json:"agents,omitempty"` // as Share returns it
}

// Init makes dir a project, unless it holds one of any version.
func Init(dir string, options InitOptions) (InitResult, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return InitResult{}, err
	}
	switch LayoutOf(root) {
	case V7:
		return InitResult{Status: "exists", Files: []string{}}, nil
	case V6:
		return InitResult{Status: "legacy", Files: []string{}}, nil
	}
	verify := strings.TrimSpace(options.Verify)
	if verify == "" {
		verify, _ = toolchain.Detect(root)
	}
	written, err := Create(root, NewState{
		Project: cmp.Or(strings.TrimSpace(options.Name), filepath.Base(root)),
		Stage:   "plan",
		Verify:  verify,
		Goal:    strings.TrimSpace(options.Goal),
		Now:     []string{"Nothing is under way."},
		Next:    []string{"Plan the first piece of work."},
	})
	if err != nil {
		return InitResult{}, err
	}
	shared, agents, err := Share(root, !options.NoAgentsMD)
	return InitResult{"created", append(written, shared...), &verify, agents}, err
}

// Create writes STATE.md and, where they are missing, DECISIONS.md and an
// empty ledger. It returns the names of the files that it wrote.
func Create(root string, state NewState) ([]string, error) {
	if strings.ContainsAny(state.Project+state.Verify, "\r\n") {
		return nil, errors.New("the name and the check must each be one line; put a longer check in a script")
	}
	if err := os.MkdirAll(filepath.Join(root, Folder), 0o777); err != nil {
		return nil, err
	}
	written := []string{StateFile}
	for _, file := range [][2]string{{DecisionsFile, DecisionsHeader}, {LedgerFile, ""}} {
		if path := filepath.Join(root, file[0]); !exists(path) {
			if err := files.Replace(path, []byte(file[1]), 0o666); err != nil {
				return nil, err
			}
			written = append(written, file[0])
		}
	}
	return written, files.Replace(filepath.Join(root, StateFile), state.Markdown(), 0o666)
}

// Share adds the ledger's merge rule to .gitattributes and, if note is set,
// AgentsNote to AGENTS.md, unless git ignores the project's state. It returns
// the files that it changed and what became of AGENTS.md: created, updated,
// unchanged or skipped.
func Share(root string, note bool) (changed []string, agents string, err error) {
	ctx := context.Background()
	if _, err := git.Run(ctx, root, "", "check-ignore", "--quiet", StateFile); err == nil {
		return nil, "skipped", nil
	}
	if _, err := git.Run(ctx, root, "", "rev-parse", "--show-toplevel"); err == nil {
		outcome, err := edit(filepath.Join(root, ".gitattributes"), withUnionRule)
		if err != nil {
			return nil, "", err
		}
		if outcome != "unchanged" {
			changed = append(changed, ".gitattributes")
		}
	}
	if !note {
		return changed, "skipped", nil
	}
	if agents, err = edit(filepath.Join(root, "AGENTS.md"), withNote); err == nil && agents != "unchanged" {
		changed = append(changed, "AGENTS.md")
	}
	return changed, agents, err
}

// edit rewrites a file, which may be missing. change gets its content and its line ending.
func edit(path string, change func(content, eol string) string) (outcome string, err error) {
	data, err := readOptional(path)
	if err != nil {
		return "", err
	}
	old, eol := string(data), "\n"
	if bytes.IndexByte(data, 0) >= 0 { // UTF-16, which neither git nor agents read
		old = text.Decode(data)
	}
	if strings.Contains(old, "\r\n") {
		eol = "\r\n"
	}
	content := change(old, eol)
	if content == old {
		return "unchanged", nil
	}
	if err := files.Replace(path, []byte(content), 0o666); err != nil {
		return "", fmt.Errorf("update %s: %w", filepath.Base(path), err)
	}
	if data == nil {
		return "created", nil
	}
	return "updated", nil
}

func withUnionRule(content, eol string) string {
	for l := range strings.Lines(text.Decode([]byte(content))) {
		if slices.Equal(strings.Fields(l), strings.Fields(unionRule)) {
			return content
		}
	}
	return terminated(content, eol) + unionRule + eol
}

func withNote(content, eol string) string {
	note := strings.ReplaceAll(AgentsNote, "\n", eol)
	// The block starts at the last marker before its end, so that the text
	// after an unclosed marker is kept.
	if head, tail, ok := strings.Cut(content, NoteEnd); ok && strings.Contains(head, NoteBegin) {
		return head[:strings.LastIndex(head, NoteBegin)] + note + tail
	}
	if content = terminated(content, eol); content != "" && !strings.HasSuffix(content, eol+eol) {
		content += eol
	}
	return content + note + eol
}

func terminated(content, eol string) string {
	if content == "" || strings.HasSuffix(content, "\n") {
		return content
	}
	return content + eol
}
