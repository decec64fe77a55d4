package oracle

import (
	"encoding/base64"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/vertex"
	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"godspeed/internal/model"
	"godspeed/internal/model/script"
)

// The SDK defaults to a newer version of the API, and to a bearer key. Godspeed
// sends the older pair, which compatible servers expect too.
func TestAnthropic(t *testing.T) {
	for _, id := range []string{"claude-haiku-4-5", "claude-opus-4-7"} {
		pair{
			name: "anthropic/" + id, headers: []string{"X-Api-Key", "Authorization", "Anthropic-Version"}, failure: anthropicFailure,
			env: func(url string) map[string]string {
				return map[string]string{"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": key}
			},
			sdk: func(t *testing.T, url string) client {
				return messages(t, id, option.WithoutEnvironmentDefaults(), option.WithBaseURL(url),
					option.WithHeader("X-Api-Key", key), option.WithHeader("Anthropic-Version", "2023-06-01"))
			},
		}.check(t, false)
	}
}

func TestClaudeOnVertex(t *testing.T) {
	const id = "claude-haiku-4-5@20251001"
	pair{
		name: "vertex_ai/" + id, headers: []string{"X-Api-Key", "Authorization", "Anthropic-Version"}, failure: anthropicFailure, env: googleEnv,
		sdk: func(t *testing.T, url string) client {
			account := &google.Credentials{TokenSource: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: script.Token})}
			return messages(t, id, vertex.WithCredentials(t.Context(), "us-east5", "p", account), option.WithBaseURL(url),
				option.WithHeader("Anthropic-Version", "vertex-2023-10-16"))
		},
	}.check(t, false)
}

func anthropicFailure(err error) (int, string) {
	e := as[*anthropic.Error](err)
	return e.StatusCode, gjson.Get(e.RawJSON(), "error.message").Str
}

func messages(t *testing.T, id string, options ...option.RequestOption) client {
	c, marker := anthropic.NewClient(append(options, option.WithMaxRetries(0))...), anthropic.NewCacheControlEphemeralParam()
	params := anthropic.MessageNewParams{
		Model: id, MaxTokens: maxOutput, Thinking: anthropic.ThinkingConfigParamOfEnabled(budget),
		System: []anthropic.TextBlockParam{{Text: system, CacheControl: marker}},
		Tools: []anthropic.ToolUnionParam{{OfTool: &anthropic.ToolParam{Name: "read", Description: anthropic.String(description),
			InputSchema: parse[anthropic.ToolInputSchemaParam](schemaJSON)}}},
		Messages: []anthropic.MessageParam{anthropic.NewUserMessage(
			anthropic.NewImageBlockBase64("image/png", base64.StdEncoding.EncodeToString(png)),
			anthropic.NewDocumentBlock(anthropic.Base64PDFSourceParam{Data: base64.StdEncoding.EncodeToString(pdf)}),
			anthropic.ContentBlockParamUnion{OfText: &anthropic.TextBlockParam{Text: prompt, CacheControl: marker}})},
	}
	if id == "claude-opus-4-7" {
		params.Thinking = anthropic.ThinkingConfigParamUnion{OfAdaptive: &anthropic.ThinkingConfigAdaptiveParam{}}
		params.OutputConfig.Effort = anthropic.OutputConfigEffortMedium
	}
	return func() (d decoded, err error) {
		var m anthropic.Message
		stream := c.Messages.NewStreaming(t.Context(), params)
		for stream.Next() {
			must(t, m.Accumulate(stream.Current()))
		}
		if stream.Err() != nil {
			return d, stream.Err()
		}
		for _, b := range m.Content {
			d.Text, d.Thinking = d.Text+b.Text, d.Thinking+b.Thinking
			if b.Type == "tool_use" {
				d.CallID, d.Name, d.Args = b.ID, b.Name, parse[any](string(b.Input))
			}
		}
		u := m.Usage
		d.Usage = model.Usage{Input: int(u.InputTokens + u.CacheReadInputTokens + u.CacheCreationInputTokens), Output: int(u.OutputTokens),
			CacheRead: int(u.CacheReadInputTokens), CacheWrite: int(u.CacheCreationInputTokens)}
		d.Truncated = m.StopReason == anthropic.StopReasonMaxTokens
		answer := anthropic.ToolResultBlockParam{ToolUseID: d.CallID, CacheControl: marker,
			Content: []anthropic.ToolResultBlockParamContentUnion{{OfText: &anthropic.TextBlockParam{Text: result}}}}
		params.Messages = append(params.Messages, m.ToParam(), anthropic.NewUserMessage(anthropic.ContentBlockParamUnion{OfToolResult: &answer}))
		return d, nil
	}
}
