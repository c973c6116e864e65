package workload

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

// Member is an etcd member.
type Member struct {
	ID uint64
	// Name is the node's name. It is empty until the member has started.
	Name string
	// PeerHost is the address that the other members reach it at.
	PeerHost        string
	Learner, Leader bool
	// Healthy members answer, have a leader, raise no alarm and are not behind.
	Healthy bool
	// Connected members cannot be asked, as when they have no Node, but one that can is connected to them.
	Connected bool
	// Alarm is what a member that answers reports as wrong.
	Alarm string
	// Version is what one that answers runs.
	Version string
}

func (m Member) String() string { return cmp.Or(m.Name, m.PeerHost) }

// Serving reports whether the member counts towards the quorum right now.
func (m *Member) Serving() bool { return m != nil && m.Healthy && !m.Learner }

// Votes reports whether the member is serving, or is a voter that is known to run.
func (m *Member) Votes() bool { return m != nil && (m.Healthy || m.Connected) && !m.Learner }

// Members is an etcd cluster.
type Members []Member

// Of returns the machine's member, or nil. One that never started has no name,
// and is known by its address. So is one whose name an earlier host has left behind.
func (ms Members) Of(machine *v1alpha1.Machine) (named *Member) {
	for i, member := range ms {
		atAddress := slices.ContainsFunc(machine.Status.Addresses, func(a corev1.NodeAddress) bool { return a.Address == member.PeerHost })
		switch {
		case atAddress && (member.Name == machine.NodeName() || member.Name == ""):
			return &ms[i]
		case member.Name == machine.NodeName():
			named = &ms[i]
		}
	}
	return named
}

// Voters counts the members that are not learners, and the healthy among them.
func (ms Members) Voters() (all, healthy int) {
	for _, member := range ms {
		if !member.Learner {
			all++
		}
		if member.Serving() {
			healthy++
		}
	}
	return all, healthy
}

// CheckRemoval says why a member of a cluster that has its quorum may not be removed now. A
// voter goes only if most of the others vote, and one that is serving only if all others serve too.
func (ms Members) CheckRemoval(leaving *Member) error {
	if leaving.Learner {
		return nil
	}
	if leaving.Serving() {
		return ms.checkOthersServe()
	}
	var staying, voting int
	for _, other := range ms {
		if other.ID == leaving.ID || other.Learner {
			continue
		}
		staying++
		if other.Votes() {
			voting++
		}
	}
	if voting <= staying/2 {
		return fmt.Errorf("only %d of the %d other etcd members are known to vote", voting, staying)
	}
	return nil
}

func (ms Members) checkOthersServe() error {
	for _, other := range ms {
		switch {
		case other.Learner:
			return fmt.Errorf("etcd member %s is still a learner", other)
		case !other.Healthy:
			return fmt.Errorf("etcd member %s is unhealthy or behind", other)
		}
	}
	if len(ms) == 1 {
		return errors.New("it is the only etcd member")
	}
	return nil
}
