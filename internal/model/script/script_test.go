package script_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"godspeed/internal/model/script"
)

func TestInvalidHistoriesAreRefused(t *testing.T) {
	const (
		user   = `{"role":"user","content":"Go."}`
		call   = `{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"a","arguments":"{}"}}]}`
		result = `{"role":"tool","tool_call_id":"1","content":"ok"}`
		use    = `{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"a","input":{}}]}`
		text   = `{"type":"text","text":"Go."}`
		answer = `{"type":"tool_result","tool_use_id":"1","content":"ok"}`
	)
	blocks := func(list ...string) string { return `{"role":"user","content":[` + strings.Join(list, ",") + `]}` }
	for _, c := range []struct {
		path, refused string
		messages      []string
	}{
		{"/v1/chat/completions", "", []string{user, user, call, result, user}},
		{"/v1/chat/completions", "no result", []string{user, call, user}},
		{"/v1/chat/completions", "no open call", []string{user, result}},
		{"/v1/chat/completions", "ID of its own", []string{user, call, result, call, result}},
		{"/api/chat", "empty", []string{user, `{"role":"assistant","content":""}`, user}},
		{"/api/chat", "must end", []string{user, call}},
		{"/v1/messages", "", []string{user, use, blocks(answer, text)}},
		{"/v1/messages", "no result", []string{user, use, blocks(text, answer)}},
		{"/v1/messages", "empty", []string{blocks()}},
		{"/v1/messages", "empty", []string{blocks(text, `{"type":"text","text":" "}`)}},
	} {
		s := script.Start(script.Turn{Text: "Yes."})
		resp, err := http.Post(s.URL+c.path, "application/json", strings.NewReader(`{"messages":[`+strings.Join(c.messages, ",")+`]}`))
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		if got := s.Requests()[0].Refused; (resp.StatusCode == http.StatusOK) != (c.refused == "") || !strings.Contains(got, c.refused) {
			t.Errorf("%s: got %d %q, want %q", c.messages, resp.StatusCode, got, c.refused)
		}
		s.Close()
	}
}

func TestArgumentsInJSON(t *testing.T) {
	var turn script.Turn
	err := json.Unmarshal([]byte(`{"calls":[{"name":"a","args":{"x":1}},{"name":"b","args":"{\"x"}]}`), &turn)
	if err != nil || turn.Calls[0].Args != `{"x":1}` || turn.Calls[1].Args != `{"x` {
		t.Errorf("got %+v, %v", turn, err)
	}
}
