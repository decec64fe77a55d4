package web

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"godspeed/internal/tool"
)

// visit returns an action that reaches the host of u, and no other.
func visit(subject string, u *url.URL, run func(context.Context, tool.Host) (tool.Result, error)) (*tool.Action, error) {
	address, err := tool.Address(u)
	if err != nil {
		return nil, err
	}
	return &tool.Action{Subject: subject, Effects: tool.Effects{Hosts: []string{address}}, Run: run}, nil
}

// reply is a response that has been read and closed.
type reply struct {
	*http.Response
	body []byte // at most one byte more than maxBody
}

func download(ctx context.Context, host tool.Host, address string, header http.Header) (reply, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return reply{}, err
	}
	req.Header = header
	req.Header.Set("User-Agent", "godspeed")
	resp, err := host.Fetch(req)
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxBody+1))
	if err != nil {
		return reply{}, fmt.Errorf("the page did not arrive whole: %w", err)
	}
	return reply{resp, body}, nil
}
