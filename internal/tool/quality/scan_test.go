package quality

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// advisories serves one made-up flaw, as an npm registry and as OSV do.
func advisories(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/-/npm/v1/security/advisories/bulk":
			_, _ = io.WriteString(w, `{"left":[{"id":1,"url":"https://example.com/1","title":"Pads too far","severity":"high","vulnerable_versions":"<1.2.0"}]}`)
		case "/osv":
			_, _ = io.WriteString(w, `{"vulns":[{"schema_version":"1.4.0","id":"PYSEC-0000-1","summary":"Pads too far","aliases":["CVE-0000-0001"],"affected":[`+
				`{"package":{"name":"left","ecosystem":"PyPI"},"ranges":[{"type":"ECOSYSTEM","events":[{"introduced":"0"},{"fixed":"1.2.0"}]}]}]}]}`)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func scanScenes() []scene {
	branchy := "def flat():\n    pass\nclass K:\n    def deep(self, a, b=\"x,y\"):\n" + strings.Repeat("        if a:\n            a -= 1\n", 3)
	code := tree{"a.py": branchy, "hidden.py": branchy + "x = 1\n", "node_modules/x/a.py": branchy + "x = 2\n", "b.go": "package b\nfunc F(a bool) { if a {} }\n"}
	risky := "import pickle\npassword = 'hunter2'\neval(input())\n"
	unsafe := tree{"a.py": risky, "hidden.py": risky, ".venv/lib/a.py": risky, "broken.py": "(\n", "b.js": "eval(x);\n"}
	// The project's own copy sends the real pip-audit to the test's server.
	pip := tree{".venv/bin/pip-audit": "#!/bin/sh\nexec pip-audit --vulnerability-service=osv --osv-url=$URL/osv --cache-dir=cache \"$@\"\n"}
	npm := tree{
		".npmrc": "registry=$URL\ncache=cache\n", "package.json": `{"name":"m","dependencies":{"left":"1.0.0"}}`,
		"package-lock.json": `{"name":"m","lockfileVersion":3,"packages":{"":{"dependencies":{"left":"1.0.0"}},"node_modules/left":{"version":"1.0.0"}}}`,
	}
	cargo := tree{
		".cargo/audit.toml": "[database]\npath = \"db\"\nfetch = false\nstale = true\n[yanked]\nenabled = false\n",
		"Cargo.lock":        "version = 3\n[[package]]\nname = \"left\"\nversion = \"1.0.0\"\nsource = \"registry+https://example.com/index\"\n",
		"db/crates/left/RUSTSEC-2020-9999.md": "```toml\n[advisory]\nid = \"RUSTSEC-2020-9999\"\npackage = \"left\"\ndate = \"2020-01-01\"\n" +
			"source = \"registry+https://example.com/index\"\n[versions]\npatched = [\">= 1.2.0\"]\n```\n\n# Pads too far\n\nMade up.\n",
	}
	const rules = "rules:\n- id: no-eval\n  pattern: eval(...)\n  message: Runs a string\n  languages: [javascript]\n  severity: ERROR\n"
	private := parts("hidden", "node_modules", ".venv", "hunter2", "flat")
	return []scene{
		{"lizard", "lizard", code, plain(Complexity()), `{"max_cc":1}`, parts("lizard: 2 of 5 functions above 1", "a.py:4: deep has complexity 4", "b.go:2: F has complexity 2"), private, true},
		{"radon", "radon", code, plain(Complexity()), `{"max_cc":3}`, parts("radon (Python only): 1 of 4", "a.py:4: deep has complexity 4"), private, true},
		{"bandit", "bandit", unsafe, plain(SecurityScan()), `{}`,
			parts("bandit: 3 findings", "a.py:3: medium B307", "a.py:2: low B105", "Not scanned: JavaScript", "Not scanned in full: broken.py"), private, true},
		{"bandit-high", "bandit", unsafe, plain(SecurityScan()), `{"target":"a.py","severity":"high"}`, parts("bandit: 0 findings"), private, false},
		{"semgrep", "semgrep", tree{".semgrep.yml": rules, "b.js": "eval(x);\n"}, plain(SecurityScan()), `{}`, parts("semgrep: 1 finding", "b.js:1: high no-eval Runs a string"), nil, true},
		{"audit-requirements", "pip-audit", with(pip, tree{"requirements.txt": "left==1.0.0\n"}), plain(DepAudit()), `{}`,
			parts("pip: 1 known flaw", "left 1.0.0: PYSEC-0000-1 CVE-0000-0001 (fixed in 1.2.0): Pads too far"), nil, true},
		{"audit-venv", "pip-audit", with(pip, tree{".venv/pyvenv.cfg": "", ".venv/lib/python3/site-packages/left-1.0.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: left\nVersion: 1.0.0\n"}),
			plain(DepAudit()), `{}`, parts("pip: 1 known flaw", "left 1.0.0"), nil, true},
		{"audit-npm", "npm", npm, plain(DepAudit()), `{}`, parts("npm: 1 known flaw", "left <1.2.0: high: Pads too far"), nil, true},
		{"audit-refused", "npm", with(npm, tree{".npmrc": "registry=$URL/gone/\ncache=cache\n"}), plain(DepAudit()), `{}`, parts("npm gave no report"), parts("0 known"), true},
		{"audit-cargo", "cargo-audit", cargo, plain(DepAudit()), `{}`, parts("cargo: 1 known flaw", "left 1.0.0: RUSTSEC-2020-9999 (fixed in >=1.2.0): Pads too far"), nil, true},
	}
}
