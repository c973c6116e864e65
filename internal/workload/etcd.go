package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	etcdPort    = 2379
	etcdTimeout = 5 * time.Second
	// maxLag is how many raft entries a member may be behind, and still be healthy.
	maxLag = 1000
)

// withEtcd calls use with a client of the etcd member on a node. It goes
// through the API server, since etcd's port is closed in real networks.
func (r *remote) withEtcd(ctx context.Context, nodeName string, use func(*clientv3.Client) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	address, err := r.forward(ctx, "etcd-"+nodeName, etcdPort)
	if err != nil {
		return fmt.Errorf("reaching etcd on %s: %w", nodeName, err)
	}
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{"https://" + address}, TLS: r.etcdTLS, Context: ctx, Logger: zap.NewNop()})
	if err != nil {
		return err
	}
	defer client.Close()
	return use(client)
}

func (r *remote) Members(ctx context.Context) (Members, error) {
	pods, err := r.client.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: "component=etcd,tier=control-plane"})
	if err != nil {
		return nil, err
	}
	asking, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	statuses := make([]*clientv3.StatusResponse, len(pods.Items))
	lists := make([]*clientv3.MemberListResponse, len(pods.Items))
	errs := make([]error, len(pods.Items))
	var group sync.WaitGroup
	for i := range pods.Items {
		group.Go(func() {
			errs[i] = r.withEtcd(asking, pods.Items[i].Spec.NodeName, func(client *clientv3.Client) (err error) {
				if statuses[i], err = client.Status(asking, client.Endpoints()[0]); err == nil && !statuses[i].IsLearner {
					lists[i], err = client.MemberList(asking) // Linearizable, so any answer proves a quorum.
				}
				return err
			})
		})
	}
	group.Wait()
	answered := slices.IndexFunc(lists, func(list *clientv3.MemberListResponse) bool { return list != nil })
	if answered < 0 {
		return nil, fmt.Errorf("no etcd member answers: %w", cmp.Or(cmp.Or(errs...), errors.New("no etcd pod is listed yet")))
	}
	list := lists[answered]
	statuses = slices.DeleteFunc(statuses, func(s *clientv3.StatusResponse) bool { return s == nil })
	var peers []uint64
	if len(statuses) < len(list.Members) {
		peers, _ = r.peersOf(ctx, pods.Items[answered].Spec.NodeName) // With none known, no silent member is counted on.
	}
	return judge(list, statuses, peers), nil
}

// judge combines the list of members with what those that answered say of themselves, and the peers that one of them is connected to.
func judge(list *clientv3.MemberListResponse, statuses []*clientv3.StatusResponse, peers []uint64) (members Members) {
	var committed uint64
	for _, status := range statuses {
		committed = max(committed, status.RaftIndex)
	}
	for _, listed := range list.Members {
		member := Member{ID: listed.ID, Name: listed.Name, Learner: listed.IsLearner, Connected: slices.Contains(peers, listed.ID)}
		for _, peerURL := range listed.PeerURLs {
			if peer, err := url.Parse(peerURL); err == nil {
				member.PeerHost = peer.Hostname()
			}
		}
		for _, status := range statuses {
			if status.Header.MemberId == member.ID {
				member.Connected, member.Alarm = false, strings.Join(status.Errors, "; ")
				member.Leader, member.Version = status.Leader == member.ID, status.Version
				member.Healthy = status.Leader != 0 && len(status.Errors) == 0 && status.RaftAppliedIndex+maxLag >= committed
			}
		}
		members = append(members, member)
	}
	return members
}

func (r *remote) RemoveMember(ctx context.Context, members Members, id uint64) error {
	ctx, cancel := context.WithTimeout(ctx, 2*etcdTimeout)
	defer cancel()
	staying := slices.IndexFunc(members, func(m Member) bool { return m.ID != id && m.Serving() })
	if staying < 0 {
		return errors.New("no other etcd member is healthy")
	}
	heir := members[staying]
	if leader := slices.IndexFunc(members, func(m Member) bool { return m.ID == id && m.Leader }); leader >= 0 {
		err := r.withEtcd(ctx, members[leader].Name, func(client *clientv3.Client) error {
			_, err := client.MoveLeader(ctx, heir.ID)
			return err
		})
		if err != nil {
			return fmt.Errorf("moving etcd's leadership to %s: %w", heir, err)
		}
	}
	return r.withEtcd(ctx, heir.Name, func(client *clientv3.Client) error {
		if _, err := client.MemberRemove(ctx, id); !errors.Is(err, rpctypes.ErrMemberNotFound) {
			return err
		}
		return nil
	})
}

func (r *remote) Snapshot(ctx context.Context, to io.Writer) error {
	members, err := r.Members(ctx)
	if err != nil {
		return err
	}
	// The leader has every write, even while an alarm makes all members unhealthy.
	source := slices.IndexFunc(members, func(m Member) bool { return m.Leader })
	if source < 0 {
		source = slices.IndexFunc(members, func(m Member) bool { return m.Serving() })
	}
	if source < 0 {
		return errors.New("no etcd member is healthy")
	}
	return r.withEtcd(ctx, members[source].Name, func(client *clientv3.Client) error {
		snapshot, err := client.SnapshotWithVersion(ctx)
		if err != nil {
			return err
		}
		defer snapshot.Snapshot.Close()
		_, err = io.Copy(to, snapshot.Snapshot)
		return err
	})
}
