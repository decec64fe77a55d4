package secret

import "strings"

// A role is what a name says of its value.
type role uint8

const (
	plain    role = iota // nothing
	public               // an identifier, a digest, a place or a setting
	anyKey               // a key, perhaps that of a map or a cache
	token                // a secret that a machine made
	password             // a secret that a person may have chosen
)

// maxName is the number of bytes at the end of a name that count.
const maxName = 64

// roleOf judges a name by its words. Later words outrank earlier ones:
// TOKEN_FILE is a place, FILE_TOKEN a token.
func roleOf(name string) role {
	name = name[max(0, len(name)-maxName):]
	var buf [maxName]byte
	for i := range len(name) {
		buf[i] = toLower(name[i])
	}
	shouted := !lower.in(name)
	found := plain
	var previous []byte
	for i := 0; i < len(name); {
		j := wordEnd(name, i)
		if letter.has(name[i]) {
			found = nextRole(found, string(previous[:min(len(previous), 32)]), string(buf[i:min(j, i+32)]), shouted)
			previous = buf[i:j]
		}
		i = j
	}
	return found
}

// nextRole returns the role of a name after one more word.
func nextRole(sofar role, previous, word string, shouted bool) role {
	switch word {
	case "key", "keys":
		return keyRole(sofar, previous, shouted)
	case "pass", "pwd", "pw":
		return password
	case "token", "tokens":
		switch previous {
		case "page", "next", "continuation", "cancel", "cancellation", "sync", "max", "key", "public", "idempotency":
			return public
		}
		return token
	case "auth", "authorization", "bearer", "credential", "credentials", "creds", "pat", "salt", "pepper":
		return token
	case "id", "ids", "uuid", "sid", "arn", "name", "names", "user", "username", "email", "file", "filename", "path", "dir", "url", "uri",
		"host", "domain", "endpoint", "port", "sock", "type", "kind", "method", "mode", "provider", "scheme", "format", "version", "region",
		"hash", "hashed", "digest", "sha", "checksum", "fingerprint", "integrity", "commit", "certificate", "cert", "public", "pub",
		"length", "len", "min", "max", "size", "count", "limit", "ttl", "timeout", "expiry", "expires", "enabled", "required", "store", "backend", "helper", "command", "cmd",
		"prefix", "suffix", "pattern", "regex", "regexp", "re", "chars", "alphabet", "label", "field", "prompt", "error", "message", "text", "ref", "address",
		"strategy", "issuer", "audience", "realm", "source", "policy", "scope", "scopes", "algorithm":
		return public
	}
	switch {
	case hasSuffix(word, "password", "passwd", "passphrase", "secret", "secrets"):
		return password
	case hasSuffix(word, "token", "apikey", "secretkey", "accesskey", "privatekey", "authkey"):
		return token
	case previous == "pass" && word != "word" && word != "phrase":
		return plain // RENDER_PASS_QUADS
	case word == "data" || word == "value" || word == "base" || word == "hex" || sofar != public:
		return sofar
	}
	return plain
}

func keyRole(sofar role, previous string, shouted bool) role {
	switch previous {
	case "secret":
		return password
	case "api", "access", "private", "priv", "auth", "account", "app", "application", "client", "consumer", "master", "admin",
		"signing", "encryption", "license", "subscription", "service", "shared", "deploy", "write":
		return token
	case "public", "pub", "publishable", "site", "cache", "primary", "foreign", "sort", "partition", "idempotency", "host", "gpg", "config", "socket", "websocket":
		return public
	}
	if sofar >= token || shouted && previous != "" {
		return token
	}
	return anyKey
}

func hasSuffix(s string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(s, suffix) {
			return true
		}
	}
	return false
}

// SecretVar reports whether an environment variable holds a secret, going by
// its name or by its value, and so is withheld from commands.
func SecretVar(name, value string) bool { //nolint:revive // Var alone would not read as a question.
	if name == "PWD" || name == "OLDPWD" {
		return false
	}
	if secretByName(name, value) {
		return true
	}
	return len(builtin().find(name+"="+value)) > 0
}

// secretByName reports whether name is a secret's, and value more than a
// switch, a small number or a place.
func secretByName(name, value string) bool {
	switch strings.ToLower(value) {
	case "", "true", "false", "yes", "no", "on", "off", "none", "0", "1":
		return false
	}
	switch roleOf(name) {
	case password:
		return !location(value) || strings.Contains(strings.ToUpper(name), "PASS")
	case token:
		return !location(value) && (len(value) > 7 || !digit.all(value))
	case anyKey:
		return opaque(value, 16)
	}
	return false
}
