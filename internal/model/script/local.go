package script

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Installed is a model that the server has in its role as Ollama.
type Installed struct {
	Name    string // with its tag
	Window  int    // 32768 unless it is set
	NoTools bool
}

// Install replaces the installed models. At first there is one, fake:latest.
func (s *Server) Install(models ...Installed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.models = slices.Clone(models)
}

// Models returns the installed models, pulled ones included.
func (s *Server) Models() []Installed {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.models)
}

func (s *Server) tags(w http.ResponseWriter) {
	var list []string
	for _, m := range s.Models() {
		list = append(list, fmt.Sprintf(`{"name":%s,"size":1000000}`, quote(m.Name)))
	}
	stream{w}.line(`{"models":[%s]}`, strings.Join(list, ","))
}

func (s *Server) show(w http.ResponseWriter, body []byte) {
	name := modelName(body)
	for _, m := range s.Models() {
		if m.Name != name {
			continue
		}
		abilities := `"completion","tools","vision"`
		if m.NoTools {
			abilities = `"completion"`
		}
		stream{w}.line(`{"capabilities":[%s],"model_info":{"general.architecture":"llama","llama.context_length":%d,`+
			`"llama.block_count":1,"llama.embedding_length":64,"llama.attention.head_count":1}}`, abilities, cmp.Or(m.Window, 32768))
		return
	}
	fail(w, "/api/show", http.StatusNotFound, fmt.Sprintf("model '%s' not found", name))
}

// props is what marks a llama.cpp server. It has tools unless the first installed model lacks them.
func (s *Server) props(w http.ResponseWriter) {
	models := s.Models()
	stream{w}.line(`{"model_alias":"fake","default_generation_settings":{"n_ctx":16384},"chat_template_caps":{"supports_tools":%t}}`,
		len(models) == 0 || !models[0].NoTools)
}

func (s *Server) pull(w http.ResponseWriter, body []byte) {
	out := stream{w}
	out.line(`{"status":"pulling manifest"}`)
	for done := 0; done <= 1000; done += 250 {
		out.line(`{"status":"pulling weights","total":1000,"completed":%d}`, done)
	}
	s.mu.Lock()
	s.models = append(s.models, Installed{Name: modelName(body)})
	s.mu.Unlock()
	out.line(`{"status":"success"}`)
}

func (s *Server) delete(w http.ResponseWriter, body []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.models)
	if s.models = slices.DeleteFunc(s.models, func(m Installed) bool { return m.Name == modelName(body) }); len(s.models) == before {
		fail(w, "/api/delete", http.StatusNotFound, "model not found")
	}
}

func modelName(body []byte) string {
	var req struct{ Model string }
	_ = json.Unmarshal(body, &req) // no model has the empty name
	if !strings.Contains(req.Model, ":") {
		return req.Model + ":latest"
	}
	return req.Model
}
