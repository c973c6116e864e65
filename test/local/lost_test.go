//go:build linux

package local_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slipway.dev/slipway/test/lab"
)

func TestAClusterWhosePlaneIsLostIsAdoptedByItsID(t *testing.T) {
	lab.Sample(t, 6)
	user := newUser(t)
	user.Run("create cluster shop --version %s --workers 1 --timeout 5m", newVersion)
	admin, _ := user.SaveKubeconfig("kubeconfig shop")
	w, id := connect(t, user, "shop"), user.Cluster("shop").Status.Ledger.Owner
	w.await("get secret slipway-cluster -n kube-system -o name", "secret/slipway-cluster")
	lab.AwaitPods(t, w)
	user.Run("plane stop")
	lab.Check(t, os.RemoveAll(user.State))

	lives := lab.Lives(t, w)
	lab.AssertContains(t, user.Run("sweep --provider local"), id)
	_, err := user.Try("adopt shop --id 0123456789abcdef0123 --cluster-kubeconfig %s --yes", admin)
	lab.AssertContains(t, fmt.Sprint(err), "whose ID is "+id)
	for range 2 {
		user.Run("adopt shop --id %s --cluster-kubeconfig %s --yes --timeout 3m", id, admin)
	}
	if diff := cmp.Diff(lives, lab.Lives(t, w)); diff != "" || len(user.Machines("")) != 2 {
		t.Errorf("the adoption has disturbed the cluster: %s", diff)
	}
	user.Run("scale cluster shop --workers 2 --timeout 4m")
	user.Run("delete cluster shop --yes --timeout 3m")
}
