package policy

import (
	"net"
	"slices"
	"strings"
)

// Host judges a connection that a command opens, to host or host:port.
func (p *Policy) Host(hostport string) Decision {
	j := &judgment{settings: p.current.Load()}
	j.host(hostport)
	return j.decision()
}

// Sign judges signing a commit or tag with the user's key.
func (p *Policy) Sign() Decision {
	j := &judgment{settings: p.current.Load()}
	if !slices.ContainsFunc(j.outside, func(r *rule) bool { return r.pattern == SignEntry }) {
		j.note(leaving, "git signs with the user's key, outside the sandbox", Grant{KeyOutside, SignEntry})
	}
	return j.decision()
}

func splitHost(hostport string) (host, port string) {
	host, port, err := net.SplitHostPort(hostport)
	if err != nil {
		host = strings.Trim(hostport, "[]")
	}
	return strings.TrimSuffix(strings.ToLower(host), "."), port
}

// hostMatches reports whether an entry such as example.com, *.example.com or
// localhost:5432 takes in hostport.
func hostMatches(entry, hostport string) bool {
	wantHost, wantPort := splitHost(entry)
	host, port := splitHost(hostport)
	if wantPort != "" && wantPort != port && (port != "" || wantPort != "443") {
		return false
	}
	return wantHost == host || wantHost == "*" || strings.HasPrefix(wantHost, "*.") && strings.HasSuffix(host, wantHost[1:])
}

func (j *judgment) host(hostport string) {
	domain := func(r *rule) bool { return r.domain != "" && hostMatches(r.domain, hostport) }
	if i := slices.IndexFunc(j.deny, domain); i >= 0 {
		j.note(forbidden, "the rule "+j.deny[i].Text+" denies "+hostport)
		return
	}
	if slices.ContainsFunc(j.open.Hosts, func(entry string) bool { return hostMatches(entry, hostport) }) {
		j.Reason = KeyNetwork + " lists " + hostport
		return
	}
	byTool := j.Tool.Name != "" && j.Effects.Command == ""
	if byTool && (j.toolAllowed() || slices.ContainsFunc(j.allow, func(r *rule) bool { return r.names(j.Tool) && domain(r) })) {
		return
	}
	host, port := splitHost(hostport)
	if host == "" || strings.ContainsAny(host, "/ ") {
		j.note(forbidden, quote(hostport)+" is not a host, such as example.com or localhost:5432")
		return
	}
	if port != "" && port != "80" && port != "443" {
		host = net.JoinHostPort(host, port)
	}
	j.note(reaching, "it connects to "+hostport, Grant{KeyNetwork, host})
}
