package provider_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/aws/smithy-go/eventstream"

	"godspeed/internal/model/catalog"
	"godspeed/internal/model/provider"
	"godspeed/internal/model/script"
)

// sent returns the address and the headers of one request.
func sent(t *testing.T, s *script.Server, name string, o provider.Options) string {
	t.Helper()
	s.Append(script.Turn{Text: "Yes."})
	turn(t, open(t, name, o), request(user("Go.")))
	r := s.Requests()[len(s.Requests())-1]
	return fmt.Sprint(r.Target, " ", r.Header)
}

func TestAddresses(t *testing.T) {
	s := serve(t)
	pasted := s.URL + "/openai/deployments/other/chat/completions?api-version=2025-01-01-preview"
	for _, c := range []struct {
		name      string
		env, want []string
	}{
		{"gpt-5", nil, []string{"/v1/chat/completions "}},
		{"openai/responses/gpt-5", nil, []string{"/v1/responses "}},
		{"gemini/g", nil, []string{"/v1beta/models/g:streamGenerateContent?alt=sse ", "X-Goog-Api-Key:[" + key, "!Authorization"}},
		{"gemini/g", []string{"GEMINI_BASE_URL", s.URL + "/v1beta/openai/"}, []string{"/v1beta/models/g:"}},
		{"azure/d", nil, []string{"/openai/v1/chat/completions ", "Api-Key:[" + key, "!Authorization"}},
		{"azure/d", []string{"AZURE_API_BASE", pasted}, []string{"/openai/deployments/d/chat/completions?api-version=2025-01-01-preview "}},
		{"azure/responses/d", []string{"AZURE_API_VERSION", "2025-04-01"}, []string{"/openai/responses?api-version=2025-04-01 "}},
		{"azure/d", []string{"AZURE_API_KEY", "", "AZURE_AD_TOKEN", "entra"}, []string{"Authorization:[Bearer entra]", "!Api-Key"}},
		{"bedrock/converse/a.b-v1:0", nil, []string{"/model/a.b-v1%3A0/converse-stream ", "Bearer " + key}},
		{"bedrock/arn:aws:bedrock:eu-west-3:1:profile/x", []string{"AWS_BEARER_TOKEN_BEDROCK", "", "AWS_ACCESS_KEY_ID", "id", "AWS_SECRET_ACCESS_KEY", key},
			[]string{"AWS4-HMAC-SHA256 Credential=id/", "/eu-west-3/bedrock/", "!" + key}},
		{"vertex_ai/g", nil, []string{"/v1/projects/p/locations/global/publishers/google/models/g:streamGenerateContent?alt=sse ", "Bearer " + script.Token}},
		{"vertex_ai/claude-x@1", []string{"VERTEXAI_LOCATION", "us-east5"}, []string{"/us-east5/publishers/anthropic/models/claude-x@1:streamRawPredict ", "!Anthropic-"}},
		{"litellm_proxy/any", []string{"LITELLM_PROXY_API_BASE", s.URL, "LITELLM_PROXY_API_KEY", key}, []string{"/chat/completions ", key}},
	} {
		wantIn(t, sent(t, s, c.name, with(at(s.URL), c.env...)), c.want...)
	}
}

func TestOpenAIsOwnAddressGetsResponses(t *testing.T) {
	for _, p := range catalog.Providers() {
		if want := map[string]catalog.Protocol{"openai": catalog.Responses, "gemini": catalog.Gemini}[p.Name]; want != "" && p.Protocol != want {
			t.Errorf("%s speaks %s", p.Name, p.Protocol)
		}
	}
}

func TestCloudsSayWhatIsMissing(t *testing.T) {
	for _, c := range []struct{ name, variable, value, want string }{
		{"azure/d", "AZURE_API_BASE", "", "set AZURE_API_BASE"},
		{"azure/d", "AZURE_API_KEY", "", "set AZURE_API_KEY"},
		{"bedrock/m", "AWS_REGION_NAME", "", "set AWS_REGION_NAME"},
		{"bedrock/m", "AWS_REGION_NAME", "example.invalid/", "not the name of a region"},
		{"bedrock/m", "AWS_BEARER_TOKEN_BEDROCK", "", "found no AWS credentials"},
		{"vertex_ai/m", "VERTEXAI_PROJECT", "", "set VERTEXAI_PROJECT"},
		{"vertex_ai/m", "VERTEXAI_LOCATION", "a.b", "not the name of a region"},
		{"vertex_ai/m", "VERTEXAI_CREDENTIALS", key, "cannot be read"},
		{"vertex_ai/m", "VERTEXAI_CREDENTIALS", `{"private_key":"` + key, "does not hold Google credentials"},
		{"litellm_proxy/m", "", "", "LITELLM_PROXY_API_BASE"},
	} {
		_, err := provider.Open(t.Context(), c.name, with(at(closed()), c.variable, c.value))
		wantIn(t, err, c.want, "!"+key)
	}
	wantIn(t, failure(t, open(t, "vertex_ai/m", at(closed())), request(user("Go."))), "got no token from Google")
}

func TestAWSProfileComesFromTheCLI(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	s := serve(t)
	for lifetime, runs := range map[time.Duration]int{time.Hour: 1, time.Minute: 2} {
		dir := t.TempDir()
		program := fmt.Sprintf("#!/bin/sh\necho \"$@\" >>log\necho '{\"AccessKeyId\":\"exported\",\"SecretAccessKey\":\"s\",\"SessionToken\":\"t\",\"Expiration\":%q}'\n",
			time.Now().Add(lifetime).Format(time.RFC3339))
		if err := os.WriteFile(filepath.Join(dir, "aws"), []byte(program), 0o700); err != nil {
			t.Fatal(err)
		}
		m := open(t, "bedrock/m", with(at(s.URL), "AWS_BEARER_TOKEN_BEDROCK", "", "PATH", dir, "AWS_PROFILE_NAME", "work"))
		for range 2 {
			s.Append(script.Turn{Text: "Yes."})
			turn(t, m, request(user("Go.")))
		}
		wantIn(t, s.Requests()[len(s.Requests())-1].Header, "Credential=exported/", "X-Amz-Security-Token:[t]")
		if log, _ := os.ReadFile(filepath.Join(dir, "log")); string(log) != strings.Repeat("configure export-credentials --format process --profile=work\n", runs) {
			t.Errorf("keys that last %s: %s", lifetime, log)
		}
	}
}

func TestProviderFromTheSettings(t *testing.T) {
	s := serve(t)
	o := provider.Options{Getenv: env("ACME", key), Providers: map[string]provider.Settings{
		"Acme":   {BaseURL: s.URL + "/v1", KeyVar: "ACME", Headers: []string{"x-team: a: b"}},
		"claude": {BaseURL: s.URL + "/v1", KeyVar: "ACME", Protocol: "anthropic", Headers: []string{"Anthropic-Version: 2026-10-21", "X-Api-Key:"}},
		"openai": {BaseURL: s.URL + "/v1", Protocol: "responses"},
		"unset":  {BaseURL: s.URL, KeyVar: "UNSET_KEY"}, "pasted": {BaseURL: s.URL, KeyVar: key}, "lost": {}, "bad": {BaseURL: s.URL, Headers: []string{key}},
	}}
	wantIn(t, sent(t, s, "acme/org/m", o), "/v1/chat/completions", "Bearer "+key, "X-Team:[a: b]")
	wantIn(t, sent(t, s, "claude/m", o), "/v1/messages", "2026-10-21", "!X-Api-Key")
	wantIn(t, sent(t, s, "openai/m", o), "/v1/responses", "!Authorization")
	for name, want := range map[string]string{"unset/m": "set UNSET_KEY", "pasted/m": "name of a variable", "lost/m": "providers.lost.base_url", "bad/m": "entry 1"} {
		_, err := provider.Open(t.Context(), name, o)
		wantIn(t, err, want, "!"+key)
	}
	wantIn(t, provider.Overview(o), "acme\t0\tset\tACME", "unset\t0\t-\tUNSET_KEY", "!"+key)
}

func TestInputPrice(t *testing.T) {
	o := at(serve(t).URL)
	o.Models = map[string]provider.Override{"frontier": {InputPrice: new(1.0), OutputPrice: new(2.0)}}
	for name, want := range map[string]string{
		"claude-sonnet-4-6": "3 true", "openai/responses/gpt-4o": "2.5 true", "vertex_ai/claude-haiku-4-5": "1 true", "frontier": "1 true",
		"ollama/fake": "0 true", "openai/new": "0 false",
	} {
		if info := open(t, name, o).Info(); fmt.Sprint(info.InputPrice, info.Priced) != want {
			t.Errorf("%s: got %+v", name, info)
		}
	}
}

func TestFailuresWithinTheNewStreams(t *testing.T) {
	for _, c := range []struct{ name, event, want string }{
		{"openai/responses/fake", `{"type":"error","code":"rate_limit_exceeded","message":"slow down"}`, "429: slow down"},
		{"openai/responses/fake", `{"type":"response.failed","response":{"error":{"code":"server_error","message":"oops"}}}`, "500: oops"},
		{"openai/responses/fake", `{"type":"error","error":{"code":"context_length_exceeded","message":"exceeds the context window"}}`, "does not fit"},
		{"openai/responses/fake", `{"type":"response.output_text.delta","delta":"Hal"}`, "broke off"},
		{"gemini/fake", `{"promptFeedback":{"blockReason":"SAFETY"}}`, "filter (SAFETY)"},
		{"gemini/fake", `{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`, "try again"},
		{"gemini/fake", `{"candidates":[{"content":{"parts":[{"text":"Hal"}]}}]}`, "broke off"},
		{"bedrock/fake", `{}`, "broke off"},
	} {
		url, _ := events(t, c.event)
		o := at(url)
		o.Retries = -1
		wantIn(t, failure(t, open(t, c.name, o), request(user("Go."))), c.want)
	}
	o := at(handle(t, func(w http.ResponseWriter, _ *http.Request) {
		frame := eventstream.Message{Payload: []byte(`{"message":"Too many tokens"}`)}
		frame.Headers.Set(":message-type", eventstream.StringValue("exception"))
		frame.Headers.Set(":exception-type", eventstream.StringValue("throttlingException"))
		_ = eventstream.NewEncoder().Encode(w, frame)
	}))
	o.Retries = -1
	wantIn(t, failure(t, open(t, "bedrock/fake", o), request(user("Go."))), "429", "Too many tokens")
}

func TestOtherWaysToAskForAWait(t *testing.T) {
	url := handle(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/openai") {
			w.Header().Set("Retry-After-Ms", "7200000")
		}
		w.WriteHeader(http.StatusTooManyRequests)
		fmt.Fprint(w, `{"error":{"code":429,"message":"busy","details":[{"violations":[]},{"retryDelay":"3600s"}]}}`)
	})
	wantIn(t, failure(t, open(t, "gemini/fake", at(url)), request(user("Go."))), "a wait of 1h")
	wantIn(t, failure(t, open(t, "azure/fake", at(url)), request(user("Go."))), "a wait of 2h")
}
