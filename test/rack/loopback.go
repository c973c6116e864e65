//go:build linux

package rack

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/local/lan"
	"slipway.dev/slipway/test/lab"
)

// furnish gives a host, on its own loopback, the metadata service and the cloud's API.
func (r *Rack) furnish(ctx context.Context, namespace string, metadata http.Handler) error {
	listener, err := r.listen(ctx, namespace, "169.254.169.254:80")
	if err != nil {
		return err
	}
	go (&http.Server{Handler: metadata, ReadHeaderTimeout: time.Minute}).Serve(listener) //nolint:errcheck // It ends with its listener.
	for _, address := range r.cloud.Reachable {
		listener, err := r.listen(ctx, namespace, address)
		if err != nil {
			return err
		}
		go lab.Forward(ctx, listener, func() []string { return []string{address} })
	}
	return nil
}

// serveAPI is the balancer: it passes connections to the hosts that the cloud has behind it.
func (r *Rack) serveAPI(ctx context.Context) error {
	// The network sends all that hosts address to the outside to its relay's port.
	for namespace, address := range map[string]string{
		"/proc/self/ns/net":   net.JoinHostPort(r.api, strconv.Itoa(provider.APIPort)),
		r.network.Namespace(): netip.AddrPortFrom(r.subnet.Gateway(), lan.RelayPort).String(),
	} {
		listener, err := r.listen(ctx, namespace, address)
		if err != nil {
			return err
		}
		go lab.Forward(ctx, listener, r.targets)
	}
	return nil
}

func (r *Rack) targets() (targets []string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, m := range r.hosts {
		if m.serves {
			targets = append(targets, netip.AddrPortFrom(m.address, provider.APIPort).String())
		}
	}
	return targets
}

// listen gives the loopback of a network namespace an address, and listens there until ctx ends.
func (r *Rack) listen(ctx context.Context, namespace, address string) (net.Listener, error) {
	ip, _, _ := strings.Cut(address, ":")
	// An address of the host's scope is never taken for the host's own.
	if _, err := lab.Output(exec.CommandContext(ctx, "nsenter", "--net="+namespace, "ip", "address", "replace", ip+"/32", "dev", "lo", "scope", "host")); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(r.dir, "entry")
	if err == nil {
		err = os.Symlink(namespace, filepath.Clean(lan.LAN(dir).Namespace()))
	}
	if err != nil {
		return nil, err
	}
	listener, err := lan.LAN(dir).Listen(ctx, address)
	if err == nil {
		context.AfterFunc(ctx, func() { listener.Close() })
	}
	return listener, err
}
