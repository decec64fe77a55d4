package provider_test

import (
	"bytes"
	"fmt"
	"net/http"
	"testing"

	"godspeed/internal/model"
	"godspeed/internal/model/script"
)

func TestOddCallStreams(t *testing.T) {
	const both = `a{"x":1} b{"y":2} `
	for title, c := range map[string]struct {
		want   string
		pieces []string
	}{
		"no index":     {both, []string{`"id":"1","function":{"name":"a","arguments":"{\"x\""}`, `"function":{"arguments":":1}"}`, `"id":"2","function":{"name":"b","arguments":"{\"y\":2}"}`}},
		"one index":    {both, []string{`"index":0,"id":"1","function":{"name":"a","arguments":"{\"x\":1}"}`, `"index":0,"id":"2","function":{"name":"b","arguments":"{\"y\":2}"}`}},
		"neither":      {`a{"x":1} a{"x":2} `, []string{`"function":{"name":"a","arguments":"{\"x\":1}"}`, `"function":{"name":"a","arguments":{"x":2}}`}},
		"interleaved":  {both, []string{`"index":0,"id":"1","function":{"name":"a"}`, `"index":1,"id":"2","function":{"name":"b","arguments":"{\"y\":2}"}`, `"index":0,"function":{"arguments":"{\"x\":1}"}`}},
		"repeated":     {`a{"x":1} `, []string{`"index":0,"id":"1","function":{"name":"a","arguments":"{\"x\""}`, `"index":0,"id":"1","function":{"name":"a","arguments":":1}"}`}},
		"empty first":  {`a{"x":1} `, []string{`"index":0,"id":"1","function":{"name":"a","arguments":"{}"}`, `"index":0,"id":null,"function":{"name":null,"arguments":"{\"x\":1}"}`}},
		"no arguments": {`a{} a{} `, []string{`"function":{"name":"a","arguments":"{}"},"id":"1"`, `"id":"2","function":{"name":"a","arguments":null}`}},
	} {
		var data []string
		for _, piece := range c.pieces {
			data = append(data, `{"choices":[{"delta":{"content":null,"tool_calls":[{`+piece+`}]}}]}`)
		}
		url, _ := events(t, append(data, `{"choices":[{"delta":{},"finish_reason":"stop"}]}`)...)
		reply, _ := turn(t, open(t, "openai/fake", at(url)), request(user("Go.")))
		got := ""
		for _, call := range reply.Message.Calls {
			got += call.Name + call.Args + " "
		}
		if got != c.want {
			t.Errorf("%s: got %s", title, got)
		}
	}
}

func TestSignaturesAreEchoedToTheirOrigin(t *testing.T) {
	const gemini = `"extra_content":{"google":{"thought_signature":"abc"}}`
	url, bodies := events(t,
		`{"choices":[{"delta":{"reasoning":"a","reasoning_details":[{"type":"reasoning.text","text":"a"}]}}]}`,
		`{"choices":[{"delta":{"reasoning":"b","reasoning_details":[{"type":"reasoning.text","text":"b","signature":"s"}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"id":"1","function":{"name":"a","arguments":"{}"},`+gemini+`}]}}]}`, "[DONE]")
	req := request(user("Go."))
	for _, name := range []string{"openai/one", "openai/one", "openai/other"} {
		turn(t, open(t, name, at(url)), req)
	}
	<-bodies
	wantIn(t, <-bodies, gemini, `"reasoning_details":[{"type":"reasoning.text","index":0,"text":"ab","signature":"s"}]`, "!reasoning_content")
	wantIn(t, <-bodies, "!extra_content", "!reasoning")
}

func TestDeepSeekAlwaysGetsReasoning(t *testing.T) {
	s := serve(t, script.Turn{Calls: []script.Call{read}}, script.Turn{Thinking: "Hm.", Calls: []script.Call{read}}, script.Turn{Text: "Done."})
	m, req := open(t, "deepseek/deepseek-v4-pro", at(s.URL)), request(user("Go."))
	for range 3 {
		turn(t, m, req)
	}
	wantIn(t, s.Requests()[2].Body, `"reasoning_content":""`, `"reasoning_content":"Hm."`)
}

func TestServerThatDoesNotStream(t *testing.T) {
	url := handle(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"choices":[{"message":{"content":[{"type":"text","text":"Hi."}]}}],"usage":{"prompt_tokens":5,"completion_tokens":1,"total_tokens":9}}`)
	})
	reply, got := turn(t, open(t, "openai/fake", at(url)), request(user("Go.")))
	if got.text != "Hi." || reply.Usage != (model.Usage{Input: 5, Output: 4}) {
		t.Errorf("got %+v, %+v", reply, got)
	}
}

func TestRefusedParametersAreLearnt(t *testing.T) {
	for refusal, want := range map[string]string{
		"Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.": `"max_completion_tokens":8192`,
		"'max_tokens' is too large: this model's maximum context length is 4096":    "!max_",
		"Extra inputs are not permitted: stream_options":                            "!stream_options",
		"Unrecognized request argument: reasoning_effort":                           "!reasoning_effort",
		"To use function tools, set reasoning_effort to 'none'.":                    `"reasoning_effort":"none"`,
		"Conversation roles must alternate user/assistant":                          `"content":"One."},{"role":"assistant"`,
	} {
		s := serve(t, script.Turn{Status: 400, Text: refusal}, script.Turn{Text: "Yes."}, script.Turn{Status: 400, Text: refusal})
		o := at(s.URL)
		o.Window = 100_000
		m, req := open(t, "openai/fake", o), request(user("One."), user("Two."))
		req.ThinkingBudget = 2000
		turn(t, m, req)
		req.Messages = append(req.Messages, user("Three."))
		wantIn(t, failure(t, m, req), "400")
		if requests := s.Requests(); len(requests) != 3 {
			t.Errorf("%s: %d requests", refusal, len(requests))
		} else {
			wantIn(t, requests[0].Body, `"max_tokens":8192`, "include_usage", `"reasoning_effort":"low"`)
			wantIn(t, requests[2].Body, want)
		}
	}
}

func TestAnthropicThinkingParameters(t *testing.T) {
	const budget, adaptive = `"thinking":{"type":"enabled","budget_tokens":5000}`, `"thinking":{"type":"adaptive"},"output_config":{"effort":"medium"}`
	for name, want := range map[string]string{
		"claude-3-7-sonnet-latest": budget, "claude-sonnet-4-20250514": budget, "claude-haiku-4-5-20251001": budget, "anthropic/glm": budget,
		"claude-sonnet-4-6": adaptive, "claude-opus-4.7": adaptive, "claude-fable-5": adaptive,
	} {
		s := serve(t, script.Turn{Text: "Yes."})
		req := request(user("Go."))
		req.ThinkingBudget = 5000
		turn(t, open(t, name, at(s.URL)), req)
		wantIn(t, s.Requests()[0].Body, want)
	}
}

func TestAnthropicCacheMarkers(t *testing.T) {
	s := serve(t)
	m, req := open(t, "anthropic/fake", at(s.URL)), request(user("Go."))
	for _, want := range []int{2, 3, 3, 3} {
		s.Append(script.Turn{Calls: []script.Call{read, read}})
		turn(t, m, req)
		body := s.Requests()[len(s.Requests())-1].Body
		if bytes.Count(body, []byte("cache_control")) != want || !bytes.HasSuffix(body, []byte(`"ephemeral"}}]}]}`)) {
			t.Errorf("want %d markers, and one at the end: %s", want, body)
		}
	}
}

func TestAnthropicEchoesEmptyAndRedactedThinking(t *testing.T) {
	url, bodies := events(t,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"s"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"redacted_thinking","data":"d"}}`,
		`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a.b","name":"a","input":{}}}`,
		`{"type":"message_stop"}`)
	m, req := open(t, "anthropic/fake", at(url)), request(user("Go."))
	turn(t, m, req)
	turn(t, m, req)
	<-bodies
	wantIn(t, <-bodies, `[{"type":"thinking","thinking":"","signature":"s"},{"type":"redacted_thinking","data":"d"},{"type":"tool_use"`, "!a.b")
}

func TestRefusedThinkingIsStrippedOnce(t *testing.T) {
	s := serve(t, script.Turn{Thinking: "Old.", Calls: []script.Call{read}}, script.Turn{Thinking: "New.", Calls: []script.Call{read}}, script.Turn{Text: "Done."})
	m, req := open(t, "anthropic/fake", at(s.URL)), request(user("Go."))
	first, _ := turn(t, m, req)
	first.Message.Thinking[0].Signature = "stale"
	turn(t, m, req)
	turn(t, m, req)
	requests := s.Requests()
	if len(requests) != 4 {
		t.Fatalf("%d requests", len(requests))
	}
	wantIn(t, requests[1].Refused, "signature")
	wantIn(t, requests[3].Body, "!Old.", "New.")
}
