//go:build unix

package main_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"godspeed/internal/model/script"
)

// toolsOf04 gives each tool of Godspeed 0.4, then its other names, and its parameters. * marks a required one.
var toolsOf04 = map[string]string{
	"file_read read_file file-read":    "file_path* offset limit",
	"file_write write_file file-write": "file_path* content*",
	"file_edit edit_file file-edit":    "file_path* old_string* new_string* replace_all",
	"file_move":                        "source* destination* force",
	"diff_apply":                       "diff* dry_run",
	"notebook_edit":                    "file_path* action* cell_index content cell_type target_index",
	"image_read":                       "file_path*",
	"pdf_read":                         "file_path* pages",
	"glob_search glob":                 "pattern* path",
	"grep_search grep search":          "pattern* path glob context_lines",
	"repo_map":                         "path pattern max_depth",
	"code_search search_code":          "query* top_k",
	"shell":                            "command* timeout background",
	"background_check background":      "action* id",
	"git git_status":                   "action* message",
	"github":                           "action* title body base state labels number",
	"verify":                           "file_path*",
	"test_runner run_tests runTests runtests": "target framework",
	"coverage":              "target source min_percent",
	"complexity":            "target max_cc",
	"security_scan":         "target severity",
	"dep_audit":             "manager",
	"generate_tests":        "source_path* output_path",
	"traceback_analyzer":    "traceback*",
	"db_query":              "path* query*",
	"web_search":            "query* max_results",
	"web_fetch":             "url* no_cache",
	"tasks":                 "action* title description task_id status",
	"spawn_agent":           "task*",
	"ollama ollama_manager": "action* model",
	"stock_price":           "ticker* period",
	"system_optimizer":      "mode top sort_by",
}

// describe returns what more_tools says of each name.
func (w *world) describe(names ...string) []string {
	w.t.Helper()
	var calls []script.Call
	for _, name := range names {
		calls = append(calls, call("more_tools", "name", name))
	}
	w.model.Append(calling(calls...), saying("done"))
	w.run()
	return w.results()
}

// described returns the schema and the examples in a description.
func described(t *testing.T, description string) (schema *jsonschema.Schema, examples []string) {
	t.Helper()
	_, rest, _ := strings.Cut(strings.TrimSpace(description), "\nParameters: ")
	parts := strings.Split(rest, "\nExample: ")
	if err := json.Unmarshal([]byte(parts[0]), &schema); err != nil {
		t.Fatalf("%v in %s", err, description)
	}
	return schema, parts[1:]
}

func TestEveryToolOf04IsThere(t *testing.T) {
	w := newWorld(t)
	var names, proper, parameters []string
	for spellings, list := range toolsOf04 {
		for name := range strings.FieldsSeq(spellings) {
			names, proper, parameters = append(names, name), append(proper, strings.Fields(spellings)[0]), append(parameters, list)
		}
	}
	for i, description := range w.describe(names...) {
		if !strings.HasPrefix(description, proper[i]+": ") {
			t.Fatalf("%s is described as %s", names[i], description)
		}
		schema, _ := described(t, description)
		want := strings.Fields(parameters[i])
		for _, parameter := range want {
			if schema.Properties[strings.TrimSuffix(parameter, "*")] == nil {
				t.Errorf("%s lacks %s", names[i], parameter)
			}
		}
		for _, required := range schema.Required {
			if !slices.Contains(want, required+"*") {
				t.Errorf("%s now requires %s", names[i], required)
			}
		}
	}
}

func TestEveryToolIsNamedAndHasValidExamples(t *testing.T) {
	w := newWorld(t)
	var names []string
	for line := range strings.Lines(w.describe("")[0]) {
		name, _, _ := strings.Cut(line, ":")
		names = append(names, name)
	}
	if len(names) < len(toolsOf04) {
		t.Fatalf("only %q are listed", names)
	}
	first := w.model.Requests()[0]
	_, others, _ := strings.Cut(string(first.Body), " Tools: ")
	named := append(regexp.MustCompile(`\w+`).FindAllString(others[:strings.Index(others, ".")+1], -1), first.Tools...)
	names = append(names, "more_tools")
	for i, description := range w.describe(names...) {
		if !slices.Contains(named, names[i]) {
			t.Errorf("the first request does not name %s", names[i])
		}
		schema, examples := described(t, description)
		schema.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
		resolved, err := schema.Resolve(nil)
		if err != nil || len(examples) == 0 {
			t.Errorf("%s has %d examples, and its schema gives %v", names[i], len(examples), err)
			continue
		}
		for _, example := range examples {
			var args any
			if err = json.Unmarshal([]byte(example), &args); err == nil {
				err = resolved.Validate(args)
			}
			if err != nil {
				t.Errorf("%s %s: %v", names[i], example, err)
			}
		}
	}
}
