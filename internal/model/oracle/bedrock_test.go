package oracle

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/auth/bearer"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"godspeed/internal/model"
)

const arn = "arn:aws:bedrock:eu-west-3:1:inference-profile/eu.anthropic.claude-haiku-4-5-20251001-v1:0"

func TestBedrock(t *testing.T) {
	for _, id := range []string{"us.anthropic.claude-haiku-4-5-20251001-v1:0", arn} {
		pair{
			name: "bedrock/" + id, headers: []string{"Authorization"},
			env: func(url string) map[string]string {
				return map[string]string{"AWS_BEDROCK_RUNTIME_ENDPOINT": url, "AWS_REGION_NAME": "eu-west-3", "AWS_BEARER_TOKEN_BEDROCK": key}
			},
			sdk: func(t *testing.T, url string) client { return converse(t, id, url) },
			failure: func(err error) (int, string) {
				return as[*smithyhttp.ResponseError](err).HTTPStatusCode(), as[smithy.APIError](err).ErrorMessage()
			},
		}.check(t, false)
	}
}

// TestSignatureV4 has the SDK's signer sign the request that arrived.
func TestSignatureV4(t *testing.T) {
	keys := aws.Credentials{AccessKeyID: "id", SecretAccessKey: key, SessionToken: "session"}
	signatures := make(chan [2]string, 1)
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sum := sha256.Sum256(body)
		at, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
		again, _ := http.NewRequest(r.Method, "http://"+r.Host+r.RequestURI, nil)
		_ = v4.NewSigner().SignHTTP(r.Context(), keys, again, hex.EncodeToString(sum[:]), "bedrock", "eu-west-3", at)
		signatures <- [2]string{r.Header.Get("Authorization"), again.Header.Get("Authorization")}
		w.WriteHeader(http.StatusForbidden)
	}))
	defer s.Close()
	_, _ = pair{name: "bedrock/" + arn, env: func(url string) map[string]string {
		return map[string]string{"AWS_BEDROCK_RUNTIME_ENDPOINT": url,
			"AWS_ACCESS_KEY_ID": keys.AccessKeyID, "AWS_SECRET_ACCESS_KEY": keys.SecretAccessKey, "AWS_SESSION_TOKEN": keys.SessionToken}
	}}.ours(t, s.URL)()
	if got := <-signatures; got[0] != got[1] || got[0] == "" {
		t.Errorf("ours: %s\n SDK: %s", got[0], got[1])
	}
}

// plainHTTP lets the SDK, which sends a bearer key over HTTPS alone, reach the loopback server.
type plainHTTP struct{}

func (plainHTTP) Do(r *http.Request) (*http.Response, error) {
	// The SDK closes its body when the answer starts, which can cut the stream of a server this quick.
	body, _ := io.ReadAll(r.Body)
	r.URL.Scheme, r.Body = "http", io.NopCloser(bytes.NewReader(body))
	return http.DefaultClient.Do(r)
}

func converse(t *testing.T, id, url string) client {
	c := bedrockruntime.New(bedrockruntime.Options{
		Region: "eu-west-3", BaseEndpoint: new("https" + url[len("http"):]), HTTPClient: plainHTTP{}, Retryer: aws.NopRetryer{},
		AuthSchemePreference: []string{"httpBearerAuth"}, BearerAuthTokenProvider: bearer.StaticTokenProvider{Token: bearer.Token{Value: key}},
	})
	point := types.CachePointBlock{Type: types.CachePointTypeDefault}
	params := &bedrockruntime.ConverseStreamInput{
		ModelId: &id, InferenceConfig: &types.InferenceConfiguration{MaxTokens: aws.Int32(maxOutput)},
		AdditionalModelRequestFields: document.NewLazyDocument(object{"thinking": object{"type": "enabled", "budget_tokens": budget}}),
		System:                       []types.SystemContentBlock{&types.SystemContentBlockMemberText{Value: system}, &types.SystemContentBlockMemberCachePoint{Value: point}},
		ToolConfig: &types.ToolConfiguration{Tools: []types.Tool{&types.ToolMemberToolSpec{Value: types.ToolSpecification{Name: new("read"), Description: new(description),
			InputSchema: &types.ToolInputSchemaMemberJson{Value: document.NewLazyDocument(parse[object](schemaJSON))}}}}},
		Messages: []types.Message{{Role: types.ConversationRoleUser, Content: []types.ContentBlock{
			&types.ContentBlockMemberImage{Value: types.ImageBlock{Format: types.ImageFormatPng, Source: &types.ImageSourceMemberBytes{Value: png}}},
			&types.ContentBlockMemberDocument{Value: types.DocumentBlock{Format: types.DocumentFormatPdf, Name: new("document 0-1"), Source: &types.DocumentSourceMemberBytes{Value: pdf}}},
			&types.ContentBlockMemberText{Value: prompt}, &types.ContentBlockMemberCachePoint{Value: point}}}},
	}
	return func() (decoded, error) {
		out, err := c.ConverseStream(t.Context(), params)
		if err != nil {
			return decoded{}, err
		}
		defer out.GetStream().Close()
		d, signature, args := collect(out.GetStream().Events())
		must(t, out.GetStream().Err())
		d.Args = parse[any](args)
		params.Messages = append(params.Messages, types.Message{Role: types.ConversationRoleAssistant, Content: []types.ContentBlock{
			&types.ContentBlockMemberReasoningContent{Value: &types.ReasoningContentBlockMemberReasoningText{Value: types.ReasoningTextBlock{Text: &d.Thinking, Signature: &signature}}},
			&types.ContentBlockMemberText{Value: d.Text},
			&types.ContentBlockMemberToolUse{Value: types.ToolUseBlock{ToolUseId: &d.CallID, Name: &d.Name, Input: document.NewLazyDocument(d.Args)}},
		}}, types.Message{Role: types.ConversationRoleUser, Content: []types.ContentBlock{
			&types.ContentBlockMemberToolResult{Value: types.ToolResultBlock{ToolUseId: &d.CallID,
				Content: []types.ToolResultContentBlock{&types.ToolResultContentBlockMemberText{Value: result}}}},
			&types.ContentBlockMemberCachePoint{Value: point},
		}})
		return d, nil
	}
}

func collect(events <-chan types.ConverseStreamOutput) (d decoded, signature, args string) {
	for event := range events {
		switch e := event.(type) {
		case *types.ConverseStreamOutputMemberContentBlockStart:
			use := e.Value.Start.(*types.ContentBlockStartMemberToolUse).Value
			d.CallID, d.Name = *use.ToolUseId, *use.Name
		case *types.ConverseStreamOutputMemberContentBlockDelta:
			switch delta := e.Value.Delta.(type) {
			case *types.ContentBlockDeltaMemberText:
				d.Text += delta.Value
			case *types.ContentBlockDeltaMemberToolUse:
				args += *delta.Value.Input
			case *types.ContentBlockDeltaMemberReasoningContent:
				switch r := delta.Value.(type) {
				case *types.ReasoningContentBlockDeltaMemberText:
					d.Thinking += r.Value
				case *types.ReasoningContentBlockDeltaMemberSignature:
					signature += r.Value
				}
			}
		case *types.ConverseStreamOutputMemberMessageStop:
			d.Truncated = e.Value.StopReason == types.StopReasonMaxTokens
		case *types.ConverseStreamOutputMemberMetadata:
			u := e.Value.Usage
			d.Usage = model.Usage{Input: int(*u.TotalTokens - *u.OutputTokens), Output: int(*u.OutputTokens),
				CacheRead: int(*u.CacheReadInputTokens), CacheWrite: int(*u.CacheWriteInputTokens)}
		}
	}
	return d, signature, args
}
