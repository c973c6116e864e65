package conformance

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/wire"
)

// A case brings a cluster into some state. It is then deleted with all faults lifted, and the cloud must be as it was before.
type testCase struct {
	name string
	run  func(p *Plane, before []string)
}

func (usual life) cases() (all []testCase) {
	add := func(run func(*Plane, []string), format string, args ...any) {
		all = append(all, testCase{fmt.Sprintf(format, args...), run})
	}
	for _, action := range slices.Concat(usual.buildReads, usual.buildWrites) {
		add(usual.neverGranted(action), "%s is never granted", action)
	}
	for _, mishap := range []wire.Mishap{wire.Fail, wire.LoseReply, wire.Crash} {
		for _, action := range usual.buildWrites {
			add(deletedAfter(action, mishap), "deleted right after %s at %s", mishap, action)
		}
	}
	for _, mishap := range []wire.Mishap{wire.Throttle, wire.Fail, wire.LoseReply, wire.Crash} {
		add(usual.gauntlet(mishap), "%s at every action of the create and the delete", mishap)
	}
	return append(all, usual.deleteCases()...)
}

func (usual life) deleteCases() (all []testCase) {
	add := func(run func(*Plane, []string), format string, args ...any) {
		all = append(all, testCase{fmt.Sprintf(format, args...), run})
	}
	add(grantedOneByOne(usual.teardownWrites), "each write of the delete is denied, then granted")
	add(grantedOneByOne(usual.teardownReads), "each read of the delete is denied, then granted")
	for _, resourceType := range slices.Sorted(maps.Keys(usual.types)) {
		add(removedByHand(resourceType, usual.types[resourceType], false), "%s is removed by hand", resourceType)
		add(removedByHand(resourceType, usual.types[resourceType], true), "%s is removed by hand, and that is noticed", resourceType)
	}
	return all
}

// neverGranted denies an action from first to last. The delete may wait for it only if it needs it for something that was made.
func (usual life) neverGranted(action string) func(*Plane, []string) {
	return func(p *Plane, before []string) {
		p.bed.Tap.Set(wire.Rule{Actions: action, Mishap: wire.Deny})
		if !p.Run(p.Built) {
			p.assertExplained()
		}
		if p.Delete().Run(p.Gone) {
			return
		}
		if !slices.Contains(slices.Concat(usual.teardownReads, usual.teardownWrites), action) || slices.Equal(before, p.bed.List(p.t)) {
			p.t.Errorf("G4: the delete waits for a permission that it does not need:\n%s", p)
		}
		p.assertExplained()
		p.assertKeptGoing()
	}
}

func deletedAfter(action string, mishap wire.Mishap) func(*Plane, []string) {
	return func(p *Plane, _ []string) {
		p.bed.Tap.Set(wire.Rule{Actions: action, Mishap: mishap, Times: 1})
		if !p.Run(func() bool { return p.Actions(func(call wire.Call) bool { return call.Mishap != "" }) != nil }) {
			p.t.Errorf("%s was never called:\n%s", action, p)
		}
		p.Delete().Finish()
		p.assertInOrder()
	}
}

func (usual life) gauntlet(mishap wire.Mishap) func(*Plane, []string) {
	return func(p *Plane, before []string) {
		p.bed.Tap.Set(wire.Rule{Actions: "*", Mishap: mishap, Times: 1})
		if diff := cmp.Diff(usual.census, census(before, p.Build().bed.List(p.t))); diff != "" {
			p.t.Errorf("G7: the cluster has other resources than usual (-usual +now):\n%s", diff)
		}
		p.bed.Tap.Set(wire.Rule{Actions: "*", Mishap: mishap, Times: 1})
		p.Delete().Finish()
		p.assertInOrder()
	}
}

func grantedOneByOne(actions []string) func(*Plane, []string) {
	return func(p *Plane, _ []string) {
		p.Build().Delete()
		for denied := slices.Clone(actions); ; {
			var rules []wire.Rule
			for _, action := range denied {
				rules = append(rules, wire.Rule{Actions: action, Mishap: wire.Deny})
			}
			if p.bed.Tap.Set(rules...); p.Run(p.Gone) {
				return
			}
			p.assertExplained()
			p.assertKeptGoing()
			hit := p.Actions(func(call wire.Call) bool { return call.Mishap == wire.Deny && slices.Contains(denied, call.Action) })
			if hit == nil {
				p.t.Fatalf("G1: the delete waits, and nothing is denied:\n%s", p)
			}
			denied = slices.DeleteFunc(denied, func(action string) bool { return action == hit[0] })
		}
	}
}

func removedByHand(resourceType, key string, noticed bool) func(*Plane, []string) {
	return func(p *Plane, _ []string) {
		whole := p.Build().bed.List(p.t)
		key := p.keyLike(resourceType, key)
		owner, was := p.ownerOf(key)
		p.RemoveByHand(key)
		if slices.Equal(whole, p.bed.List(p.t)) {
			p.t.Log("the cloud's listing does not show this type")
		}
		if noticed {
			p.Calls = nil
			p.Skip(2 * time.Minute)
			if !p.Run(func() bool { return p.hasNoticed(owner, was) }) {
				p.t.Errorf("G9: %s %s is gone, and is neither made again nor reported:\n%s", was.Type, was.Name, p)
			}
			// The delete then comes in the midst of whatever follows.
			rounds := 0
			p.Run(func() bool { rounds++; return rounds > 30 })
		}
	}
}

// keyLike returns another key of the type if no ledger has this one: an adopted resource's may be made from its ID.
func (p *Plane) keyLike(resourceType, key string) (like string) {
	for _, ledger := range p.Ledgers() {
		for _, entry := range ledger.Entries {
			if entry.Key == key {
				return key
			} else if entry.Type == resourceType && entry.State.MayExist() {
				like = entry.Key
			}
		}
	}
	return like
}

// ownerOf returns the object that RemoveByHand takes a resource from, and its entry.
func (p *Plane) ownerOf(key string) (types.UID, v1alpha1.LedgerEntry) {
	for _, machine := range p.Machines() {
		if entry := machine.Status.Ledger.Entry(key); entry != nil {
			return machine.UID, *entry.DeepCopy()
		}
	}
	cluster := p.Cluster()
	return cluster.UID, *cluster.Status.Ledger.Entry(key)
}

// hasNoticed reports whether a resource that is gone has been made again, or its owner tells the user that it is lost or cannot be made.
func (p *Plane) hasNoticed(owner types.UID, was v1alpha1.LedgerEntry) bool {
	for _, obj := range p.objects() {
		if obj.GetUID() != owner {
			continue
		}
		entry, wait := lifecycle.LedgerOf(obj).Entry(was.Key), obj.GetProgress().Waiting
		if entry == nil {
			return false
		}
		if problem := entry.Problem; problem != nil && (problem.Class == v1alpha1.Lost || entry.State != v1alpha1.Created) {
			return wait != nil && strings.Contains(wait.Message, problem.Message)
		}
		// Some types get the same ID again, but each create has its own deadline.
		again := entry.ID != was.ID || !entry.Deadline.Equal(was.Deadline)
		return again && entry.State == v1alpha1.Created && p.Actions(func(call wire.Call) bool { return call.Writes }) != nil
	}
	return false
}

// RemoveByHand deletes a resource behind the plane's back, and first whatever the cloud wants gone for that.
func (p *Plane) RemoveByHand(key string) {
	ledgers := p.Ledgers()
	ledger := ledgers[slices.IndexFunc(ledgers, func(l *v1alpha1.Ledger) bool { return l.Entry(key) != nil })]
	chosen, _, err := p.bed.Start().Open(context.Background(), p.User, metav1.NamespaceDefault, ledger)
	lab.Check(p.t, err)
	remove := func(ledger *v1alpha1.Ledger, only ...string) bool {
		remover := engine.Engine{Cloud: chosen.Cloud(), Clock: &p.clock, Ledger: ledger}
		return remover.Teardown(context.Background(), engine.TeardownOptions{Only: only}).Done
	}
	lab.Eventually(p.t, func() error {
		if remove(ledger, key) {
			return nil
		}
		if slices.ContainsFunc(ledger.Entries, func(entry v1alpha1.LedgerEntry) bool { return entry.Problem != nil && entry.Problem.Tries > 0 }) {
			for _, machine := range ledgers[:len(ledgers)-1] {
				remove(machine)
			}
		}
		p.Skip(time.Second)
		return fmt.Errorf("%s cannot be removed by hand", key)
	})
	p.bed.Tap.Take()
}
