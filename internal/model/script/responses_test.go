package script_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"godspeed/internal/model/script"
)

func TestResponses(t *testing.T) {
	s := script.Start(script.Turn{Text: "Yes.", Calls: []script.Call{{Name: "b"}}})
	defer s.Close()
	post := func(last string) string {
		resp, err := http.Post(s.URL+"/v1/responses", "application/json", strings.NewReader(`{"instructions":"Be ","input":[
			{"role":"developer","content":[{"type":"input_text","text":"brief."}]},{"role":"user","content":"Go."},
			{"type":"function_call","call_id":"1","name":"a","arguments":"{}"},`+last+`]}`))
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		body, _ := io.ReadAll(resp.Body)
		return string(body)
	}
	if got := post(`{"role":"user","content":"Well?"}`); !strings.Contains(got, "has no result") {
		t.Error(got)
	}
	got := post(`{"type":"function_call_output","call_id":"1","output":"ok"}`)
	for _, want := range []string{`"text":"Yes."`, `"name":"b","arguments":"{}"`, "event: response.completed"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
	if r := s.Requests()[1]; r.System != "Be brief." || len(r.Messages) != 3 || r.Messages[2].Text != "ok" {
		t.Errorf("%q, %+v", r.System, r.Messages)
	}
}
