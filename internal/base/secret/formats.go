package secret

import "strings"

//go:generate go run gen.go

// A format describes the tokens of one issuer: a prefix, then min to max bytes
// of an alphabet.
type format struct {
	prefix   string
	alphabet class
	min, max int
}

// ownFormats adds to gitleaksFormats.
var ownFormats = [...]format{
	{"sk-ant-", base64URL, 16, maxSecret},
	{"sk-proj-", base64URL, 16, maxSecret},
	{"sk-", base64URL, 20, maxSecret}, // OpenAI, and the many that copy it
	{"sk_", alnum, 32, maxSecret},
	{"gsk_", alnum, 40, maxSecret},                                 // Groq
	{"xai-", alnum, 40, maxSecret},                                 // xAI
	{"csk-", alnum, 40, maxSecret},                                 // Cerebras
	{"nvapi-", base64URL, 40, maxSecret},                           // NVIDIA
	{"r8_", alnum, 37, maxSecret},                                  // Replicate
	{"tvly-", base64URL, 28, maxSecret},                            // Tavily
	{"hf_", alnum, 30, maxSecret},                                  // Hugging Face
	{"bedrock-api-key-", base64Std, 40, maxSecret},                 // Amazon Bedrock
	{"GOCSPX-", base64URL, 24, maxSecret},                          // Google OAuth client
	{"ya29.", nameChar, 30, maxSecret},                             // Google access token
	{"1//0", base64URL, 40, maxSecret},                             // Google refresh token
	{"APA91b", base64URL, 100, maxSecret},                          // Firebase Cloud Messaging
	{"key-", digit | hexLetter, 32, maxSecret},                     // Mailgun
	{"EAAA", base64URL, 60, 60},                                    // Square
	{"sq0atp-", base64URL, 22, maxSecret},                          // Square
	{"sq0csp-", base64URL, 40, maxSecret},                          // Square
	{"whsec_", base64Std, 24, maxSecret},                           // Stripe and Svix webhooks
	{"NRAK-", alnum, 27, maxSecret},                                // New Relic
	{"NRII-", base64URL, 32, maxSecret},                            // New Relic
	{"xoxp-", alnum | dash, 20, maxSecret},                         // Slack
	{"pypi-Ag", base64URL, 50, maxSecret},                          // PyPI and TestPyPI
	{"dckr_pat_", base64URL, 24, maxSecret},                        // Docker Hub
	{"sbp_", alnum, 40, maxSecret},                                 // Supabase
	{"sb_secret_", base64URL, 20, maxSecret},                       // Supabase
	{"tskey-", base64URL, 20, maxSecret},                           // Tailscale
	{"LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBL", base64Std, 40, maxSecret}, // PEM keys in base64: RSA,
	{"LS0tLS1CRUdJTiBFQyBQUklWQVRFIEtF", base64Std, 40, maxSecret}, // EC,
	{"LS0tLS1CRUdJTiBQUklWQVRFIEtF", base64Std, 40, maxSecret},     // PKCS #8
	{"LS0tLS1CRUdJTiBPUEVOU1NIIFBSSVZB", base64Std, 40, maxSecret}, // and OpenSSH
}

// urlFormats are the URLs that are themselves a credential. Their prefix stays.
var urlFormats = [...]format{
	{"hooks.slack.com/services/", alnum | plusSlash, 40, maxSecret},
	{"hooks.slack.com/workflows/", alnum | plusSlash, 40, maxSecret},
	{"hooks.slack.com/triggers/", alnum | plusSlash, 40, maxSecret},
	{"discord.com/api/webhooks/", base64URL | plusSlash, 60, maxSecret},
	{"discordapp.com/api/webhooks/", base64URL | plusSlash, 60, maxSecret},
	{"/IncomingWebhook/", base64URL | plusSlash, 60, maxSecret},
	{"api.telegram.org/bot", base64URL | symbol, 40, maxSecret},
	{"&sig=", base64Std | symbol, 40, maxSecret}, // Azure shared access signature
}

// tokenEnd returns the end of the token in format f that starts at i, or 0.
func (sc *scanner) tokenEnd(i int, f *format) int {
	body := i + len(f.prefix)
	// A prefix with punctuation is hardly there by chance, and issuers lengthen
	// their tokens. Any other must have the right length, and look random.
	marked := !alnum.all(f.prefix)
	head := sc.run(body, f.alphabet, max(f.min, 64))
	if head-body < f.min {
		return 0
	}
	sample := sc.s[body:head]
	if marked && !unbroken(sample) && !random(sample) || !marked && (!varied(sample) || strings.Contains(sample, "AAAA")) || filler(sample) {
		return 0
	}
	if marked || f.max == maxSecret {
		return sc.trimDots(body, sc.run(body, f.alphabet, maxSecret))
	}
	end := sc.run(body, f.alphabet, f.max+1)
	if end-body > f.max || (alnum | underscore).has(sc.at(end)) || sc.at(end) == '+' {
		return 0
	}
	return end
}

// unbroken reports whether s has a longer run of letters and digits than names
// and slugs do.
func unbroken(s string) bool {
	n := 0
	for i := range len(s) {
		if n++; !alnum.has(s[i]) {
			n = 0
		}
		if n >= min(len(s), 16) {
			return true
		}
	}
	return false
}

// trimDots leaves out the full stop of a sentence.
func (sc *scanner) trimDots(start, end int) int {
	return start + dot.tail(sc.s[start:end])
}

// dottedEnd returns the end of the three base64 parts, with dots between them,
// that start at i, or 0. Each part has a range of lengths.
func (sc *scanner) dottedEnd(i int, parts [3][2]int) int {
	for n, size := range parts {
		end := sc.run(i, base64URL, size[1])
		switch {
		case end-i < size[0]:
			return 0
		case n == len(parts)-1:
			return end
		case sc.at(end) != '.':
			return 0
		}
		i = end + 1
	}
	return 0
}

func (sc *scanner) jwtEnd(i int) int {
	return sc.dottedEnd(i, [3][2]int{{15, 400}, {10, maxSecret}, {10, 2048}})
}

// discordEnd finds a bot's token, whose first part is a number in base64.
func (sc *scanner) discordEnd(i int) int {
	end := sc.dottedEnd(i, [3][2]int{{23, 28}, {6, 7}, {27, 64}})
	if end == 0 || !random(sc.s[i:end]) {
		return 0
	}
	return end
}
