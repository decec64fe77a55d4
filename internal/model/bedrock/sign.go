package bedrock

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/aws/smithy-go/aws-http-auth/credentials"
	"github.com/aws/smithy-go/aws-http-auth/sigv4"

	"godspeed/internal/base/text"
	"godspeed/internal/model/wire"
)

const (
	exportTimeout = time.Minute
	renewBefore   = 5 * time.Minute
)

// Signer returns a function that signs requests with Signature Version 4. The
// keys come from the environment or else from the AWS CLI, which knows profiles,
// single sign-on and roles.
func Signer(region string, getenv func(string) string) (func(*http.Request, wire.Body) error, error) {
	s := &signer{region: region, profile: cmp.Or(getenv("AWS_PROFILE_NAME"), getenv("AWS_PROFILE"))}
	s.keys = keys{ID: getenv("AWS_ACCESS_KEY_ID"), Secret: getenv("AWS_SECRET_ACCESS_KEY"), Token: getenv("AWS_SESSION_TOKEN")}
	if (s.keys.ID == "") != (s.keys.Secret == "") {
		return nil, errors.New("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set: set both, or neither")
	}
	if s.keys.ID == "" {
		if s.program = wire.FindProgram("aws", getenv("PATH")); s.program == "" {
			return nil, errors.New("found no AWS credentials: set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; " +
				"to use a profile or a role, install the AWS CLI")
		}
	}
	return s.sign, nil
}

// keys is in the form in which the AWS CLI prints them.
type keys struct {
	ID         string `json:"AccessKeyId"`
	Secret     string `json:"SecretAccessKey"`
	Token      string `json:"SessionToken"`
	Expiration time.Time
}

type signer struct {
	region, profile, program string

	mu   sync.Mutex
	keys keys
}

func (s *signer) sign(req *http.Request, body wire.Body) error {
	k, err := s.current(req.Context())
	if err != nil {
		return err
	}
	hash := sha256.New()
	for _, part := range body {
		hash.Write(part)
	}
	return sigv4.New().SignRequest(&sigv4.SignRequestInput{
		Request: req, PayloadHash: hash.Sum(nil), Service: "bedrock", Region: s.region,
		Credentials: credentials.Credentials{AccessKeyID: k.ID, SecretAccessKey: k.Secret, SessionToken: k.Token},
	})
}

func (s *signer) current(ctx context.Context) (keys, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.keys.ID != "" && (s.keys.Expiration.IsZero() || time.Until(s.keys.Expiration) > renewBefore) {
		return s.keys, nil
	}
	ctx, cancel := context.WithTimeout(ctx, exportTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, s.program, "configure", "export-credentials", "--format", "process")
	if s.profile != "" {
		cmd.Args = append(cmd.Args, "--profile="+s.profile)
	}
	var complaint bytes.Buffer
	cmd.Dir = filepath.Dir(s.program) // not the project, whose files the model can change
	cmd.Stderr, cmd.WaitDelay = &complaint, time.Second
	out, err := cmd.Output()
	var exported keys
	if err != nil || json.Unmarshal(out, &exported) != nil || exported.ID == "" {
		return keys{}, fmt.Errorf("the AWS CLI gave no credentials (%s); run `aws configure` or `aws sso login`, or set AWS_BEARER_TOKEN_BEDROCK",
			text.Line(cmp.Or(complaint.String(), "it needs to be version 2.9 or later"), 300))
	}
	s.keys = exported
	return exported, nil
}
