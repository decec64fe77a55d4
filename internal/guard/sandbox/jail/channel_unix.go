//go:build unix

package jail

import (
	"encoding/gob"
	"net"
	"os"
	"runtime"
	"sync"
	"syscall"
)

// Channel carries values and open files between two processes of this program.
type Channel struct {
	conn *net.UnixConn
	dec  *gob.Decoder
	in   []*os.File
	oob  [128]byte

	mu  sync.Mutex
	enc *gob.Encoder
	out []int
}

// NewChannel takes over conn.
func NewChannel(conn *net.UnixConn) *Channel {
	c := &Channel{conn: conn}
	c.enc, c.dec = gob.NewEncoder((*wire)(c)), gob.NewDecoder((*wire)(c))
	return c
}

// Send sends value with copies of up to three files.
func (c *Channel) Send(value any, files ...*os.File) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.out = c.out[:0]
	for _, f := range files {
		// Fd would switch a socket that the peer is about to poll to blocking.
		raw, err := f.SyscallConn()
		if err == nil {
			err = raw.Control(func(fd uintptr) { c.out = append(c.out, int(fd)) })
		}
		if err != nil {
			return err
		}
	}
	defer runtime.KeepAlive(files)
	return c.enc.Encode(value)
}

// Receive reads the next value and returns the files that have arrived. A peer
// that sends files waits for an answer before it sends more.
func (c *Channel) Receive(value any) ([]*os.File, error) {
	err := c.dec.Decode(value)
	files := c.in
	c.in = nil
	return files, err
}

// Close closes the channel.
func (c *Channel) Close() error { return c.conn.Close() }

// wire is the byte stream under a Channel.
type wire Channel

func (w *wire) Write(p []byte) (int, error) {
	if len(w.out) == 0 {
		return w.conn.Write(p)
	}
	n, _, err := w.conn.WriteMsgUnix(p, syscall.UnixRights(w.out...), nil)
	w.out = w.out[:0]
	if err != nil || n == len(p) {
		return n, err
	}
	rest, err := w.conn.Write(p[n:])
	return n + rest, err
}

func (w *wire) Read(p []byte) (int, error) {
	n, oobn, _, _, err := w.conn.ReadMsgUnix(p, w.oob[:])
	if err != nil {
		return 0, err
	}
	messages, err := syscall.ParseSocketControlMessage(w.oob[:oobn])
	for i := range messages {
		fds, _ := syscall.ParseUnixRights(&messages[i])
		for _, fd := range fds {
			w.in = append(w.in, os.NewFile(uintptr(fd), "received"))
		}
	}
	return n, err
}

// channelOf turns a socket into a Channel and closes f.
func channelOf(f *os.File) (*Channel, error) {
	defer f.Close()
	conn, err := net.FileConn(f)
	if err != nil {
		return nil, err
	}
	return NewChannel(conn.(*net.UnixConn)), nil
}

func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "channel"), os.NewFile(uintptr(fds[1]), "channel"), nil
}

func closeAll(files []*os.File) {
	for _, f := range files {
		f.Close()
	}
}
