package acp

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"godspeed/internal/agent"
	"godspeed/internal/base/text"
	"godspeed/internal/front/mention"
	"godspeed/internal/model"
	"godspeed/internal/tool/file"
)

// maxEmbedded is the most bytes of an embedded resource that the model gets.
const maxEmbedded = 200_000

// wordsOf returns what the user wrote, with the name of each resource where they put it.
func wordsOf(blocks []sdk.ContentBlock) string {
	var b strings.Builder
	for _, block := range blocks {
		if block.Text != nil {
			b.WriteString(block.Text.Text)
		} else if uri := uriOf(block); uri != "" {
			fmt.Fprintf(&b, "[%s]", uri)
		}
	}
	return strings.TrimSpace(b.String())
}

func uriOf(block sdk.ContentBlock) string {
	switch r := block.Resource; {
	case block.ResourceLink != nil:
		return block.ResourceLink.Uri
	case r != nil && r.Resource.TextResourceContents != nil:
		return r.Resource.TextResourceContents.Uri
	case r != nil && r.Resource.BlobResourceContents != nil:
		return r.Resource.BlobResourceContents.Uri
	}
	return ""
}

// expand attaches what the words mention with an @.
func (s *session) expand(ctx context.Context, words string) agent.Input {
	input, notes := mention.Expand(ctx, s.Session, words)
	for _, note := range notes {
		s.notice(note)
	}
	input.Typed = words
	return input
}

// attach adds a prompt's images and resources to the input, and says which it cannot.
func (s *session) attach(ctx context.Context, input *agent.Input, blocks []sdk.ContentBlock) {
	if input.Seen == nil {
		input.Seen = map[string]string{}
	}
	for _, block := range blocks {
		if block.Text != nil {
			continue
		}
		label := uriOf(block)
		switch attached, err := s.read(ctx, block); {
		case err != nil:
			s.notice(fmt.Sprintf("Not attached: %s", strings.TrimPrefix(text.Line(label, 200)+": "+err.Error(), ": ")))
		case attached.Text == "":
			input.Media = append(input.Media, attached.Media...)
		default:
			mention.Append(input, label, attached)
		}
	}
}

func (s *session) read(ctx context.Context, block sdk.ContentBlock) (agent.Input, error) {
	ref, g := reference(uriOf(block)), s.Guard()
	if ref.Path != "" {
		if path, err := g.Resolve(ref.Path); err != nil || !g.MayRead(path) {
			return agent.Input{}, errors.New("it is protected, or a rule denies it")
		}
	}
	switch r := block.Resource; {
	case block.Image != nil:
		return image(block.Image.Data)
	case r != nil && r.Resource.BlobResourceContents != nil:
		return image(r.Resource.BlobResourceContents.Blob)
	case r != nil && r.Resource.TextResourceContents != nil:
		g.Learn()
		return agent.Input{Text: text.Cut(g.Secrets.Redact(r.Resource.TextResourceContents.Text), maxEmbedded)}, nil
	case block.ResourceLink == nil:
		return agent.Input{}, errors.New("a prompt can hold text, images and resources, and this is none of them")
	case ref.Path == "": // its address is in the words, for the model to follow
		return agent.Input{}, nil
	}
	attached, err := s.Attach(ctx, ref)
	return attached.Input, err
}

func image(encoded string) (agent.Input, error) {
	media, err := file.ReadImage(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	return agent.Input{Media: []model.Media{media}}, err
}

// reference returns the file, and the lines of it, that a URI such as file:///a.go#L3:9 names.
func reference(uri string) (ref agent.Reference) {
	u, err := url.Parse(uri)
	switch {
	case filepath.IsAbs(uri):
		return agent.Reference{Path: uri}
	case err != nil && strings.HasPrefix(uri, "file://"): // the editor did not escape it
		u = &url.URL{Path: strings.TrimPrefix(uri, "file://")}
	case err != nil || u.Scheme != "file":
		return ref
	}
	if ref.Path = filepath.FromSlash(u.Path); filepath.VolumeName(strings.TrimPrefix(u.Path, "/")) != "" {
		ref.Path = ref.Path[1:]
	}
	lines := strings.FieldsFunc(u.Fragment, func(r rune) bool { return r < '0' || r > '9' })
	if strings.HasPrefix(u.Fragment, "L") && len(lines) > 0 {
		ref.First, _ = strconv.Atoi(lines[0])
		ref.Last, _ = strconv.Atoi(lines[len(lines)-1])
	}
	return ref
}
