package apiserver

import (
	"context"
	"fmt"
	"net/url"

	"go.etcd.io/etcd/server/v3/embed"
)

// etcdSocket is relative, since the path of a Unix socket is limited to about a hundred bytes.
const etcdSocket = "etcd.sock:0"

// startEtcd runs a single etcd member in the working directory. It listens on
// no port, so the folder's permissions are all the protection that it needs.
func startEtcd(ctx context.Context) (*embed.Etcd, error) {
	config := embed.NewConfig()
	// At its first start etcd logs an error that is none. Real ones reach the API server, which logs them.
	config.Dir, config.LogLevel = "etcd", "dpanic"
	config.ListenClientUrls = []url.URL{{Scheme: "unix", Host: etcdSocket}}
	config.AdvertiseClientUrls, config.ListenPeerUrls = config.ListenClientUrls, nil
	config.TickMs, config.ElectionMs = 10, 50 // Nobody else stands for election.
	config.SnapshotCount = 2000               // A start replays no more than this many writes.
	etcd, err := embed.StartEtcd(config)
	if err != nil {
		return nil, fmt.Errorf("starting etcd: %w", err)
	}
	select {
	case <-etcd.Server.ReadyNotify():
		return etcd, nil
	case <-ctx.Done():
		etcd.Close()
		return nil, ctx.Err()
	}
}
