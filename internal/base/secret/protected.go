package secret

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxFileSize is how much of a file is read to judge it or to learn from it.
const maxFileSize = 1 << 20

// homeStores are the files and folders, below a home folder, in which programs
// keep credentials under a name that does not say so everywhere.
var homeStores = [...]string{
	".azure", ".gcloud", ".kube", ".oci", ".password-store", ".pulumi/credentials.json",
	".config/gcloud", ".config/gh/hosts.yml", ".config/hub", ".config/glab-cli/config.yml", ".config/git/credentials",
	".config/doctl", ".config/op", ".config/rclone/rclone.conf", ".config/sops/age", ".config/containers/auth.json",
	".config/github-copilot", ".config/netlify/config.json", ".config/pypoetry/auth.toml", ".config/composer/auth.json",
	".docker/config.json", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".composer/auth.json",
	".terraform.d/credentials.tfrc.json", ".fly/config.yml", ".cache/huggingface/token", ".cache/huggingface/stored_tokens",
	".huggingface/token", ".local/share/keyrings", "library/keychains",
	"appdata/roaming/gcloud", "appdata/roaming/github cli/hosts.yml",
	".claude/.credentials.json", ".claude.json", ".codex/auth.json", ".gemini/oauth_creds.json", ".gemini/.env",
	".qwen/oauth_creds.json", ".pi/agent/auth.json", ".local/share/opencode/auth.json", ".local/share/crush/crush.json",
	ownFolder + "/key", ownFolder + "/audit", ownFolder + "/training", ownFolder + "/snapshots",
}

const ownFolder = ".godspeed"

// A kind is what a file's name says of it.
type kind uint8

const (
	ordinary    kind = iota
	store            // secret, unless it is a folder
	privateKey       // secret, except as test data
	keyFile          // a private key, unless its content is public
	certificate      // public, unless it holds a private key
	credentials      // secret, unless its content has no secret
	settings         // public, unless its content has a secret
)

// Protected reports whether resolved, an absolute path without symbolic links,
// is a store of secrets or lies in one. It goes by the name, in any letter case,
// and looks at the file only if the name is ambiguous.
func Protected(home, resolved string) bool {
	if inStore(home, resolved) {
		return true
	}
	k := kindOf(filepath.Base(resolved))
	if k == ordinary || k >= privateKey && k <= certificate && testData(resolved) {
		return false
	}
	info, err := os.Stat(resolved)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return k != certificate && k != settings
	case err != nil:
		return true
	case info.IsDir():
		return false
	case k == store || k == privateKey || !info.Mode().IsRegular():
		return true
	}
	data, err := readStart(resolved)
	switch {
	case err != nil || bytes.Contains(data, []byte("PRIVATE KEY"+dashes)):
		return true
	case k == keyFile:
		// Keynote documents, which are zip files, end in .key too.
		return !bytes.Contains(data, []byte("PUBLIC KEY")) && !bytes.Contains(data, []byte("CERTIFICATE")) && !bytes.HasPrefix(data, []byte("PK\x03\x04"))
	}
	return k != certificate && len(secretsIn(resolved, data)) > 0
}

func readStart(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxFileSize))
}

// inStore reports whether path is protected for where it lies.
func inStore(home, path string) bool {
	path = filepath.ToSlash(path)
	for rest := path; ; {
		i := strings.Index(rest, "/.")
		if i < 0 {
			break
		}
		rest = rest[i+1:]
		if (below(rest, ".ssh") || below(rest, ".aws") || below(rest, ".gnupg")) && !testData(path[:len(path)-len(rest)]) {
			return true
		}
	}
	if strings.HasPrefix(path, "/proc/") {
		return hasSuffix(path, "/environ", "/mem", "/kcore")
	}
	if below(path, "/etc/shadow") || below(path, "/etc/gshadow") || below(path, "/run/secrets") || below(path, "/var/run/secrets") {
		return true
	}
	rel, ok := belowHome(home, path)
	if !ok || rel[0] != '.' && !below(rel, "library") && !below(rel, "appdata") {
		return false
	}
	for _, s := range &homeStores {
		if below(rel, s) {
			return true
		}
	}
	return false
}

// belowHome returns the part of path, which has forward slashes, after home.
func belowHome(home, path string) (string, bool) {
	dir := strings.TrimSuffix(filepath.ToSlash(home), "/")
	if home == "" || len(path) < len(dir)+2 || !below(path, dir) {
		return "", false
	}
	return path[len(dir)+1:], true
}

// below reports whether path is dir or lies in it, in any letter case.
func below(path, dir string) bool {
	n := len(dir)
	return len(path) >= n && (len(path) == n || path[n] == '/') && (path[:n] == dir || strings.EqualFold(path[:n], dir))
}

func testData(path string) bool {
	return containsFold(filepath.ToSlash(path), "/testdata/", "/test-data/", "/test_data/", "/fixtures/", "/__fixtures__/")
}

// kindOf judges a file by its name.
func kindOf(base string) kind {
	name := strings.TrimRight(strings.ToLower(base), "~")
	ext := filepath.Ext(name)
	switch ext {
	case ".bak", ".old", ".orig", ".backup", ".save", ".swp":
		if len(ext) < len(name) {
			return kindOf(name[:len(name)-len(ext)])
		}
	case ".pub", ".example", ".sample", ".template", ".tmpl", ".tpl", ".dist":
		return ordinary
	case ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".p8":
		return privateKey
	case ".kdbx":
		return store
	case ".key":
		return keyFile
	case ".pem":
		if containsFold(name, "key", "priv") {
			return keyFile
		}
		return certificate
	case ".tfvars", ".tfstate":
		return settings
	}
	switch {
	case sourceCode(ext):
		return ordinary
	case name == ".envrc" || strings.HasPrefix(name, ".envrc."):
		return settings
	case dotenv(name):
		if containsFold(name, "example", "sample", "template", "default", "schema") || name == "go.env" {
			return ordinary
		}
		return store
	}
	return kindOfName(name, ext)
}

func kindOfName(name, ext string) kind {
	switch name {
	case ".netrc", "_netrc", ".authinfo", ".pgpass", "pgpass.conf", ".git-credentials", ".vault-token", ".htpasswd", ".s3cfg",
		".dockercfg", ".credentials.json", ".dev.vars", "application_default_credentials.json":
		return store
	case ".npmrc", ".yarnrc", ".yarnrc.yml", ".pypirc", ".my.cnf", ".boto", ".terraformrc", ".databrickscfg", ".sentryclirc", "kubeconfig", ".secrets":
		return settings
	}
	stem := name[:len(name)-len(ext)]
	switch ext {
	case "":
		for _, key := range [...]string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"} {
			if strings.HasPrefix(name, key) {
				return privateKey
			}
		}
		if strings.HasPrefix(name, "ssh_host_") && strings.HasSuffix(name, "_key") {
			return privateKey
		}
	case ".json", ".yaml", ".yml", ".toml", ".ini":
	default:
		return ordinary
	}
	switch {
	case stem == "credentials" || strings.HasPrefix(stem, "client_secret"):
		return credentials
	case hasSuffix(stem, "secrets", "secret", "credentials"):
		return settings
	case ext == ".json" && containsFold(stem, "service-account", "service_account", "serviceaccount", "adminsdk"):
		return certificate
	}
	return ordinary
}

// dotenv reports whether name, in lower case, is .env or one of its variants.
func dotenv(name string) bool {
	_, after, ok := strings.Cut(name, ".env")
	return ok && (after == "" || (dot | dash | underscore).has(after[0]))
}

// sourceCode reports whether files with this extension are programs or prose.
func sourceCode(ext string) bool {
	switch ext {
	case ".go", ".py", ".pyi", ".pyc", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx", ".rs", ".rb", ".java", ".kt", ".swift",
		".c", ".h", ".cc", ".cpp", ".cs", ".php", ".ex", ".exs", ".dart", ".scala", ".lua", ".vue", ".md", ".rst", ".html", ".map":
		return true
	}
	return false
}
