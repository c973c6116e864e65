//go:build linux

package service

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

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

func runController(settings Settings, ready func()) error {
	ready()
	ctx := context.Background()
	authority, own := credentialsIn(settings.LAN)
	var client kubernetes.Interface
	// It starts before the cluster does.
	err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (_ bool, err error) {
		if client == nil {
			if _, err := os.Stat(own); errors.Is(err, fs.ErrNotExist) {
				return false, nil
			}
			client, err = kubernetes.NewForConfig(&rest.Config{
				Host: "https://" + settings.at(provider.APIPort), QPS: 50, Burst: 100,
				TLSClientConfig: rest.TLSClientConfig{CAFile: authority, CertFile: own, KeyFile: own},
			})
			if err != nil {
				return false, err
			}
		}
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
