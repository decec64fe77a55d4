package main_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"godspeed/internal/model/script"
)

// site is a web server that redirects to its parameter "to", and otherwise shows a page.
type site struct {
	*httptest.Server
	host string
	hits atomic.Int32
}

func newSite(t *testing.T, page string) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.hits.Add(1)
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		fmt.Fprintf(w, "<h1>%s</h1><p>asked %s, referer %q", page, r.RequestURI, r.Referer())
	}))
	t.Cleanup(s.Close)
	s.host = s.Listener.Addr().String()
	return s
}

func (s *site) redirect(to string) string { return s.URL + "/?to=" + url.QueryEscape(to) }

func webFetch(url string) script.Call { return call("web_fetch", "url", url) }

func TestWebFetchNeedsALocalHostByName(t *testing.T) {
	w, s := newWorld(t), newSite(t, "Welcome")
	has(t, w.play(nil, webFetch(s.URL))[0], "Denied", "network.allow")
	lacks(t, strings.Join(w.lastRequest().Tools, " "), "web_fetch")
	has(t, w.play(flags("--auto-approve", "all"), webFetch(s.URL))[0], "this machine", s.host)
	w.settings("network: {allow: ['*']}")
	has(t, w.play(nil, webFetch(s.URL))[0], "this machine")
	equal(t, "requests", s.hits.Load(), 0)

	w.settings("network: {allow: ['" + s.host + "']}")
	has(t, w.play(nil, script.Call{Name: "more_tools", Args: `{"name":"web_fetch","arguments":{"url":"` + s.URL + `"}}`})[0], "# Welcome")
}

func TestWebFetchJudgesEachRedirect(t *testing.T) {
	w, first, named, other := newWorld(t), newSite(t, "First"), newSite(t, "Named"), newSite(t, "Other")
	w.settings(fmt.Sprintf("network: {allow: ['%s', '%s']}\npermissions: {deny: ['web_fetch(%s/admin*)']}", first.host, named.host, first.URL))
	results := w.play(nil,
		webFetch(first.redirect("/next")), webFetch(first.redirect(named.URL)), webFetch(first.redirect(other.URL)),
		webFetch(first.redirect("/admin")), webFetch(first.redirect("file:///README")),
	)
	has(t, results[0], "Redirected to "+first.URL+"/next", "# First")
	has(t, results[1], "# Named", `referer ""`)
	has(t, results[2], "redirect to "+other.URL+" was denied")
	has(t, results[3], "was denied", "the rule")
	has(t, results[4], "not an http")
	has(t, w.stored("audit/*.jsonl"), `"`+other.URL+`"`)
	has(t, w.play(flags("--auto-approve", "all"), webFetch(first.redirect(other.URL)))[0], "this machine")
	equal(t, "requests to the other host", other.hits.Load(), 0)
}

func TestWebFetchKeepsSecrets(t *testing.T) {
	password := "hunter2" + "Xq81zLmPw0"
	w, s := newWorld(t), newSite(t, "It is "+password)
	w.write(".env", "DB_PASSWORD="+password+"\n")
	w.settings("network: {allow: ['" + s.host + "']}")
	page := w.play(nil, webFetch(s.URL))[0]
	lacks(t, page, password)
	placeholder := regexp.MustCompile(`\[REDACTED:[^\]]*\]`).FindString(page)
	for _, leak := range []string{placeholder, url.QueryEscape(placeholder), password, "%68" + password[1:], "%68" + password[1:] + "&bad=%"} {
		has(t, w.play(nil, webFetch(s.URL+"/?q="+leak))[0], "not fetched")
	}
	equal(t, "requests", s.hits.Load(), 1)
}

func TestWebFetchUsesTheProxy(t *testing.T) {
	w, proxy := newWorld(t), newSite(t, "Proxied")
	w.setenv("HTTP_PROXY="+proxy.URL, "GODEBUG=netdns=go")
	// Go's resolver asks no server about a name in .onion, so only the proxy can know this one.
	has(t, w.play(flags("--auto-approve", "all"), webFetch("http://site.onion/a"))[0], "# Proxied", "asked http://site.onion/a")
}
