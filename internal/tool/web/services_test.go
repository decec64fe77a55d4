package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"godspeed/internal/tool"
	"godspeed/internal/tool/tooltest"
)

// ask runs a tool against a server with one answer. It returns the result or
// the error as text, and the request, if one was made.
func ask(t *testing.T, build func(string) tool.Tool, args string, status int, body string) (string, *http.Request) {
	t.Helper()
	var request *http.Request
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request = r
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	host := tooltest.New(t, t.TempDir())
	host.Secrets = regexp.MustCompile(`open sesame|swordfish`)
	result, err := host.Run(t.Context(), build(server.URL), strings.ReplaceAll(args, "SITE", server.URL))
	server.Close()
	if err != nil {
		return "error: " + err.Error(), request
	}
	return result.Text, request
}

func TestNoCacheAsksForAFreshCopy(t *testing.T) {
	for args, want := range map[string]string{`{"url":"SITE"}`: "", `{"url":"SITE","no_cache":true}`: "no-cache"} {
		_, r := ask(t, func(string) tool.Tool { return Fetch() }, args, 200, "page")
		if got := r.Header.Get("Cache-Control"); got != want {
			t.Errorf("%s: sent %q", args, got)
		}
	}
}

func result(class, href, title, snippet string) string {
	return fmt.Sprintf(`<div class="result results_links %s "><div class="links_main result__body"><h2 class="result__title">
		<a rel="nofollow" class="result__a" href="%s">%s</a></h2>%s</div></div>`, class, href, title, snippet)
}

func TestSearchListsResults(t *testing.T) {
	page := result("result--ad", "https://ads.invalid/", "Buy", "") +
		result("web-result", "//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.invalid%2Fx%3Fy%3D1%26z%3D2&amp;rut=00", "List&lt;T&gt;", "<a class=result__snippet>An <b>anomaly</b>\n modal\x1b[2J</a>") +
		result("web-result", "javascript:void(0)", "Script", "") +
		result("web-result", "https://b.invalid/", "Bare", "")
	got, r := ask(t, Search, `{"query":" c++ & é "}`, 200, page)
	if want := "1. List<T>\n   https://a.invalid/x?y=1&z=2\n   An anomaly modal\n2. Bare\n   https://b.invalid/\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if r.URL.Path != "/html/" || r.FormValue("q") != "c++ & é" {
		t.Errorf("asked %s", r.URL)
	}
	many := strings.Repeat(result("", "https://a.invalid/", strings.Repeat("long ", 999), ""), 40)
	for args, want := range map[string]int{`{"query":"a"}`: 8, `{"query":"a","max_results":2}`: 2, `{"query":"a","max_results":99}`: 20} {
		if got, _ := ask(t, Search, args, 200, many); strings.Count(got, "https://") != want || len(got) > want*250 {
			t.Errorf("%s: got %q", args, got)
		}
	}
}

func TestFailuresAreNotEmptyAnswers(t *testing.T) {
	const query, ticker = `{"query":"a"}`, `{"ticker":"a"}`
	for _, c := range []struct {
		build      func(string) tool.Tool
		args       string
		status     int
		body, want string
	}{
		{Search, query, 200, `<div class="result result--no-result"><span class="no-results"></span></div>`, "No results"},
		{Search, query, 200, `<div class="anomaly-modal__title"></div>`, "error: DuckDuckGo answered with a challenge"},
		{Search, query, 202, "", "error: DuckDuckGo answered with a challenge"},
		{Search, query, 403, "", "error: DuckDuckGo answered HTTP 403"},
		{Search, query, 200, "<p>Sign in to this network", "error: DuckDuckGo's answer is not"},
		{StockPrice, ticker, 404, `{"chart":{"result":null,"error":{"code":"Not Found"}}}`, "Yahoo has no price for A;"},
		{StockPrice, ticker, 200, `{"chart":{"result":[{"meta":{}}]}}`, "Yahoo has no price for A;"},
		{StockPrice, ticker, 429, "Too Many Requests", "HTTP 429"},
		{StockPrice, ticker, 200, "<html>", "not a chart"},
	} {
		if got, _ := ask(t, c.build, c.args, c.status, c.body); !strings.Contains(got, c.want) {
			t.Errorf("%d %s: got %q, want %q", c.status, c.body, got, c.want)
		}
	}
}

func TestBadArgumentsAreNotSent(t *testing.T) {
	for args, want := range map[string]string{
		`{"query":" "}`: "empty", `{"query":"why open sesame fails"}`: "holds a secret",
		`{"ticker":"swordfish"}`: "is a secret", `{"ticker":"A/../B"}`: "not a ticker", `{"ticker":".."}`: "not a ticker", `{"ticker":"A, B"}`: "not a ticker",
	} {
		build := Search
		if strings.Contains(args, "ticker") {
			build = StockPrice
		}
		if got, r := ask(t, build, args, 200, ""); r != nil || !strings.Contains(got, want) {
			t.Errorf("%s: got %q after request %v", args, got, r)
		}
	}
}

func TestStockPriceReportsAChart(t *testing.T) {
	const chart = `{"chart":{"result":[{"meta":{"currency":"USD","longName":"An Index","timezone":"EST","gmtoffset":-18000,"priceHint":2,
		"regularMarketTime":1705957200,"regularMarketPrice":110,"chartPreviousClose":100},"timestamp":[%s],"indicators":{"quote":[{"close":[%s]}]}}]}}`
	got, r := ask(t, StockPrice, `{"ticker":"^idx"}`, 200, fmt.Sprintf(chart, "1705588200,1705674600,1705933800", "104.3000031,null,110"))
	want := "^IDX An Index\nPrice: 110.00 USD at 2024-01-22 16:00 EST\nChange over 5d: +10.00 (+10.00%) from 100.00\nCloses:\n2024-01-18 104.30\n2024-01-22 110.00"
	if got != want || r.RequestURI != "/v8/finance/chart/%5EIDX?interval=1d&range=5d" {
		t.Errorf("asked %s, got %q", r.RequestURI, got)
	}
	got, _ = ask(t, StockPrice, `{"ticker":"A","period":"5y"}`, 200, fmt.Sprintf(chart, strings.Repeat("1,", 999)+"1", "1,"+strings.Repeat("2,", 998)+"3"))
	if !strings.Contains(got, "(30 of 1000, evenly spaced):\n1969-12-31 1.00") || !strings.HasSuffix(got, " 3.00") || strings.Count(got, "\n") != 33 {
		t.Errorf("got %q", got)
	}
}
