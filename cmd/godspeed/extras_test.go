package main_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	_ "modernc.org/sqlite"

	"godspeed/internal/model/script"
)

// viaGateway is call, made through more_tools.
func viaGateway(name string, pairs ...string) script.Call {
	return script.Call{Name: "more_tools", Args: fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, call(name, pairs...).Args)}
}

// cannedSite is a server with an answer for each path. It counts the requests for each.
func cannedSite(t *testing.T, answers map[string]string) (*httptest.Server, map[string]*atomic.Int32) {
	hits, mux := map[string]*atomic.Int32{}, http.NewServeMux()
	for path, answer := range answers {
		count := new(atomic.Int32)
		hits[path] = count
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			count.Add(1)
			fmt.Fprint(w, answer)
		})
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server, hits
}

func TestWebSearchAndStockPrice(t *testing.T) {
	w, password := newWorld(t), "hunter2 "+"Xq81zLmPw0"
	server, hits := cannedSite(t, map[string]string{
		"/html/":                 `<div class="result"><a class="result__a" href="https://a.invalid/">A page</a></div>`,
		"/v8/finance/chart/ACME": `{"chart":{"result":[{"meta":{"currency":"USD","regularMarketPrice":12.5}}]}}`,
	})
	w.setenv("DUCKDUCKGO_BASE_URL="+server.URL, "YAHOO_FINANCE_BASE_URL="+server.URL)
	w.write(".env", "DB_PASSWORD='"+password+"'\n")
	search, price := viaGateway("web_search", "query", "a page"), viaGateway("stock_price", "ticker", "acme")
	for _, result := range w.play(nil, search, price) {
		has(t, result, "Denied", "network.allow")
	}
	w.settings("network: {allow: ['" + server.Listener.Addr().String() + "']}")
	results := w.play(nil, search, price, viaGateway("web_search", "query", "why is "+password+" refused"))
	has(t, results[0], "1. A page\n   https://a.invalid/")
	has(t, results[1], "Price: 12.50 USD")
	has(t, results[2], "not sent")
	equal(t, "searches", hits["/html/"].Load(), 1)
}

func TestDBQueryReadsADatabaseInUse(t *testing.T) {
	w, password := newWorld(t), "hunter2"+"Xq81zLmPw0"
	w.write(".env", "DB_PASSWORD="+password+"\n")
	w.write("~/other.db", "")
	db, err := sql.Open("sqlite", w.path("app.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec("PRAGMA journal_mode=wal; CREATE TABLE notes(body); INSERT INTO notes VALUES ('first'), (?)", strings.Repeat(".", 490)+password); err != nil {
		t.Fatal(err)
	}
	query := func(path, sql string) script.Call { return viaGateway("db_query", "path", path, "query", sql) }
	results := w.play(nil,
		query("app.db", "DELETE FROM notes"), query("app.db", "SELECT * FROM notes"), query(".env", "SELECT 1"), query("~/other.db", "SELECT 1"),
	)
	has(t, results[0], "only reads")
	has(t, results[1], "body\nfirst\n", "[REDACTED", "(2 rows)")
	lacks(t, results[1], password[:5])
	has(t, results[2], "Denied", "protected")
	has(t, results[3], "Denied", "outside the workspace")
	w.settings("permissions: {deny: ['file_read(app.db)']}")
	has(t, w.play(nil, query("app.db", "SELECT 1"))[0], "Denied", "the rule")
}

func TestOllamaToolAsksBeforeItChangesAnything(t *testing.T) {
	w := newWorld(t)
	server, hits := cannedSite(t, map[string]string{
		"/api/tags": `{"models":[{"name":"tiny:1b"}]}`, "/api/show": `{"details":{"family":"llama"}}`, "/api/pull": `{"status":"success"}`, "/api/delete": "",
	})
	w.setenv("OLLAMA_HOST=" + server.URL)
	w.settings("network: {allow: ['*']}")
	pull, remove := viaGateway("ollama", "action", "pull", "model", "tiny:1b"), viaGateway("ollama", "action", "delete", "model", "tiny:1b")
	results := w.play(nil, viaGateway("ollama_manager", "action", "list"), viaGateway("ollama", "action", "show", "model", "tiny:1b"), pull, remove)
	has(t, results[0], "tiny:1b")
	has(t, results[1], "llama")
	has(t, results[2], "Denied", "outside the workspace")
	has(t, results[3], "Denied", "outside the workspace")
	equal(t, "changes", hits["/api/pull"].Load()+hits["/api/delete"].Load(), 0)

	w.settings("permissions: {allow: ['*', 'file_write(~/.ollama/models)']}")
	has(t, w.play(nil, pull)[0], "Denied", "ollama pull tiny:1b")
	has(t, w.play(flags("--permission-mode", "strict", "--auto-approve", "all"), pull)[0], "strict mode refuses")

	w.settings("permissions: {allow: ['ollama(pull *)']}")
	has(t, w.play(flags("--plan"), pull)[0], "plan mode")
	results = w.play(nil, pull, remove)
	has(t, results[0], "Downloaded tiny:1b")
	has(t, results[1], "Denied")
	has(t, w.play(flags("--auto-approve", "all"), remove)[0], "Deleted tiny:1b")
	equal(t, "deletions", hits["/api/delete"].Load(), 1)
}

func TestSystemOptimizerShowsNoArguments(t *testing.T) {
	w := newWorld(t)
	result := w.play(nil, script.Call{Name: "more_tools", Args: `{"name":"system_optimizer","arguments":{"mode":"recommend","top":50}}`})[0]
	has(t, result, "CPU: ", "Memory: ", "PID\tMEMORY", "Advice")
	lacks(t, result, "do the task", os.Args[0], "OPENAI")
}
