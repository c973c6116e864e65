//go:build linux

package local_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"slipway.dev/slipway/test/lab"
)

// outside stands for the internet: a web server that only this machine has a route to, and a name for it.
type outside struct{ name, address, greeting string }

func startOutside(t *testing.T) outside {
	o := outside{name: "outside.test", address: "203.0.113.7", greeting: "hello"}
	_, err := run("ip", "address", "add", o.address+"/32", "dev", "lo")
	lab.Check(t, err)
	t.Cleanup(func() {
		_, err := run("ip", "address", "delete", o.address+"/32", "dev", "lo")
		lab.Check(t, err)
	})

	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", o.address+":80")
	lab.Check(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, o.greeting)
	})}}
	server.Start()
	t.Cleanup(server.Close)

	resolver, err := new(net.ListenConfig).ListenPacket(t.Context(), "udp", lab.Resolver+":53")
	lab.Check(t, err)
	t.Cleanup(func() { resolver.Close() })
	go func() {
		for packet := make([]byte, 4096); ; {
			size, client, err := resolver.ReadFrom(packet)
			if err != nil {
				return
			}
			_, _ = resolver.WriteTo(o.answer(packet[:size]), client) // A lost answer is asked for again.
		}
	}()
	return o
}

func (o outside) answer(query []byte) []byte {
	var message dnsmessage.Message
	if message.Unpack(query) != nil || len(message.Questions) != 1 {
		return nil
	}
	message.Response, message.RecursionAvailable = true, true
	switch question := message.Questions[0]; {
	case question.Name.String() != o.name+".":
		message.RCode = dnsmessage.RCodeNameError
	case question.Type == dnsmessage.TypeA:
		message.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class},
			Body:   &dnsmessage.AResource{A: netip.MustParseAddr(o.address).As4()},
		}}
	}
	answer, _ := message.Pack()
	return answer
}
