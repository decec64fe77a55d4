package syntax

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

// parseScript parses JavaScript or TypeScript.
func parseScript(path, ext, src string) *Fault {
	if strings.Contains(src, "@flow") {
		return nil // Flow's type annotations are not JavaScript
	}
	language, loader := "JavaScript", api.LoaderJSX
	switch ext {
	case ".ts", ".mts", ".cts":
		language, loader = "TypeScript", api.LoaderTS
	case ".tsx":
		language, loader = "TypeScript", api.LoaderTSX
	}
	// A rename or a move in several edits passes through these errors about names.
	tolerated := []string{
		"has already been declared", "is not declared in this file", "Multiple exports with the same name",
		"must be declared in an enclosing class", "There is no containing label",
	}
	// Which kind of decorators a project uses is up to its settings.
	tolerated = append(tolerated, "experimental decorator")
	if strings.Contains(filepath.Base(path), ".d.") {
		tolerated = append(tolerated, "must be initialized")
	}
	result := api.Transform(src, api.TransformOptions{
		Loader:      loader,
		Sourcefile:  "source" + ext,
		JSX:         api.JSXPreserve,
		LogLevel:    api.LogLevelSilent,
		TsconfigRaw: `{"compilerOptions":{"experimentalDecorators":true}}`,
	})
	for _, e := range result.Errors {
		if e.Location != nil && !slices.ContainsFunc(tolerated, func(s string) bool { return strings.Contains(e.Text, s) }) {
			return &Fault{language, e.Location.Line, e.Text}
		}
	}
	return nil
}
