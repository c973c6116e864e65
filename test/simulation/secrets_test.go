package simulation

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"slipway.dev/slipway/internal/controller/secrets"
)

func TestSecretInTheWayIsNeverOverwrittenOrDeleted(t *testing.T) {
	for _, name := range []string{"shop-kubeconfig", "shop-ca", "shop-etcd", "shop-proxy", "shop-sa"} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *World) {
				secret, cluster := NewSecret(name, "the user's"), NewCluster("shop", 1, 0)
				w.Create(secret)
				version := secret.ResourceVersion
				w.Create(cluster)
				w.Pass(time.Minute)
				mentions(t, "the wait", w.AwaitReason(cluster, "SecretInTheWay").Message, name)
				equal(t, "resources", w.resourceIDs(), nil)
				w.Delete(cluster)
				w.AwaitGone(cluster)
				equal(t, "the Secret is there, and unchanged", w.Refresh(secret) && secret.ResourceVersion == version, true)
			})
		})
	}
}

func TestCreateGoesOnOnceTheSecretIsOutOfTheWay(t *testing.T) {
	scenario(t, func(_ *testing.T, w *World) {
		cluster := w.running(1, 0)
		secret, machine := NewSecret("extra-bootstrap", "the user's"), NewMachine("extra", cluster)
		w.Create(secret)
		w.Create(machine)
		w.AwaitReason(machine, "SecretInTheWay")
		w.Delete(secret)
		w.Settle()
	})
}

func TestSuppliedAuthorityIsUsedAndKept(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		authority := NewAuthority(NewCluster("shop", 1, 0))
		w.Create(authority)
		cluster := w.running(1, 0)
		kubeconfig := NewSecret(secrets.KubeconfigName(cluster), "")
		w.Refresh(kubeconfig)
		config, err := clientcmd.Load(kubeconfig.Data[secrets.ValueKey])
		check(t, err)
		equal(t, "the kubeconfig's CA", string(config.Clusters["shop"].CertificateAuthorityData), string(authority.Data[corev1.TLSCertKey]))

		w.Delete(cluster)
		w.AwaitGone(cluster)
		equal(t, "the CA is there, and free", w.Refresh(authority) && len(authority.Finalizers) == 0, true)
	})
}

func TestSuppliedAuthorityIsHeldWhileItIsInUse(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		authority := NewAuthority(NewCluster("shop", 1, 0))
		w.Create(authority)
		cluster := w.running(1, 0)
		w.Delete(authority)
		w.scaleWorkers(cluster, 1)
		w.Settle()
		equal(t, "the CA is held", w.Refresh(authority), true)
		w.Delete(cluster)
		w.AwaitGone(cluster, authority)
	})
}

func TestSharedUserDataIsHeldUntilItsLastMachineIsGone(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		script := NewSecret("script", "echo hello")
		first, second := NewLoneMachine("first", script), NewLoneMachine("second", script)
		w.Create(first)
		w.Create(second)
		mentions(t, "the advice", w.AwaitReason(first, "UserDataMissing").Fix, "kubectl create secret generic script")
		w.Create(script)
		w.Settle()

		w.Delete(script)
		w.Delete(first)
		w.AwaitGone(first)
		equal(t, "the script is held", w.Refresh(script), true)
		w.Delete(second)
		w.AwaitGone(second, script)
	})
}

func TestDeletedKubeconfigIsMadeAgain(t *testing.T) {
	scenario(t, func(_ *testing.T, w *World) {
		kubeconfig := NewSecret(secrets.KubeconfigName(w.running(1, 0)), "")
		w.Delete(kubeconfig)
		w.Await("the kubeconfig is back", func() bool { return w.Refresh(kubeconfig) })
	})
}
