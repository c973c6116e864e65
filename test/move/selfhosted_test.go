package move_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/definitions"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/test/lab"
)

// selfHosted is a cluster that manages itself, and the machine that it was made from. A simulated
// cluster has no API, so a real kube-apiserver stands in for it, and plane run for its controllers' pods.
type selfHosted struct {
	*testing.T
	home, inside *plane
	// These are as they were when the cluster had moved into itself.
	resources, contents []string
}

func (s *selfHosted) create() {
	s.home.create("--workers 1")
	s.home.awaitAtRest()
	s.resources, s.contents = s.home.resources(), s.home.contents()
	lab.Check(s, move.Move{From: s.home.Plane, To: s.inside.Plane, Cluster: shop, ToSelf: true, Say: func(string, ...any) {}}.Run(s.Context()))
	lab.Check(s, os.MkdirAll(filepath.Dir(s.pointer()), 0o700))
	lab.Check(s, os.WriteFile(s.pointer(), lab.Must(os.ReadFile(s.inside.kubeconfig)), 0o600))
	s.home.Await("why cluster shop -n team", "It waits for nothing")
}

func (s *selfHosted) pointer() string {
	return filepath.Join(s.home.State, "clusters", shop.Namespace, "shop.kubeconfig")
}

// awaitAnswer waits until a delete would be refused in some words, or with none allowed. A policy takes a moment to come and go.
func (s *selfHosted) awaitAnswer(target, refusal string) {
	s.Helper()
	lab.Eventually(s, func() error {
		_, err := s.inside.kubectl("delete %s --dry-run=server", target)
		if refusal == "" {
			return err
		} else if !strings.Contains(fmt.Sprint(err), refusal) {
			return fmt.Errorf("the delete of %s should be refused with %q, and gave: %w", target, refusal, err)
		}
		return nil
	})
}

// deletePastGuard sees a delete refused, and asks for it again with its guard removed.
func (s *selfHosted) deletePastGuard(guard, target, refusal string) {
	s.Helper()
	s.awaitAnswer(target, refusal)
	_, err := s.inside.kubectl("delete %s --wait=false", target)
	lab.AssertContains(s, fmt.Sprint(err), refusal)

	lab.Must(s.inside.kubectl("delete validatingadmissionpolicybinding %s", guard))
	s.awaitAnswer(target, "")
	lab.Must(s.inside.kubectl("delete %s --wait=false", target))
}

// assertHeldBack waits until the controllers have seen the delete of some kinds' objects, and finds nothing destroyed.
func (s *selfHosted) assertHeldBack(kinds ...string) {
	s.Helper()
	lab.Eventually(s, func() error {
		objects, err := move.List(s.Context(), s.inside.api, shop.Namespace)
		for _, obj := range objects {
			if wait := obj.GetProgress().Waiting; slices.Contains(kinds, v1alpha1.KindOf(obj)) && (wait == nil || wait.Reason != v1alpha1.SelfHostedReason) {
				return fmt.Errorf("%s does not say that it holds its delete back: %+v", obj.GetName(), wait)
			}
		}
		return err
	})
	lab.AssertContains(s, s.home.slipway("why cluster shop"), "nothing is destroyed", "slipway delete cluster shop -n team")
	equal(s, "the resources", s.home.resources(), s.resources)
}

func (s *selfHosted) assertDeleted() {
	s.Helper()
	equal(s, "the resources", s.home.resources(), nil)
	equal(s, "the embedded plane's objects", s.home.contents(), nil)
	if files := lab.Must(filepath.Glob(filepath.Join(s.home.State, "clusters", "*", "*"))); files != nil {
		s.Errorf("these files are left: %v", files)
	}
}

var allKinds = []string{"Cluster", "ControlPlane", "MachineDeployment", "MachineSet", "Machine"}

var selfHostedCases = []struct {
	name string
	run  func(*selfHosted)
}{
	{"commands find it by its name", func(s *selfHosted) {
		equal(s, "the embedded plane's objects", s.home.contents(), nil)
		s.home.slipway("scale cluster shop --workers 2")
		if machines := s.home.machineNames(); len(machines) != 3 {
			s.Errorf("three machines are wanted, not %v", machines)
		}
		lab.AssertContains(s, s.home.refusal("create cluster shop --provider sim"), "already exists, and manages itself")
		lab.AssertContains(s, s.home.refusal("restore %s", strings.TrimSuffix(s.pointer(), "kubeconfig")+"backup"), "is up, and manages itself")
		s.home.slipway("move shop --to embedded")
		equal(s, "the objects in the cluster", s.inside.contents(), nil)
		s.home.assertDeletesCleanly()
	}},

	{"its delete is refused while it manages another, and moves it out before anything goes", func(s *selfHosted) {
		s.inside.Run("create cluster tenant --provider sim --workers 0")
		lab.AssertContains(s, s.home.refusal("delete cluster shop --yes"), "also manages cluster default/tenant")
		s.inside.Run("delete cluster tenant --yes")
		equal(s, "the resources", s.home.resources(), s.resources)
		equal(s, "the objects in the cluster", s.inside.contents(), s.contents)

		s.home.Run("sim fault deny instance:delete")
		s.home.slipway("delete cluster shop --yes --wait=false")
		equal(s, "the objects in the cluster", s.inside.contents(), nil)
		equal(s, "the resources", s.home.resources(), s.resources)
		s.home.Run("sim fault clear")
		s.home.slipway("delete cluster shop --yes --ignore-not-found")
	}},

	{"its delete is killed, and the same command finishes it", func(s *selfHosted) {
		wire := &tripwire{t: s.T}
		wired := wire.before(s.inside)
		const command = "delete cluster shop --yes --timeout 2m --kubeconfig %s"
		writes, _ := wire.run(s.home.User, 0, command, wired)
		for n := range len(writes) {
			if !*lab.Full && n >= 3 { // The first are the request, the release and the settling.
				break
			}
			s.assertDeleted()
			s.create()
			wire.run(s.home.User, n+1, command, wired)
			equal(s, "the resources", s.home.resources(), s.resources)
			wire.run(s.home.User, 0, command, wired)
			lab.Check(s, move.Drop(s.Context(), s.inside.Plane, shop)) // A real cluster's API would have gone with it.
		}
	}},

	{"a bare delete of the Cluster destroys nothing", func(s *selfHosted) {
		s.deletePastGuard("slipway-protect", "clusters.slipway.dev/shop --cascade=foreground", "Use: slipway delete cluster shop -n team")
		s.assertHeldBack("Cluster", "ControlPlane", "MachineDeployment")
		s.home.slipway("delete cluster shop --yes --timeout 2m")
	}},

	{"a delete of its namespace destroys nothing, and can be called off", func(s *selfHosted) {
		s.deletePastGuard("slipway-namespace", "namespace/team", "Use: slipway delete cluster shop -n team")
		s.assertHeldBack(allKinds...)
		lab.AssertContains(s, s.home.refusal("move shop --to embedded"), "--cancel-delete")
		s.home.slipway("move shop --to embedded --cancel-delete")
		s.home.awaitAtRest()
		equal(s, "the resources", s.home.resources(), s.resources)
		s.home.slipway("kubeconfig shop")
		s.home.assertDeletesCleanly()
		lab.Must(s.inside.kubectl("wait --for=delete namespace/team --timeout=2m"))
	}},

	{"a delete of the CRDs destroys nothing", func(s *selfHosted) {
		s.deletePastGuard("slipway-crds", "crd --all", "would delete every cluster")
		s.assertHeldBack(allKinds...)
		s.home.slipway("delete cluster shop --yes --timeout 2m")
	}},
}

func TestSelfHostedCluster(t *testing.T) {
	lab.Sample(t, 3)
	home, inside := embedded(t, nil), &plane{User: lab.NewUser(t)}
	inside.kubeconfig, inside.config = lab.StartKubernetes(t)
	inside.ByProvider["sim"], inside.Env = home.ByProvider["sim"], []string{"SLIPWAY_KUBECONFIG=" + inside.kubeconfig}
	lab.Start(t, inside.Command("plane", "run"))
	inside.Await("get machines")
	inside.open(t)
	lab.StartCollectors(t, inside.kubeconfig)
	for _, c := range selfHostedCases {
		passed := t.Run(c.name, func(t *testing.T) {
			s := &selfHosted{T: t, home: home.in(t), inside: inside.in(t)}
			lab.Check(t, definitions.InstallGuards(t.Context(), inside.api))
			s.create()
			c.run(s)
			s.assertDeleted()
		})
		if !passed {
			break // The next would start from its remains.
		}
	}
}
