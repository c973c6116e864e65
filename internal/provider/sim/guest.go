package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/workload"
)

// Guest is what an instance does in place of running its bootstrap script.
type Guest struct {
	// Role is empty for a user's own script, which joins nothing.
	Role       bootstrap.Role   `json:"role,omitempty"`
	Version    v1alpha1.Version `json:"version,omitempty"`
	ProviderID string           `json:"providerID"`
	TokenID    string           `json:"tokenID,omitempty"`
	// Fails makes kubeadm fail. A joining control plane first adds its learner.
	Fails bool `json:"fails,omitempty"`
	// NoAPIServer makes kubeadm fail later: a joining control plane's member votes by then.
	NoAPIServer bool `json:"noAPIServer,omitempty"`
	// Snapshot is what a restore starts from, from when it is sent until it has.
	Snapshot *snapshot `json:"snapshot,omitempty"`
	// Ran is true once kubeadm has ended.
	Ran bool `json:"ran,omitempty"`
	// KubeletDead stops the node from reporting. Its etcd member runs on.
	KubeletDead bool `json:"kubeletDead,omitempty"`
}

func newGuest(data bootstrap.Data, version v1alpha1.Version, providerID string) *Guest {
	tokenID, _, _ := strings.Cut(data.Token, ".")
	return &Guest{Role: data.Role, Version: version, ProviderID: providerID, TokenID: tokenID}
}

func (r *Resource) console() string {
	log := fmt.Sprintf("[simulated] %s booted, and ran nothing.\n", r.ID)
	if r.Guest.Fails {
		log += "[simulated] error execution phase preflight: a kubeadm fault is set\n" + bootstrap.FailureMarker + " with status 1 at: kubeadm\n"
	}
	if r.Guest.NoAPIServer {
		log += "[simulated] error execution phase kubelet-wait-bootstrap: an apiserver fault is set\n" + bootstrap.FailureMarker + " with status 1 at: kubeadm\n"
	}
	return log
}

// KillKubelet stops the kubelet of an instance.
func (c *Cloud) KillKubelet(id string) error {
	return c.transact(func(s *state, _ time.Time) error {
		if s.Resources[id] == nil || s.Resources[id].Guest == nil {
			return fmt.Errorf("the simulated cloud has no instance %q", id)
		}
		s.editGuest(s.Resources[id], func(guest *Guest) { guest.KubeletDead = true })
		return nil
	})
}

func (s *state) editGuest(instance *Resource, edit func(*Guest)) {
	edited, guest := *instance, *instance.Guest
	edit(&guest)
	edited.Guest = &guest
	s.putResource(edited.ID, &edited)
}

func (r *Resource) running(now time.Time) bool {
	return r != nil && !now.Before(r.ReadyAt) && r.GoneAt.IsZero()
}

// boot takes an instance as far through kubeadm as it can have come by now.
func (s *state) boot(instance *Resource, now time.Time) {
	guest, cluster := instance.Guest, instance.Tags[ClusterTag]
	if guest.Ran || guest.Role == "" || !instance.running(now) || guest.Role == bootstrap.Restore && guest.Snapshot == nil {
		return
	}
	if guest.Role.Joins() {
		expiry := s.Tokens[cluster+"/"+guest.TokenID]
		if expiry == nil || now.After(*expiry) || !s.apiUp(cluster, now) {
			return
		}
	}
	noAPIServer := guest.Role != bootstrap.JoinWorker && !guest.Fails && s.Settings.fault(APIServer, "", cluster) != ""
	switch {
	case guest.Role == bootstrap.JoinControlPlane && !s.joinEtcd(instance, now):
		return
	case !guest.Role.Joins() && !guest.Fails && !noAPIServer:
		s.putEtcd(cluster, &etcd{Members: []member{newMember(s, instance, now, false)}})
		if guest.Snapshot != nil {
			s.restore(cluster, guest.Snapshot)
		}
	}
	s.editGuest(instance, func(guest *Guest) { guest.Ran, guest.NoAPIServer, guest.Snapshot = true, noAPIServer, nil })
	if guest.Fails || noAPIServer {
		return
	}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: instance.Name}, Spec: corev1.NodeSpec{ProviderID: guest.ProviderID}}
	node.Status.NodeInfo.KubeletVersion = string(guest.Version)
	if guest.Role != bootstrap.JoinWorker {
		node.Annotations = map[string]string{bootstrap.CoreDNSImageAnnotation: "simulated"}
	}
	s.putNode(cluster+"/"+instance.Name, node)
}

// etcd is a simulated etcd cluster.
type etcd struct {
	Members []member `json:"members"`
}

type member struct {
	ID       uint64    `json:"id"`
	Instance string    `json:"instance"`
	Name     string    `json:"name"`
	Address  string    `json:"address"`
	Learner  bool      `json:"learner,omitempty"`
	AddedAt  time.Time `json:"addedAt"`
}

func newMember(s *state, instance *Resource, now time.Time, learner bool) member {
	added := member{ID: uint64(s.nextSerial()), Instance: instance.ID, Address: instance.Address, Learner: learner, AddedAt: now} //nolint:gosec // Serials count up from 1.
	if !instance.Guest.Fails {
		added.Name = instance.Name
	}
	return added
}

// joinEtcd adds the instance as a learner, promotes it once it has caught up, and reports whether kubeadm is through.
func (s *state) joinEtcd(instance *Resource, now time.Time) bool {
	cluster := instance.Tags[ClusterTag]
	members := slices.Clone(s.Etcd[cluster].Members)
	own := slices.IndexFunc(members, func(m member) bool { return m.Instance == instance.ID })
	if own < 0 {
		if slices.ContainsFunc(members, func(m member) bool { return m.Learner }) {
			return false // etcd takes one learner at a time.
		}
		own, members = len(members), append(members, newMember(s, instance, now, true))
		s.putEtcd(cluster, &etcd{Members: slices.Clone(members)})
	}
	if instance.Guest.Fails {
		return true
	}
	if now.Before(members[own].AddedAt.Add(s.Settings.Transition)) {
		return false
	}
	members[own].Learner = false
	s.putEtcd(cluster, &etcd{Members: members})
	return true
}

func (s *state) members(cluster string, now time.Time) (members workload.Members) {
	if s.Etcd[cluster] == nil {
		return nil
	}
	led := false
	for _, m := range s.Etcd[cluster].Members {
		seen := workload.Member{ID: m.ID, Name: m.Name, PeerHost: m.Address, Learner: m.Learner, Healthy: m.Name != "" && s.Resources[m.Instance].running(now)}
		seen.Leader = !led && seen.Serving()
		led = led || seen.Leader
		members = append(members, seen)
	}
	return members
}

// visibleMembers returns the members as they look through the API server, which reaches a member by way of its Node.
func (s *state) visibleMembers(cluster string, now time.Time) workload.Members {
	members := s.members(cluster, now)
	for i, m := range s.Etcd[cluster].Members {
		if seen := &members[i]; seen.Healthy && s.Resources[m.Instance].Guest.NoAPIServer {
			seen.Healthy, seen.Leader, seen.Connected = false, false, true
		}
	}
	return members
}

// apiUp reports whether etcd has a quorum, and the balancer a target that is part of it.
func (s *state) apiUp(cluster string, now time.Time) bool {
	if voters, healthy := s.members(cluster, now).Voters(); healthy <= voters/2 {
		return false
	}
	return slices.ContainsFunc(s.Etcd[cluster].Members, func(m member) bool {
		instance := s.Resources[m.Instance]
		return !m.Learner && instance.running(now) && !instance.Guest.NoAPIServer && s.Resources[instance.Balancer].running(now)
	})
}

// Members returns a cluster's etcd members as they are, whether or not its API answers.
func (c *Cloud) Members(clusterID string) (members workload.Members, err error) {
	err = c.transact(func(s *state, now time.Time) error {
		members = s.members(clusterID, now)
		return nil
	})
	return members, err
}
