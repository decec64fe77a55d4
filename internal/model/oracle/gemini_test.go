package oracle

import (
	"net/http"
	"testing"

	"google.golang.org/genai"

	"godspeed/internal/model"
)

// The SDK defaults to v1 of the Gemini API, which lacks preview models, and to
// the beta of Vertex AI. Godspeed uses the other one of each.
func TestGemini(t *testing.T) {
	for id, thinking := range map[string]*genai.ThinkingConfig{
		"gemini-2.5-pro":   {IncludeThoughts: true, ThinkingBudget: new(int32(budget))},
		"gemini-3.5-flash": {IncludeThoughts: true, ThinkingLevel: genai.ThinkingLevelMedium},
	} {
		p := pair{
			name: "gemini/" + id, headers: []string{"X-Goog-Api-Key", "Authorization"},
			env: func(url string) map[string]string {
				return map[string]string{"GEMINI_BASE_URL": url, "GEMINI_API_KEY": key}
			},
			sdk: func(t *testing.T, url string) client {
				return generate(t, id, thinking, &genai.ClientConfig{Backend: genai.BackendGeminiAPI, APIKey: key, HTTPOptions: genai.HTTPOptions{BaseURL: url, APIVersion: "v1beta"}})
			},
			failure: func(err error) (int, string) {
				e := as[genai.APIError](err)
				return e.Code, e.Message
			},
		}
		p.check(t, false)

		p.name, p.env = "vertex_ai/"+id, googleEnv
		p.sdk = func(t *testing.T, url string) client {
			return generate(t, id, thinking, &genai.ClientConfig{Backend: genai.BackendVertexAI, Project: "p", Location: "us-east5",
				HTTPClient: &http.Client{Transport: googleToken{}}, HTTPOptions: genai.HTTPOptions{BaseURL: url, APIVersion: "v1"}})
		}
		p.adjust = func(_, theirs object) { walk(theirs, func(o object) { delete(o, "id") }) } // there Godspeed pairs calls by their order
		p.check(t, false)
	}
}

func generate(t *testing.T, id string, thinking *genai.ThinkingConfig, config *genai.ClientConfig) client {
	config.HTTPOptions.RetryOptions = &genai.HTTPRetryOptions{Attempts: new(int32(1))}
	c, err := genai.NewClient(t.Context(), config)
	must(t, err)
	params := &genai.GenerateContentConfig{
		MaxOutputTokens: maxOutput, ThinkingConfig: thinking, SystemInstruction: genai.NewContentFromText(system, genai.RoleUser),
		Tools: []*genai.Tool{{FunctionDeclarations: []*genai.FunctionDeclaration{{Name: "read", Description: description, ParametersJsonSchema: parse[object](schemaJSON)}}}},
	}
	history := []*genai.Content{genai.NewContentFromParts([]*genai.Part{
		genai.NewPartFromBytes(png, "image/png"), genai.NewPartFromBytes(pdf, "application/pdf"), genai.NewPartFromText(prompt)}, genai.RoleUser)}
	return func() (d decoded, err error) {
		var call *genai.Part
		for chunk, err := range c.Models.GenerateContentStream(t.Context(), id, history, params) {
			if err != nil {
				return d, err
			}
			for _, p := range chunk.Candidates[0].Content.Parts {
				switch {
				case p.FunctionCall != nil:
					call, d.CallID, d.Name, d.Args = p, p.FunctionCall.ID, p.FunctionCall.Name, p.FunctionCall.Args
				case p.Thought:
					d.Thinking += p.Text
				default:
					d.Text += p.Text
				}
			}
			if u := chunk.UsageMetadata; u != nil {
				d.Usage = model.Usage{Input: int(u.PromptTokenCount), Output: int(u.TotalTokenCount - u.PromptTokenCount), CacheRead: int(u.CachedContentTokenCount)}
			}
			d.Truncated = chunk.Candidates[0].FinishReason == genai.FinishReasonMaxTokens
		}
		answer := genai.NewPartFromFunctionResponse(d.Name, object{"output": result})
		answer.FunctionResponse.ID = d.CallID
		history = append(history, genai.NewContentFromParts([]*genai.Part{genai.NewPartFromText(d.Text), call}, genai.RoleModel),
			genai.NewContentFromParts([]*genai.Part{answer}, genai.RoleUser))
		return d, nil
	}
}
