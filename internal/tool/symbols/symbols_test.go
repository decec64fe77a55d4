package symbols_test

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"godspeed/internal/tool/symbols"
)

// In these sources, no symbol has "no" for its name.
var samples = []struct{ file, source, want string }{
	{"a.go", "package a\n// func no() {}\nconst (\n\tA, B = 1,\n\t\tno\n\tC\n)\nvar s = `\nfunc no() {}`\nvar f = func(no int) {}\n" +
		"type T[K any] struct{ no int }\nfunc (t *T[K]) M() { type no int; _ = '{' }\nfunc F[K any]() {}\n", "A B C s f T T.M F"},
	{"a.py", "\"\"\"\ndef no(): pass\n\"\"\"\nLIMIT: int = 3\n# class no:\n@wrap(\nno=1)\nclass A(B):\n\tasync def m(self,\nno=2):\n\t\tdef no(): '('\n" +
		"\tclass In:\n\t\tdef deep(self): pass\nif x:\n    def f(): pass\nelse:\n    no == 1\n", "LIMIT A A.m A.In In.deep f"},
	{"a.tsx", "import type no from 'x'\nimport * as no from 'y'\nconst re = /[/{]function no/, t = `${`}`} class no {`\nexport default async function* gen() { function no() {} }\n" +
		"export const View = <T,>(p: T) => (<p>Don't {p}</p>)\nexport abstract class A<T extends {x: 1}> extends B {\n  @dec()\n  static async m<U>(): Promise<U> { no() }\n  #p = () => 1\n  x = no(1)\n  get g() {}\n}\n" +
		"interface I { f?(): void; no: string }\ntype U = 1 | 2\nexport const enum E { no }\nnamespace N { export function inner() {} }\n",
		"re gen View A A.m A.#p A.g I I.f U E inner"},
	{"a.js", "(function () {\n  function A() {}\n  A.prototype.m = function () {}\n})();\nconst no = require('x');\nexports.run = async () => {};\nmodule.exports = { go() {}, no: 1 };\n", "A A.m run go"},
	{"a.rs", "/* /* */ fn no() {} */\nconst S: &'static str = r#\"\" fn no() {\"#;\npub struct A<'a>(&'a u8);\nimpl<'a, T: Fn() -> u8> Tr<T> for A<'a> where T: X {\n  pub const fn m() -> char { fn no() {} '{' }\n}\n" +
		"trait Tr { fn t(&self); }\nmacro_rules! mac { () => { fn no() {} } }\nmod inner { pub enum E { no } }\nfn r#type() {}\n", "S A A.m Tr Tr.t mac E type"},
	{"A.java", "package a;\n@Ann(x = {1})\npublic class A<T> extends B {\n  static final int MAX = no(1);\n  String s = \"\"\"\n class no {\"\"\";\n  A() {}\n  @Override public <U> List<U> m(int x) throws E { no(); }\n" +
		"  enum E { no(1), X; void e() {} }\n  record R(int no) {}\n  interface I { void i(); }\n  static { no(); }\n}\n", "A A.MAX A.A A.m A.E E.e A.R A.I I.i"},
	{"a.c", "#ifndef no\n#define no\n#define MAX(a) { \\\n int no() {\n#if 0\nint no() {}\n#endif\ntypedef struct s { int (*no)(void); } s_t;\ntypedef void (*cb)(int);\nstruct s *make(void);\nApi_FUNC(int) h(void);\n" +
		"#ifdef X\nstatic int\nf(int a) {\n#else\nint no(void) {\n#endif\n  no('}');\n}\nint g(void) __attribute__((no));\n#endif\n", "MAX s s_t cb make h f g"},
	{"a.cpp", "namespace n {\ntemplate <class T = int> class API A final : public B<T> {\n public:\n  A() : no{1}, no(2) {}\n  ~A();\n  bool operator==(const A&) const = default;\n  std::function<void(int)> no;\n};\n" +
		"auto s = R\"x(\" void no() {)x\";\nusing U = int;\nvoid A::m() { int n = 1'000; }\nenum class E : int { no };\n}\nextern \"C\" { int c(void); }\n", "A A.A A.~A A.operator== s U A.m E c"},
	{"broken.PY", "def a(): pass\nx = 'open\ndef b(): pass\n", "a x b"},
}

func TestSamples(t *testing.T) {
	for _, s := range samples {
		var names []string
		lines := strings.Split(s.source, "\n")
		for _, sym := range new(symbols.Parser).Parse(s.file, s.source) {
			names = append(names, strings.TrimPrefix(sym.Parent+"."+sym.Name, "."))
			if !strings.Contains(lines[sym.Line-1], sym.Name) {
				t.Errorf("%s: %s is not on line %d", s.file, sym.Name, sym.Line)
			}
		}
		if got := strings.Join(names, " "); got != s.want {
			t.Errorf("%s:\n got %s\nwant %s", s.file, got, s.want)
		}
	}
}

// checkAnyText expects every language to give ordered lines that exist.
func checkAnyText(t *testing.T, source string) {
	var p symbols.Parser
	for _, s := range samples {
		last := 1
		for _, sym := range p.Parse(s.file, source) {
			if sym.Line < last || sym.Line > strings.Count(source, "\n")+1 {
				t.Fatalf("%s: %v after line %d in %q", s.file, sym, last, source)
			}
			last = sym.Line
		}
	}
}

func TestCutSources(t *testing.T) {
	for _, s := range samples {
		for i := range s.source {
			checkAnyText(t, s.source[:i])
			checkAnyText(t, s.source[i:])
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, s := range samples {
		f.Add(s.source)
	}
	f.Fuzz(checkAnyText)
}

func TestAgreesWithGoParser(t *testing.T) {
	type place struct {
		name string
		line int
	}
	total := 0
	err := filepath.WalkDir(filepath.Join(build.Default.GOROOT, "src", "net"), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		source, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		set := token.NewFileSet()
		file, err := parser.ParseFile(set, path, source, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		var got, want []place
		for _, name := range declared(file) {
			if name.Name != "_" {
				want = append(want, place{name.Name, set.PositionFor(name.Pos(), false).Line})
			}
		}
		for _, sym := range new(symbols.Parser).Parse(path, string(source)) {
			got = append(got, place{sym.Name, sym.Line})
		}
		if total += len(want); !slices.Equal(got, want) {
			t.Errorf("%s:\n got %v\nwant %v", path, got, want)
		}
		return nil
	})
	if err != nil || total < 1000 {
		t.Errorf("%d symbols: %v", total, err)
	}
}

func declared(file *ast.File) (names []*ast.Ident) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			names = append(names, node.Name)
		case *ast.TypeSpec:
			names = append(names, node.Name)
		case *ast.ValueSpec:
			names = append(names, node.Names...)
		default:
			return true
		}
		return false
	})
	return names
}
