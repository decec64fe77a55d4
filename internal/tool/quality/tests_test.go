package quality

import (
	"maps"
	"strings"
)

func with(base tree, more tree) tree {
	all := maps.Clone(base)
	maps.Copy(all, more)
	return all
}

func testScenes() []scene {
	python := tree{
		"pyproject.toml":  "",
		"lib/calc.py":     "def half(n):\n    if n < 0:\n        return 0\n    return n // 2\n",
		"tests/test_a.py": "from lib.calc import half\ndef test_good():\n    assert half(4) == 2\ndef test_bad():\n    print('said')\n    assert half(4) == 3\n",
	}
	const jsTests = "test('good', () => expect(half(4)).toBe(2));\ntest('bad', () => expect(half(4)).toBe(3));\n"
	const jsHalf = "function half(n) {\n  if (n < 0) {\n    return 0;\n  }\n  return n / 2;\n}\n"
	jest := tree{
		"package.json": `{"devDependencies":{"jest":"*"}}`, "lib/calc.js": jsHalf + "module.exports = half;\n",
		"a.test.js": "const half = require('./lib/calc');\n" + jsTests,
	}
	vitest := tree{
		"package.json": `{"type":"module","devDependencies":{"vitest":"*"}}`, "lib/calc.js": "export " + jsHalf,
		"a.test.js": "import {test, expect} from 'vitest';\nimport {half} from './lib/calc.js';\n" + jsTests,
	}
	golang := tree{
		"go.mod": goMod, "p/a.go": "package p\n\nfunc Half(n int) int {\n\tif n < 0 {\n\t\treturn 0\n\t}\n\treturn n / 2\n}\n",
		"p/a_test.go": "package p\nimport \"testing\"\nfunc TestGood(t *testing.T) { t.Log(\"chatter\", Half(4)) }\n" +
			"func TestBad(t *testing.T) { t.Run(\"sub\", func(t *testing.T) { t.Error(\"want 3\") }) }\n",
	}
	rust := tree{"Cargo.toml": cargoToml, "src/lib.rs": "#[test]\nfn good() {}\n#[test]\nfn bad() { assert_eq!(2, 3) }\n"}

	run := func(name, target string, files tree, has ...string) scene {
		needs, _, _ := strings.Cut(name, "-")
		return scene{name: "test-" + name, needs: needs, files: files, tool: plain(TestRunner()), args: `{"target":"` + target + `"}`,
			has: has, lacks: parts("chatter"), isError: !strings.HasSuffix(name, "-one")}
	}
	cover := func(needs, args string, files tree, has ...string) scene {
		return scene{name: "cover-" + needs, needs: needs, files: files, tool: plain(Coverage()), args: args, has: has, isError: needs != "jest"}
	}
	return []scene{
		run("pytest", "", python, "pytest: 1 failed, 1 passed", "FAILED test_bad", "assert 2 == 3", "said"),
		run("pytest-one", "tests/test_a.py::test_good", python, "pytest: 1 passed"),
		run("pytest-import", "", with(python, tree{"tests/test_b.py": "import nowhere\n"}), "1 failed", "FAILED ERROR collecting tests/test_b.py", "nowhere"),
		run("pytest-none", "lib", python, "pytest: no tests ran, exit 5"),
		run("jest", "", with(jest, tree{"b.test.js": "require('./nowhere');\n"}), "jest: 1 failed, 1 passed", "FAILED bad", "Expected: 3"),
		run("jest-one", "a.test.js::good", jest, "jest: 1 passed, 1 skipped"),
		run("vitest", "", vitest, "vitest: 1 failed, 1 passed", "FAILED a.test.js > bad", "expected 2 to be 3"),
		run("vitest-one", "a.test.js::good", vitest, "vitest: 1 passed, 1 skipped"),
		run("go", "./...", with(golang, tree{
			"q/a_test.go": "package q\nvar x = nowhere\n",
			"r/a_test.go": "package r\nimport (\"os\"; \"testing\")\nfunc TestExit(t *testing.T) { t.Log(\"last words\"); os.Exit(3) }\n",
		}), "go: 1 failed, 1 passed", "FAILED example.com/m/p TestBad/sub", "want 3", "FAILED example.com/m/q", "undefined: nowhere", "FAILED example.com/m/r", "TestExit", "last words"),
		run("go-one", "p/a_test.go::TestGood", golang, "go: 1 passed"),
		run("go-none", "::TestNothing", golang, "go: no tests ran"),
		run("cargo", "", rust, "cargo: 1 failed, 1 passed", "FAILED bad", "left: 2"),
		run("cargo-one", "::good", rust, "cargo: 1 passed"),
		run("cargo-build", "", with(rust, tree{"src/lib.rs": "fn f() { nowhere }\n"}), "cargo: no tests ran, exit 101", "nowhere"),
		cover("pytest", `{"target":"::test_good","source":"lib","min_percent":80}`, python, "1 passed", "75.0% covered, below the 80% asked for", "lib/calc.py 75%, misses 3"),
		cover("jest", `{"target":"a.test.js::good","source":"lib"}`, with(jest, tree{"lib/more/b.js": "f();\n"}), "60.0% covered", "lib/more/b.js 0%, misses 1", "lib/calc.js 75%, misses 3"),
		cover("vitest", `{"source":"lib"}`, vitest, "FAILED", "66.7% covered", "calc.js 67%, misses 3"),
		cover("go", `{"source":"p"}`, golang, "FAILED", "66.7% covered", "example.com/m/p/a.go 67%, misses "),
	}
}
