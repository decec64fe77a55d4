// Package gocache is a GOCACHEPROG for sandboxes without overlays: builds read
// the user's warm cache and write to one of their own.
package gocache

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// lifetime is how long an entry of our own is kept after it was written.
const lifetime = 5 * 24 * time.Hour

type request struct {
	ID                 int64
	Command            string
	ActionID, OutputID []byte
	BodySize           int64
}

type response struct {
	ID            int64
	Err           string     `json:",omitempty"`
	KnownCommands []string   `json:",omitempty"`
	Miss          bool       `json:",omitempty"`
	OutputID      []byte     `json:",omitempty"`
	Size          int64      `json:",omitempty"`
	Time          *time.Time `json:",omitempty"`
	DiskPath      string     `json:",omitempty"`
}

// Serve answers the go command until it is done. Both folders have the layout
// of GOCACHE, and only own is written to.
func Serve(in io.Reader, out io.Writer, own, users string) error {
	trim(own)
	dec, enc := json.NewDecoder(in), json.NewEncoder(out)
	resp := response{KnownCommands: []string{"get", "put"}}
	for {
		if err := enc.Encode(resp); err != nil {
			return err
		}
		var req request
		var body []byte
		err := dec.Decode(&req)
		if err == nil && req.BodySize > 0 {
			err = dec.Decode(&body)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if req.Command == "put" {
			resp = put(own, req, body)
		} else if resp = get(own, req.ActionID); resp.Miss {
			resp = get(users, req.ActionID)
		}
		resp.ID = req.ID
	}
}

func entry(dir string, id []byte, suffix string) string {
	return filepath.Join(dir, fmt.Sprintf("%.1x", id), fmt.Sprintf("%x-%s", id, suffix))
}

func get(dir string, action []byte) response {
	var resp response
	var nanos int64
	index, _ := os.ReadFile(entry(dir, action, "a"))
	if _, err := fmt.Sscanf(string(index), "v1 %x %x %d %d", new([]byte), &resp.OutputID, &resp.Size, &nanos); err != nil {
		return response{Miss: true}
	}
	resp.DiskPath, resp.Time = entry(dir, resp.OutputID, "d"), new(time.Unix(0, nanos))
	if info, err := os.Stat(resp.DiskPath); err != nil || !info.Mode().IsRegular() || info.Size() != resp.Size {
		return response{Miss: true}
	}
	return resp
}

func put(dir string, req request, body []byte) response {
	path := entry(dir, req.OutputID, "d")
	index := fmt.Appendf(nil, "v1 %x %x %20d %20d\n", req.ActionID, req.OutputID, len(body), time.Now().UnixNano())
	if err := errors.Join(write(path, body), write(entry(dir, req.ActionID, "a"), index)); err != nil {
		return response{Err: err.Error()}
	}
	return response{DiskPath: path}
}

// write replaces a file in one step. A cache is not worth waiting for the disk.
func write(path string, data []byte) error {
	temp := fmt.Sprint(path, ".", rand.Text())
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(temp, data, 0o666)); err != nil {
		return errors.Join(err, os.Remove(temp))
	}
	return os.Rename(temp, path)
}

// trim removes old entries, once a day.
func trim(dir string) {
	age := func(path string) time.Duration {
		info, err := os.Stat(path)
		if err != nil {
			return lifetime
		}
		return time.Since(info.ModTime())
	}
	stamp := filepath.Join(dir, "trimmed")
	if age(stamp) < 24*time.Hour || os.WriteFile(stamp, []byte("\n"), 0o666) != nil {
		return
	}
	entries, _ := filepath.Glob(filepath.Join(dir, "??", "*-[ad]*"))
	for _, path := range entries {
		if age(path) > lifetime {
			_ = os.Remove(path)
		}
	}
}
