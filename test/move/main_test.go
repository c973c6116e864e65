// Package move_test hands clusters of the simulated cloud between real API
// servers: embedded planes, and a kube-apiserver with the real garbage collector.
package move_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/provider/all"
	"slipway.dev/slipway/test/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

var shop = client.ObjectKey{Namespace: "team", Name: "shop"}

// plane is a management plane, and a user whose commands go to it.
type plane struct {
	*lab.User
	move.Plane
	kubeconfig string
	config     *rest.Config
	api        client.Client
}

// embedded starts a plane. It shares the cloud of its neighbour, if it has one.
func embedded(t *testing.T, neighbour *plane) *plane {
	p := &plane{User: lab.NewUser(t)}
	if neighbour != nil {
		p.ByProvider["sim"] = neighbour.ByProvider["sim"]
	}
	p.kubeconfig, p.config = p.SaveKubeconfig("plane kubeconfig")
	p.open(t)
	return p
}

func (p *plane) open(t *testing.T) {
	p.api = lab.Must(kinds.NewClient(p.config))
	p.Plane = lab.Must(move.Open(t.Context(), p.kubeconfig, p.api, all.Providers))
}

func (p *plane) in(t *testing.T) *plane {
	same := *p
	same.User = p.For(t)
	return &same
}

func (p *plane) slipway(format string, args ...any) string {
	p.T.Helper()
	return p.Run(format+" -n "+shop.Namespace, args...)
}

// refusal returns all that a command printed, which must have ended with exit code 1.
func (p *plane) refusal(format string, args ...any) string {
	p.T.Helper()
	_, err := p.Try(format+" -n "+shop.Namespace, args...)
	if exit, failed := errors.AsType[*exec.ExitError](err); !failed || exit.ExitCode() != 1 {
		p.T.Fatalf("slipway %s should exit with 1, and gave: %v", format, err)
	}
	return err.Error()
}

func (p *plane) kubectl(format string, args ...any) (string, error) {
	return lab.Kubectl(p.T, p.kubeconfig)("", strings.Fields(fmt.Sprintf(format, args...)+" -n "+shop.Namespace)...)
}

func (p *plane) create(flags string) { p.slipway("create cluster shop --provider sim %s", flags) }

func (p *plane) shop() *v1alpha1.Cluster { return lab.Must(p.Plane.Cluster(p.T.Context(), shop)) }

func (p *plane) acts() bool { cluster := p.shop(); return cluster != nil && cluster.HeldBy(p.ID) }

// resources returns the IDs of all that the cloud has. None is ever used twice.
func (p *plane) resources() (ids []string) {
	for _, resource := range lab.Must(p.Cloud().List()) {
		ids = append(ids, resource.ID)
	}
	return ids
}

// contents describes the plane's objects and Secrets by what a move must keep of them.
func (p *plane) contents() (lines []string) {
	objects := lab.Must(move.List(p.T.Context(), p.api, shop.Namespace))
	for _, obj := range objects {
		line := fmt.Sprintf("%s %s: ID %q, deleted %t", v1alpha1.KindOf(obj), obj.GetName(), v1alpha1.ClaimedID(obj), obj.GetDeletionTimestamp() != nil)
		if owner := metav1.GetControllerOf(obj); owner != nil && slices.ContainsFunc(objects, func(o v1alpha1.Object) bool { return o.GetUID() == owner.UID }) {
			line += ", of " + owner.Name
		}
		lines = append(lines, line)
	}
	var secrets corev1.SecretList
	lab.Check(p.T, p.api.List(p.T.Context(), &secrets, client.InNamespace(shop.Namespace)))
	for _, secret := range secrets.Items {
		lines = append(lines, fmt.Sprintf("Secret %s: %s, held by %v", secret.Name, digest(secret.Data), secret.Finalizers))
	}
	return lines
}

func digest(data map[string][]byte) string {
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Append(nil, data)))
}

// awaitAtRest returns once the controllers have acted on every object, and all are ready.
func (p *plane) awaitAtRest() {
	p.T.Helper()
	lab.Eventually(p.T, func() error {
		objects, err := move.List(p.T.Context(), p.api, shop.Namespace)
		for _, obj := range objects {
			if wait := obj.GetProgress().Waiting; wait != nil || !v1alpha1.IsReady(obj) || obj.GetDeletionTimestamp() != nil {
				return fmt.Errorf("%s is not at rest: %+v", obj.GetName(), wait)
			}
		}
		return err
	})
}

// assertDeletesCleanly deletes the cluster, after which the cloud may have only what is kept.
func (p *plane) assertDeletesCleanly(kept ...string) {
	p.T.Helper()
	p.slipway("delete cluster shop --yes --timeout 2m")
	equal(p.T, "the resources after the delete", p.resources(), kept)
	equal(p.T, "the objects after the delete", p.contents(), nil)
}

func equal(t testing.TB, what string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s are\n\t%s\nand should be\n\t%s", what, strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}
