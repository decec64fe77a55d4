package skills

import (
	"fmt"
	"unicode/utf8"
)

// Budget is what the prompts cost, at four bytes a token.
type Budget struct {
	Files        []Cost   `json:"files"`
	AlwaysLoaded Standing `json:"alwaysLoaded"`
	Corpus       int      `json:"corpus"`
	Limits       Limits   `json:"budgets"`
	Violations   []string `json:"violations"`
}

// Cost is the size of one file.
type Cost struct {
	Path             string `json:"rel"`
	Kind             string `json:"kind"` // master, command or agent
	Bytes            int    `json:"bytes"`
	Tokens           int    `json:"tokens"`
	Description      string `json:"description"`
	DescriptionChars int    `json:"descriptionChars"`
}

// Standing is what every session pays, in tokens, before it uses a skill.
type Standing struct {
	Tokens int `json:"tokens"`
	Parts  struct {
		Descriptions int `json:"descriptions"`
		AgentsNote   int `json:"agentsNote"`
		SessionBrief int `json:"sessionBrief"`
	} `json:"parts"`
}

// Limits are in tokens, but for DescriptionChars.
type Limits struct {
	Master           int `json:"master"`
	Command          int `json:"command"`
	Agent            int `json:"agent"`
	DescriptionChars int `json:"descriptionChars"`
	Corpus           int `json:"corpus"`
	AlwaysLoaded     int `json:"alwaysLoaded"`
}

// briefBytes is the allowance for what the session-start hook prints.
const briefBytes = 720

// Measure sizes the prompts, and note, the block in AGENTS.md, against the
// limits of Godpowers 7.
func Measure(note string) Budget {
	b := Budget{
		Limits:     Limits{Master: 1500, Command: 800, Agent: 800, DescriptionChars: 300, Corpus: 8000, AlwaysLoaded: 1200},
		Violations: []string{},
	}
	listing := 0
	for _, s := range All() {
		kind, limit := "command", b.Limits.Command
		if s.IsAgent() {
			kind, limit = "agent", b.Limits.Agent
		} else if s.Name == "godpowers" {
			kind, limit = "master", b.Limits.Master
		}
		size := len(read(s.Path))
		cost := Cost{s.Path, kind, size, tokens(size), s.Description, utf8.RuneCountInString(s.Description)}
		b.Files = append(b.Files, cost)
		b.Corpus += cost.Tokens
		listing += len(s.Description) + len(s.Path)
		b.hold(s.Path, cost.Tokens, limit)
		b.hold("the description in "+s.Path, cost.DescriptionChars, b.Limits.DescriptionChars)
	}
	parts := &b.AlwaysLoaded.Parts
	parts.Descriptions, parts.AgentsNote, parts.SessionBrief = tokens(listing), tokens(len(note)), tokens(briefBytes)
	b.AlwaysLoaded.Tokens = parts.Descriptions + parts.AgentsNote + parts.SessionBrief
	b.hold("the corpus", b.Corpus, b.Limits.Corpus)
	b.hold("what is always loaded", b.AlwaysLoaded.Tokens, b.Limits.AlwaysLoaded)
	return b
}

func (b *Budget) hold(what string, size, limit int) {
	if size > limit {
		b.Violations = append(b.Violations, fmt.Sprintf("%s is %d, over the limit of %d", what, size, limit))
	}
}

func tokens(bytes int) int { return (bytes + 3) / 4 }
