package cascade_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/lab"
)

func (s *scene) shop() *v1alpha1.Cluster {
	return &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "shop"}}
}

func cascadeCases() (cases []testCase) {
	ways := map[string]func(*scene){
		"the command":     func(s *scene) { s.slipway("delete cluster shop --yes") },
		"a bare Delete":   func(s *scene) { lab.Check(s, s.api.Delete(s.Context(), s.shop())) },
		"its namespace's": func(s *scene) { s.kubectl("delete namespace %s --timeout 3m", s.namespace) },
	}
	for _, policy := range []metav1.DeletionPropagation{metav1.DeletePropagationForeground, metav1.DeletePropagationBackground, metav1.DeletePropagationOrphan} {
		flag := "--cascade=" + strings.ToLower(string(policy))
		ways["the command with "+flag] = func(s *scene) { s.slipway("delete cluster shop --yes %s", flag) }
		ways["kubectl with "+flag] = func(s *scene) { s.kubectl("delete clusters.slipway.dev shop --timeout 3m %s", flag) }
		ways["a Delete with "+string(policy)] = func(s *scene) {
			lab.Check(s, s.api.Delete(s.Context(), s.shop(), client.PropagationPolicy(policy)))
		}
	}
	for name, remove := range ways {
		cases = append(cases, testCase{"a cluster goes in order by " + name, func(s *scene) {
			s.apply(cluster("shop", 2), machine("single", in("shop"), ""), pool("MachineSet", "extra", in("shop"), ""))
			order := s.recordOrder()
			remove(s)
			s.awaitGone(s.shop())
			order.check(s)
		}})
	}
	slices.SortFunc(cases, func(a, b testCase) int { return strings.Compare(a.name, b.name) })
	return append(cases, otherCascadeCases...)
}

// stages are what must have happened before the next may.
var stages = []string{"workers gone", "control plane gone", "infrastructure going", "keys gone", "cluster gone"}

// order has the etcd revisions at which things happened, by stage. They can be compared across kinds, since all share one etcd.
type order struct {
	mutex     sync.Mutex
	revisions map[string][]int
}

func (s *scene) recordOrder() *order {
	o := &order{revisions: map[string][]int{}}
	for _, list := range []client.ObjectList{&v1alpha1.MachineList{}, &v1alpha1.ClusterList{}, &corev1.SecretList{}} {
		lab.Check(s, s.api.List(s.Context(), list, client.InNamespace(s.namespace)))
		watcher, err := s.api.Watch(s.Context(), list, &client.ListOptions{Namespace: s.namespace, Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}})
		lab.Check(s, err)
		go func() {
			for event := range watcher.ResultChan() {
				if obj, ok := event.Object.(client.Object); ok {
					revision, _ := strconv.Atoi(obj.GetResourceVersion())
					o.mutex.Lock()
					o.revisions[stageOf(event)] = append(o.revisions[stageOf(event)], revision)
					o.mutex.Unlock()
				}
			}
		}()
	}
	return o
}

func stageOf(event watch.Event) string {
	gone := event.Type == watch.Deleted
	switch obj := event.Object.(type) {
	case *v1alpha1.Machine:
		if gone && obj.IsControlPlane() {
			return "control plane gone"
		} else if gone {
			return "workers gone"
		}
	case *corev1.Secret:
		if gone && slices.Contains([]string{"shop-ca", "shop-etcd", "shop-proxy", "shop-sa"}, obj.Name) {
			return "keys gone"
		}
	case *v1alpha1.Cluster:
		if gone {
			return "cluster gone"
		} else if slices.ContainsFunc(obj.Status.Ledger.Entries, func(e v1alpha1.LedgerEntry) bool { return e.State != v1alpha1.Created }) && obj.Status.Ledger.Entries[0].State.MayExist() {
			return "infrastructure going"
		}
	}
	return ""
}

func (o *order) check(s *scene) {
	lab.Eventually(s, func() error {
		o.mutex.Lock()
		defer o.mutex.Unlock()
		for i, least := range []int{5, 1, 1, 4, 1} {
			if len(o.revisions[stages[i]]) < least {
				return fmt.Errorf("not all was seen: %v", o.revisions)
			}
		}
		return nil
	})
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for i, later := range stages[1:] {
		if slices.Max(o.revisions[stages[i]]) >= slices.Min(o.revisions[later]) {
			s.Errorf("%q came before all of %q: %v", later, stages[i], o.revisions)
		}
	}
}

func (s *scene) setFaults(faults ...sim.Fault) {
	lab.Check(s, s.user.Cloud().Configure(func(settings *sim.Settings) { settings.Faults = faults }))
}

var otherCascadeCases = []testCase{
	{"a terminating cluster takes no new machine, and refuses no machine's delete", func(s *scene) {
		s.apply(cluster("shop", 1))
		s.setFaults(sim.Fault{Kind: sim.Deny, Type: sim.Instance, Operation: sim.Delete})
		defer s.setFaults()
		before := s.resources()
		s.slipway("delete cluster shop --yes --wait=false")
		s.await("why cluster shop", "denied instance:delete")
		s.kubectl("delete machines -l %s --wait=false", v1alpha1.ControlPlaneLabel)
		s.submit(machine("late", in("shop"), ""))
		s.awaitGone(&v1alpha1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "late"}})
		if now := s.resources(); !slices.Equal(before, now) {
			s.Errorf("with its worker blocked, the cloud went from %v to %v", before, now)
		}
	}},

	{"a delete that came while the controllers were down is carried out", func(s *scene) {
		s.apply(cluster("shop", 1))
		if s.stop != nil {
			s.stop()
			defer s.start()
		} else {
			// The embedded API goes with its controllers, so they go right after the delete.
			s.setFaults(sim.Fault{Kind: sim.Hang, Type: sim.Instance})
			defer s.setFaults()
			defer s.slipway("get clusters")
			defer s.user.KillPlane()
		}
		lab.Check(s, s.api.Delete(s.Context(), s.shop()))
	}},

	{"orphan propagation keeps a pool's machines, and a new pool adopts them", func(s *scene) {
		s.apply(cluster("shop", 0), pool("MachineSet", "first", in("shop"), ""))
		before := names(s.machines("-l role=any"))
		s.kubectl("delete machineset first --cascade=orphan --timeout 2m")
		s.apply(pool("MachineSet", "second", in("shop"), ""))
		if after := names(s.machines("-l role=any")); len(before) != 2 || !slices.Equal(before, after) {
			s.Errorf("the machines were %v, and are %v", before, after)
		}
		s.slipway("delete cluster shop --yes")
	}},

	{"the user's Secret is held while it is in use", func(s *scene) {
		s.apply(userData, machine("alone", "", ownSettings))
		s.kubectl("delete secret script --wait=false")
		s.kubectl("get secret script")
		s.slipway("delete machine alone --yes")
	}},

	{"a Secret of the cluster's name is never overwritten", func(s *scene) {
		s.submit(`{apiVersion: v1, kind: Secret, metadata: {name: shop-kubeconfig}, data: {value: bWluZQ==}}`, cluster("shop", 1))
		s.await("why cluster shop", "Secret shop-kubeconfig already exists")
		if printed, err := s.user.Try("kubeconfig shop -n %s", s.namespace); err == nil {
			s.Errorf("kubeconfig printed %q", printed)
		}
		s.slipway("delete cluster shop --yes")
		if value := s.kubectl("get secret shop-kubeconfig -o jsonpath={.data.value}"); value != "bWluZQ==" {
			s.Errorf("the Secret now has %q", value)
		}
	}},
}
