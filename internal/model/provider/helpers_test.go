package provider_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"godspeed/internal/model"
	"godspeed/internal/model/provider"
	"godspeed/internal/model/script"
)

const key = "sk-" + "not-a-real-key"

var (
	formats = []string{"openai/fake", "anthropic/fake", "ollama/fake", "openai/responses/fake", "gemini/fake", "bedrock/claude-fake",
		"azure/responses/fake", "vertex_ai/claude-fake"}
	tools = []model.ToolSpec{{Name: "file_read", Description: "Read a file",
		Schema: json.RawMessage(`{"type":"object","properties":{"file_path":{"type":"string"}},"required":["file_path"]}`)}}
)

func env(pairs ...string) func(string) string {
	values := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		values[pairs[i]] = pairs[i+1]
	}
	return func(name string) string { return values[name] }
}

// at points every format at one server.
func at(url string) provider.Options {
	return provider.Options{Getenv: env("OPENAI_BASE_URL", url+"/v1", "ANTHROPIC_BASE_URL", url, "OLLAMA_HOST", url, "LLAMACPP_BASE_URL", url,
		"DEEPSEEK_API_BASE", url, "OPENAI_API_KEY", key, "ANTHROPIC_API_KEY", key, "OLLAMA_API_KEY", key,
		"GEMINI_BASE_URL", url, "GEMINI_API_KEY", key, "MISTRAL_BASE_URL", url, "AZURE_API_BASE", url, "AZURE_API_KEY", key,
		"AWS_BEDROCK_RUNTIME_ENDPOINT", url, "AWS_REGION_NAME", "us-east-1", "AWS_BEARER_TOKEN_BEDROCK", key,
		"VERTEXAI_API_BASE", url, "VERTEXAI_PROJECT", "p", "VERTEXAI_CREDENTIALS", googleUser(url))}
}

// googleUser returns credentials whose tokens come from the server at url.
func googleUser(url string) string {
	return `{"type":"authorized_user","client_id":"a","client_secret":"b","refresh_token":"c","token_uri":"` + url + `/token"}`
}

// with returns o with some variables replaced.
func with(o provider.Options, pairs ...string) provider.Options {
	base := o.Getenv
	o.Getenv = func(name string) string {
		if i := slices.Index(pairs, name); i >= 0 && i%2 == 0 {
			return pairs[i+1]
		}
		return base(name)
	}
	return o
}

func serve(t testing.TB, turns ...script.Turn) *script.Server {
	s := script.Start(turns...)
	t.Cleanup(s.Close)
	return s
}

// handle serves h, for what the scripted server is too well behaved to do.
func handle(t testing.TB, h http.HandlerFunc) string {
	s := httptest.NewServer(h)
	t.Cleanup(s.Close)
	return s.URL
}

// events answers every request with the same events, and sends each body to the channel.
func events(t testing.TB, data ...string) (string, <-chan string) {
	bodies := make(chan string, 10)
	return handle(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		w.Header().Set("Content-Type", "text/event-stream")
		for _, d := range data {
			fmt.Fprintf(w, ": keep-alive\r\n\r\ndata: %s\r\n\r\n", d)
		}
	}), bodies
}

// closed returns the address of a server that has stopped.
func closed() string {
	s := script.Start()
	s.Close()
	return s.URL
}

func open(t testing.TB, name string, o provider.Options) model.Model {
	t.Helper()
	m, err := provider.Open(t.Context(), name, o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func eachFormat(t *testing.T, test func(t *testing.T, name string)) {
	for _, name := range formats {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, name)
		})
	}
}

func user(text string) *model.Message { return &model.Message{Role: model.User, Text: text} }

func request(messages ...*model.Message) *model.Request {
	return &model.Request{System: "Be brief.", Tools: tools, Messages: messages}
}

// seen is what the deltas of a reply add up to.
type seen struct {
	text, thinking string
	calls          []model.Call
	retries        []string
	notices        []string
}

func (s *seen) add(d model.Delta) {
	if d.Retry != "" {
		*s = seen{retries: append(s.retries, d.Retry)}
	}
	if d.Notice != "" {
		s.notices = append(s.notices, d.Notice)
	}
	s.text += d.Text
	s.thinking += d.Thinking
	if d.Call != nil {
		s.calls = append(s.calls, *d.Call)
	}
}

// turn streams a reply, and appends it and a result for each call to req.
func turn(t testing.TB, m model.Model, req *model.Request) (*model.Reply, seen) {
	t.Helper()
	var s seen
	reply, err := m.Stream(t.Context(), req, s.add)
	if err != nil {
		t.Fatal(err)
	}
	req.Messages = append(req.Messages, reply.Message)
	for _, c := range reply.Message.Calls {
		req.Messages = append(req.Messages, &model.Message{Role: model.Tool, CallID: c.ID, Name: c.Name, Text: "Fruit of the day: plum"})
	}
	return reply, s
}

func failure(t testing.TB, m model.Model, req *model.Request) error {
	t.Helper()
	_, err := m.Stream(t.Context(), req, func(model.Delta) {})
	if err == nil {
		t.Fatal("no error")
	}
	return err
}

func wantIn(t testing.TB, got any, parts ...string) {
	t.Helper()
	text := fmt.Sprintf("%s", got)
	for _, part := range parts {
		if absent, ok := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == ok {
			t.Errorf("want %s in: %.2000s", part, text)
		}
	}
}
