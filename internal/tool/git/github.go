package git

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"godspeed/internal/tool"
)

// NoGH says what to do when gh is missing.
const NoGH = "install the GitHub CLI, and sign in with `gh auth login`"

type githubArgs struct {
	Action string   `json:"action"`
	Title  string   `json:"title"`
	Body   string   `json:"body"`
	Base   string   `json:"base"`
	State  string   `json:"state"`
	Labels []string `json:"labels"`
	Number int      `json:"number"`
}

// Hub returns the github tool.
func Hub() tool.Tool {
	spec := tool.Spec{
		Name: "github",
		Tier: tool.High,
		Description: "List, read, create or comment on this repository's GitHub pull requests and issues. " +
			"It needs gh, signed in. Push the branch before create_pr.",
		Schema: []byte(`{"type":"object","properties":{"action":{"type":"string","enum":["create_pr","list_prs","get_pr","comment_pr",` +
			`"create_issue","list_issues","get_issue","comment_issue"]},"title":{"type":"string"},"body":{"type":"string"},` +
			`"base":{"type":"string","description":"The branch to merge into; default: the repository's default branch"},` +
			`"state":{"type":"string","enum":["open","closed","merged","all"],"description":"For a list; default: open"},` +
			`"labels":{"type":"array","items":{"type":"string"},"description":"To set, or to filter a list by"},` +
			`"number":{"type":"integer","minimum":1}},"required":["action"]}`),
		Examples: []string{`{"action":"get_issue","number":12}`, `{"action":"create_pr","title":"Fix the rounding of totals","body":"Closes #12."}`},
	}
	return tool.Func(spec, func(_ tool.Paths, args githubArgs) (*tool.Action, error) {
		words, err := args.words()
		if err != nil {
			return nil, err
		}
		work := func(gh runner) (string, error) {
			output, err := gh.run(words...)
			switch {
			case errors.Is(err, tool.ErrMissing):
				return "", fmt.Errorf("%w; the user must %s", err, NoGH)
			case err == nil && words[1] == "view":
				return showThread(output)
			}
			return cmp.Or(output, "There are none."), err
		}
		return &tool.Action{Subject: args.Action, Effects: tool.Effects{Programs: true}, Run: func(ctx context.Context, host tool.Host) (tool.Result, error) {
			return runner{ctx, host, "gh", 30 * time.Second}.result(work)
		}}, nil
	})
}

// words returns gh's arguments. Each text is joined to its flag, so that none can be read as a flag itself.
func (a githubArgs) words() ([]string, error) {
	verb, kind, _ := strings.Cut(strings.TrimSuffix(a.Action, "s"), "_")
	var labels []string
	for _, label := range a.Labels {
		labels = append(labels, "--label="+label)
	}
	switch {
	case verb == "list":
		return append([]string{kind, "list", "--state=" + cmp.Or(a.State, "open"), "--limit=30"}, labels...), nil
	case verb == "create" && strings.TrimSpace(a.Title) == "":
		return nil, fmt.Errorf("%s needs a title", a.Action)
	case verb == "create":
		words := append([]string{kind, "create", "--title=" + a.Title, "--body=" + a.Body}, labels...)
		if kind == "pr" && a.Base != "" {
			words = append(words, "--base="+a.Base)
		}
		return words, nil
	case a.Number == 0:
		return nil, fmt.Errorf("%s needs a number", a.Action)
	case verb == "get" && kind == "pr":
		return []string{kind, "view", strconv.Itoa(a.Number), "--json=" + threadFields + ",headRefName,baseRefName"}, nil
	case verb == "get":
		return []string{kind, "view", strconv.Itoa(a.Number), "--json=" + threadFields}, nil
	case strings.TrimSpace(a.Body) == "":
		return nil, fmt.Errorf("%s needs a body", a.Action)
	}
	return []string{kind, "comment", strconv.Itoa(a.Number), "--body=" + a.Body}, nil
}

const threadFields = "number,title,state,url,author,body,labels,comments"

type post struct {
	Author struct{ Login string }
	Body   string
}

// showThread turns gh's JSON for an issue or a pull request into text.
func showThread(output string) (string, error) {
	var thread struct {
		post
		Number                                      int
		Title, State, URL, HeadRefName, BaseRefName string
		Labels                                      []struct{ Name string }
		Comments                                    []post
	}
	if err := json.Unmarshal([]byte(output), &thread); err != nil {
		return "", fmt.Errorf("gh's answer is not the JSON that was asked for: %w", err)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "#%d %s (%s)\n%s\n", thread.Number, thread.Title, strings.ToLower(thread.State), thread.URL)
	if thread.HeadRefName != "" {
		fmt.Fprintf(&b, "From %s into %s\n", thread.HeadRefName, thread.BaseRefName)
	}
	for _, label := range thread.Labels {
		fmt.Fprintf(&b, "Label: %s\n", label.Name)
	}
	for _, p := range append([]post{thread.post}, thread.Comments...) {
		fmt.Fprintf(&b, "\n%s wrote:\n%s\n", p.Author.Login, p.Body)
	}
	return b.String(), nil
}
