//go:build linux

package release_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/awslab"
	"slipway.dev/slipway/test/lab"
)

// identities keeps the type and the ID of each line of a listing, since a later release may add tags.
func identities(listing []string) (lines []string) {
	for _, line := range listing {
		lines = append(lines, strings.Join(strings.Fields(line)[:2], " "))
	}
	return lines
}

func TestAWSResourcesAreTakenOver(t *testing.T) {
	t.Parallel()
	if notIsolated != nil {
		lab.Missing(t, "the controllers would look up the clusters' addresses, and the suite has no network of its own: %v", notIsolated)
	}
	account := awslab.Start(t)
	list := func() (lines []string) {
		lab.Eventually(t, func() (err error) {
			lines, err = awslab.Listing(t.Context(), account.Config())
			return err
		})
		return lines
	}
	then, now := users(t, account.Env()...)
	// Its users have the policies that it printed, and no more.
	var policy struct{ Statement []json.RawMessage }
	for _, provider := range []string{"aws", "eks"} {
		var printed struct{ Statement []json.RawMessage }
		lab.Check(t, json.Unmarshal([]byte(then.Run("doctor --provider %s", provider)), &printed))
		policy.Statement = append(policy.Statement, printed.Statement...)
	}
	account.Restrict(string(lab.Must(json.Marshal(policy))))
	empty := list()
	then.Run("create cluster shop --provider aws --wait=false")
	then.Run("create cluster managed --provider eks --wait=false")
	// Moto boots nothing, so the first machine gets no further than this.
	then.Await("why cluster shop", "kubeadm is starting the control plane")
	then.Await("why cluster managed", "It waits for nothing")
	before := identities(list())
	assertTakesOver(t, then, now)

	// Only the newer controllers can have seen the generation that a resume brings.
	for _, name := range []string{"shop", "managed"} {
		now.Run("pause cluster %s", name)
		now.Run("resume cluster %s --wait=false", name)
		lab.Eventually(t, func() error {
			cluster := now.Cluster(name)
			built := meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.InfrastructureReadyCondition)
			if built.Status != "True" || built.ObservedGeneration != cluster.Generation {
				return fmt.Errorf("cluster %s is at generation %d, and says %v", name, cluster.Generation, built)
			}
			return nil
		})
	}
	now.Await("why cluster shop", "kubeadm is starting the control plane")
	now.Await("why cluster managed", "It waits for nothing")
	assertNoneReplaced(t, before, identities(list()), 0)

	now.Run("delete cluster --all --yes --timeout 4m")
	if diff := cmp.Diff(empty, list()); diff != "" {
		t.Errorf("the account is not as it was (-before +after):\n%s", diff)
	}
}
