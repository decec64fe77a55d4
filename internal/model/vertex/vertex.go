// Package vertex finds the address and the credentials for Google's Vertex AI,
// which serves Gemini and Claude in their own formats.
package vertex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"godspeed/internal/base/text"
	"godspeed/internal/model/wire"
)

const (
	scope        = "https://www.googleapis.com/auth/cloud-platform"
	tokenTimeout = 30 * time.Second
	advice       = "set VERTEXAI_CREDENTIALS to a service account's key file, or run: gcloud auth application-default login"
)

// Address returns the server for a location.
func Address(location string) string {
	switch location {
	case "global":
		return "https://aiplatform.googleapis.com"
	case "us", "eu":
		return "https://aiplatform." + location + ".rep.googleapis.com"
	}
	return "https://" + location + "-aiplatform.googleapis.com"
}

// Account is a set of Google credentials.
type Account struct {
	Project string // empty if the credentials name none
	tokens  oauth2.TokenSource
	quota   string
}

// Find reads credentials, which are JSON or the path of a JSON file and come
// from the named variable. If they are empty, it finds the application default ones.
func Find(credentials, variable string) (*Account, error) {
	// Tokens are renewed for as long as the model is in use.
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: tokenTimeout})
	var found *google.Credentials
	var err error
	if credentials == "" {
		if found, err = google.FindDefaultCredentials(ctx, scope); err != nil {
			return nil, errors.New("found no Google credentials: " + advice)
		}
	} else if found, err = read(ctx, credentials); err != nil {
		return nil, fmt.Errorf("%s %w; %s", variable, err, advice)
	}
	var file struct {
		Quota string `json:"quota_project_id"`
	}
	_ = json.Unmarshal(found.JSON, &file) // a machine's own account has no file
	return &Account{Project: cmp.Or(found.ProjectID, file.Quota), tokens: found.TokenSource, quota: file.Quota}, nil
}

// read never repeats credentials in an error, since they may be the key itself.
func read(ctx context.Context, credentials string) (*google.Credentials, error) {
	data := []byte(credentials)
	if !strings.HasPrefix(credentials, "{") {
		file, err := os.ReadFile(credentials)
		if err != nil {
			return nil, fmt.Errorf("names a file that cannot be read (%w)", errors.Unwrap(err))
		}
		data = []byte(text.Decode(file))
	}
	var kind struct{ Type google.CredentialsType }
	if json.Unmarshal(data, &kind) == nil {
		if found, err := google.CredentialsFromJSONWithType(ctx, data, kind.Type, scope); err == nil {
			return found, nil
		}
	}
	return nil, errors.New("does not hold Google credentials")
}

// Authorize adds a token to req. A token is kept until it expires.
func (a *Account) Authorize(req *http.Request, _ wire.Body) error {
	var token *oauth2.Token
	done := make(chan error, 1) // the library takes no context, and the user must be able to interrupt
	go func() {
		var err error
		token, err = a.tokens.Token()
		done <- err
	}()
	select {
	case <-req.Context().Done():
		return req.Context().Err()
	case err := <-done:
		if err != nil {
			return fmt.Errorf("got no token from Google: %s; check the network, or %s", text.Line(err.Error(), 300), advice)
		}
	}
	token.SetAuthHeader(req)
	if a.quota != "" {
		req.Header.Set("X-Goog-User-Project", a.quota)
	}
	return nil
}
