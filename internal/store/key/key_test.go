package key_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"godspeed/internal/store/key"
)

func TestFirstUsesAgreeOnOnePrivateKey(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "global")
	if _, err := key.Read(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("Read before first use: %v", err)
	}
	keys := make([]key.Key, 8)
	var wg sync.WaitGroup
	for i := range keys {
		wg.Go(func() { keys[i], _ = key.Ensure(dir) })
	}
	wg.Wait()
	stored, err := key.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, k := range keys {
		if !bytes.Equal(k, stored) {
			t.Errorf("got key %x, and %x is stored", k, stored)
		}
	}
	for _, path := range []string{dir, filepath.Join(dir, "key")} {
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode()&0o077 != 0 {
			t.Errorf("%s is not private: %v, %v", path, info, err)
		}
	}
	if other, err := key.Ensure(t.TempDir()); err != nil || bytes.Equal(other, stored) {
		t.Errorf("another folder got %x, %v", other, err)
	}
}

func TestDamagedKeyIsReportedAndKept(t *testing.T) {
	for _, content := range []string{"", "short", strings.Repeat("x", 33)} {
		path := filepath.Join(t.TempDir(), "key")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := key.Ensure(filepath.Dir(path)); err == nil || !strings.Contains(err.Error(), path+" is damaged") {
			t.Errorf("%q: got %v", content, err)
		}
		if now, _ := os.ReadFile(path); string(now) != content {
			t.Errorf("%q became %q", content, now)
		}
	}
}

// Stored audit logs and placeholders depend on these. They are HMAC-SHA256 of the purpose.
func TestDerivedKeysNeverChange(t *testing.T) {
	k := make(key.Key, 32)
	if got := hex.EncodeToString(k.Audit().Seed()); got != "5dd09832cdba5fa1ec6451aa1119c17c8abc18ee7067a307bd35c0a47c4f3444" {
		t.Errorf("audit: %s", got)
	}
	if got := hex.EncodeToString(k.Redaction()); got != "8517dd9f7627c3d80bedf6de866f96439da7ecdd6dc22b706659d1c3e83fc417" {
		t.Errorf("redaction: %s", got)
	}
}
