package tool

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strings"
)

// Address returns the host and port that a web URL leads to, for Effects.Hosts.
func Address(u *url.URL) (string, error) {
	port := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	if port == "" || u.Hostname() == "" {
		return "", fmt.Errorf("%q is not an http or https URL, such as https://example.com/page", u)
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port)), nil
}
