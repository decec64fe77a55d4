package provider_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"godspeed/internal/model"
	"godspeed/internal/model/script"
)

func TestBudgetForEachProvider(t *testing.T) {
	for name, want := range map[string]string{
		"openai/responses/gpt-5.5":           `"reasoning":{"effort":"medium","summary":"auto"}`,
		"openai/responses/gpt-4.1":           "!reasoning",
		"gpt-4o":                             "!reasoning",
		"azure/gpt-5":                        `"reasoning_effort":"medium"`,
		"gemini-2.5-pro":                     `"thinkingConfig":{"includeThoughts":true,"thinkingBudget":5000}`,
		"gemini-3.5-flash":                   `"thinkingConfig":{"includeThoughts":true,"thinkingLevel":"MEDIUM"}`,
		"vertex_ai/gemini-3-pro-preview":     `"thinkingLevel":"HIGH"`,
		"vertex_ai/claude-haiku-4-5@2025100": `"budget_tokens":5000`,
		"bedrock/us.anthropic.claude-opus-5": `"additionalModelRequestFields":{"thinking":{"type":"adaptive"},"output_config":{"effort":"medium"}}`,
		"bedrock/openai.gpt-oss-120b-1:0":    `"additionalModelRequestFields":{"reasoning_effort":"medium"}`,
		"bedrock/meta.llama":                 "!additional",
	} {
		s := serve(t, script.Turn{Text: "Yes."})
		req := request(user("Go."))
		req.ThinkingBudget = 5000
		turn(t, open(t, name, at(s.URL)), req)
		wantIn(t, s.Requests()[0].Body, want)
	}
}

func TestABudgetWaitsForAnotherModelsCallsToEnd(t *testing.T) {
	s := serve(t, script.Turn{Calls: []script.Call{read}}, script.Turn{Text: "Done."}, script.Turn{Thinking: "Hm.", Calls: []script.Call{read}},
		script.Turn{Calls: []script.Call{read}}, script.Turn{Text: "Done."})
	claude, req := open(t, "claude-haiku-4-5", at(s.URL)), request(user("Go."))
	req.ThinkingBudget = 5000
	turn(t, open(t, "openai/fake", at(s.URL)), req)
	turn(t, claude, req)
	req.Messages = append(req.Messages, user("More."))
	for range 3 {
		turn(t, claude, req)
	}
	for i, want := range []string{"!budget_tokens", "budget_tokens", "budget_tokens", "budget_tokens"} {
		wantIn(t, s.Requests()[i+1].Body, want)
	}
}

// stored returns the history as a later process would read it.
func stored(t *testing.T, req *model.Request) *model.Request {
	data, err := json.Marshal(req.Messages)
	resumed := request()
	if err != nil || json.Unmarshal(data, &resumed.Messages) != nil {
		t.Fatal(err)
	}
	return resumed
}

func TestInterleavedThinkingKeepsItsPlace(t *testing.T) {
	blocks := []string{
		`{"type":"thinking","thinking":"a","signature":"1"}`, `{"type":"text","text":"é"}`,
		`{"type":"thinking","thinking":"b","signature":"2"}`, `{"type":"text","text":"Two."}`,
		`{"type":"tool_use","id":"x","name":"a","input":{"n":1}}`, `{"type":"redacted_thinking","data":"3"}`,
		`{"type":"tool_use","id":"y","name":"a","input":{"n":2}}`,
	}
	var data []string
	var want string
	for i, b := range blocks {
		data, want = append(data, fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, i, b)), want+","+b
	}
	url, bodies := events(t, append(data, `{"type":"message_stop"}`)...)
	req := request(user("Go."))
	turn(t, open(t, "claude-fable-5", at(url)), req)
	turn(t, open(t, "claude-fable-5", at(url)), stored(t, req))
	turn(t, open(t, "claude-opus-5", at(url)), req)
	<-bodies
	wantIn(t, <-bodies, "["+want[1:]+"]")
	wantIn(t, <-bodies, `"text":"éTwo."`, "!thinking")
}

func TestGeminiSignaturesSurviveAResume(t *testing.T) {
	s := serve(t, script.Turn{Calls: []script.Call{read, read}}, script.Turn{Text: "Done."}, script.Turn{Text: "Yes."}, script.Turn{Text: "Yes."})
	req := request(user("Go."))
	for range 2 {
		turn(t, open(t, "gemini-3.5-flash", at(s.URL)), req)
	}
	req.Messages = append(req.Messages, user("Sure?"))
	turn(t, open(t, "gemini-3.5-flash", at(s.URL)), stored(t, req))
	turn(t, open(t, "gemini-3.7-flash", at(s.URL)), req)
	wantIn(t, s.Requests()[2].Body, `}},"thoughtSignature":"c2ln`, `"text":"Done.","thoughtSignature":"c2ln`, "!skip_")
	wantIn(t, s.Requests()[3].Body, "skip_thought_signature_validator", "!c2ln")
}

func TestRefusedReasoningIsDroppedInEveryFormat(t *testing.T) {
	for name, refusal := range map[string]string{
		"openai/responses/fake": "The encrypted content could not be verified", "gemini/fake": "Corrupted thought signature",
		"bedrock/claude-fake": "Invalid signature in thinking block",
	} {
		s := serve(t, script.Turn{Thinking: "Old.", Calls: []script.Call{read}}, script.Turn{Status: 400, Text: refusal},
			script.Turn{Calls: []script.Call{read}}, script.Turn{Text: "Done."})
		m, req := open(t, name, at(s.URL)), request(user("Go."))
		for range 3 {
			turn(t, m, req)
		}
		wantIn(t, s.Requests()[3].Body, "!Old.")
		if name == "gemini/fake" {
			wantIn(t, s.Requests()[3].Body, "skip_")
		}
	}
}

func TestResponsesLearnsWhatIsRefused(t *testing.T) {
	for refusal, want := range map[string]string{
		"Your organization must be verified to generate reasoning summaries": `"reasoning":{"effort":"low"}`,
		"Encrypted content is not supported with this model.":                "!include",
		"Unsupported parameter: 'reasoning.effort'":                          "!effort",
		"Unsupported parameter: max_output_tokens":                           "!max_output",
	} {
		s := serve(t, script.Turn{Status: 400, Text: refusal}, script.Turn{Text: "Yes."})
		req := request(user("Go."))
		req.ThinkingBudget = 2000
		turn(t, open(t, "openai/responses/gpt-5", at(s.URL)), req)
		wantIn(t, s.Requests()[0].Body, `"summary"`, "include", "max_output")
		wantIn(t, s.Requests()[1].Body, want)
	}
}

func TestResponsesEchoesItemsThatCameWhole(t *testing.T) {
	var data []string
	for i, item := range []string{
		`"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"e"`,
		`"type":"message","phase":"commentary","content":[{"type":"output_text","text":"One."}]`,
		`"type":"message","phase":"final_answer","content":[{"type":"output_text","text":"Two."}]`,
	} {
		data = append(data, fmt.Sprintf(`{"type":"response.output_item.done","output_index":%d,"item":{%s}}`, i, item))
	}
	url, bodies := events(t, append(data, `{"type":"response.completed"}`)...)
	m, req := open(t, "openai/responses/fake", at(url)), request(user("Go."))
	turn(t, m, req)
	turn(t, m, stored(t, req))
	<-bodies
	wantIn(t, <-bodies, `{"type":"reasoning","summary":[],"encrypted_content":"e"},`,
		`"content":"One.","phase":"commentary"}`, `"content":"Two.","phase":"final_answer"}`)
}

func TestUnknownModelsGetNoGuessedCap(t *testing.T) {
	for name, want := range map[string]string{
		"openai/responses/new": "!max_output", "gemini/new": "!maxOutput", "bedrock/new": "!maxTokens",
		"bedrock/claude-new": `"maxTokens":8192`, "anthropic/new": `"max_tokens":8192`,
	} {
		s := serve(t, script.Turn{Text: "Yes."})
		turn(t, open(t, name, at(s.URL)), request(user("Go.")))
		wantIn(t, s.Requests()[0].Body, want)
	}
}

func TestIDsAreShortenedOnRefusal(t *testing.T) {
	s := serve(t, script.Turn{Calls: []script.Call{read}}, script.Turn{Text: "Done."})
	m, req := open(t, "openai/mistral-behind-a-gateway", at(s.URL)), request(user("Go."))
	turn(t, m, req)
	turn(t, m, req)
	wantIn(t, s.Requests()[1].Refused, "nine letters")
}
