//go:build !linux

package jail

import (
	"errors"
	"net"
)

// The versions of Landlock that matter on Linux.
const (
	MinLandlock    = 3
	SocketLandlock = 9
)

// LandlockVersion returns 0: only Linux has Landlock.
func LandlockVersion() int { return 0 }

// HostSockets returns nothing: only Linux needs the list.
func HostSockets() []string { return nil }

// Hub exists only on Linux. Here every call fails with errors.ErrUnsupported.
type Hub struct{}

// NewHub fails.
func NewHub([]Overlay, string) (*Hub, []bool, error) { return nil, nil, errors.ErrUnsupported }

// Worker fails.
func (*Hub) Worker() (*Worker, error) { return nil, errors.ErrUnsupported }

// Listen fails.
func (*Hub) Listen(string) (net.Listener, error) { return nil, errors.ErrUnsupported }

// Dial fails.
func (*Hub) Dial(string) (net.Conn, error) { return nil, errors.ErrUnsupported }

// Close does nothing.
func (*Hub) Close() {}
