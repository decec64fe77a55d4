package oracle

import (
	"encoding/base64"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/azure"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"godspeed/internal/model"
)

const (
	gpt        = "gpt-5"
	apiVersion = "2025-04-01-preview"
)

var (
	pngURL = "data:image/png;base64," + base64.StdEncoding.EncodeToString(png)
	pdfURL = "data:application/pdf;base64," + base64.StdEncoding.EncodeToString(pdf)
)

func openAIPair(name string, talk func(*testing.T, openai.Client) client) pair {
	return pair{
		name: name, headers: []string{"Authorization", "Api-Key"},
		env: func(url string) map[string]string {
			return map[string]string{"OPENAI_BASE_URL": url + "/v1", "OPENAI_API_KEY": key, "AZURE_API_BASE": url, "AZURE_API_KEY": key, "AZURE_API_VERSION": apiVersion}
		},
		sdk: func(t *testing.T, url string) client {
			options := []option.RequestOption{option.WithBaseURL(url + "/v1"), option.WithAPIKey(key)}
			if name[:6] == "azure/" {
				options = []option.RequestOption{azure.WithEndpoint(url, apiVersion), azure.WithAPIKey(key), azure.WithUnsafeAllowHTTP()}
			}
			return talk(t, openai.NewClient(append(options, option.WithMaxRetries(0))...))
		},
		failure: func(err error) (int, string) {
			e := as[*openai.Error](err)
			return e.StatusCode, e.Message
		},
	}
}

func TestChatCompletions(t *testing.T) {
	p := openAIPair("openai/"+gpt, chat)
	p.adjust = func(_, theirs object) { // another address gets the name that every server knows
		theirs["max_tokens"] = theirs["max_completion_tokens"]
		delete(theirs, "max_completion_tokens")
	}
	p.check(t, true)
}

func TestChatCompletionsOnAzure(t *testing.T) {
	p := openAIPair("azure/"+gpt, chat)
	p.adjust = func(ours, theirs object) { // Godspeed shortens IDs; the server checks that they pair up
		walk([]any{ours, theirs}, func(o object) {
			delete(o, "id")
			delete(o, "tool_call_id")
		})
	}
	p.check(t, true)
}

func chat(t *testing.T, c openai.Client) client {
	params := openai.ChatCompletionNewParams{
		Model: gpt, MaxCompletionTokens: openai.Int(maxOutput), ReasoningEffort: shared.ReasoningEffortMedium,
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
		Tools: []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{
			Name: "read", Description: openai.String(description), Parameters: parse[object](schemaJSON)})},
		Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(system), openai.UserMessage([]openai.ChatCompletionContentPartUnionParam{
			openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: pngURL}),
			openai.FileContentPart(openai.ChatCompletionContentPartFileFileParam{Filename: openai.String("document.pdf"), FileData: openai.String(pdfURL)}),
			openai.TextContentPart(prompt)})},
	}
	return func() (decoded, error) {
		var all openai.ChatCompletionAccumulator
		var u openai.CompletionUsage
		stream := c.Chat.Completions.NewStreaming(t.Context(), params)
		for stream.Next() {
			all.AddChunk(stream.Current())
			u = stream.Current().Usage
		}
		if stream.Err() != nil {
			return decoded{}, stream.Err()
		}
		m := all.Choices[0].Message
		call := m.ToolCalls[0]
		params.Messages = append(params.Messages, m.ToParam(), openai.ToolMessage(result, call.ID))
		return decoded{Text: m.Content, CallID: call.ID, Name: call.Function.Name, Args: parse[any](call.Function.Arguments),
			Truncated: all.Choices[0].FinishReason == "length", Usage: model.Usage{Input: int(u.PromptTokens), Output: int(u.CompletionTokens),
				CacheRead: int(u.PromptTokensDetails.CachedTokens), CacheWrite: int(u.PromptTokensDetails.CacheWriteTokens)}}, nil
	}
}

func TestResponses(t *testing.T) {
	for _, provider := range []string{"openai", "azure"} {
		p := openAIPair(provider+"/responses/"+gpt, respond)
		p.adjust = func(_, theirs object) { // nothing is stored, so Godspeed names no item
			walk(theirs["input"], func(o object) {
				delete(o, "id")
				delete(o, "status")
			})
		}
		p.check(t, false)
	}
}

func respond(t *testing.T, c openai.Client) client {
	message := func(role responses.EasyInputMessageRole, content responses.EasyInputMessageContentUnionParam) responses.ResponseInputItemUnionParam {
		return responses.ResponseInputItemUnionParam{OfMessage: &responses.EasyInputMessageParam{Type: "message", Role: role, Content: content}}
	}
	params := responses.ResponseNewParams{
		Model: gpt, Store: openai.Bool(false), MaxOutputTokens: openai.Int(maxOutput), Instructions: openai.String(system),
		Include:   []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent},
		Reasoning: shared.ReasoningParam{Effort: shared.ReasoningEffortMedium, Summary: shared.ReasoningSummaryAuto},
		Tools: []responses.ToolUnionParam{{OfFunction: &responses.FunctionToolParam{
			Name: "read", Description: openai.String(description), Parameters: parse[object](schemaJSON), Strict: openai.Bool(false)}}},
	}
	input := &params.Input.OfInputItemList
	*input = append(*input, message("user", responses.EasyInputMessageContentUnionParam{OfInputItemContentList: responses.ResponseInputMessageContentListParam{
		{OfInputImage: &responses.ResponseInputImageParam{ImageURL: openai.String(pngURL), Detail: responses.ResponseInputImageDetailAuto}},
		{OfInputFile: &responses.ResponseInputFileParam{Filename: openai.String("document.pdf"), FileData: openai.String(pdfURL)}},
		{OfInputText: &responses.ResponseInputTextParam{Text: prompt}}}}))
	return func() (d decoded, err error) {
		var r responses.Response
		stream := c.Responses.NewStreaming(t.Context(), params)
		for stream.Next() {
			r = stream.Current().Response
		}
		if stream.Err() != nil {
			return d, stream.Err()
		}
		for _, item := range r.Output {
			switch item := item.AsAny().(type) {
			case responses.ResponseReasoningItem:
				d.Thinking = item.Summary[0].Text
				*input = append(*input, responses.ResponseInputItemUnionParam{OfReasoning: new(item.ToParam())})
			case responses.ResponseOutputMessage:
				d.Text = item.Content[0].Text
				*input = append(*input, message("assistant", responses.EasyInputMessageContentUnionParam{OfString: openai.String(d.Text)}))
			case responses.ResponseFunctionToolCall:
				d.CallID, d.Name, d.Args = item.CallID, item.Name, parse[any](item.Arguments)
				answer := responses.ResponseInputItemFunctionCallOutputParam{CallID: openai.String(item.CallID)}
				answer.Output.OfString = openai.String(result)
				*input = append(*input, responses.ResponseInputItemUnionParam{OfFunctionCall: new(item.ToParam())},
					responses.ResponseInputItemUnionParam{OfFunctionCallOutput: &answer})
			}
		}
		u := r.Usage
		d.Usage = model.Usage{Input: int(u.InputTokens), Output: int(u.OutputTokens),
			CacheRead: int(u.InputTokensDetails.CachedTokens), CacheWrite: int(u.InputTokensDetails.CacheWriteTokens)}
		d.Truncated = r.Status == responses.ResponseStatusIncomplete
		return d, nil
	}
}
