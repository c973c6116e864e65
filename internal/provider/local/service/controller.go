//go:build linux

package service

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"

	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/local/lan"
)

// The controller's credentials are in the network's folder, which lasts as long as the cluster.
func credentialsIn(network lan.LAN) (authority, client string) {
	return filepath.Join(string(network), "ca.pem"), filepath.Join(string(network), "controller.pem")
}

// StoreCredentials lets a network's controller into its cluster. It reads them again when they change.
func StoreCredentials(network lan.LAN, ca bootstrap.KeyPair, now time.Time) error {
	own, err := ca.IssueClient("slipway-cloud-controller", "system:masters", now)
	if err != nil {
		return err
	}
	authority, client := credentialsIn(network)
	beside := renameio.WithTempDir(string(network))
	return cmp.Or(renameio.WriteFile(authority, ca.Cert, 0o600, beside), renameio.WriteFile(client, slices.Concat(own.Cert, own.Key), 0o600, beside))
}

// dialAPI reads the credentials for each connection, so it follows a rotation of the cluster's CA.
func dialAPI(ctx context.Context, network lan.LAN, address string) (net.Conn, error) {
	authority, own := credentialsIn(network)
	roots, rootsErr := certutil.NewPool(authority)
	pair, err := tls.LoadX509KeyPair(own, own)
	if err = cmp.Or(rootsErr, err); err != nil {
		return nil, err
	}
	dialer := tls.Dialer{Config: &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}}
	return dialer.DialContext(ctx, "tcp", address)
}

func runController(settings Settings, ready func()) error {
	ready()
	ctx := context.Background()
	client, err := kubernetes.NewForConfig(&rest.Config{
		Host: "https://" + settings.at(provider.APIPort), QPS: 50, Burst: 100,
		Transport: &http.Transport{DialTLSContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return dialAPI(ctx, settings.LAN, address)
		}},
	})
	if err != nil {
		return err
	}
	// It starts before the cluster does.
	err = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		return offerStorageClass(ctx, client, settings.Dir) == nil, nil
	})
	if err != nil {
		return err
	}
	go provideVolumes(ctx, client, settings.Dir)
	return provideAddresses(ctx, client, lan.Subnet{Prefix: netip.PrefixFrom(settings.Address, 24).Masked()})
}
