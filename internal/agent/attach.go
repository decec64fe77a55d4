package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"godspeed/internal/guard"
	"godspeed/internal/guard/policy"
	"godspeed/internal/model"
	"godspeed/internal/store/transcript"
	"godspeed/internal/tool"
	"godspeed/internal/tool/file"
	"godspeed/internal/tool/web"
)

const (
	// MaxImage is the size of the largest image that can be attached.
	MaxImage = 20 << 20
	// maxAttachedNames is how many entries of a folder are attached.
	maxAttachedNames = 100
)

// ErrNotImage says that some bytes are in none of the formats that models take.
var ErrNotImage = errors.New("not a PNG, JPEG, GIF or WebP image")

// Reference names what the user wants the model to see: a URL, or a path.
type Reference struct {
	URL, Path string
	// First and Last are lines of a file. Zero means all.
	First, Last int
}

// Attachment is the content of a Reference, as Input takes it.
type Attachment struct {
	Input
	// Summary is a few words for the user, such as "200 lines".
	Summary string
}

// Attach reads a file, folder, image or page as a tool would, except that the
// user, who named it, is not asked. It may be called during a turn. It may ask
// a question: about a redirect to another host.
func (s *Session) Attach(ctx context.Context, ref Reference) (Attachment, error) {
	reader := &attachReader{Tool: file.Read(s.seen)}
	tools, err := tool.NewSet([]tool.Tool{reader, web.Fetch()}, nil)
	if err != nil {
		return Attachment{}, err
	}
	name, args := ref.call()
	scope := &guard.Scope{Tools: tools, Limit: s.resultLimit(), Started: func(guard.Summary) {}}
	ticket := s.guard.Judge(scope, "mention", name, args)
	if ticket.Decision.Verdict == policy.Ask {
		ticket.Decision.Verdict, ticket.Decision.Reason = policy.Allow, "the user mentioned it"
	}
	out := ticket.Run(ctx)
	switch {
	case out.Fatal != nil:
		return Attachment{}, out.Fatal
	case out.Result.IsError:
		return Attachment{}, errors.New(out.Result.Summary)
	}
	return Attachment{Input{Text: out.Result.Text, Media: reader.images, Seen: out.Result.Seen}, out.Result.Summary}, nil
}

// call returns the tool and the arguments that read r.
func (r Reference) call() (name, args string) {
	fields := struct {
		URL    string `json:"url,omitempty"`
		Path   string `json:"file_path,omitempty"`
		Offset int    `json:"offset,omitempty"`
		Limit  int    `json:"limit,omitempty"`
	}{URL: r.URL, Path: r.Path, Offset: r.First}
	if r.Last > 0 {
		fields.Limit = r.Last - r.First + 1
	}
	encoded, _ := json.Marshal(fields) // strings and numbers always encode
	if r.URL != "" {
		return "web_fetch", string(encoded)
	}
	return "file_read", string(encoded)
}

// attachReader is file_read, and so bound by the same rules, but also takes images.
type attachReader struct {
	tool.Tool
	images []model.Media
}

func (r *attachReader) Prepare(paths tool.Paths, args json.RawMessage) (*tool.Action, error) {
	action, err := r.Tool.Prepare(paths, args)
	if err != nil {
		return nil, err
	}
	read := action.Run
	action.Run = func(ctx context.Context, host tool.Host) (tool.Result, error) {
		f, err := host.Open(action.Effects.Reads[0])
		if err != nil {
			return read(ctx, host) // which explains it
		}
		defer f.Close()
		if info, err := f.Stat(); err == nil && info.IsDir() {
			result, err := read(ctx, host)
			if lines := strings.Split(result.Text, "\n"); len(lines) > 1+maxAttachedNames {
				result.Text = strings.Join(lines[:1+maxAttachedNames], "\n") + "\n[There are more. Find them with glob_search.]"
			}
			return result, err
		}
		image, err := ReadImage(f)
		if errors.Is(err, ErrNotImage) {
			return read(ctx, host)
		} else if err != nil {
			return tool.Result{}, err
		}
		r.images = []model.Media{image}
		return tool.Result{Text: "[An image, attached to this message.]", Summary: fmt.Sprintf("image, %d KiB", (len(image.Data)+1023)>>10)}, nil
	}
	return action, nil
}

// ImageTypes returns the types of image that models take, the most common first.
func ImageTypes() []string { return []string{"image/png", "image/jpeg", "image/gif", "image/webp"} }

// ReadImage reads an image of at most MaxImage bytes, and tells its type by its content.
func ReadImage(r io.Reader) (model.Media, error) {
	start, err := io.ReadAll(io.LimitReader(r, 512))
	if err != nil {
		return model.Media{}, err
	}
	kind := http.DetectContentType(start)
	if !slices.Contains(ImageTypes(), kind) {
		return model.Media{}, ErrNotImage
	}
	rest, err := io.ReadAll(io.LimitReader(r, MaxImage))
	if err != nil {
		return model.Media{}, err
	}
	if len(start)+len(rest) > MaxImage {
		return model.Media{}, fmt.Errorf("the image is larger than %d MiB; scale it down", MaxImage>>20)
	}
	return model.Media{Type: kind, Data: append(start, rest...)}, nil
}

// hear adds the user's input to the conversation, with the files that it shows.
func (s *Session) hear(source transcript.Source, input Input) error {
	if s.opts.Verify.Attended {
		s.guard.Learn() // the user may name a secret that they have just put in a file
	}
	message := s.redact(&model.Message{Role: model.User, Text: input.Text, Media: input.Media})
	s.heed(input)
	return s.log.Append(transcript.Entry{Message: message, Source: source, Seen: input.Seen})
}
