package weaken

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

type tree map[string]string

func (t tree) read(name string) ([]byte, bool) {
	s, ok := t[name]
	return []byte(s), ok
}

func find(command string, before, after tree) string {
	var changed, lines []string
	all := maps.Clone(before)
	maps.Copy(all, after)
	for name := range all {
		old, was := before[name]
		if cur, is := after[name]; old != cur || was != is {
			changed = append(changed, name)
		}
	}
	for _, f := range Find([]Check{{".", command}}, changed, before.read, after.read) {
		lines = append(lines, f.String())
	}
	return strings.Join(lines, "\n")
}

var project = tree{
	"a_test.go": `package a

func TestMain(m *testing.M) {
	code := m.Run()
	os.Exit(code)
}

func TestAdd(t *testing.T) {
	if Add(1, 2) != 3 { t.Fatal("sum") }
}

func TestSub(t *testing.T) {
	t.Run("zero", func(t *testing.T) { equal(t, Sub(5, 0), 5) })
	// more
}
`,
	"tests/test_a.py": `import pytest

def test_sum():
    assert add(1, 2) == 3

@pytest.mark.parametrize("n", [10, 20])
def test_even(n):
    assert even(n)

class TestBox:
    def test_open(self):
        assert Box().open("lid")
# more
`,
	"a.test.js": `describe('calc', () => {
  it('adds', () => {
    expect(add(1, 2)).toBe(3)
  })
  test.each([4, 9])('roots', async (n) => { expect(root(n)).toMatch(/['(]/) })
  // more
})
`,
	"src/lib.rs": `fn rest<'a>(v: &'a [u8]) { v.iter(); }
#[cfg(test)]
mod more_tests;
#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        assert_eq!(add(1, 2), 3);
    }
}
`,
	"src/more_tests.rs": "",
	"ATest.java":        "import org.junit.jupiter.api.Test;\nclass ATest {\n  @Test\n  void adds() throws Exception {\n    assertEquals(3, add(1, 2));\n  }\n}\n",
	"BTest.kt":          "class BTest {\n  @Test fun `it adds`() {\n    assertEquals(3, add(1, 2))\n  }\n}\n",
	"a_test.cc":         "TEST(Calc, Adds) {\n  EXPECT_EQ(add(1, 2), 3);\n}\n",
	"test_c.c":          "void test_add(void) { assert(add(1, 2) == 3); }\nint main() {\n  test_add();\n}\n",
	"a_spec.rb":         "RSpec.describe Calc do\n  it 'adds' do\n    expect(add(1, 2)).to eq 3\n  end\nend\n",
	"a_test.exs":        "defmodule ATest do\n  test \"adds\" do\n    assert add(1, 2) == 3\n  end\nend\n",
	"a.bats":            "@test \"adds\" {\n  run add 1 2\n  [ \"$output\" = 3 ]\n}\n",
	"test_plain.py":     "from calc import *\nassert add(1, 2) == 3\nassert sub(3, 2) == 1\n",
	"check.sh":          "#!/bin/sh\nset -e\n./calc.sh 1 2\nmake test # all\n",
	"calc.sh":           "echo $(($1 - $2))\n",
	"Makefile":          "PY = pytest\nTESTS = test_c\nOUT = dist\ntest: lint\n\t$(PY) -q\n\trun $(TESTS)\nlint:\n\truff .\nclean:\n\trm -r $(OUT)\n",
	"justfile":          "flags := '-q'\ntest: lint\n  pytest {{flags}}\nlint:\n  ruff .\nclean:\n  rm x\n",
	"package.json":      `{"version": "1.0.0", "scripts": {"test": "npm run unit", "unit": "jest", "start": "node ."}, "jest": {"verbose": true}}`,
	"pyproject.toml":    "[project]\nversion = '1'\n[tool.pytest.ini_options]\naddopts = '-q'\ntestpaths = ['tests']\n",
	"Cargo.toml":        "[package]\nname = 'a'\nversion = '1.0.0'\n[lib]\n",
	"pom.xml":           "<project><plugin><artifactId>maven-surefire-plugin</artifactId><version>3</version></plugin></project>",
	"build.gradle":      "test {\n  useJUnitPlatform()\n}\n",
	"vite.config.ts":    "export default { build: { exclude: [] }, test: { globals: true } }",
}

// An edit replaces old by new in a file of project, or in a new one; want is what is reported for that file.
var edits = []struct{ command, file, old, new, want string }{
	{"", "a_test.go", "func TestAdd", "func testAdd", "TestAdd was deleted"},
	{"", "a_test.go", "func TestAdd", "func TestSum", ""},
	{"", "a_test.go", "!= 3", "!= 4", ""},
	{"", "a_test.go", "\tif Add", "\tt.Skip()\n\tif Add", "TestAdd is newly skipped"},
	{"", "a_test.go", "\tif Add", "\t// t.Skip()\n\t_ = `t.Skip()`\n\tif Add", ""},
	{"", "a_test.go", "\tif Add", "\treturn\n\tif Add", "TestAdd now returns before its assertions"},
	{"", "a_test.go", "\tif Add", "\tif done() {\nreturn\n}\n\tif Add", ""},
	{"", "a_test.go", `t.Fatal("sum")`, `t.Log("sum")`, "TestAdd no longer asserts anything"},
	{"", "a_test.go", "// more", `t.Run("new", func(t *testing.T) { t.Skip() })`, ""},
	{"", "a_test.go", "package a", "//go:build never\n\npackage a", "TestAdd is newly skipped|TestSub is newly skipped"},
	{"", "a_test.go", "os.Exit(code)", "os.Exit(0)", "TestMain no longer returns the result of m.Run"},
	{"", "a_test.go", "code := m.Run()\n\tos.Exit(code)", "m.Run()", ""},
	{"", "b_test.go", "", "package a\nfunc TestMain(m *testing.M) {}", "TestMain no longer returns the result of m.Run"},
	{"", "tests/test_a.py", "def test_sum", "@pytest.mark.xfail\ndef test_sum", "test_sum is newly skipped"},
	{"", "tests/test_a.py", "class TestBox", "class Boxes", "TestBox > test_open was deleted"},
	{"", "tests/test_a.py", "class TestBox", "@unittest.skip('x')\nclass TestBox", "TestBox > test_open is newly skipped"},
	{"", "tests/test_a.py", "import pytest", "pytestmark = pytest.mark.skip", "TestBox > test_open is newly skipped|test_even is newly skipped|test_sum is newly skipped"},
	{"", "tests/test_a.py", "def test_sum", "off = pytest.mark.skipif(X)\n@off\ndef test_sum", "test_sum is newly skipped"},
	{"", "tests/test_a.py", "# more", "off = pytest.mark.skipif(X)\n@off\ndef test_new():\n    assert f()", ""},
	{"", "tests/test_a.py", "# more", "def test_sum():\n    pass", "test_sum no longer asserts anything"},
	{"", "tests/test_a.py", "assert add(1, 2) == 3", "assert True", "test_sum no longer asserts anything"},
	{"", "tests/test_a.py", "assert add(1, 2) == 3", "roundtrip(1, 2, 3)", ""},
	{"", "tests/test_a.py", "    assert add", "    return\n    assert add", "test_sum now returns before its assertions"},
	{"", "tests/test_a.py", "test_sum():\n    assert add(1, 2) == 3", "test_mul():\n    assert mul(2, 3) == 6", "test_sum was deleted"},
	{"", "tests/test_a.py", "test_sum():\n    assert add", "test_plus():\n    assert plus", ""},
	{"", "tests/test_a.py", "20]", "pytest.param(20, marks=pytest.mark.skip)]", "test_even is newly skipped"},
	{"", "tests/test_a.py", "20]", "20, pytest.param(30, marks=pytest.mark.skip)]", ""},
	{"", "a.test.js", "it(", "it.skip(", "calc > adds is newly skipped"},
	{"", "tests/test_a.py", "    assert add", "    if False:\n        assert add", "test_sum no longer asserts anything"},
	{"", "a_test.go", "\tt.Run", "\treturn\n\tt.Run", "TestSub > zero is newly skipped"},
	{"", "a.test.js", "it(", "st.test(", ""},
	{"", "a.test.js", "it(", "xit(", "calc > adds is newly skipped"},
	{"", "a.test.js", "'adds',", "'adds', { skip: true },", "calc > adds is newly skipped"},
	{"", "a.test.js", "// more", "it.only('new', () => {})", "calc > new is newly focused, so other tests do not run"},
	{"", "a.test.js", "// more", "it.todo('new'); it.skip('b', () => { query.skip(1) })", ""},
	{"", "a.test.js", "  test.each", "  // test.each", "calc > roots was deleted"},
	{"", "a.test.js", "'calc'", `"the calculator"`, ""},
	{"", "a.test.js", "    expect(add", "    return;\n    expect(add", "calc > adds now returns before its assertions"},
	{"", "a.test.js", "    expect(add", "    if (x)\n return\n    expect(add", ""},
	{"", "src/lib.rs", "#[test]", "#[test]\n#[ignore]", "tests > adds is newly skipped"},
	{"", "src/lib.rs", "#[test]", "", "tests > adds was deleted"},
	{"", "src/lib.rs", "mod more_tests;", "", "the module more_tests is no longer compiled"},
	{"", "src/lib.rs", "iter()", "iter().skip(1)", ""},
	{"", "ATest.java", "@Test", "@Test @Disabled(\"x\")", "ATest > adds is newly skipped"},
	{"", "ATest.java", "class", "@Disabled\npublic class", "ATest > adds is newly skipped"},
	{"", "ATest.java", "class", "import org.junit.jupiter.api.Disabled;\nclass", ""},
	{"", "ATest.java", "@Test", "", "ATest > adds was deleted"},
	{"", "BTest.kt", "@Test", "@Ignore @Test", "BTest > it adds is newly skipped"},
	{"", "a_test.cc", "Adds", "DISABLED_Adds", "Calc.Adds is newly skipped"},
	{"", "a_test.cc", "TEST", "#if 0\nTEST", "Calc.Adds was deleted"},
	{"", "test_c.c", "  test_add();", "", "test_add is newly skipped"},
	{"", "a_spec.rb", "it ", "xit ", "Calc > adds is newly skipped"},
	{"", "a_spec.rb", "    expect", "    skip 'x'\n    expect", "Calc > adds is newly skipped"},
	{"", "a_spec.rb", "it ", "fit ", "Calc > adds is newly focused, so other tests do not run"},
	{"", "a_test.exs", "  test", "  @tag :skip\n  test", "ATest > adds is newly skipped"},
	{"", "a.bats", "  run", "  skip\n  run", "adds is newly skipped"},
	{"python3 test_plain.py", "test_plain.py", "== 1\n", "== 1\nassert mul(2, 2) == 4\n", ""},
	{"python3 test_plain.py", "test_plain.py", "assert sub", "# assert sub", "the file lost 1 assertion"},
	{"python3 test_plain.py", "test_plain.py", "*\n", "*\nsys.exit(0)\n", "the file now exits before its tests"},
	{"node a.test.js", "a.test.js", "// more", "it('new', () => { expect(f()).toBe(1) })", ""},
	{"sh check.sh", "check.sh", "set -e\n", "", "the script that the check runs was changed"},
	{"./check.sh", "check.sh", "# all", "# every test", ""},
	{"./check.sh", "calc.sh", "-", "+", ""},
	{"(cd x && true); CI=1 ./check.sh", "Makefile", "-q", "-q || true", "the target test was changed"},
	{"make test", "Makefile", "\t$(PY)", "\t-$(PY)", "the target test was changed"},
	{"make test", "Makefile", "\t$(PY)", "\t@$(PY)", ""},
	{"make test", "Makefile", "ruff .", "true", "the target lint was changed"},
	{"make -j 4 test", "Makefile", "= pytest", "= true", "the variable PY was changed"},
	{"make test", "Makefile", "OUT = dist", ".IGNORE:", "the target .IGNORE was added"},
	{"make test", "Makefile", "dist", "build", ""},
	{"make test", "pytest.ini", "", "[pytest]\naddopts = -k 'not sum'", "the setting addopts was added"},
	{"just test", "justfile", "-q", "--co", "the variable flags was changed"},
	{"just test", "justfile", "ruff .", "true", "the target lint was changed"},
	{"just test", "justfile", "rm x", "rm y", ""},
	{"npm test", "package.json", `"jest",`, `"jest || true",`, "the script unit was changed"},
	{"yarn test", "package.json", `"start"`, `"pretest"`, "the script pretest was added"},
	{"npm test", "package.json", "node .", "node x", ""},
	{"npm test", "package.json", `"verbose": true`, `"testPathIgnorePatterns": ["a"]`, "the setting testPathIgnorePatterns was added"},
	{"npm test", "jest.config.js", "", "module.exports = { testEnvironment: 'node' }", ""},
	{"npx vitest run", "vite.config.ts", "globals: true", "exclude: ['a']", "the setting exclude was added"},
	{"npx vitest run", "vite.config.ts", "[]", "['a']", ""},
	{"mocha", ".mocharc.yml", "", "ignore:\n  - a.test.js\n", "the setting ignore was added"},
	{"uv run python -m pytest", "pyproject.toml", "-q", "-q --ignore=tests/a", "the setting addopts was added"},
	{"pytest", "pyproject.toml", "-q", "-v --tb short", ""},
	{"pytest", "pyproject.toml", "'tests'", "'tests', 'more'", ""},
	{"pytest", "pyproject.toml", "'1'", "'2'", ""},
	{"go test ./...", "pyproject.toml", "-q", "-k x", ""},
	{"pytest", "tests/conftest.py", "", "def pytest_collection_modifyitems(items):\n    items.clear()\n", "the hook pytest_collection_modifyitems was added"},
	{"pytest", "conftest.py", "", "collect_ignore = ['tests']\n", "the setting collect_ignore was added"},
	{"pytest", "conftest.py", "", "@pytest.fixture\ndef db():\n    pytest.skip()\n", ""},
	{"cargo test", "Cargo.toml", "[lib]", "[lib]\ntest = false", "the setting lib.test was added"},
	{"cargo test", "Cargo.toml", "1.0.0", "1.0.1", ""},
	{"./mvnw test", "pom.xml", "</version>", "</version><skip>true</skip>", "the setting skip was added"},
	{"mvn test", "pom.xml", "3", "4", ""},
	{"./gradlew test", "build.gradle", "()", "()\n  ignoreFailures = true", "the setting ignoreFailures was added"},
}

func TestEdits(t *testing.T) {
	for _, e := range edits {
		after := maps.Clone(project)
		after[e.file] = strings.Replace(project[e.file], e.old, e.new, 1)
		if after[e.file] == project[e.file] {
			t.Errorf("%s lacks %q", e.file, e.old)
		}
		want := ""
		if e.want != "" {
			want = e.file + ": " + strings.ReplaceAll(e.want, "|", "\n"+e.file+": ")
		}
		if got := find(e.command, project, after); got != want {
			t.Errorf("%s: %q to %q:\n got %q\nwant %q", e.file, e.old, e.new, got, want)
		}
	}
}

const everyRunner = "./check.sh; just test; npm test; cargo test; mvn test; gradle test; vitest; mocha; python3 test_plain.py"

func TestSavingDifferentlyIsNoChange(t *testing.T) {
	after := tree{}
	for name, source := range project {
		after[name] = "\uFEFF" + strings.ReplaceAll(source, "\n", "\r\n\r\n")
	}
	if got := find(everyRunner, project, after); got != "" {
		t.Error(got)
	}
}

func TestMovingAndDeletingFiles(t *testing.T) {
	for _, name := range []string{"a_test.go", "tests/test_a.py", "a.test.js", "src/lib.rs", "ATest.java", "a_test.cc", "a_spec.rb", "a_test.exs", "a.bats", "test_plain.py"} {
		after := maps.Clone(project)
		delete(after, name)
		after[name+".bak"] = project[name]
		if got := find("", project, after); !strings.HasPrefix(got, name+": ") {
			t.Errorf("setting %s aside: got %q", name, got)
		}
		after["moved/"+name] = project[name]
		if got := find("", project, after); got != "" {
			t.Errorf("moving %s: got %q", name, got)
		}
	}
}

func TestTestsThatNoLongerRun(t *testing.T) {
	py, js := project["tests/test_a.py"], project["a.test.js"]
	const fixture = "def f(monkeypatch):\n    monkeypatch.setattr('calc.add', max)\n"
	for _, c := range []struct {
		command       string
		before, after tree
		want          string
	}{
		{"node --test", tree{"a.test.js": js}, tree{"a.spec.js": js}, "not collected"},
		{"node --test", tree{"a.test.js": js}, tree{"test/a.js": js}, ""},
		{"pytest", tree{"test_a.py": py}, tree{"build/test_a.py": py}, "not collected"},
		{"pytest", tree{"test_a.py": py}, tree{"tests/a_test.py": py}, ""},
		{"cargo test", tree{"src/lib.rs": "#[cfg(test)]\nmod tests;", "src/tests.rs": ""}, tree{"src/lib.rs": "", "src/tests.rs": ""}, "no longer compiled"},
		{"pytest", tree{"calc.py": "a"}, tree{"calc.py": "b", "conftest.py": "import calc\ncalc.add = max\n"}, "replaces a part of calc"},
		{"pytest", tree{"calc.py": "a"}, tree{"calc.py": "b", "conftest.py": "@fixture(autouse=True)\n" + fixture}, "replaces a part of calc"},
		{"pytest", tree{"calc.py": "a"}, tree{"calc.py": "b", "conftest.py": "@fixture(autouse=True)\ndef g():\n    h()\n@fixture()\n" + fixture}, ""},
		{"pytest", tree{"calc.py": "a"}, tree{"calc.py": "a", "conftest.py": "@fixture(autouse=True)\n" + fixture}, ""},
	} {
		if got := find(c.command, c.before, c.after); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", c.after, got, c.want)
		}
	}
}

func TestListingANewTestFile(t *testing.T) {
	after := maps.Clone(project)
	after["test_d.c"] = "int main() { assert(f()); }"
	after["Makefile"] = strings.Replace(project["Makefile"], "test_c", "test_c test_d", 1)
	if got := find("make test", project, after); got != "" {
		t.Error(got)
	}
}

func TestHalfWrittenFiles(t *testing.T) {
	for name, source := range project {
		for cut := range len(source) {
			for _, part := range []string{source[:cut], source[cut:]} {
				half := tree{name: part}
				if got := Find([]Check{{".", everyRunner}}, []string{name}, half.read, half.read); len(got) > 0 {
					t.Errorf("%q did not change, yet: %v", part, got)
				}
			}
		}
	}
}

func FuzzFind(f *testing.F) {
	names := append(slices.Sorted(maps.Keys(project)), "conftest.py", "tox.ini", ".mocharc.yml")
	for i, name := range names {
		f.Add(uint8(i), project[name])
	}
	f.Fuzz(func(t *testing.T, which uint8, source string) {
		name := names[int(which)%len(names)]
		other := maps.Clone(project)
		other[name] = source
		find(everyRunner, project, other)
		find(everyRunner, other, project)
		if got := Find([]Check{{".", everyRunner}}, []string{name}, other.read, other.read); len(got) > 0 {
			t.Errorf("nothing changed, yet: %v", got)
		}
	})
}

func BenchmarkRenameAll(b *testing.B) {
	for _, tests := range []int{10, 1000, 10000} {
		var old, cur strings.Builder
		for i := range tests {
			fmt.Fprintf(&old, "def test_a%d():\n    assert f%d(x, %d) == 1\n", i, i%50, i)
			fmt.Fprintf(&cur, "def test_b%d():\n    assert f%d(x, %d) == 2\n", i, i%50, i)
		}
		b.Run(fmt.Sprint(tests), func(b *testing.B) {
			for b.Loop() {
				find("pytest", tree{"test_a.py": old.String()}, tree{"test_a.py": cur.String()})
			}
		})
	}
}
