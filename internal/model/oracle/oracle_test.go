package oracle

import (
	"encoding/json"
	"errors"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	"godspeed/internal/model"
	"godspeed/internal/model/provider"
	"godspeed/internal/model/script"
	"godspeed/internal/model/wire"
)

// The conversation: a prompt with an image and a PDF, a reply with reasoning,
// text and a call, and that call's result.
const (
	key         = "not-a-real-" + "key"
	system      = "Be brief."
	prompt      = "What is <in> these, 文?"
	result      = "plum"
	description = "Read a file"
	schemaJSON  = `{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`
	budget      = 5000
	maxOutput   = 8000
	refusal     = "the server says no"
)

var (
	png   = []byte("\x89PNG\xff\xfe")
	pdf   = []byte("%PDF\xff")
	reply = script.Turn{Thinking: "Which file, é?", Text: "Reading \"one\".\n", Calls: []script.Call{{Name: "read", Args: `{"path":"a \"}{\" é.go"}`}},
		Usage: model.Usage{Input: 900, Output: 21, CacheRead: 500, CacheWrite: 100}}
)

// decoded is what a client made of a reply.
type decoded struct {
	Text, Thinking, CallID, Name string
	Args                         any
	Usage                        model.Usage
	Truncated                    bool
}

// A client sends the conversation so far, and appends the reply and a result.
type client func() (decoded, error)

// pair is a codec and its SDK.
type pair struct {
	name    string
	env     func(url string) map[string]string
	sdk     func(t *testing.T, url string) client
	failure func(error) (status int, message string) // reads the SDK's error
	headers []string                                 // that must be equal
	// adjust may change the bodies where the two differ on purpose.
	adjust func(ours, theirs object)
}

type object = map[string]any

func parse[T any](text string) (v T) {
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		panic(err)
	}
	return v
}

func (p pair) ours(t *testing.T, url string) client {
	env := p.env(url)
	m, err := provider.Open(t.Context(), p.name, provider.Options{Retries: -1, Getenv: func(name string) string { return env[name] },
		Models: map[string]provider.Override{p.name: {MaxOutput: maxOutput}}})
	must(t, err)
	req := &model.Request{System: system, ThinkingBudget: budget, Tools: []model.ToolSpec{{Name: "read", Description: description, Schema: []byte(schemaJSON)}},
		Messages: []*model.Message{{Role: model.User, Text: prompt, Media: []model.Media{{Type: "image/png", Data: png}, {Type: wire.PDF, Data: pdf}}}}}
	return func() (decoded, error) {
		r, err := m.Stream(t.Context(), req, func(model.Delta) {})
		if err != nil {
			return decoded{}, err
		}
		c := r.Message.Calls[0]
		d := decoded{Text: r.Message.Text, CallID: c.ID, Name: c.Name, Args: parse[any](c.Args), Usage: r.Usage, Truncated: r.Truncated}
		for _, thinking := range r.Message.Thinking {
			d.Thinking += thinking.Text
		}
		req.Messages = append(req.Messages, r.Message, &model.Message{Role: model.Tool, CallID: c.ID, Name: c.Name, Text: result})
		return d, nil
	}
}

// exchange is all that one client sent and saw.
type exchange struct {
	Targets []string
	Headers []map[string]string
	Bodies  []object
	Replies []decoded
	Errors  [][2]any
}

func (p pair) play(t *testing.T, start func(*testing.T, string) client, failure func(error) (int, string), plain bool) (e exchange) {
	first, statuses := reply, []int{400, 401, 404, 429, 503}
	if plain {
		first.Thinking = ""
	}
	cut := first
	cut.Truncated = true
	s := script.Start(first, cut)
	defer s.Close()
	next := start(t, s.URL)
	for range 2 {
		d, err := next()
		must(t, err)
		e.Replies = append(e.Replies, d)
	}
	for _, r := range s.Requests() {
		e.Targets = append(e.Targets, r.Target)
		headers := map[string]string{}
		for _, name := range append(p.headers, "Content-Type") {
			headers[name] = r.Header.Get(name)
		}
		e.Headers, e.Bodies = append(e.Headers, headers), append(e.Bodies, parse[object](string(r.Body)))
	}
	for _, status := range statuses {
		s.Append(script.Turn{Status: status, Text: refusal})
		_, err := next()
		got, message := failure(err)
		if e.Errors = append(e.Errors, [2]any{got, message}); got != status {
			t.Errorf("status %d came as: %v", status, err)
		}
	}
	return e
}

// check compares the two clients. plain leaves reasoning out of the replies.
func (p pair) check(t *testing.T, plain bool) {
	ours := p.play(t, p.ours, func(err error) (int, string) {
		e := as[*wire.Error](err)
		return e.Status, e.Message
	}, plain)
	theirs := p.play(t, p.sdk, p.failure, plain)
	for i := range ours.Bodies {
		if p.adjust != nil {
			p.adjust(ours.Bodies[i], theirs.Bodies[i])
		}
	}
	if diff := cmp.Diff(theirs, ours); diff != "" {
		t.Errorf("-SDK +ours:\n%s", diff)
	}
	if ours.Replies[0].Text != reply.Text || !ours.Replies[1].Truncated {
		t.Errorf("got %+v", ours.Replies)
	}
}

func as[E error](err error) E {
	e, ok := errors.AsType[E](err)
	if !ok {
		panic(err)
	}
	return e
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// walk calls visit for every object within v.
func walk(v any, visit func(object)) {
	switch v := v.(type) {
	case object:
		visit(v)
		for _, inner := range v {
			walk(inner, visit)
		}
	case []any:
		for _, inner := range v {
			walk(inner, visit)
		}
	}
}

// googleEnv points Vertex AI, and the source of its tokens, at url.
func googleEnv(url string) map[string]string {
	return map[string]string{"VERTEXAI_API_BASE": url, "VERTEXAI_PROJECT": "p", "VERTEXAI_LOCATION": "us-east5",
		"VERTEXAI_CREDENTIALS": `{"type":"authorized_user","client_id":"a","client_secret":"b","refresh_token":"c","token_uri":"` + url + `/token"}`}
}

// googleToken is a transport that stands in for Google's credentials.
type googleToken struct{}

func (googleToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+script.Token)
	return http.DefaultTransport.RoundTrip(r)
}
