package lab

import (
	"context"
	"io"
	"net"
	"time"
)

// Forward passes each connection to the first target that takes it.
func Forward(ctx context.Context, listener net.Listener, targets func() []string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			defer context.AfterFunc(ctx, func() { client.Close() })()
			for _, target := range targets() {
				if server, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", target); err == nil {
					go func() {
						_, _ = io.Copy(server, client) // Either side may hang up.
						server.Close()
					}()
					_, _ = io.Copy(client, server)
					return
				}
			}
		}()
	}
}
