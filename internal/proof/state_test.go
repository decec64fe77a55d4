package proof

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const sample = `---
godpowers: 7
project: "a: b"
stage: build
verify: make test
# a comment
fast: 'it''s'
docs: x
risk: auto
gate: off
---
# a

## Goal
Ship it.

## Now
- One

## Next
- Two

## Risks
Some prose.
- [ ] critical: a
  - [ ] HIGH: b
- [x] low: closed
`

func TestStateAsPeopleSaveIt(t *testing.T) {
	want := State{
		Project: "a: b", Stage: "build", Verify: "make test", Fast: "it's", GateOff: true,
		Goal: "Ship it.", Now: "One", Next: "Two", Risks: Risks{Critical: 1, High: 1},
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sample) }
	for name, content := range map[string]string{
		"clean": sample, "BOM": "\uFEFF" + sample, "UTF-16": wide, "blank start": "\n" + sample,
		"CRLF": replace("\n", "\r\n"), "CR": replace("\n", "\r"), "padding": replace("\n", " \t\n  "),
		"spacing": replace("stage: ", "stage :\t", "## ", "##", "- [ ] ", "-  []  ", "verify: ", "verify:\u00a0"),
		"case":    replace("stage: build", "Stage: Build", "## Risks", "## RISKS:", "off", "Off"),
		"stars":   replace("- ", "* ", "critical:", "**critical**:"),
		"numbers": replace("- ", "1. "),
	} {
		if got := ParseState([]byte(content)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestStateProblems(t *testing.T) {
	for _, tc := range []struct{ from, to, want string }{
		{"---\ngod", "god", "1: error: the file must start"},
		{"---\n# a\n", "", "1: error: the file must start"},
		{"godpowers: 7", `godpowers: "7"`, "2: error: expected `godpowers: 7`"},
		{`"a: b"`, "~", "3: error: project"},
		{"build", "later", "4: error: stage"},
		{"make test", "", "5: warning: verify is empty"},
		{"# a comment", "no colon", "6: error: expected"},
		{"# a comment", "stage: plan", "6: error: stage is set twice"},
		{"# a comment", "other: 1", "6: warning: unknown key"},
		{"gate: off", "gate: no", "10: error: gate"},
		{"Ship it.", "", "1: warning: say under `## Goal`"},
		{"## Next", "## Later", "1: warning: there is no `## Next`"},
		{"Some prose.", "- [ ] severe: x", "24: error: write a risk"},
		{"Some prose.", "* critical: no box", "24: error: write a risk"},
	} {
		got := ParseState([]byte(strings.Replace(sample, tc.from, tc.to, 1))).Problems
		if len(got) != 1 || !strings.HasPrefix(got[0].String(), StateFile+":"+tc.want) {
			t.Errorf("%q as %q: got %v, want %q", tc.from, tc.to, got, tc.want)
		}
	}
}

func TestWrittenStateReadsBack(t *testing.T) {
	for _, value := range []string{"plain", "true", "42", "null", `"a" "b"`, `'a'`, `a\\b # "c\"`, "a: b", `C:\x\`} {
		got := ParseState(NewState{Project: value, Stage: "plan", Verify: value, Goal: "g"}.Markdown())
		if got.Project != value || got.Verify != value || got.Problems != nil {
			t.Errorf("%q: got %+v", value, got)
		}
	}
}
