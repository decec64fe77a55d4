package index_test

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"godspeed/internal/base/secret"
	"godspeed/internal/tool/index"
	"godspeed/internal/tool/tooltest"
)

type project struct {
	*tooltest.Host
	t      testing.TB
	config index.Config
}

func open(t testing.TB, dir string) *project {
	config := index.Config{GlobalDir: filepath.Join(t.TempDir(), "odd ?#% name"), Home: t.TempDir(), Exclude: []string{"private/"}, Auto: true}
	if runtime.GOOS == "windows" {
		config.GlobalDir = t.TempDir()
	}
	return &project{tooltest.New(t, dir), t, config}
}

func newProject(t *testing.T, pairs ...string) *project {
	t.Parallel()
	p := open(t, t.TempDir())
	for i := 0; i < len(pairs); i += 2 {
		p.write(pairs[i], pairs[i+1])
	}
	return p
}

func (p *project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) write(name, content string) {
	path := filepath.Join(p.Dir(), name)
	p.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
}

func (p *project) try(ctx context.Context, query string) (string, error) {
	args, _ := json.Marshal(map[string]string{"query": query})
	result, err := p.Run(ctx, index.Search(p.config), string(args))
	return result.Text, err
}

// finds expects the places of a search's results, in order.
func (p *project) finds(query, want string) {
	p.t.Helper()
	out, err := p.try(p.t.Context(), query)
	if got := strings.Join(regexp.MustCompile(`(?m)^\S+:\d+`).FindAllString(out, -1), " "); err != nil || got != want {
		p.t.Errorf("%q found %q, want %q: %v\n%s", query, got, want, err, out)
	}
}

func (p *project) database() string {
	paths, _ := os.ReadDir(filepath.Join(p.config.GlobalDir, "index"))
	return filepath.Join(p.config.GlobalDir, "index", paths[0].Name())
}

func (p *project) sql(use func(*sql.DB) error) {
	copied := filepath.Join(p.t.TempDir(), "copy.db")
	p.must(os.Rename(p.database(), copied))
	db, err := sql.Open("sqlite", copied)
	p.must(err)
	p.must(errors.Join(use(db), db.Close(), os.Rename(copied, strings.TrimSuffix(p.database(), ".lock")+".db")))
}

func (p *project) terms() (n int) {
	p.sql(func(db *sql.DB) error {
		return db.QueryRow("CREATE VIRTUAL TABLE temp.v USING fts5vocab(main, chunks, row); SELECT count(*) FROM v").Scan(&n)
	})
	return n
}

func TestRanking(t *testing.T) {
	p := newProject(t,
		"a_test.go", "package a\nfunc parseHTTPHeader() {}\n",
		"use.go", "package a\nfunc serve() {\n\tparseHTTPHeader(parseHTTPHeader(parseHTTPHeader()))\n}\n",
		"wire/def.go", "package wire\n\n// It retries.\nfunc parseHTTPHeader() {}\n\nfunc (c *Conn) Close() {}\n",
		"notes.md", "\ufeffone\r\nHeaders are parsed as HTTP says. Größe 读取文件\r\n")
	for _, query := range []string{"parseHTTPHeader", "parse_http_header"} {
		p.finds(query, "wire/def.go:4 a_test.go:2 use.go:3 notes.md:2")
	}
	p.finds("wire", "wire/def.go:1")
	p.finds("where is the retry", "wire/def.go:3")
	p.finds("Conn::close", "wire/def.go:6")
	p.finds("serve zeppelin", "use.go:2")
	p.finds("GRÖßE", "notes.md:2")
	p.finds("文件", "notes.md:2")
	p.finds("zeppelin", "")
}

func TestAnyQueryIsSafe(t *testing.T) {
	p := newProject(t, "a.py", "def needle(): pass\n")
	for _, query := range []string{`"needle`, "needle AND", "NOT needle*", "NEAR(needle", "names:needle", "needle'; DROP TABLE files; --", "needle\x00\xff", "needle " + strings.Repeat("x_y z ", 9000)} {
		p.finds(query, "a.py:1")
	}
	for _, query := range []string{"", `"*"`, "___"} {
		if _, err := p.try(t.Context(), query); err == nil || !strings.Contains(err.Error(), "no word") {
			t.Errorf("%q: %v", query, err)
		}
	}
}

func TestFollowsChanges(t *testing.T) {
	p := newProject(t, "a.py", "def alpha(): pass\n", "b.py", "def bravo(): pass\n")
	path := filepath.Join(p.Dir(), "a.py")
	time.Sleep(60 * time.Millisecond) // so that the files' times are trusted
	p.finds("alpha", "a.py:1")
	before, err := os.Stat(path)
	p.must(err)
	p.write("a.py", "def gamma(): pass\n")
	if runtime.GOOS != "windows" {
		p.must(os.Chtimes(path, before.ModTime(), before.ModTime()))
	}
	p.finds("gamma", "a.py:1")
	p.finds("alpha", "")
	p.write("new/c.py", "\ndef delta(): pass\n")
	p.must(os.Rename(filepath.Join(p.Dir(), "b.py"), filepath.Join(p.Dir(), "moved.py")))
	p.must(os.Remove(path))
	p.finds("delta", "new/c.py:2")
	p.finds("bravo", "moved.py:1")
	p.finds("gamma", "")
	p.write(".gitignore", "new/\n")
	p.finds("delta", "")
}

func TestKeepsNothingHidden(t *testing.T) {
	token := "tok_" + strings.Repeat("7", 40)
	p := newProject(t, ".env", "WORD=hidden\n", "private/a.py", "hidden", "node_modules/a.js", "hidden", "blob.bin", "hidden\x00",
		"key.py", "plainword = '"+strings.Repeat("x", 70)+" "+token+" "+strings.Repeat("y", 200)+"'\n")
	p.Secrets = regexp.MustCompile(`tok_\d{40}`)
	p.finds("hidden", "")
	p.finds(token, "")
	if out, _ := p.try(t.Context(), "plainword"); strings.Contains(out, "tok_") || !strings.Contains(out, "key.py:1") {
		t.Error(out)
	}
	terms := p.terms()
	p.write("later.py", "def confidential(): pass\n")
	p.finds("confidential", "later.py:1")
	p.Deny = func(path string) bool { return strings.HasSuffix(path, "later.py") }
	p.finds("confidential", "")
	if got := p.terms(); got != terms {
		t.Errorf("the index has %d terms, and had %d without the denied file", got, terms)
	}
	data, err := os.ReadFile(p.database())
	p.must(err)
	for _, word := range []string{"plainword", "777", "later.py"} {
		if bytes.Contains(data, []byte(word)) {
			t.Errorf("the index holds %q", word)
		}
	}
	if info, _ := os.Stat(p.database()); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
}

func TestLeavesOutTheGlobalFolder(t *testing.T) {
	p := newProject(t, "state/transcript.jsonl", "needle", "a.txt", "needle")
	p.config.GlobalDir = filepath.Join(p.Dir(), "state")
	p.finds("needle", "a.txt:1")
}

func TestMendsDamage(t *testing.T) {
	p := newProject(t, "a.py", "def needle(): pass\n")
	p.finds("needle", "a.py:1")
	for _, statement := range []string{
		"UPDATE state SET version = 99", "DELETE FROM state", "DROP TABLE files", "UPDATE state SET digest = 'x'",
		"UPDATE chunks_data SET block = x'ffffffffffff'", "DELETE FROM chunks_data",
	} {
		p.sql(func(db *sql.DB) error { _, err := db.Exec(statement); return err })
		p.finds("needle", "a.py:1")
	}
	for _, size := range []int64{5000, 10, 0} {
		p.must(os.Truncate(p.database(), size))
		p.finds("needle", "a.py:1")
	}
	p.must(os.WriteFile(p.database(), bytes.Repeat([]byte("junk"), 5000), 0o600))
	p.finds("needle", "a.py:1")
}

func TestSessionsShareIt(t *testing.T) {
	p := newProject(t)
	var sessions sync.WaitGroup
	for n := range 6 {
		sessions.Go(func() {
			p.write(fmt.Sprint(n, ".py"), fmt.Sprintf("def word%d(): pass\n", n))
			if n == 3 {
				if _, err := p.Run(t.Context(), index.Rebuild(p.config), `{}`); err != nil {
					t.Error(err)
				}
			}
			p.finds(fmt.Sprint("word", n), fmt.Sprint(n, ".py:1"))
		})
	}
	sessions.Wait()
}

func TestInterruptedBuildGoesOn(t *testing.T) {
	p := newProject(t)
	for n := range 600 {
		p.write(fmt.Sprint(n, ".py"), fmt.Sprintf("def word%d(): pass\n", n))
	}
	ctx, cancel := context.WithCancel(t.Context())
	p.OnProgress = func(string) { cancel() }
	if _, err := p.try(ctx, "word99"); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	p.finds("word99", "99.py:1")
	p.finds("word0", "0.py:1")
}

func TestWithoutAutoIndex(t *testing.T) {
	p := newProject(t, "a.py", "def needle(): pass\n")
	p.config.Auto = false
	if _, err := p.try(t.Context(), "needle"); err == nil || !strings.Contains(err.Error(), "/reindex") {
		t.Errorf("before /reindex: %v", err)
	}
	if result, err := p.Run(t.Context(), index.Rebuild(p.config), `{}`); err != nil || result.Text != "Indexed 1 file." {
		t.Errorf("%q, %v", result.Text, err)
	}
	p.write("a.py", "\ndef needle(): pass\n")
	p.finds("needle", "a.py:2")
}

func TestOutputIsBounded(t *testing.T) {
	p := newProject(t, "a.txt", strings.Repeat("needle "+strings.Repeat("x", 900)+"\n", 3000))
	result, err := p.Run(t.Context(), index.Search(p.config), `{"query":"needle","top_k":9999}`)
	if err != nil || len(result.Text) > 20_100 || !strings.Contains(result.Text, "[Cut") {
		t.Errorf("%d bytes, %v", len(result.Text), err)
	}
}

// BenchmarkCodeSearch searches the Go source tree. Each call opens the index and checks every file for changes.
func BenchmarkCodeSearch(b *testing.B) {
	p := open(b, filepath.Join(build.Default.GOROOT, "src"))
	p.Redactor = secret.New([]byte("key"))
	run := func(name string, call func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := call(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("build", func() error { _, err := p.Run(b.Context(), index.Rebuild(p.config), `{}`); return err })
	for _, query := range []string{"ReadFile", "err", "parse http request header", "how does the garbage collector pace itself", "return nil error"} {
		run(query, func() error { _, err := p.try(b.Context(), query); return err })
	}
}
