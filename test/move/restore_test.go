package move_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/test/lab"
)

func (p *plane) machineNames() []string { return strings.Fields(p.slipway("get machines -o name")) }

// saveWithoutStatus returns a way to create the plane's objects in another, as a backup tool does: with no UID, status or owner.
func (p *plane) saveWithoutStatus() (restore func(*plane)) {
	var secrets corev1.SecretList
	lab.Check(p.T, p.api.List(p.T.Context(), &secrets, client.InNamespace(shop.Namespace)))
	objects := []client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: shop.Namespace}}}
	for _, secret := range secrets.Items {
		objects = append(objects, &secret)
	}
	for _, obj := range lab.Must(move.List(p.T.Context(), p.api, shop.Namespace)) {
		objects = append(objects, obj)
	}
	return func(to *plane) {
		for _, obj := range objects {
			obj.SetUID("")
			obj.SetResourceVersion("")
			obj.SetOwnerReferences(nil)
			lab.Check(to.T, client.IgnoreAlreadyExists(to.api.Create(to.T.Context(), obj)))
		}
	}
}

func TestRestoredClusterAdoptsAllAndDeletesCleanly(t *testing.T) {
	lab.Sample(t, 3)
	lost := embedded(t, nil)
	next := embedded(t, lost)
	fromFile := func(p *plane) func(*plane) {
		file := filepath.Join(p.T.TempDir(), "backup")
		p.Run("backup %s", file)
		return func(to *plane) {
			lab.AssertContains(to.T, to.Run("restore %s", file), "restored, and paused")
			lab.AssertContains(to.T, to.refusal("delete cluster shop --yes"), "is paused")
		}
	}
	for _, c := range []struct {
		name   string
		save   func(*plane) func(*plane)
		resume string
		// older says that machines came and went after the backup.
		older, deletedAtOnce bool
	}{
		{name: "without status", save: (*plane).saveWithoutStatus, resume: "--take-over"},
		{name: "without status, and older", save: (*plane).saveWithoutStatus, resume: "--take-over", older: true},
		{name: "from an older backup", save: fromFile, older: true},
		{name: "from an older backup, and deleted at once", save: fromFile, older: true, deletedAtOnce: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			lost, next := lost.in(t), next.in(t)
			lost.create("--workers 2")
			restore := c.save(lost)
			if c.older {
				for _, machine := range lost.Machines("-n team")[:2] { // The control plane, and a worker.
					lost.slipway("delete machine %s --yes", machine.Name)
				}
			}
			lost.awaitAtRest()
			resources, machines := lost.resources(), lost.machineNames()
			lost.forgetCluster()

			restore(next)
			if c.deletedAtOnce {
				lab.Must(next.kubectl("delete clusters.slipway.dev shop --wait=false"))
				next.slipway("resume cluster shop")
			} else {
				next.slipway("resume cluster shop --timeout 2m %s", c.resume)
				next.awaitAtRest()
				equal(t, "the machines", next.machineNames(), machines)
				equal(t, "the resources", next.resources(), resources)
			}
			next.slipway("delete cluster shop --yes --ignore-not-found --timeout 2m")
			equal(t, "the resources after the delete", next.resources(), nil)
			equal(t, "the objects after the delete", next.contents(), nil)
		})
	}
}

// forgetCluster leaves a plane as if its state were lost, and is quicker than a new one.
func (p *plane) forgetCluster() {
	lab.Must(p.kubectl("annotate clusters.slipway.dev shop --overwrite %s=another/%d", v1alpha1.HolderAnnotation, p.shop().Holder().Epoch+1))
	lab.Check(p.T, move.Drop(p.T.Context(), p.Plane, shop))
}

func TestDeletingARenamedCopyLeavesTheOriginalWhole(t *testing.T) {
	lab.Sample(t, 3)
	p := embedded(t, nil)
	p.create("--workers 1")
	p.awaitAtRest()
	resources, contents := p.resources(), p.contents()
	for _, paused := range []bool{false, true} { // One that is paused keeps the original's ID until it is deleted.
		copied := p.shop()
		status := copied.Status
		copied.Name, copied.UID, copied.ResourceVersion, copied.Spec.Paused = "copy", "", "", paused
		lab.Check(t, p.api.Create(t.Context(), copied))
		if paused {
			patch := lab.Must(json.Marshal(v1alpha1.Cluster{Status: status}))
			lab.Check(t, p.api.Status().Patch(t.Context(), copied, client.RawPatch(types.MergePatchType, patch)))
			lab.Check(t, p.api.Delete(t.Context(), copied))
		}
		p.slipway("resume cluster copy")
		if both := p.resources(); !paused && len(both) != 2*len(resources) {
			t.Errorf("the copy should have resources of its own, and the cloud has %v", both)
		}
		p.slipway("delete cluster copy --yes --ignore-not-found")
		equal(t, "the resources", p.resources(), resources)
		equal(t, "the objects", p.contents(), contents)
	}
	p.assertDeletesCleanly()
}

func TestRestoreThatIsKilledAtAnyWriteFinishesOnTheNextRun(t *testing.T) {
	lab.Sample(t, 3)
	p := embedded(t, nil)
	p.create("--workers 1")
	p.awaitAtRest()
	file, resources, contents := filepath.Join(t.TempDir(), "backup"), p.resources(), p.contents()
	p.Run("backup %s", file)
	wire := &tripwire{t: t}
	wired := wire.before(p)
	restore := func(killAt int) []string {
		p.forgetCluster()
		writes, _ := wire.run(p.User, killAt, "restore %s --kubeconfig %s", file, wired)
		p.Run("restore %s", file)
		if cluster := p.shop(); !cluster.Spec.Paused || !p.acts() {
			t.Fatalf("after a kill at write %d, it is not here and paused: %v", killAt, cluster.Annotations)
		}
		equal(t, "the objects", p.contents(), contents)
		return writes
	}
	for _, n := range moments(restore(0)) {
		restore(n)
	}
	p.slipway("resume cluster shop")
	equal(t, "the resources", p.resources(), resources)
	p.assertDeletesCleanly()
}
