package memapi

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/definitions"
	"slipway.dev/slipway/internal/kinds"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newClient(t *testing.T) (*Client, *corev1.Namespace) {
	c, namespace := &Client{Server: NewServer()}, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "home"}}
	check(t, c.Create(t.Context(), namespace))
	return c, namespace
}

func newMachine(name string, finalizers ...string) *v1alpha1.Machine {
	return &v1alpha1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: "home", Name: name, Finalizers: finalizers}}
}

func TestDefaultsAreThoseOfARealAPIServer(t *testing.T) {
	objects := []v1alpha1.Object{&v1alpha1.Cluster{Spec: v1alpha1.ClusterSpec{
		Provider:       v1alpha1.ClusterProvider{Local: &v1alpha1.LocalCluster{}},
		ClusterNetwork: v1alpha1.ClusterNetwork{CNI: v1alpha1.NoCNI},
		ControlPlane:   &v1alpha1.ControlPlaneSettings{},
		Workers: []v1alpha1.WorkerPool{
			{Name: "plain"},
			{Name: "tuned", PoolPolicy: v1alpha1.PoolPolicy{DeletePolicy: "Oldest", Remediation: v1alpha1.Remediation{MaxInFlight: new(int32(0))}}},
		},
	}}}
	for _, kind := range kinds.All {
		objects = append(objects, kind.New())
	}
	for _, obj := range objects {
		kind, _ := kinds.Find(KindOf(obj))
		crd, err := definitions.CRD(kind)
		check(t, err)
		var properties apiextensions.JSONSchemaProps
		check(t, apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &properties, nil))
		structural, err := schema.NewStructural(&properties)
		check(t, err)
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
		check(t, err)
		defaulting.Default(content, structural)
		want := kind.New()
		check(t, runtime.DefaultUnstructuredConverter.FromUnstructured(content, want))

		setDefaults(obj)
		if diff := cmp.Diff(want, obj); diff != "" {
			t.Errorf("%s (-real +simulated):\n%s", kind.Name, diff)
		}
	}
}

func TestSpecAndStatusAreWrittenApartAndOnlyByWhoeverIsCurrent(t *testing.T) {
	c, _ := newClient(t)
	machine := newMachine("m")
	check(t, c.Create(t.Context(), machine))
	stale := machine.DeepCopy()
	want := func(generation int64, version v1alpha1.Version, phase string) {
		t.Helper()
		if machine.Generation != generation || machine.Spec.Version != version || machine.Status.Phase != phase {
			t.Errorf("got generation %d, version %q and phase %q", machine.Generation, machine.Spec.Version, machine.Status.Phase)
		}
	}
	machine.Spec.Version, machine.Status.Phase = "v1.33.0", "Running"
	check(t, c.Status().Update(t.Context(), machine))
	want(1, "", "Running")
	machine.Spec.Version, machine.Status.Phase = "v1.33.0", "Failed"
	check(t, c.Update(t.Context(), machine))
	want(2, "v1.33.0", "Running")

	for _, err := range []error{c.Update(t.Context(), stale), c.Status().Update(t.Context(), stale)} {
		if !apierrors.IsConflict(err) {
			t.Errorf("a stale write got the error %v, want a conflict", err)
		}
	}
}

func TestPropagation(t *testing.T) {
	for policy, want := range map[metav1.DeletionPropagation][]string{
		metav1.DeletePropagationBackground: {"child, deleting"},
		metav1.DeletePropagationForeground: {"child, deleting", "parent, deleting"},
		metav1.DeletePropagationOrphan:     {"child"},
	} {
		c, _ := newClient(t)
		parent, child := newMachine("parent"), newMachine("child", v1alpha1.Finalizer)
		check(t, c.Create(t.Context(), parent))
		child.OwnerReferences = []metav1.OwnerReference{{UID: parent.UID}}
		check(t, c.Create(t.Context(), child))
		check(t, c.Delete(t.Context(), parent, client.PropagationPolicy(policy)))
		if got := afterCollection(c.Server); !slices.Equal(got, want) {
			t.Errorf("%s leaves %q, want %q", policy, got, want)
		}
	}
}

func TestTerminatingNamespaceTakesNothingNewAndWaitsForFinalizers(t *testing.T) {
	c, namespace := newClient(t)
	check(t, c.Create(t.Context(), newMachine("held", v1alpha1.Finalizer)))
	check(t, c.Create(t.Context(), newMachine("free")))
	check(t, c.Delete(t.Context(), namespace))
	if got := afterCollection(c.Server); !slices.Equal(got, []string{"held, deleting"}) {
		t.Errorf("it leaves %q", got)
	}
	if err := c.Create(t.Context(), newMachine("late")); !apierrors.IsForbidden(err) {
		t.Errorf("a create got the error %v, want it forbidden", err)
	}
}

func afterCollection(s *Server) (left []string) {
	for collected := true; collected; {
		collected = s.Collect()
	}
	for _, machine := range All[*v1alpha1.Machine](s.Objects) {
		if machine.DeletionTimestamp == nil {
			left = append(left, machine.Name)
		} else {
			left = append(left, machine.Name+", deleting")
		}
	}
	return left
}
