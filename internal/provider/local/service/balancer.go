//go:build linux

package service

import (
	"context"
	"crypto/tls"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"slipway.dev/slipway/internal/provider"
)

const (
	checkInterval = 500 * time.Millisecond
	checkTimeout  = 2 * time.Second
	// silentChecks is how many checks in a row a host may ignore before its connections are ended.
	silentChecks = 2
)

// balancer spreads connections over the API servers whose addresses are the names in a folder.
type balancer struct {
	dial func(ctx context.Context, address string) (net.Conn, error)

	mutex   sync.Mutex
	members map[string]*member
}

type member struct {
	address string
	ready   bool
	// connections ends those to this member, so that clients do not wait on one that has left or died.
	connections context.Context
	hangUp      context.CancelFunc
	stopChecks  context.CancelFunc
}

func runBalancer(settings Settings, ready func()) error {
	ctx := context.Background()
	listener, err := settings.LAN.Listen(ctx, settings.at(provider.APIPort))
	if err != nil {
		return err
	}
	ready()
	b := &balancer{dial: settings.LAN.Dial, members: map[string]*member{}}
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if entries, err := os.ReadDir(settings.Dir); err == nil {
			b.setMembers(ctx, addressesIn(entries))
		}
	}, checkInterval/2)
	serve(listener, func(client *net.TCPConn) { b.forward(client) })
	return nil
}

func addressesIn(entries []os.DirEntry) (addresses []string) {
	for _, entry := range entries {
		if address, err := netip.ParseAddr(entry.Name()); err == nil {
			addresses = append(addresses, netip.AddrPortFrom(address, provider.APIPort).String())
		}
	}
	return addresses
}

func (b *balancer) setMembers(ctx context.Context, addresses []string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for address, m := range b.members {
		if !slices.Contains(addresses, address) {
			log.Println(address, "has left")
			m.stopChecks()
			delete(b.members, address)
		}
	}
	for _, address := range addresses {
		if b.members[address] == nil {
			m := &member{address: address}
			var checks context.Context
			checks, m.stopChecks = context.WithCancel(ctx)
			m.connections, m.hangUp = context.WithCancel(checks)
			b.members[address] = m
			go b.watch(checks, m)
		}
	}
}

func (b *balancer) watch(ctx context.Context, m *member) {
	client := &http.Client{Timeout: checkTimeout, Transport: &http.Transport{
		DialContext:     func(ctx context.Context, _, address string) (net.Conn, error) { return b.dial(ctx, address) },
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, //nolint:gosec // A check sends no secret, and clients verify the server themselves.
	}}
	defer client.CloseIdleConnections()
	silent := 0
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		ready := answersReady(ctx, client, m.address)
		if silent++; ready || b.accepts(ctx, m.address) {
			silent = 0
		}
		b.mutex.Lock()
		defer b.mutex.Unlock()
		if ready != m.ready {
			log.Println(m.address, "ready:", ready)
		}
		if m.ready = ready; silent == silentChecks {
			m.hangUp()
			m.connections, m.hangUp = context.WithCancel(ctx)
		}
	}, checkInterval)
}

func answersReady(ctx context.Context, client *http.Client, address string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, "https://"+address+"/readyz", nil)
	if err != nil {
		return false
	}
	response, err := client.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func (b *balancer) connect(ctx context.Context, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout/2)
	defer cancel()
	return b.dial(ctx, address)
}

func (b *balancer) accepts(ctx context.Context, address string) bool {
	conn, err := b.connect(ctx, address)
	return err == nil && conn.Close() == nil
}

// forward tries the ready members, then the others: a new API server is needed before it is ready.
func (b *balancer) forward(client net.Conn) {
	var ready, others []member
	b.mutex.Lock()
	for _, m := range b.members {
		if m.ready {
			ready = append(ready, *m)
		} else {
			others = append(others, *m)
		}
	}
	b.mutex.Unlock()
	rand.Shuffle(len(ready), func(i, j int) { ready[i], ready[j] = ready[j], ready[i] })
	for _, m := range append(ready, others...) {
		if server, err := b.connect(m.connections, m.address); err == nil {
			splice(m.connections, client, server)
			return
		}
	}
}
