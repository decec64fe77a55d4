package provider_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"godspeed/internal/model"
	"godspeed/internal/model/provider"
	"godspeed/internal/model/script"
)

func TestTransientFailuresAreRetried(t *testing.T) {
	eachFormat(t, func(t *testing.T, name string) {
		s := serve(t, script.Turn{Text: "Half a rep", Calls: []script.Call{read}, Drop: true},
			script.Turn{Status: 429, RetryAfter: 0.1}, script.Turn{Status: 529, RetryAfter: 0.01}, script.Turn{Text: "Whole."})
		reply, got := turn(t, open(t, name, at(s.URL)), request(user("Go.")))
		if reply.Message.Text != "Whole." || got.text != "Whole." || len(reply.Message.Calls) != 0 || len(got.retries) != 3 {
			t.Fatalf("got %+v, deltas %+v", reply.Message, got)
		}
		wantIn(t, got.retries[1], "429", "in 0.1s")
	})
}

func TestSilentStreamIsRetried(t *testing.T) {
	eachFormat(t, func(t *testing.T, name string) {
		s := serve(t, script.Turn{Text: "Half", Hang: true}, script.Turn{Text: "Whole."})
		o := at(s.URL)
		o.IdleTimeout = 700 * time.Millisecond
		_, got := turn(t, open(t, name, o), request(user("Go.")))
		wantIn(t, got.retries, "sent nothing for 700ms")
		wantIn(t, got.text, "Whole.", "!Half")
	})
}

func TestBrokenRepliesCountAndEndTheRetries(t *testing.T) {
	eachFormat(t, func(t *testing.T, name string) {
		s := serve(t, script.Turn{Text: strings.Repeat("word", 1000), Drop: true}, script.Turn{Text: "Whole."})
		o := at(s.URL)
		o.Models = map[string]provider.Override{name: {InputPrice: new(0.0), OutputPrice: new(1000.0)}}
		budget := model.NewBudget(0.5)
		err := failure(t, model.Metered(open(t, name, o), budget), request(user("Go.")))
		if _, cost := budget.Spent(); !errors.Is(err, model.ErrBudget) || len(s.Requests()) != 1 || cost < 1 || cost > 1.01 {
			t.Errorf("$%g for %d requests: %v", cost, len(s.Requests()), err)
		}
	})
}

func TestUsageReportedWithAFailureCounts(t *testing.T) {
	for _, c := range []struct{ name, event string }{
		{"anthropic/fake", `{"type":"message_start","message":{"usage":{"input_tokens":70,"cache_read_input_tokens":7}}}`},
		{"openai/fake", `{"error":{"message":"busy"},"usage":{"prompt_tokens":77}}`},
		{"openai/responses/fake", `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"},"usage":{"input_tokens":77}}}`},
		{"gemini/fake", `{"promptFeedback":{"blockReason":"SAFETY"},"usageMetadata":{"promptTokenCount":77}}`},
	} {
		url, _ := events(t, c.event)
		o, budget := at(url), model.NewBudget(0)
		o.Retries = -1
		err := failure(t, model.Metered(open(t, c.name, o), budget), request(user("Go.")))
		if usage, _ := budget.Spent(); usage.Input != 77 {
			t.Errorf("%s: %+v after %v", c.name, usage, err)
		}
	}
}

func TestRetriesEnd(t *testing.T) {
	busy := script.Turn{Status: 503, RetryAfter: 0.001}
	for retries, want := range map[int]int{-1: 1, 2: 3, 0: 6} {
		s := serve(t, busy, busy, busy, busy, busy, busy, busy)
		o := at(s.URL)
		o.Retries = retries
		wantIn(t, failure(t, open(t, "openai/fake", o), request(user("Go."))), "503", "try again later")
		if got := len(s.Requests()); got != want {
			t.Errorf("Retries %d: %d requests, want %d", retries, got, want)
		}
	}
}

func TestLogicErrorsAreNotRetried(t *testing.T) {
	eachFormat(t, func(t *testing.T, name string) {
		key := key
		if strings.HasPrefix(name, "vertex_ai/") {
			key = script.Token
		}
		for _, c := range []struct {
			status          int
			message, advice string
			overflow        bool
		}{
			{400, "bad \x1b[2Jrequest\nhere", "bad request", false},
			{401, "Incorrect key: " + key, "check the key in", false},
			{404, "no such model", "check the model's name", false},
			{429, "You exceeded your current quota, please check your plan", "add credit", false},
			{400, "prompt is too long: 210000 tokens > 200000 maximum", "context window", true},
			{400, "This model's maximum context length is 8192 tokens", "context window", true},
			{400, "the request exceeds the available context size", "context window", true},
			{500, "the input length exceeds the context length", "context window", true},
		} {
			s := serve(t, script.Turn{Status: c.status, Text: c.message})
			err := failure(t, open(t, name, at(s.URL)), request(user("Go.")))
			wantIn(t, err, c.advice, "!"+key, "!\x1b", "!\n")
			if len(s.Requests()) != 1 || errors.Is(err, model.ErrOverflow) != c.overflow {
				t.Errorf("%d requests: %v", len(s.Requests()), err)
			}
		}
	})
}

func TestAnOverflowTellsTheWindow(t *testing.T) {
	for message, want := range map[string]int{
		"This model's maximum context length is 16384 tokens. However, you requested 122946 tokens": 16_384,
		"prompt is too long: 70000 tokens > 64000 maximum":                                          64_000,
		"request (9000 tokens) exceeds the available context size (8192 tokens)":                    8192,
		"The input token count (40000) exceeds the maximum number of tokens allowed (32768).":       32_768,
		"This model's maximum context length is 1000000 tokens":                                     128_000,
		"prompt is too long": 128_000,
	} {
		m := open(t, "openai/fake", at(serve(t, script.Turn{Status: 400, Text: message}).URL))
		if err := failure(t, m, request(user("Go."))); m.Info().Window != want || m.Info().MaxOutput > want/4 {
			t.Errorf("got %+v after %v", m.Info(), err)
		}
	}
}

func TestRetryAfterAsADate(t *testing.T) {
	url := handle(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", time.Now().Add(3*time.Hour+30*time.Minute).UTC().Format(http.TimeFormat))
		w.WriteHeader(http.StatusTooManyRequests)
	})
	wantIn(t, failure(t, open(t, "openai/fake", at(url)), request(user("Go."))), "asks for a wait of 3h")
}

func TestRefusedConnection(t *testing.T) {
	t.Parallel()
	var got seen
	url := strings.Replace(closed(), "//", "//user:hunter2@", 1)
	_, err := open(t, "openai/fake", at(url)).Stream(t.Context(), request(user("Go.")), got.add)
	wantIn(t, err, "cannot reach", "OPENAI_BASE_URL", "!hunter2")
	if len(got.retries) != 2 {
		t.Errorf("retries: %q", got.retries)
	}
}

func TestCancelEndsAStreamOrAWait(t *testing.T) {
	for _, stall := range []script.Turn{{Text: "Half", Hang: true}, {Status: 429, RetryAfter: 200}} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := open(t, "openai/fake", at(serve(t, stall).URL)).Stream(ctx, request(user("Go.")), func(model.Delta) { cancel() })
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	elsewhere := serve(t)
	url := handle(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere.URL+r.URL.Path, http.StatusTemporaryRedirect)
	})
	wantIn(t, failure(t, open(t, "anthropic/fake", at(url)), request(user("Go."))), "moved to "+elsewhere.URL, "ANTHROPIC_BASE_URL")
	if len(elsewhere.Requests()) > 0 {
		t.Error("the key went to another server")
	}
}

func TestWrongKindOfServer(t *testing.T) {
	url := handle(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!DOCTYPE html><html></html>") })
	wantIn(t, failure(t, open(t, "openai/fake", at(url)), request(user("Go."))), "web page", "OPENAI_BASE_URL")
	url = strings.Replace(url, "http", "https", 1)
	wantIn(t, failure(t, open(t, "openai/fake", at(url)), request(user("Go."))), "no secure connection")
}

func TestStreamThatFailsOrStopsShort(t *testing.T) {
	for _, c := range []struct{ name, event, want string }{
		{"openai/fake", `{"error":{"message":"upstream busy","code":502}}`, "502: upstream busy"},
		{"openai/fake", `{"choices":[{"delta":{"content":"Hal"}}]}`, "broke off"},
		{"openai/fake", `{"choices":[{"finish_reason":"content_filter"}]}`, "content filter"},
		{"anthropic/fake", `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`, "Overloaded; try again"},
		{"anthropic/fake", `{"type":"message_start"}`, "broke off"},
	} {
		url, _ := events(t, c.event)
		o := at(url)
		o.Retries = -1
		wantIn(t, failure(t, open(t, c.name, o), request(user("Go."))), c.want)
	}
}
