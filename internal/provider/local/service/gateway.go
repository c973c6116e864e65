//go:build linux

package service

import (
	"context"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"

	"slipway.dev/slipway/internal/provider/local/lan"
)

// The gateway makes the hosts' TCP connections and DNS queries for them, as this
// machine's own. So it needs no forwarding and no firewall rule here, and works
// behind whatever firewall, VPN or local resolver this machine has.

const (
	dnsPort     = 53
	dnsTimeout  = 3 * time.Second
	dialTimeout = 30 * time.Second
)

func runGateway(settings Settings, ready func()) error {
	ctx := context.Background()
	relay, err := settings.LAN.Listen(ctx, settings.at(lan.RelayPort))
	if err != nil {
		return err
	}
	longQueries, err := settings.LAN.Listen(ctx, settings.at(dnsPort))
	if err != nil {
		return err
	}
	queries, err := settings.LAN.ListenPacket(ctx, settings.at(dnsPort))
	if err != nil {
		return err
	}
	ready()
	go serve(longQueries, func(client *net.TCPConn) { relayTo(ctx, client, resolvers()...) })
	go serve(relay, func(client *net.TCPConn) {
		// Not to link-local addresses: on a cloud, one of them hands out this machine's credentials.
		if to, err := lan.OriginalDestination(client); err == nil && to.Addr().IsGlobalUnicast() && to.Addr() != settings.Address {
			relayTo(ctx, client, to.String())
		}
	})
	for {
		query := make([]byte, 4096)
		size, client, err := queries.ReadFrom(query)
		if err != nil {
			return err
		}
		go func() {
			if answer := resolve(ctx, query[:size]); answer != nil {
				_, _ = queries.WriteTo(answer, client) // A lost answer is asked for again.
			}
		}()
	}
}

func relayTo(ctx context.Context, client net.Conn, addresses ...string) {
	for _, address := range addresses {
		if server, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address); err == nil {
			splice(ctx, client, server)
			return
		}
	}
}

func resolve(ctx context.Context, query []byte) []byte {
	answer := make([]byte, 1<<16)
	for _, resolver := range resolvers() {
		conn, err := new(net.Dialer).DialContext(ctx, "udp", resolver)
		if err != nil {
			continue
		}
		size := 0
		if _, err = conn.Write(query); err == nil && conn.SetDeadline(time.Now().Add(dnsTimeout)) == nil {
			size, err = conn.Read(answer)
		}
		if conn.Close(); err == nil {
			return answer[:size]
		}
	}
	return nil
}

// resolvers is read anew each time, since a laptop changes networks.
func resolvers() (addresses []string) {
	text, _ := os.ReadFile("/etc/resolv.conf") // With none, nothing resolves on this machine either.
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) >= 2 && fields[0] == "nameserver" {
			if address, err := netip.ParseAddr(fields[1]); err == nil {
				addresses = append(addresses, netip.AddrPortFrom(address, dnsPort).String())
			}
		}
	}
	return addresses
}
