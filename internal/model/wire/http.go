// Package wire holds what the codecs share: the HTTP exchange, its errors and
// retries, messages encoded once, and the assembly of a streamed reply.
package wire

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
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
}

// Do sends body to path, or a GET if body is nil, and hands a successful
// response to read. Any failure but the end of ctx is an *Error.
func (e *Endpoint) Do(ctx context.Context, path string, header http.Header, body Body, read func(*http.Response) error) error {
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(e.Idle, func() { cancel(errSilent) })
	defer timer.Stop()

	resp, err := client().Do(e.request(path, header, body).WithContext(watched))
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
	return e.explain(err)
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
	target.Path += path
	req := &http.Request{Method: http.MethodGet, URL: &target, Header: http.Header{"User-Agent": {"godspeed"}}}
	maps.Copy(req.Header, header)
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
