package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"godspeed/internal/tool"
	"godspeed/internal/tool/tooltest"
)

func get(t *testing.T, status int, contentType, body string) (tool.Result, error) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = []string{contentType}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	defer server.Close()
	result, err := tooltest.Run(t, t.TempDir(), Fetch(), `{"url":"`+server.URL+`/docs/page"}`)
	result.Text = strings.ReplaceAll(result.Text, server.URL, "SITE")
	return result, err
}

func TestBodiesBecomeText(t *testing.T) {
	ascii := strings.Repeat("a", 1100)
	for name, c := range map[string]struct{ contentType, body, want string }{
		"html": {
			"text/html", `<style>p{}</style><script>x()</script><h1>A</h1><p>snake_case <a href="next">on</a><img src="data:image/png;base64,AAAA"></p><pre><code>a &lt; b</code></pre>`,
			"# A\n\nsnake_case [on](SITE/docs/next)\n\n```\na < b\n```",
		},
		"table":          {"text/html", "<table><tr><th>a<th>b<tr><td>1<td>2</table>", "| a | b |\n|---|---|\n| 1 | 2 |"},
		"angle brackets": {"text/html", "<p>List&lt;T&gt; &amp; more</p>", "List<T> & more"},
		"json":           {"application/json", `{"a": "<b>é</b>"}`, `{"a": "<b>é</b>"}`},
		"html as text":   {"text/plain", "<h1>A</h1>\r\n", "<h1>A</h1>\n"},
		"no type":        {"", "<html><h2>A</h2>", "## A"},
		"header charset": {"text/plain; charset=ISO-8859-1", "caf\xe9", "café"},
		"meta charset":   {"text/html", "<meta charset=shift_jis><p>\x93\xfa\x96\x7b", "日本"},
		"late utf-8":     {"text/html", "<p>" + ascii + "é", ascii + "é"},
		"utf-16":         {"text/plain", "\xff\xfeh\x00i\x00", "hi"},
	} {
		if got, err := get(t, 200, c.contentType, c.body); err != nil || got.Text != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got.Text, err, c.want)
		}
	}
}

func TestFailuresAreNamed(t *testing.T) {
	if got, _ := get(t, 404, "text/plain", "no such page"); !got.IsError || got.Text != "HTTP 404 Not Found\nno such page" {
		t.Errorf("got %+v", got)
	}
	if _, err := get(t, 200, "application/pdf", "%PDF-1.7"); err == nil || !strings.Contains(err.Error(), "application/pdf") {
		t.Errorf("got %v", err)
	}
	for url, want := range map[string]string{
		"": "not an http", "file:///a.txt": "not an http", "https://a b/": "give a URL",
		"https://good.invalid@other.invalid/": "user name",
	} {
		if _, err := Fetch().Prepare(nil, []byte(`{"url":"`+url+`"}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", url, err, want)
		}
	}
}

func TestTheHostIsDeclared(t *testing.T) {
	for url, want := range map[string]string{"Example.invalid/a": "example.invalid:443", "HTTP://[::1]:8080": "[::1]:8080"} {
		action, err := Fetch().Prepare(nil, []byte(`{"url":"`+url+`"}`))
		if err != nil || strings.Join(action.Effects.Hosts, " ") != want {
			t.Errorf("%s: got %+v, %v", url, action, err)
		}
	}
}

func TestALongPageIsBoundedAndSaved(t *testing.T) {
	got, err := get(t, 200, "text/plain", strings.Repeat("123456789\n", maxBody/5))
	saved := regexp.MustCompile(`is in (.*); go on with file_read at offset 3001\.]\n\[Only the first 5 MiB`).FindStringSubmatch(got.Text)
	if err != nil || saved == nil || len(got.Text) > maxShown+500 {
		t.Fatalf("%v: %d bytes that end %q", err, len(got.Text), got.Text[max(len(got.Text)-300, 0):])
	}
	if info, err := os.Stat(saved[1]); err != nil || info.Size() != maxBody {
		t.Errorf("saved %v, %v", info, err)
	}
}
