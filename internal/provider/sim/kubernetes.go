package sim

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/workload"
)

// kubernetes is the API of a simulated cluster. It has nodes, tokens and etcd members, but no pods.
type kubernetes struct {
	cloud   *Cloud
	cluster string
}

// request runs do if the cluster's API is up. The subject is the node or member that it is about.
func (k *kubernetes) request(ctx context.Context, operation, subject string, do func(s *state, now time.Time) error) error {
	call := Call{Operation: operation, Type: API, Ref: engine.Ref{Cluster: k.cluster}, ID: subject}
	return k.cloud.send(ctx, call, func(s *state, now time.Time, _ time.Duration) error {
		for _, instance := range s.lookUp(controlPlanesOf(k.cluster)) {
			s.boot(instance, now)
		}
		if !s.apiUp(k.cluster, now) {
			return errors.New("no simulated API server has a quorum behind it")
		}
		return do(s, now)
	})
}

func nothing(*state, time.Time) error { return nil }

func (k *kubernetes) key(name string) string { return k.cluster + "/" + name }

func (k *kubernetes) Ping(ctx context.Context) error { return k.request(ctx, "ping", "", nothing) }

func (k *kubernetes) Node(ctx context.Context, name string) (node *corev1.Node, err error) {
	err = k.request(ctx, "get-node", name, func(s *state, now time.Time) error {
		for _, instance := range s.lookUp(hostNamed(k.cluster, name)) {
			s.boot(instance, now)
		}
		node = s.reported(k.cluster, name, now)
		return nil
	})
	if err != nil {
		return nil, err
	}
	transmit(node)
	return node, nil
}

func (k *kubernetes) UpdateNode(ctx context.Context, node *corev1.Node) error {
	return k.request(ctx, "update-node", node.Name, func(s *state, _ time.Time) error {
		s.putNode(k.key(node.Name), node.DeepCopy())
		return nil
	})
}

func (k *kubernetes) DeleteNode(ctx context.Context, name string) error {
	return k.request(ctx, "delete-node", name, func(s *state, _ time.Time) error {
		s.putNode(k.key(name), nil)
		return nil
	})
}

func (k *kubernetes) Nodes(ctx context.Context) (nodes []corev1.Node, err error) {
	err = k.request(ctx, "list-nodes", "", func(s *state, now time.Time) error {
		nodes = s.nodesOf(k.cluster)
		for i := range nodes {
			nodes[i] = *s.reported(k.cluster, nodes[i].Name, now)
		}
		return nil
	})
	return nodes, err
}

func (k *kubernetes) CreateNode(ctx context.Context, node *corev1.Node) error {
	return k.request(ctx, "create-node", node.Name, func(s *state, _ time.Time) error {
		if s.Nodes[k.key(node.Name)] == nil {
			s.putNode(k.key(node.Name), node.DeepCopy())
		}
		return nil
	})
}

func (k *kubernetes) Evict(ctx context.Context, node *corev1.Node) ([]workload.StayingPod, error) {
	return nil, k.request(ctx, "evict", node.Name, nothing)
}

func (k *kubernetes) AttachedVolumes(ctx context.Context, node *corev1.Node) ([]string, error) {
	return nil, k.request(ctx, "list-volumes", node.Name, nothing)
}

func (k *kubernetes) KeepToken(ctx context.Context, token string, lifetime time.Duration) error {
	id, _, _ := strings.Cut(token, ".")
	return k.request(ctx, "keep-token", id, func(s *state, now time.Time) error {
		if expiry := s.Tokens[k.key(id)]; expiry == nil || expiry.Sub(now) <= lifetime/2 {
			s.putToken(k.key(id), new(now.Add(lifetime)))
		}
		return nil
	})
}

func (k *kubernetes) RevokeToken(ctx context.Context, id string) error {
	return k.request(ctx, "revoke-token", id, func(s *state, _ time.Time) error {
		s.putToken(k.key(id), nil)
		return nil
	})
}

func (k *kubernetes) Members(ctx context.Context) (members workload.Members, err error) {
	err = k.request(ctx, "list-members", "", func(s *state, now time.Time) error {
		members = s.visibleMembers(k.cluster, now)
		return nil
	})
	return members, err
}

// RemoveMember does as it is told, even if that loses the quorum.
func (k *kubernetes) RemoveMember(ctx context.Context, members workload.Members, id uint64) error {
	var name string
	for _, m := range members {
		if m.ID == id {
			name = m.String()
		}
	}
	return k.request(ctx, "remove-member", name, func(s *state, _ time.Time) error {
		s.putEtcd(k.cluster, &etcd{Members: slices.DeleteFunc(slices.Clone(s.Etcd[k.cluster].Members), func(m member) bool { return m.ID == id })})
		return nil
	})
}

func (k *kubernetes) Snapshot(ctx context.Context, to io.Writer) error {
	if err := k.request(ctx, "snapshot", "", nothing); err != nil {
		return err
	}
	sealed, err := k.cloud.Snapshot(k.cluster)
	if err == nil {
		_, err = to.Write(sealed)
	}
	return err
}

func (k *kubernetes) PrepareJoin(ctx context.Context, _ []byte) error {
	return k.request(ctx, "set-configuration", "", nothing)
}

func (k *kubernetes) PublishAuthority(ctx context.Context, _ []byte) error {
	return k.request(ctx, "publish-authority", "", nothing)
}

func (k *kubernetes) ForgetAuthorities(ctx context.Context) error {
	return k.request(ctx, "forget-authorities", "", nothing)
}

func (k *kubernetes) RewriteSecrets(ctx context.Context) error {
	return k.request(ctx, "rewrite-secrets", "", nothing)
}

func (k *kubernetes) UpgradeAddons(ctx context.Context, version v1alpha1.Version, _ string) error {
	return k.request(ctx, "upgrade-addons", string(version), nothing)
}

// Install takes any object, and keeps none.
func (k *kubernetes) Install(ctx context.Context, manager string, _ []workload.Manifest) error {
	return k.request(ctx, "install", manager, nothing)
}
