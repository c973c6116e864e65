//go:build linux

package lan

import (
	"cmp"
	"context"
	"net"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

const threadNamespace = "/proc/thread-self/ns/net"

// away runs do on a thread that enter has moved to another network namespace, and brings the thread back.
func away(enter, do func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		home, err := os.Open(threadNamespace)
		if err == nil {
			defer home.Close()
			if err = enter(); err == nil {
				err = do()
			}
		}
		// A thread that cannot go back stays locked, and so ends with this goroutine.
		if home == nil || setns(home) == nil {
			runtime.UnlockOSThread()
		}
		result <- err
	}()
	return <-result
}

func setns(namespace *os.File) error { return unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET) }

func within(path string, do func() error) error {
	namespace, err := os.Open(path)
	if err != nil {
		return err
	}
	defer namespace.Close()
	return away(func() error { return setns(namespace) }, do)
}

// newNamespace makes a network namespace that lasts until path is unmounted.
func newNamespace(path string) error {
	return away(func() error { return unix.Unshare(unix.CLONE_NEWNET) }, func() error {
		return cmp.Or(os.WriteFile(path, nil, 0o600), unix.Mount(threadNamespace, path, "", unix.MS_BIND, ""))
	})
}

func isNamespace(path string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(path, &stat) == nil && stat.Type == unix.NSFS_MAGIC
}

// Listen opens a TCP port in the network. The connections that this process makes still start from this machine.
func (l LAN) Listen(ctx context.Context, address string) (listener net.Listener, err error) {
	err = within(l.Namespace(), func() error {
		listener, err = new(net.ListenConfig).Listen(ctx, "tcp4", address)
		return err
	})
	return listener, err
}

// ListenPacket opens a UDP port in the network.
func (l LAN) ListenPacket(ctx context.Context, address string) (conn net.PacketConn, err error) {
	err = within(l.Namespace(), func() error {
		conn, err = new(net.ListenConfig).ListenPacket(ctx, "udp4", address)
		return err
	})
	return conn, err
}

// Dial connects to an IP address and port from inside the network.
func (l LAN) Dial(ctx context.Context, address string) (conn net.Conn, err error) {
	err = within(l.Namespace(), func() error {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp4", address)
		return err
	})
	return conn, err
}
