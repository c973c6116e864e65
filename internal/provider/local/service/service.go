//go:build linux

// Package service holds what a cloud would run for a network: a load balancer, a gateway to the outside,
// a registry, and a controller for a cluster's volumes and Services. Each is a process of its own,
// so it outlives Slipway's controllers as the hosts do.
package service

import (
	"context"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"

	"slipway.dev/slipway/internal/process"
	"slipway.dev/slipway/internal/provider/local/lan"
)

// Settings say where a service listens, and what it serves.
type Settings struct {
	LAN     lan.LAN
	Address netip.Addr
	// Dir holds a balancer's members, a registry's images, or a controller's volumes.
	Dir string
}

func (s Settings) at(port uint16) string { return netip.AddrPortFrom(s.Address, port).String() }

// Program is a service.
type Program = process.Program[Settings]

// The services.
var (
	Balancer   = Program{Name: "slipway-balancer", Main: runBalancer}
	Controller = Program{Name: "slipway-cloud-controller", Main: runController}
	Gateway    = Program{Name: "slipway-gateway", Main: runGateway}
	Registry   = Program{Name: "slipway-registry", Main: runRegistry}
)

// RunIfCalled becomes a service, if this process was started for that.
func RunIfCalled() {
	for _, program := range []Program{Balancer, Controller, Gateway, Registry} {
		program.RunIfCalled()
	}
}

// serve gives each connection a goroutine, for ever.
func serve(listener net.Listener, handle func(*net.TCPConn)) {
	for {
		conn, err := listener.Accept()
		if tcp, ok := conn.(*net.TCPConn); err == nil && ok {
			go func() {
				defer tcp.Close()
				handle(tcp)
			}()
		} else {
			time.Sleep(100 * time.Millisecond) // Out of descriptors, until some connections end.
		}
	}
}

// splice copies both ways until both are through, one breaks, or ctx ends. It closes both.
func splice(ctx context.Context, a, b net.Conn) {
	hangUp := func() { a.Close(); b.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	var group sync.WaitGroup
	for _, way := range [][2]net.Conn{{a, b}, {b, a}} {
		group.Go(func() {
			_, err := io.Copy(way[0], way[1])
			if to, ok := way[0].(*net.TCPConn); !ok || err != nil || to.CloseWrite() != nil {
				hangUp()
			}
		})
	}
	group.Wait()
}
