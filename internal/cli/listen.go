package cli

import (
	"net"
	"net/netip"
	"strings"
)

const agentPort, watchPort = "9791", "9792"

// withPort gives a bare IP address the command's usual port.
func withPort(address, port string) string {
	if ip, err := netip.ParseAddr(strings.Trim(address, "[]")); err == nil {
		return net.JoinHostPort(ip.String(), port)
	}
	return address
}
