package apiserver

import (
	"context"
	"fmt"
	"net/url"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// etcdSocket is relative, since the path of a Unix socket is limited to about a hundred bytes.
const etcdSocket = "etcd.sock:0"

// StoreFolder is etcd's, in the server's working directory.
const StoreFolder = "etcd"

// etcd sets two segments of its log aside, and dies if it cannot. At its usual 64 MB, that is much to ask of a disk that is nearly full.
func init() { wal.SegmentSizeBytes = 16 << 20 }

// startEtcd runs a single etcd member in the working directory. It listens on
// no port, so the folder's permissions are all the protection that it needs.
func startEtcd(ctx context.Context) (*embed.Etcd, error) {
	if err := CheckStore("."); err != nil {
		return nil, err
	}
	config := embed.NewConfig()
	// At its first start etcd logs an error that is none. Real ones reach the API server, which logs them.
	config.Dir, config.LogLevel = StoreFolder, "dpanic"
	config.ListenClientUrls = []url.URL{{Scheme: "unix", Host: etcdSocket}}
	config.AdvertiseClientUrls, config.ListenPeerUrls = config.ListenClientUrls, nil
	config.TickMs, config.ElectionMs = 10, 50 // Nobody else stands for election.
	config.SnapshotCount = 2000               // A start replays no more than this many writes.
	// Without this news, the cache of a kind that seldom changes falls behind the compaction.
	config.WatchProgressNotifyInterval = 5 * time.Second
	config.MaxWalFiles, config.MaxSnapFiles = 2, 2
	// At its quota etcd refuses every write, and a delete begins with one. Admission refuses growth instead.
	config.QuotaBackendBytes = -1
	// This is all that the API server's client sends, and leaves room to delete an object of etcd's usual limit.
	config.MaxRequestBytes = 2 << 20
	etcd, err := embed.StartEtcd(config)
	if err != nil {
		return nil, fmt.Errorf("starting etcd: %w", err)
	}
	select {
	case <-etcd.Server.ReadyNotify():
		err = clearSpaceAlarms(ctx, etcd.Server)
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		etcd.Close()
		return nil, err
	}
	return etcd, nil
}

// clearSpaceAlarms lets a store take writes again that once reached a quota.
func clearSpaceAlarms(ctx context.Context, etcd *etcdserver.EtcdServer) error {
	for _, alarm := range etcd.Alarms() {
		if alarm.GetAlarm() != etcdserverpb.AlarmType_NOSPACE {
			continue
		}
		request := &etcdserverpb.AlarmRequest{Action: etcdserverpb.AlarmRequest_DEACTIVATE, MemberID: alarm.GetMemberID(), Alarm: alarm.GetAlarm()}
		if _, err := etcd.Alarm(ctx, request); err != nil {
			return fmt.Errorf("clearing etcd's NOSPACE alarm: %w", err)
		}
		log.FromContext(ctx).Info("Cleared etcd's NOSPACE alarm")
	}
	return nil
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
