package apiserver

import (
	"context"
	"crypto/x509"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/kinds"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve runs a server in a new working directory until the test ends.
func serve(t *testing.T, upkeep time.Duration) client.Client {
	t.Chdir(t.TempDir())
	authority, err := bootstrap.NewAuthority("test", time.Now())
	check(t, err)
	serving, err := authority.Issue(&x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}, time.Now())
	check(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	options := Options{Listener: listener, Serving: serving, ClientCA: authority.Cert, Upkeep: upkeep, Capacity: 1 << 30, Wrap: func(api http.Handler) http.Handler { return api }}
	started, ended := make(chan *rest.Config, 1), make(chan error, 1)
	go func() { ended <- Run(t.Context(), options, func(config *rest.Config) { started <- config }) }()
	select {
	case err := <-ended:
		t.Fatalf("the server did not start: %v", err)
		return nil
	case config := <-started:
		t.Cleanup(func() { check(t, <-ended) })
		api, err := kinds.NewClient(config)
		check(t, err)
		return api
	}
}

func TestEtcdGivesBackTheSpaceOfOldVersions(t *testing.T) {
	api, ctx := serve(t, 300*time.Millisecond), t.Context()
	size := func() int64 {
		info, err := os.Stat("etcd/member/snap/db")
		check(t, err)
		return info.Size()
	}
	check(t, api.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}))
	const itemSize = 900 << 10
	items := make([]*corev1.ConfigMap, 2*smallEnough/itemSize)
	for i := range items {
		items[i] = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "item-" + strconv.Itoa(i)}}
		items[i].Data = map[string]string{"text": strings.Repeat("x", itemSize)}
		check(t, api.Create(ctx, items[i]))
	}
	await := func(what string, reached func() bool) {
		err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return reached(), nil })
		if err != nil {
			t.Fatalf("etcd's file does not %s: it has %d bytes", what, size())
		}
	}
	await("grow", func() bool { return size() > smallEnough })

	for _, item := range items {
		item.Data["text"] = "short"
		check(t, api.Update(ctx, item))
	}
	await("shrink", func() bool { return size() <= smallEnough })
	for _, item := range items {
		var stored corev1.ConfigMap
		if check(t, api.Get(ctx, client.ObjectKeyFromObject(item), &stored)); stored.Data["text"] != "short" {
			t.Errorf("%s lost its last version", item.Name)
		}
	}
}
