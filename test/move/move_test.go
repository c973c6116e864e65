package move_test

import (
	"strings"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/lab"
)

func TestMoveThatIsKilledAtAnyWriteFinishesOnTheNextRun(t *testing.T) {
	lab.Sample(t, 3)
	from := embedded(t, nil)
	to := embedded(t, from)
	for _, state := range []struct {
		name    string
		prepare func(*plane)
		// await is for the controllers of the plane that the cluster has come to.
		await func(*plane)
	}{
		{"a ready cluster", func(p *plane) { p.create("--workers 1") }, (*plane).awaitAtRest},
		{"a cluster whose delete is blocked", func(p *plane) {
			p.create("--workers 1")
			p.Run("sim fault deny instance:delete")
			p.slipway("delete cluster shop --yes --wait=false")
			p.Await("why cluster shop -n team", "denied instance:delete")
		}, func(*plane) {}},
	} {
		t.Run(state.name, func(t *testing.T) {
			from, to := from.in(t), to.in(t)
			state.prepare(from)
			state.await(from)
			resources, contents := from.resources(), from.contents()
			wire := &tripwire{t: t, afterWrite: func(write string) {
				if from.acts() && to.acts() {
					t.Errorf("after %s, both planes act on the cluster", write)
				}
			}}
			wired := map[*plane]string{from: wire.before(from), to: wire.before(to)}
			moveAndSwap := func(killAt int) (writes []string) {
				const command = "move shop --timeout 2m --kubeconfig %s --to %s"
				writes, killed := wire.run(from.User, killAt, command, wired[from], wired[to])
				if killed {
					t.Logf("It was killed at write %d: %s", killAt, writes[killAt-1])
					wire.run(from.User, 0, command, wired[from], wired[to])
				} else if killAt > 0 && killAt <= len(writes) {
					t.Fatalf("it outlived write %d", killAt)
				}
				if !to.acts() {
					t.Fatalf("the destination does not act on the cluster: %v", to.shop().Annotations)
				}
				state.await(to)
				equal(t, "the destination's objects", to.contents(), contents)
				equal(t, "the source's objects", from.contents(), nil)
				equal(t, "the resources", to.resources(), resources)
				from, to = to, from
				return writes
			}
			moveAndSwap(0) // Now both planes have the namespace, and every move makes the same writes.
			for _, n := range moments(moveAndSwap(0)) {
				moveAndSwap(n)
			}

			from.Run("sim fault clear")
			if from.shop().DeletionTimestamp == nil {
				from.slipway("delete cluster shop --yes --wait=false")
			}
			from.Await("get clusters -n team -o json", `"items": []`)
			equal(t, "the resources after the delete", from.resources(), nil)
			equal(t, "the objects after the delete", from.contents(), nil)
		})
	}
}

func TestHalfMadeClusterIsFinishedByThePlaneThatItMovesTo(t *testing.T) {
	lab.Sample(t, 3)
	from := embedded(t, nil)
	to := embedded(t, from)
	from.Run("sim fault deny loadbalancer:create")
	from.create("--workers 1 --wait=false")
	from.Await("why cluster shop -n team", "denied loadbalancer:create")
	from.slipway("move shop --to %s", to.kubeconfig)
	from.Run("plane stop")

	to.Run("sim fault clear")
	to.awaitAtRest()
	if resources := to.resources(); len(resources) != 9 {
		t.Errorf("five resources of the cluster and two of each machine are wanted, not %v", resources)
	}
	to.assertDeletesCleanly()
}

func TestMoveOverwritesNothingAndCanBeCalledOff(t *testing.T) {
	lab.Sample(t, 3)
	from := embedded(t, nil)
	to := embedded(t, from)
	from.create("--workers 0")
	from.awaitAtRest()
	resources, contents := from.resources(), from.contents()

	to.create("--workers 0")
	lab.AssertContains(t, from.refusal("move shop --to %s", to.kubeconfig), "already has another cluster shop")
	to.assertDeletesCleanly(resources...)

	lab.Must(to.kubectl("create secret generic shop-ca --from-literal=mine=yes"))
	lab.AssertContains(t, from.refusal("move shop --to %s", to.kubeconfig), "has a different Secret shop-ca")
	lab.Must(to.kubectl("delete secret shop-ca"))
	if !from.acts() {
		t.Fatal("a move that was refused has stopped the source")
	}

	wire := &tripwire{t: t}
	wire.run(from.User, 14, "move shop --to %s", wire.before(to)) // That is the last write but one of the copy.
	lab.AssertContains(t, from.slipway("why cluster shop"), "being moved", "--take-over")
	lab.AssertContains(t, from.refusal("delete cluster shop --yes"), "in the middle of a move")
	from.slipway("resume cluster shop --take-over")
	lab.AssertContains(t, to.slipway("delete cluster shop --yes"), "dropped")
	equal(t, "the objects of the copy", to.contents(), nil)
	equal(t, "the objects", from.contents(), contents)
	equal(t, "the resources", from.resources(), resources)
	from.assertDeletesCleanly()
}

func TestMoveKeepsProtectionAndAddons(t *testing.T) {
	lab.Sample(t, 3)
	from := embedded(t, nil)
	to := embedded(t, from)
	from.create("--workers 1")
	from.slipway("protect cluster shop")
	from.slipway("protect cluster shop --pool workers")
	from.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: extras, labels: {`+v1alpha1.AddonLabel+`: ""}, annotations: {`+v1alpha1.ClusterSelectorAnnotation+`: ""}}}`, "-n", shop.Namespace)
	lab.Must(from.kubectl("annotate clusters.slipway.dev shop %s=true", v1alpha1.ProtectAnnotation))
	from.slipway("move shop --to %s", to.kubeconfig)

	equal(t, "the source's objects", from.contents(), nil)
	lab.AssertContains(t, to.refusal("delete cluster shop --yes"), "is protected", "unprotect cluster shop -n", "--pool workers")
	lab.AssertContains(t, lab.Must(to.kubectl("get clusters.slipway.dev shop -o yaml")), v1alpha1.ProtectAnnotation)
	for _, p := range []*plane{from, to} { // Other clusters may use it too.
		equal(t, "the add-ons", strings.Fields(lab.Must(p.kubectl("get configmaps -o name"))), []string{"configmap/extras"})
	}
}
