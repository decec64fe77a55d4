package secret

import "strings"

// sampleSize is how much of a value is read to judge it.
const sampleSize = 128

// A style is how a value is written, which tells how surely it is a literal.
type style uint8

const (
	inCode   style = iota // unquoted, where it may be an expression
	inConfig              // unquoted and last on its line, or a flag's argument
	literal               // quoted, or as in NAME=value
)

// assignment finds the value that is given to the name around i.
func (sc *scanner) assignment(i int) {
	nameEnd := sc.run(i, nameChar, 48)
	head := sc.before(i, maxName)
	nameStart := i - len(head) + nameChar.tail(head)
	var opener byte
	if b := sc.before(nameStart, 1); b != "" && i-nameStart < maxName {
		opener = b[0]
	}
	name := sc.s[nameStart:nameEnd]
	start, operator := sc.operator(nameEnd, opener, strings.HasPrefix(name, "--"))
	if start == 0 || operator == ':' && (name == "PASS" || opener == ':' && start == nameEnd+1) {
		return // no value, a test's result, or a part of an ARN
	}
	r := roleOf(name[strings.LastIndexByte(name[:i-nameStart], '.')+1:])
	if r == anyKey {
		r = roleOf(name) // api.key
	}
	if r < anyKey {
		return
	}
	if operator == ',' {
		r = min(r, token) // The two may be neighbours in a list.
	}
	shell := operator == '>' || operator == '=' && start == nameEnd+1 && (!lower.in(name) || name[0] == '-')
	v := sc.value(start, r, shell && opener != '?' && opener != '&')
	if v.end == 0 {
		return
	}
	s := sc.s[v.start:v.end]
	// A tag in prose is not closed, and a table may map a name to itself.
	if operator == '>' && !sc.has(v.end, "</") || underscore.in(s) && !digit.has(s[len(s)-1]) && sameLetters(s, name) {
		return
	}
	sc.add(v)
}

// operator reads what joins a name that ends at i to a value. It returns where
// the value starts, or 0, and the operator's first byte.
func (sc *scanner) operator(i int, opener byte, flag bool) (int, byte) {
	nameEnd := i
	if sc.at(i) == '>' && opener == '<' {
		return i + 1, '>'
	}
	if i = sc.run(i, backslash, 3); quote.has(sc.at(i)) {
		i++
	} else {
		i = nameEnd
	}
	quoted := i > nameEnd
	if quoted && sc.at(i) == ']' {
		i++
	}
	i = sc.run(i, blank, 40)
	c := sc.at(i)
	switch {
	case c == '=' || c == ':':
		if next := sc.at(i + 1); next == '=' || c == '=' && next == '>' {
			i++
		} else if c == ':' && next == ':' {
			return 0, 0
		}
		start := sc.run(i+1, blank, 40)
		if c == ':' {
			start = sc.afterType(start)
		}
		return start, c
	case c == ',' && quoted:
		if start := sc.run(i+1, blank, 2); quote.has(sc.at(start)) {
			return start, c
		}
	case quoted && sc.has(i, "value="):
		return i + len("value="), '='
	case flag && i == nameEnd+1 && c != '-':
		return i, ' '
	case i > nameEnd && sc.afterType(i) > i:
		return sc.afterType(i), '='
	}
	return 0, 0
}

// afterType passes over a type and its equals sign, as in `key: str = "..."`.
func (sc *scanner) afterType(i int) int {
	for _, t := range [...]string{"str = ", "string = ", "String = ", "&str = "} {
		if sc.has(i, t) {
			return i + len(t)
		}
	}
	return i
}

// value returns the secret, if any, in the value at i of a name in role r.
func (sc *scanner) value(i int, r role, shell bool) span {
	if c := sc.at(i); (c == 'b' || c == 'r') && quote.has(sc.at(i+1)) {
		i++
	}
	alphabet, how := valueChar, inCode
	var closer byte
	if q := sc.run(i, backslash, 3); quote.has(sc.at(q)) {
		closer, alphabet, how = sc.s[i], visible, literal
		i = q + 1
	} else if shell {
		how = literal
	}
	for _, scheme := range [...]string{"bearer ", "basic ", "token ", "bot "} {
		if sc.hasFold(i, scheme) {
			return sc.credential(i + len(scheme))
		}
	}
	end := sc.run(i, alphabet, sampleSize)
	if end-i == sampleSize {
		if r > anyKey && opaque(sc.s[i:end], 0) {
			return span{i, sc.run(end, tokenChar|symbol, maxSecret)}
		}
		return span{}
	}
	next := sc.at(end)
	switch {
	case closer != 0 && next != closer && next >= ' ':
		return span{} // a sentence, or a string with escapes
	case closer == 0 && shell && r == password && (next == '&' || next == ';' || next == ',' || next == ')'):
		end = sc.restOfPassword(end)
	case closer == 0:
		end = sc.trimDots(i, end)
		if how == inCode && (next <= ' ' || next == '&' || quote.has(next) || next == ';' && !blank.has(sc.s[i-1])) {
			how = inConfig
		}
	}
	if secretValue(sc.s[i:end], r, how) {
		return span{i, end}
	}
	return span{}
}

// restOfPassword returns the end of a shell word that has a delimiter at i.
func (sc *scanner) restOfPassword(i int) int {
	end := sc.run(i, visible, sampleSize)
	if strings.Contains(sc.s[i:end], "=") {
		return i // the next of several settings
	}
	return i + delimiter.tail(sc.s[i:end])
}

// secretValue reports whether v, given to a name in role r, is a secret.
func secretValue(v string, r role, how style) bool {
	if len(v) < minLiteral || how != literal && (bracket.in(v) || strings.ContainsAny(v[:1], "*!@:$#")) {
		return false
	}
	switch {
	case call(v), len(v) <= 18 && strings.HasPrefix(v, "0x"), how != literal && identifier(v):
		return false
	case r == anyKey:
		publicKey := strings.HasPrefix(v, "MFkw") || strings.HasPrefix(v, "MCow")
		return tokenChar.all(v) && digit.in(v) && lower.in(v) && upper.in(v) && opaque(v, 24) && !checksum(v) && !publicKey
	case r < anyKey:
		return false
	case r == token || how == inCode:
		return opaque(v, 16) && (how == literal || digit.in(v))
	case how == inConfig:
		// Code names its variables password2 and newSecret1.
		return opaque(v, 16) || len(v) >= 7 && digit.in(v) && passwordLike(v) && !expression(v)
	}
	return passwordLike(v) && !strings.ContainsAny(v[:1], "+,;).")
}

// identifier reports whether v is named as a constant or a secret's variable is.
func identifier(v string) bool {
	return hasSuffix(v, "Key", "Token", "Secret", "Password") || underscore.in(v) && !lower.in(v)
}

// call reports whether v starts like a call or an index expression.
func call(v string) bool {
	i := strings.IndexAny(v, "([")
	return i >= 3 && (letter | underscore | dot).all(v[:i]) && (dot.in(v[:i]) || !random(v[:i]))
}

// expression reports whether the unquoted v could well be code.
func expression(v string) bool {
	if strings.ContainsAny(v, ".+=?|:") || strings.HasSuffix(v, "-") {
		return true
	}
	return (alnum | underscore).all(v) && (strings.Contains(v, "_") || containsFold(v, "pass", "pwd", "secret", "key", "token", "int", "byte", "arg", "str", "base64", "sha"))
}

// credential returns the token, if any, that follows an authorization scheme.
func (sc *scanner) credential(i int) span {
	end := sc.trimDots(i, sc.run(i, tokenChar, sampleSize))
	v := sc.s[i:end]
	if opaque(v, 12) || len(v) >= 12 && len(v)%4 == 0 && base64Std.all(v) && upper.in(v[1:]) && lower.in(v) && random(v) {
		return span{i, sc.trimDots(i, sc.run(i, tokenChar, maxSecret))}
	}
	return span{}
}

// userinfo finds the password in the URL whose authority starts at i, or the
// token that stands in place of a user.
func (sc *scanner) userinfo(i int) {
	colon, at := -1, -1
	for j := i; j < i+2*sampleSize; j++ {
		c := sc.at(j)
		if !visible.has(c) || c == '/' || at >= 0 && (delimiter.has(c) || c == '?' || c == '#') {
			break
		}
		if c == '@' && (colon >= 0 || !sc.emailAsUser(j)) {
			at = j
		} else if c == ':' && colon < 0 && at < 0 {
			colon = j
		}
	}
	switch {
	case at < 0:
	case colon < 0 || colon+1 == at:
		if user := strings.TrimSuffix(sc.s[i:at], ":"); opaque(user, 20) {
			sc.add(span{i, i + len(user)})
		}
	case urlSecret(sc.s[i:colon], sc.s[colon+1:at]):
		sc.add(span{colon + 1, at})
	}
}

// emailAsUser reports whether the @ at i is part of a user name, as in
// smtp://ann@example.com:password@host.
func (sc *scanner) emailAsUser(i int) bool {
	colon := sc.run(i+1, nameChar, maxName)
	return sc.at(colon) == ':' && sc.at(sc.run(colon+1, base64URL, maxName)) == '@'
}

// urlSecret reports whether pass is more than a default or a stand-in.
func urlSecret(user, pass string) bool {
	if len(pass) < 4 || pass == user || stock(pass) || reference(pass) || filler(pass) || strings.ContainsAny(user, "[,") {
		return false
	}
	for _, w := range [...]string{"pass", "passwd", "secret", "postgres", "mysql", "root", "admin", "guest", "test", "example", "token", "mypassword", "x-oauth-basic", "tiger", "testing"} {
		if strings.EqualFold(pass, w) {
			return false
		}
	}
	return !(upper | underscore).all(pass) && (len(pass) > 5 || !digit.all(pass))
}

// curlUser finds the password in `-u user:password`, whose flag is at i.
func (sc *scanner) curlUser(i, arg int) {
	if !strings.HasSuffix(sc.before(i, 1), " ") {
		return
	}
	colon := sc.run(sc.run(arg, quote, 1), nameChar|plusSlash, maxName)
	if sc.at(colon) == '@' {
		colon = sc.run(colon+1, nameChar, maxName)
	}
	if sc.at(colon) != ':' {
		return
	}
	end := sc.run(colon+1, valueChar, sampleSize)
	if v := sc.s[colon+1 : end]; len(v) >= 7 && passwordLike(v) {
		sc.add(span{colon + 1, end})
	}
}
