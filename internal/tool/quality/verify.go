package quality

import (
	"context"
	"fmt"
	"slices"
	"time"

	"godspeed/internal/tool"
)

const verifyName = "verify"

type verifyArgs struct {
	Path string `json:"file_path"`
}

// Verify returns the verify tool.
func Verify() tool.Tool {
	spec := tool.Spec{
		Name:    verifyName,
		Aliases: []string{"lint"},
		Tier:    tool.ReadOnly,
		Description: "Lint a source file with ruff, biome, eslint, go vet, cargo check or clang-tidy. " +
			"For Go and Rust it covers the file's whole package. It fixes nothing.",
		Schema:   []byte(`{"type":"object","properties":{"file_path":{"type":"string","minLength":1}},"required":["file_path"]}`),
		Examples: []string{`{"file_path":"src/app.py"}`},
	}
	return tool.Func(spec, func(paths tool.Paths, args verifyArgs) (*tool.Action, error) {
		return about(paths, args.Path, verify)
	})
}

func verify(ctx context.Context, t target) (tool.Result, error) {
	c, err := chooseLinter(t.place, t.Dir(), t.path)
	if err != nil {
		return tool.Result{}, err
	}
	j := c.job(t)
	j.deadline = time.Now().Add(2 * time.Minute)
	found, err := j.lint(ctx, invocation{args: j.args(j)})
	if err != nil {
		return tool.Result{}, err
	}
	// ESLint says on no line that it passed over a file.
	if len(found) == 1 && found[0].Line == 0 {
		return tool.Result{}, fmt.Errorf("%s did not check %s: %s", j.title, t.Show(t.path), found[0].Message)
	}
	own := slices.DeleteFunc(slices.Clone(found), func(f Finding) bool { return f.Path != t.path })
	others := slices.DeleteFunc(found, func(f Finding) bool { return f.Path == t.path })
	return report(j.title, "problem", describe(t, append(own, others...))), nil
}
