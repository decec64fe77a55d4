package weaken

import (
	"path"
	"strings"
)

// language says how to find the tests in one kind of file. Its patterns are those of code.is.
type language struct {
	extensions string
	lexicon
	files    string // names of test files
	folders  string // in these, every file of the language may hold tests
	anywhere bool   // tests may also be in files with other names
	indented bool   // blocks are told by their indentation
	units    func(f *file) []unit
	skips    []string
	focuses  []string
	asserts  []string // besides the words that assert in every language
}

var (
	cQuotes    = []string{`"`, "'"}
	longQuotes = []string{`"""`, "'''", `"`, "'"}
	tickQuotes = []string{`"`, "'", "`"}

	python     = lexicon{comment: "#", quotes: longQuotes}
	javaScript = lexicon{comment: "//", quotes: tickQuotes, special: scriptLiteral}
	jvm        = lexicon{comment: "//", quotes: []string{`"""`, `"`, "'", "`"}}
	bourne     = lexicon{comment: "#", quotes: cQuotes, raw: "'", special: shellLiteral}
)

const shellExtensions = ".sh .bash .bats"

var languages = []language{
	{
		extensions: ".go", lexicon: lexicon{comment: "//", quotes: tickQuotes, raw: "`"},
		files: "[^_.]*_test.go", units: goUnits,
		skips:   []string{"t|tb|tt|f|b . Skip|Skipf|SkipNow (", "T ( ) . Skip|Skipf|SkipNow ("},
		asserts: []string{"_ . Errorf|Fatal|Fatalf", "t|tb|tt|f . Error", "(|, t ,|)", "s|suite . _ ("},
	},
	{
		extensions: ".py", lexicon: python,
		files: "test*.py *_test.py *_tests.py", indented: true, units: pythonUnits,
		skips: []string{
			"mark . skip|skipif|xfail", "pytest . skip|xfail (", "importorskip|skipTest (",
			"unittest . skip|skipIf|skipUnless|expectedFailure", "@ skip|skipIf|skipUnless|expectedFailure",
			"raise SkipTest", "raise _ . SkipTest", "__test__ = False", "os . _exit ( 0",
		},
		asserts: []string{"raise", "raises|warns ("},
	},
	{
		extensions: ".js .jsx .mjs .cjs .ts .tsx .mts .cts", lexicon: javaScript,
		files: "*[._\\-]test.* *[._\\-]spec.* test.* tests.* test[_\\-]*", folders: "test tests __tests__ spec", units: scriptUnits,
		skips: []string{
			"it|test|describe|suite|context|specify|concurrent|serial|t|tap|this|ctx . skip|todo|skipIf|runIf|fixme|failing|fails|ignore",
			"xit|xtest|xdescribe|xcontext|xspecify (|.", "pending ( )",
		},
		focuses: []string{"it|test|describe|suite|context|specify|concurrent|serial|t|tap . only"},
		asserts: []string{"throw", "t . is|not|true|false|match|error|plan", "_ . ok|notOk|equal|same|deepEqual|strictEqual|strictSame|throws|rejects ("},
	},
	{
		extensions: ".rs", lexicon: lexicon{comment: "//", quotes: []string{`"`}, special: rustLiteral},
		anywhere: true, units: rustUnits,
		asserts: []string{". unwrap|unwrap_err (", ") ?"},
	},
	{
		extensions: ".java .kt", lexicon: jvm,
		files: "*Test.* *Tests.* Test* *IT.* *TestCase.*", anywhere: true, units: jvmUnits,
		skips: []string{
			"@ Disabled|Ignore|DisabledIf|DisabledOnOs|DisabledOnJre|DisabledIfSystemProperty|DisabledIfEnvironmentVariable",
			"@ EnabledIf|EnabledOnOs|EnabledOnJre|EnabledIfSystemProperty|EnabledIfEnvironmentVariable",
			"api|junit . Disabled|Ignore", "Test ( enabled = false", "assumeTrue|assumeFalse|assumeThat (",
		},
		asserts: []string{"throw"},
	},
	{
		extensions: ".c .cc .cpp .cxx", lexicon: lexicon{comment: "//", quotes: cQuotes, special: cLiteral},
		files: "test* *[_\\-]test.* *[_\\-]tests.* *_unittest.* *Test.* *Tests.*", folders: "test tests", anywhere: true, units: cUnits,
		skips: []string{"GTEST_SKIP|SKIP|TEST_IGNORE|TEST_IGNORE_MESSAGE (", "doctest : : skip", "unit_test : : disabled"},
	},
	{
		extensions: ".rb", lexicon: lexicon{comment: "#", quotes: cQuotes, special: rubyLiteral},
		files: "*_spec.rb *_test.rb test_*.rb", indented: true, units: blockUnits,
		skips:   []string{"xit|xspecify|xexample|xscenario|xdescribe|xcontext", "$ , : skip|pending", "$ , skip|pending :"},
		focuses: []string{"fit|fdescribe|fcontext $", "fdescribe _", ", : focus", ", focus : true"},
		asserts: []string{"raise|flunk"},
	},
	{
		extensions: ".exs", lexicon: python,
		files: "*_test.exs", indented: true, units: blockUnits,
		skips:   []string{"@ tag|moduletag|describetag : skip|pending", "@ tag|moduletag|describetag skip :"},
		asserts: []string{"flunk"},
	},
	{
		extensions: shellExtensions, lexicon: bourne,
		files: "*.bats test[_\\-]* *[_\\-]test.*", units: shellUnits,
		skips:   []string{"startSkipping"},
		asserts: []string{"[", "grep|diff|cmp|false", "test $", "test -", "exit|return 1"},
	},
}

// languageOf returns the language of a file, or nil.
func languageOf(name string) *language {
	for i := range languages {
		if among(path.Ext(name), languages[i].extensions) {
			return &languages[i]
		}
	}
	return nil
}

// inFolder reports whether a folder above the file has one of the names.
func inFolder(name, folders string) bool {
	for part := range strings.SplitSeq(path.Dir(name), "/") {
		if among(part, folders) {
			return true
		}
	}
	return false
}

// foreignFolders hold data and other people's code, from which no runner collects tests.
const foreignFolders = "node_modules vendor testdata fixtures __fixtures__ site-packages .venv"

func (l *language) namedAsTests(name string) bool { return matches(path.Base(name), l.files) }

// collects reports whether a runner would look for tests in the file.
func (l *language) collects(name string) bool {
	return (l.anywhere || l.namedAsTests(name) || inFolder(name, l.folders)) && !inFolder(name, foreignFolders)
}
