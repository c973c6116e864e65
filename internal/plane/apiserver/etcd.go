package apiserver

import (
	"context"
	"fmt"
	"net/url"
	"sync"
	"time"

	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"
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
	// Without this news, the cache of a kind that seldom changes falls behind the compaction.
	config.WatchProgressNotifyInterval = 5 * time.Second
	config.MaxWalFiles, config.MaxSnapFiles = 2, 2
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

// smallEnough is the size of a database file that is never worth a rewrite.
const smallEnough = 8 << 20

// keepDefragmented rewrites the database whenever compaction has left most of it
// empty. Requests wait meanwhile, for as long as it takes to copy what is in use.
func keepDefragmented(ctx context.Context, etcd *etcdserver.EtcdServer, interval time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			before := etcd.Backend().Size()
			if before <= max(smallEnough, 3*etcd.Backend().SizeInUse()) {
				return
			}
			if err := etcd.Defragment(); err != nil {
				log.FromContext(ctx).Error(err, "Could not defragment etcd")
			} else {
				log.FromContext(ctx).Info("Defragmented etcd", "bytesBefore", before, "bytes", etcd.Backend().Size())
			}
		}, interval)
	})
	return func() {
		cancel()
		running.Wait()
	}
}
