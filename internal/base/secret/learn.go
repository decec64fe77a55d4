package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/joho/godotenv"

	"godspeed/internal/base/text"
)

// LearnEnv has r redact the values of the secret variables in environ, wherever
// they appear. Values that are common words, numbers or places are left out.
func (r *Redactor) LearnEnv(environ []string) {
	var h harvest
	for _, entry := range environ {
		if name, value, _ := strings.Cut(entry, "="); SecretVar(name, value) {
			h.detect(entry)
			h.setting(name, value)
		}
	}
	r.learn(h)
}

// LearnFile has r redact the secret values in a protected file, wherever they
// appear.
func (r *Redactor) LearnFile(path string, data []byte) { r.learn(secretsIn(path, data)) }

func (r *Redactor) learn(values []string) {
	if len(values) == 0 {
		return
	}
	var literals []string
	for _, v := range values {
		for _, form := range encodings(strings.Clone(v)) {
			if len(form) >= minLiteral && !strings.ContainsAny(form, "\r\n") && !strings.Contains(form, marker) {
				literals = append(literals, form[:min(len(form), maxSecret)])
			}
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.learned.Store(r.index().with(literals))
}

// encodings returns v and the forms in which programs print it.
func encodings(v string) []string {
	unquote := func(s string) string { return s[1 : len(s)-1] }
	hexed, escaped := hex.EncodeToString([]byte(v)), unquote(quoteJSON(v, false))
	forms := []string{
		v, hexed, strings.ToUpper(hexed),
		url.QueryEscape(v), url.PathEscape(v), strings.ReplaceAll(url.QueryEscape(v), "+", "%20"),
		escaped, strings.ReplaceAll(escaped, "/", `\/`), unquote(quoteJSON(v, true)),
	}
	for _, enc := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		whole := enc.EncodeToString([]byte(v))
		forms = append(forms, whole, strings.TrimRight(whole, "="))
		// Within longer data, v starts at one of three offsets, and shares its
		// first and last character with its neighbours.
		for offset := range 3 {
			inner := enc.EncodeToString([]byte("  "[:offset] + v))[(offset*8+5)/6 : (offset+len(v))*8/6]
			forms = append(forms, inner)
			// The base64 program breaks lines after 76 characters.
			for i := 0; offset == 0 && len(inner) > 76 && i+12 <= len(inner); i += 76 {
				forms = append(forms, inner[i:min(i+76, len(inner))])
			}
		}
	}
	return forms
}

// maxValues is how many values are learned from one file.
const maxValues = 1000

// A harvest collects the values that are worth learning.
type harvest []string

// secretsIn returns the secret values in a file.
func secretsIn(path string, data []byte) harvest {
	var h harvest
	content := text.Decode(data)
	h.detect(content)
	name := strings.ToLower(filepath.Base(path))
	switch {
	case sourceCode(filepath.Ext(name)) || strings.Contains(content, "\x00"):
	case strings.HasSuffix(name, "netrc") || name == ".authinfo":
		h.netrc(content)
	case strings.Contains(name, "pgpass"):
		for line := range strings.Lines(content) {
			if fields := strings.SplitN(strings.TrimSpace(line), ":", 5); len(fields) == 5 {
				h.setting("password", strings.NewReplacer(`\:`, ":", `\\`, `\`).Replace(fields[4]))
			}
		}
	case json.Valid([]byte(content)):
		for s := range jsonStrings(content) {
			h.detect(s.value)
			h.setting(s.name, s.value)
		}
	default:
		h.lines(content)
		if dotenv(name) {
			// What the file means to a program can differ from how it is written.
			vars, _ := godotenv.Unmarshal(strings.ReplaceAll(content, "$", "\x00"))
			for name, value := range vars {
				h.setting(name, strings.ReplaceAll(value, "\x00", "$"))
			}
		}
	}
	return h[:min(len(h), maxValues)]
}

// detect collects the secrets that show by their form or context.
func (h *harvest) detect(s string) {
	for _, sp := range builtin().find(s) {
		v := s[sp.start:sp.end]
		if !learnable(v) && !keyLine(v) {
			continue
		}
		*h = append(*h, v)
		if decoded, err := url.PathUnescape(v); err == nil && decoded != v && learnable(decoded) {
			*h = append(*h, decoded)
		}
	}
}

// setting collects the value of a name, if it is secret.
func (h *harvest) setting(name, value string) {
	r := roleOf(name)
	if r == public || strings.Contains(value, dashes+"BEGIN") || containsFold(name, "public_") && r < password {
		return
	}
	for line := range strings.Lines(value) {
		v := strings.TrimSpace(line)
		if scheme, rest, _ := strings.Cut(v, " "); strings.EqualFold(scheme, "bearer") || strings.EqualFold(scheme, "basic") {
			v = rest
		}
		if r >= token && learnable(v) && (!(letter|dash|underscore|blank).all(v) || endsInSecret(name)) || opaque(v, 20) && (r == anyKey || !strings.Contains(v, "-") || upper.in(v) && lower.in(v)) {
			*h = append(*h, v)
		}
	}
	// Docker and npm keep user:password in base64.
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && r >= token {
		if _, pass, ok := strings.Cut(string(decoded), ":"); ok && (visible &^ wide).all(pass) && learnable(pass) {
			*h = append(*h, pass)
		}
	}
}

// endsInSecret tells API_TOKEN, whose value is secret even if it is made of
// words, from TOKEN_BUCKET.
func endsInSecret(name string) bool {
	return roleOf(name[alnum.tail(name):]) >= anyKey
}

func (h *harvest) netrc(content string) {
	words := strings.Fields(content)
	for i := 1; i < len(words); i++ {
		if words[i-1] == "password" {
			h.setting("password", strings.Trim(words[i], `"`))
		}
	}
}

// lines collects from the lines of dotenv, INI, TOML, YAML and npmrc files, even
// those commented out or in a file that would not parse.
func (h *harvest) lines(content string) {
	var block string // the name of the YAML block that is being read
	inPEM := false
	for line := range strings.Lines(content) {
		if begin, end := strings.LastIndex(line, dashes+"BEGIN"), strings.LastIndex(line, dashes+"END"); inPEM || begin >= 0 {
			inPEM = end < 0 || end < begin
			continue
		}
		line = strings.TrimPrefix(strings.TrimLeft(strings.TrimSpace(line), "#;- \t"), "export ")
		if strings.HasPrefix(line, "//") {
			line = line[strings.Index(line, "/:")+2:] // npm: //host/:_authToken=value
		}
		i := strings.IndexAny(line, "=:")
		if i < 0 || strings.Trim(line[i:], `="'`) == "" {
			h.setting(block, strings.Trim(line, `"'`))
			block = ""
			continue
		}
		name, value := strings.Trim(line[:i], "\"' \t"), strings.TrimSpace(line[i+1:])
		if block = ""; value != "" && len(value) <= 2 && (value[0] == '|' || value[0] == '>') {
			block = name
		} else if nameChar.all(name) && !strings.HasPrefix(value, "//") {
			h.setting(name, bareValue(value))
		}
	}
}

// bareValue removes the quotes around a value, or the comment after it.
func bareValue(v string) string {
	if v != "" && quote.has(v[0]) {
		for i := 1; i < len(v); i++ {
			if v[i] == v[0] {
				return v[1:i]
			}
			if v[i] == '\\' && v[0] == '"' {
				i++
			}
		}
		return v[1:]
	}
	for _, comment := range [...]string{" #", "\t#", " ;"} {
		v, _, _ = strings.Cut(v, comment)
	}
	return strings.TrimSpace(v)
}
