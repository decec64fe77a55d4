// Package egress is the one way from the sandbox to the network: an HTTP proxy
// that admits only allowed hosts.
package egress

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// normal returns a host name in the form in which it is compared.
func normal(host string) string {
	return strings.TrimSuffix(strings.ToLower(strings.Trim(host, "[]")), ".")
}

// split parts an allow-list entry into host and port, which may be empty.
func split(entry string) (host, port string) {
	host, port, err := net.SplitHostPort(entry)
	if err != nil {
		host = entry
	}
	return normal(host), port
}

// listed reports whether an entry admits host and port. No wildcard stands for
// a local address.
func listed(entries []string, host, port string) bool {
	return slices.ContainsFunc(entries, func(entry string) bool {
		name, only := split(entry)
		if only != "" && only != port {
			return false
		}
		wild := name == "*" || strings.HasPrefix(name, "*.") && strings.HasSuffix(host, name[1:])
		return name == host || loopbackName(name) && loopbackName(host) || wild && !localName(host)
	})
}

// Forwards returns the ports of this machine that entries name as localhost:PORT.
func Forwards(entries []string) []uint16 {
	var ports []uint16
	for _, entry := range entries {
		host, port := split(entry)
		if n, err := strconv.ParseUint(port, 10, 16); err == nil && n > 0 && loopbackName(host) {
			ports = append(ports, uint16(n))
		}
	}
	return ports
}

func loopbackName(host string) bool {
	return host == "localhost" || host == "127.0.0.1" || host == "::1"
}

// localName reports whether host says by itself that it is local.
func localName(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && localAddress(ip)
}

// localAddress reports whether ip is this machine, its link, or a cloud's
// metadata service.
func localAddress(ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	metadata := []string{"fd00:ec2::254", "fd20:ce::254", "100.100.100.200", "168.63.129.16"}
	return !ip.IsGlobalUnicast() || ip.Is4() && ip.As4()[0] == 0 || slices.Contains(metadata, ip.String())
}

// wellFormed reports whether host and port are safe to show and mean one thing.
// A name that ends in a number, as 0x7f.1 does, is an address to some resolvers.
func wellFormed(host, port string) bool {
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || strconv.FormatUint(n, 10) != port {
		return false
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Zone() == ""
	}
	last := host[strings.LastIndexByte(host, '.')+1:]
	if _, err := strconv.ParseUint(last, 0, 64); err == nil || last == "" || len(host) > 253 {
		return false
	}
	return strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
}
