// Package cascade_test checks membership, guards and the order of deletes. Each
// case runs on the embedded plane, and on a real kube-apiserver with the real
// garbage collector and namespace controller.
package cascade_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// plane is a management plane with running controllers.
type plane struct {
	user       *lab.User
	kubeconfig string
	config     *rest.Config
	// stop and start end and resume the controllers. They are nil where the API would go with them.
	stop, start func()
}

func TestOnTheEmbeddedPlane(t *testing.T) {
	p := &plane{user: lab.NewUser(t)}
	p.kubeconfig, p.config = p.user.SaveKubeconfig("plane kubeconfig")
	p.runCases(t)
}

func TestOnARealKubeAPIServer(t *testing.T) {
	p := &plane{user: lab.NewUser(t)}
	p.kubeconfig, p.config = lab.StartKubernetes(t)
	p.user.Env = []string{"SLIPWAY_KUBECONFIG=" + p.kubeconfig}
	p.start = func() {
		stop := lab.Start(t, p.user.Command("plane", "run"))
		p.stop = func() { stop(syscall.SIGTERM) }
	}
	p.start()
	p.user.Await("get machines")
	lab.StartCollectors(t, p.kubeconfig)

	// A policy comes into force some time after it is stored.
	kubectl := lab.Kubectl(t, p.kubeconfig)
	lab.Eventually(t, func() error {
		if _, err := kubectl("", "delete", "crd", "clusters.slipway.dev", "--dry-run=server"); err == nil || !strings.Contains(err.Error(), "would delete every cluster") {
			return fmt.Errorf("the CRDs are not guarded: %w", err)
		}
		_, err := kubectl("", "delete", "namespace", "kube-node-lease", "--dry-run=server")
		return err
	})
	p.runCases(t)
	if _, err := os.Stat(p.user.State); err == nil {
		t.Error("the embedded plane was started too")
	}
}

func (p *plane) runCases(t *testing.T) {
	// Deletes take a moment, so that a wrong order would show.
	lab.Check(t, p.user.Cloud().Configure(func(s *sim.Settings) { s.Transition = 100 * time.Millisecond }))
	for i, c := range slices.Concat(membershipCases, cascadeCases(), guardCases) {
		t.Run(c.name, func(t *testing.T) {
			lab.Sample(t, 4)
			s := p.newScene(t, fmt.Sprint("case", i))
			c.run(s)
			s.awaitEmpty()
		})
	}
}

type testCase struct {
	name string
	run  func(*scene)
}

// scene is one case's namespace.
type scene struct {
	*testing.T
	*plane
	user      *lab.User
	namespace string
	api       client.WithWatch
	// earlier has the IDs of the cloud's resources from before the case.
	earlier []string
}

func (p *plane) newScene(t *testing.T, namespace string) *scene {
	api, err := kinds.NewClient(p.config)
	lab.Check(t, err)
	lab.Check(t, api.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
	s := &scene{T: t, plane: p, user: p.user.For(t), namespace: namespace, api: api}
	s.earlier = s.resources()
	return s
}

func (s *scene) slipway(format string, args ...any) string {
	s.Helper()
	return s.user.Run(format+" -n "+s.namespace, args...)
}

func (s *scene) await(commandLine string, phrases ...string) {
	s.Helper()
	s.user.Await(commandLine+" -n "+s.namespace, phrases...)
}

func (s *scene) apply(manifests ...string) {
	s.Helper()
	s.user.Apply(strings.Join(manifests, "\n---\n"), "-n", s.namespace, "--timeout=2m")
}

func (s *scene) submit(manifests ...string) {
	s.Helper()
	s.user.Apply(strings.Join(manifests, "\n---\n"), "-n", s.namespace, "--wait=false")
}

func (s *scene) tryKubectl(format string, args ...any) (string, error) {
	return lab.Kubectl(s, s.kubeconfig)("", strings.Fields(fmt.Sprintf(format, args...)+" -n "+s.namespace)...)
}

func (s *scene) kubectl(format string, args ...any) string {
	s.Helper()
	output, err := s.tryKubectl(format, args...)
	lab.Check(s, err)
	return output
}

func (s *scene) machines(flags string) []v1alpha1.Machine {
	return s.user.Machines(flags + " -n " + s.namespace)
}

// resources returns the IDs of what the case has in the cloud.
func (s *scene) resources() (ids []string) {
	all, err := s.user.Cloud().List()
	lab.Check(s, err)
	for _, resource := range all {
		if !slices.Contains(s.earlier, resource.ID) {
			ids = append(ids, resource.ID)
		}
	}
	return ids
}

func (s *scene) awaitGone(obj client.Object) {
	s.Helper()
	lab.Eventually(s, func() error {
		if err := s.api.Get(s.Context(), client.ObjectKeyFromObject(obj), obj); !apierrors.IsNotFound(err) {
			return fmt.Errorf("%s is still there, held by %v (%w)", obj.GetName(), obj.GetFinalizers(), err)
		}
		return nil
	})
}

// awaitEmpty waits for the last object to go. From that moment, no resource and no Secret of Slipway's may be left.
func (s *scene) awaitEmpty() {
	s.Helper()
	lab.Eventually(s, func() error {
		objects, err := move.List(s.Context(), s.api, s.namespace)
		forest := view.NewForest(objects...)
		for _, node := range forest {
			return fmt.Errorf("an object is left:\n%s", view.Why(node.Root(), time.Now()))
		}
		return err
	})
	if left := s.resources(); left != nil {
		s.Errorf("these resources have leaked: %v", left)
	}
	var secrets corev1.SecretList
	lab.Check(s, s.api.List(s.Context(), &secrets, client.InNamespace(s.namespace)))
	for _, secret := range secrets.Items {
		if secret.Labels[v1alpha1.MadeForLabel] != "" || secret.Finalizers != nil {
			s.Errorf("Secret %s is left, with finalizers %v", secret.Name, secret.Finalizers)
		}
	}
}

func cluster(name string, workers int) string {
	return fmt.Sprintf(`{apiVersion: slipway.dev/v1alpha1, kind: Cluster, metadata: {name: %s},
  spec: {version: v1.34.3, provider: {sim: {}}, workers: [{name: pool, replicas: %d}]}}`, name, workers)
}

func machine(name, labels, spec string) string {
	return fmt.Sprintf(`{apiVersion: slipway.dev/v1alpha1, kind: Machine, metadata: {name: %s, labels: {%s}}, spec: {%s}}`, name, labels, spec)
}

// pool returns a MachineSet or MachineDeployment of two machines. All pools have the same selector.
func pool(kind, name, labels, machineSpec string) string {
	return fmt.Sprintf(`{apiVersion: slipway.dev/v1alpha1, kind: %s, metadata: {name: %s, labels: {%s}},
  spec: {replicas: 2, selector: {matchLabels: {role: any}}, template: {metadata: {labels: {role: any}}, spec: {%s}}}}`, kind, name, labels, machineSpec)
}

func in(cluster string) string { return v1alpha1.ClusterNameLabel + ": " + cluster }

const (
	userData    = `{apiVersion: v1, kind: Secret, metadata: {name: script}, stringData: {value: "true"}}`
	ownSettings = `provider: {sim: {}}, bootstrap: {dataSecretName: script}`
)
