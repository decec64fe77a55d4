package provider_test

import (
	"testing"

	"godspeed/internal/model"
	"godspeed/internal/model/script"
)

var (
	png = model.Media{Type: "image/png", Data: []byte("png")}
	pdf = model.Media{Type: "application/pdf", Data: []byte("%PDF")}
)

func attached() *model.Request {
	return request(&model.Message{Role: model.User, Text: "See these.", Media: []model.Media{png, pdf}})
}

func TestMediaOrAStandIn(t *testing.T) {
	for name, shown := range map[string]int{
		"claude-sonnet-4-6": 2, "gpt-4o": 2, "openai/responses/gpt-4o": 2, "gemini-2.5-pro": 2, "azure/gpt-5": 2,
		"bedrock/us.anthropic.claude-opus-5": 2, "vertex_ai/claude-haiku-4-5": 2, "ollama/fake": 1, "openai/o3-mini": 0, "deepseek/deepseek-v4-pro": 0,
	} {
		s := serve(t, script.Turn{Calls: []script.Call{read}}, script.Turn{Text: "Yes."})
		m, req, notices := open(t, name, at(s.URL)), attached(), 0
		for range 2 {
			_, got := turn(t, m, req)
			notices += len(got.notices)
		}
		got := s.Requests()[1].Messages[0]
		if got.Images != shown || (notices == 1) != (shown < 2) || len(req.Messages[0].Media) != 2 {
			t.Errorf("%s: %d notices, got %+v", name, notices, got)
		}
		if shown < 2 {
			wantIn(t, got.Text, "(application/pdf, 4 bytes) is left out", "See these.")
		}
	}
}

func TestRefusedMediaCostOneRetry(t *testing.T) {
	s := serve(t, script.Turn{Status: 400, Text: "unknown variant `image_url`"}, script.Turn{Calls: []script.Call{read}}, script.Turn{Text: "Yes."})
	m, req := open(t, "openai/fake", at(s.URL)), attached()
	_, got := turn(t, m, req)
	turn(t, m, req)
	wantIn(t, got.notices, "without the attachments")
	wantIn(t, s.Requests()[0].Body, `"image_url"`, `"file_data":"data:application/pdf;base64,`)
	wantIn(t, s.Requests()[2].Body, "is left out", "!base64")
}

func TestMediaStayIfTheyWereNotTheCause(t *testing.T) {
	refusal := script.Turn{Status: 400, Text: "bad tool file_read"}
	s := serve(t, refusal, refusal, script.Turn{Text: "Yes."})
	m, req := open(t, "openai/fake", at(s.URL)), attached()
	wantIn(t, failure(t, m, req), "bad tool")
	turn(t, m, req)
	wantIn(t, s.Requests()[2].Body, `"image_url"`)
}
