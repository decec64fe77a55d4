//go:build unix

package main_test

import (
	"strings"
	"testing"

	"godspeed/internal/model/script"
)

func searchCode(query string) script.Call { return call("code_search", "query", query) }

func TestFindingThings(t *testing.T) {
	w := newWorld(t)
	token := "ghp_" + "x7Kq2Lm9Zt4Vb8Nc1Rw5Yd3Hf6Js0Pg2Ua9E"
	w.write("app/config.py", "TOKEN = '"+token+"'\n\ndef load_config(path):\n    return open(path).read()\n")
	w.write("app/main.py", "from config import load_config\n\nload_config('x')\n")
	w.write("payroll/config.py", "def load_salaries(): pass\n")
	w.write("old/config.py", "def load_relic(): pass\n")
	w.write(".env", "LOAD_CONFIG=envword\n")
	w.settings("context:\n  exclude: [old/]\n")
	w.commit()

	w.play(nil, readFile("README"))
	w.wantNoFile("~/.godspeed/index")
	has(t, w.play(nil, searchCode("salaries"))[0], "payroll/config.py:1")

	w.settings("context:\n  exclude: [old/]\npermissions:\n  deny: ['file_read(payroll/*)']\n")
	results := w.play(nil,
		script.Call{Name: "more_tools", Args: `{"name":"repo_map","arguments":{}}`},
		call("search_code", "query", "loadConfig"),
		call("traceback_analyzer", "traceback", "  File \"payroll/config.py\", line 1, in f\n  File \".env\", line 1\n  File \"app/config.py\", line 4, in load_config\nOSError: no"),
		searchCode("TOKEN salaries relic envword"),
		editFile("app/main.py", "load_config('x')", "def fresh_start(): pass"),
		searchCode("fresh start"),
	)
	has(t, results[0], "app/config.py\n", "3: def load_config(path)")
	equal(t, "the definition leads", strings.HasPrefix(results[1], "app/config.py:3  load_config\n"), true)
	has(t, results[2], "1 in the project", "> 4\t    return open(path)")
	has(t, results[3], "TOKEN = '[REDACTED")
	has(t, results[5], "app/main.py:3  fresh_start")
	lacks(t, strings.Join(results, "\n"), token, "salaries", "relic", "envword")
	lacks(t, w.stored("index/*"), token, "payroll", "load_config", ".env")
	equal(t, "changes", w.git("status", "--porcelain", "--ignored"), " M app/main.py\n")

	lacks(t, w.play(flags("--permission-mode", "yolo"), searchCode("envword"))[0], "envword")
}

func TestReindex(t *testing.T) {
	w := newWorld(t)
	w.write("a.go", "package a\n\nfunc Needle() {}\n")
	w.settings("auto_index: false\n")
	has(t, w.play(nil, searchCode("needle"))[0], "auto_index is off", "/reindex")
	w.interactive().typed("/reindex", "Indexed 2 files.").say("/exit").ends(0)
	has(t, w.play(nil, searchCode("needle"))[0], "a.go:3  Needle")
}
