package simulation

import (
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
)

func withCredentials(cluster *v1alpha1.Cluster) {
	cluster.Spec.Provider.Sim.Credentials.SecretName = "cloud"
}

func TestADeleteWaitsForTheRightCredentials(t *testing.T) {
	for account, complaint := range map[string]string{garbled: "does not accept the credentials", otherAccount: "the resources are in account own"} {
		scenario(t, func(t *testing.T, w *World) {
			cluster := w.running(1, 0, withCredentials)
			before, machine := w.resourceIDs(), w.firstMachine(cluster)
			w.SetAccount(cluster, account)
			w.Delete(cluster)
			w.Pass(time.Minute)
			mentions(t, "the wait", w.AwaitReason(machine, v1alpha1.ResourcesBlockedReason).Message, complaint)
			equal(t, "resources", w.resourceIDs(), before)
			w.SetAccount(cluster, ownAccount)
			w.AwaitGone(cluster)
		})
	}
}

func TestCredentialsAreHeldWhileAClusterNamesThem(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0, withCredentials)
		before, old := w.resourceIDs(), NewCredentials(cluster, "")
		w.Delete(old)
		w.Pass(time.Minute)
		equal(t, "the Secret is there", w.Refresh(old), true)

		w.Edit(cluster, func() { cluster.Spec.Provider.Sim.Credentials.SecretName = "cloud-new" })
		w.AwaitGone(old)
		w.Settle()
		equal(t, "resources", w.resourceIDs(), before)

		w.Delete(NewNamespace(cluster.Namespace))
		w.AwaitGone(cluster, NewCredentials(cluster, ""))
	})
}

func TestAClusterWithNoCredentialsHasNoAccount(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		ledger := w.running(1, 0).Status.Ledger
		equal(t, "the account", ledger.Account, "")
		equal(t, "the access", ledger.Access, v1alpha1.Access{})
	})
}

func TestDeleteKeepsItsCredentialsIfTheNextHaveGoneWithTheNamespace(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0, withCredentials)
		w.Kill()
		w.Edit(cluster, func() { cluster.Spec.Provider.Sim.Credentials.SecretName = "cloud-new" })
		w.Pass(time.Second)
		w.Delete(NewNamespace(cluster.Namespace))
		w.Pass(time.Second)
		w.Start()
		w.AwaitGone(cluster)
		equal(t, "resources", w.resourceIDs(), nil)
	})
}

func TestEarlierCredentialsAreLetGoThoughTheStatusThatNamedThemIsLost(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0, withCredentials)
		old := NewCredentials(cluster, "")
		w.Kill()
		w.Edit(cluster, func() { cluster.Spec.Provider.Sim.Credentials.SecretName = "cloud-new" })
		w.RestoreBackup()
		w.Start()
		w.Settle()
		w.Refresh(old)
		equal(t, "the earlier Secret's finalizers", len(old.Finalizers), 0)
	})
}
