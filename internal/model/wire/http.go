// Package wire holds what the codecs share: the HTTP exchange, its errors and
// retries, messages encoded once, and the assembly of a streamed reply.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/openai/openai-go/v3/packages/ssestream"
)

// drainTimeout bounds the wait for the end of a response that has said all it
// has to say. Only a response read to its end frees its connection for reuse.
const drainTimeout = 200 * time.Millisecond

var client = sync.OnceValue(func() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			TLSHandshakeTimeout: 10 * time.Second,
			ForceAttemptHTTP2:   true,
			HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
			MaxIdleConnsPerHost: 16,
			IdleConnTimeout:     5 * time.Minute,
		},
		// A redirect would carry the key and the conversation to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
})

// Endpoint is a model server.
type Endpoint struct {
	Base   *url.URL
	URLVar string // the variable that sets Base, for errors
	Key    string
	KeyVar string        // the variable that sets Key, for errors
	Idle   time.Duration // how long the server may be silent
	// Header goes with every request. It replaces a codec's header of the same
	// name, or removes it if the value is empty.
	Header http.Header
	// Authorize, if set, adds credentials that take work to get. Its error is
	// passed on as it is.
	Authorize func(*http.Request, Body) error
}

// Do sends body to path, or a GET if body is nil, and hands a successful
// response to read. path is escaped, and may have a query. A failure of the
// exchange is an *Error, unless ctx has ended.
func (e *Endpoint) Do(ctx context.Context, path string, header http.Header, body Body, read func(*http.Response) error) error {
	return e.send(ctx, e.request(path, header, body), body, read)
}

// Delete sends body to path in a DELETE.
func (e *Endpoint) Delete(ctx context.Context, path string, body Body) error {
	req := e.request(path, e.Bearer(), body)
	req.Method = http.MethodDelete
	return e.send(ctx, req, body, func(*http.Response) error { return nil })
}

func (e *Endpoint) send(ctx context.Context, req *http.Request, body Body, read func(*http.Response) error) error {
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	req = req.WithContext(watched)
	if e.Authorize != nil {
		if err := e.Authorize(req, body); err != nil {
			return cmp.Or(ctx.Err(), err)
		}
	}
	timer := time.AfterFunc(e.Idle, func() { cancel(errSilent) })
	defer timer.Stop()

	resp, err := client().Do(req)
	if err == nil {
		defer resp.Body.Close()
		stream := &idleReader{resp.Body, timer, e.Idle}
		resp.Body = stream
		if resp.StatusCode != http.StatusOK {
			err = refusal(resp)
		} else if err = read(resp); err == nil {
			timer.Reset(drainTimeout)
			_, _ = io.Copy(io.Discard, stream.ReadCloser) // a failure costs only the connection
			return nil
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if watched.Err() != nil {
		err = errSilent
	}
	return e.explain(err, req.Header)
}

// Ask is Do for a short exchange whose answer is one JSON value.
func (e *Endpoint) Ask(ctx context.Context, timeout time.Duration, path string, body Body, answer any) error {
	impatient := *e
	impatient.Idle = timeout
	return impatient.Do(ctx, path, e.Bearer(), body, func(resp *http.Response) error {
		return json.NewDecoder(io.LimitReader(resp.Body, 16<<20)).Decode(answer)
	})
}

func (e *Endpoint) request(path string, header http.Header, body Body) *http.Request {
	target := *e.Base
	path, query, _ := strings.Cut(path, "?")
	target.RawPath = target.EscapedPath() + path
	target.Path, _ = url.PathUnescape(target.RawPath) // both parts were escaped
	target.RawQuery = strings.Trim(target.RawQuery+"&"+query, "&")
	req := &http.Request{Method: http.MethodGet, URL: &target, Header: http.Header{"User-Agent": {"godspeed"}}}
	maps.Copy(req.Header, header)
	maps.Copy(req.Header, e.Header)
	maps.DeleteFunc(req.Header, func(_ string, values []string) bool { return values[0] == "" })
	if body == nil {
		return req
	}
	req.Method = http.MethodPost
	req.Header.Set("Content-Type", "application/json")
	for _, part := range body {
		req.ContentLength += int64(len(part))
	}
	open := func() io.ReadCloser {
		parts := net.Buffers(slices.Clone(body))
		return io.NopCloser(&parts)
	}
	req.Body = open()
	req.GetBody = func() (io.ReadCloser, error) { return open(), nil }
	return req
}

// Bearer returns the header that carries the key, if there is one.
func (e *Endpoint) Bearer() http.Header {
	if e.Key == "" {
		return nil
	}
	return http.Header{"Authorization": {"Bearer " + e.Key}}
}

// idleReader runs its timer only while it waits for the server, so that a slow
// consumer is not taken for a silent stream.
type idleReader struct {
	io.ReadCloser
	timer *time.Timer
	idle  time.Duration
}

func (r *idleReader) Read(p []byte) (int, error) {
	r.timer.Reset(r.idle)
	defer r.timer.Stop()
	return r.ReadCloser.Read(p)
}

// Done reports whether the data of an event is empty, or the [DONE] with which
// a proxy may end a stream of any format.
func Done(data []byte) bool {
	data = bytes.TrimSpace(data)
	return len(data) == 0 || string(data) == "[DONE]"
}

// Events passes the data of each server-sent event to handle, until handle
// reports the last one. It returns io.ErrUnexpectedEOF if the stream ends first.
func Events(resp *http.Response, handle func(data []byte) (last bool, err error)) error {
	if HasType(resp, "text/html") {
		return &Error{Status: http.StatusNotFound, Message: "the answer is a web page"}
	}
	events := ssestream.NewDecoder(resp)
	for events.Next() {
		if last, err := handle(events.Event().Data); last || err != nil {
			return err
		}
	}
	if err := events.Err(); err != nil {
		return err
	}
	return io.ErrUnexpectedEOF
}
