package toolchain

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// The files that mark a package, for the check and for the languages below.
const (
	nodeManifest = "package.json"
	rustManifest = "Cargo.toml"
	goManifest   = "go.mod"
)

// The names of the languages.
const (
	Python     = "Python"
	JavaScript = "JavaScript or TypeScript"
	Go         = "Go"
	Rust       = "Rust"
	C          = "C or C++"
)

// Language is what a toolchain offers beyond its check.
type Language struct {
	Name       string
	extensions string
	manifests  string
	// Linters are in order of preference.
	Linters []Linter
	// Server is a language server's command, if one is known.
	Server []string
}

// Linter is a program that finds faults in source.
type Linter struct {
	Program string
	// Needs has the patterns of the files without one of which it cannot work, if there are any.
	Needs string
}

// CompileCommands are the files that tell how C and C++ are compiled.
const CompileCommands = "compile_commands.json compile_flags.txt"

var languages = []Language{
	{
		JavaScript, ".js .jsx .mjs .cjs .ts .tsx .mts .cts", nodeManifest + " tsconfig.json jsconfig.json",
		[]Linter{{"biome", "biome.json biome.jsonc"}, {"eslint", "eslint.config.* .eslintrc .eslintrc.*"}, {"biome", ""}},
		[]string{"typescript-language-server", "--stdio"},
	},
	{Rust, ".rs", rustManifest, []Linter{{"cargo", rustManifest}}, []string{"rust-analyzer"}},
	{Go, ".go", goManifest, []Linter{{"go", goManifest}}, []string{"gopls"}},
	{Python, ".py .pyi", pythonManifests, []Linter{{"ruff", ""}}, []string{"pyright-langserver", "--stdio"}},
	{C, ".c .cc .cpp .cxx .h .hpp", "", []Linter{{"clang-tidy", ""}}, nil},
}

// LanguageOf returns the language of a source file, or nil.
func LanguageOf(file string) *Language {
	ext := strings.ToLower(filepath.Ext(file))
	for i, l := range languages {
		if slices.Contains(strings.Fields(l.extensions), ext) {
			return &languages[i]
		}
	}
	return nil
}

// Package returns the nearest folder with a manifest of the language, or "".
func (l *Language) Package(p Place) string { return p.Nearest(l.manifests) }

// Root is like Package, but returns the top of a Go or Cargo workspace if there is one.
func (l *Language) Root(p Place) string {
	return cmp.Or(p.Nearest(map[string]string{Go: "go.work", Rust: "Cargo.lock"}[l.Name]), l.Package(p))
}

// Marks reports whether a file of this name is one of the language's manifests.
func (l *Language) Marks(name string) bool {
	return folder{names: []string{name}}.find(l.manifests) != ""
}

// Suite is the tests of one package.
type Suite struct {
	// Framework is pytest, jest, vitest, go or cargo.
	Framework string
	// Dir is the absolute folder that they run in.
	Dir string
	// Args are what the framework needs there to find the code.
	Args []string
}

// Suites returns the suites at or above a place, the nearest first.
func (p Place) Suites() []Suite {
	var suites, loose []Suite
	for dir := range p.upward {
		f := listed(dir)
		add := func(applies bool, framework string) {
			if applies {
				suites = append(suites, Suite{Framework: framework, Dir: dir})
			}
		}
		add(f.find("vitest.config.*") != "" || f.mentions(nodeManifest, `"vitest`), "vitest")
		add(f.find("jest.config.*") != "" || f.mentions(nodeManifest, `"jest`), "jest")
		add(f.find(rustManifest) != "", "cargo")
		add(f.find(goManifest) != "", "go")
		if f.find(pythonManifests) != "" {
			suites = append(suites, Suite{pytest, dir, strings.Fields(f.pytest())[1:]})
		} else if _, ok := f.tests(); ok && !slices.Contains(testFolders, filepath.Base(dir)) {
			loose = append(loose, Suite{pytest, dir, strings.Fields(f.pytest())[1:]})
		}
	}
	return append(suites, loose...)
}

// Install says how to get a program.
func Install(program string) string {
	switch program {
	case "biome":
		return "npm install --save-dev @biomejs/biome"
	case "eslint", "jest", "vitest":
		return "npm install --save-dev " + program
	case "typescript-language-server":
		return "npm install --global typescript-language-server typescript@5"
	case "pyright-langserver":
		return "npm install --global pyright"
	case "npm":
		return "install Node.js"
	case "go":
		return "see go.dev/doc/install"
	case "gopls":
		return "go install golang.org/x/tools/gopls@latest"
	case "cargo":
		return "see rustup.rs"
	case "rust-analyzer":
		return "rustup component add rust-analyzer"
	case "cargo-audit":
		return "cargo install cargo-audit"
	case "clang-tidy":
		return "install the system's clang-tidy or llvm package"
	}
	return "pip install " + program
}
