//go:build linux

package rack

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/lab"
)

// Finish does the cloud controller's part for a new cluster shop, and returns its API. It checks that each
// machine is a Node by its provider ID, that the add-ons are there, and that a pod runs.
func Finish(t testing.TB, user *lab.User) kubernetes.Interface {
	user.Await("why cluster shop", "until the cloud controller has found its host")
	path, config := user.SaveKubeconfig("kubeconfig shop")
	api, kubectl, providerIDs := kubernetes.NewForConfigOrDie(config), lab.Kubectl(t, path), map[string]string{}
	lab.Eventually(t, func() error {
		time.Sleep(time.Second) // The hosts need the processors more.
		if err := InitializeNodes(t, api, providerIDs); err != nil || v1alpha1.IsReady(user.Cluster("shop")) {
			return err
		}
		return errors.New(user.Run("why cluster shop"))
	})
	for _, machine := range user.Machines("--cluster shop") {
		if id := cmp.Or(machine.Status.Ledger.Output("host", "biosUUID"), machine.Status.Ledger.ID("host")); providerIDs[machine.Name] != machine.Spec.ProviderID || !strings.HasSuffix(machine.Spec.ProviderID, "/"+id) {
			t.Errorf("host %s is machine %q, and node %q", id, machine.Spec.ProviderID, providerIDs[machine.Name])
		}
	}
	for _, commandLine := range []string{
		"get -n kube-system daemonset/cloud-controller-manager daemonset/csi-node daemonset/flannel deployment/csi-controller",
		"wait -n kube-system --for=create pod -l k8s-app=cloud-controller-manager --timeout=3m",
		"wait --for=create serviceaccount/default --timeout=3m",
		`run probe --image=slipway.local/busybox --restart=Never --overrides={"spec":{"tolerations":[{"operator":"Exists"}]}} -- sleep 600`,
		"wait --for=condition=Ready pod/probe --timeout=3m",
		"exec probe -- true",
	} {
		_, err := kubectl("", strings.Fields(commandLine)...)
		lab.Check(t, err)
	}
	return api
}

// Restore takes the cluster shop back to a snapshot of five megabytes, and reads its new host's logs by way of its API.
func Restore(t testing.TB, user *lab.User, api kubernetes.Interface) {
	user.SnapshotAndRestore(api, 5, func() { _ = InitializeNodes(t, api, map[string]string{}) }) // The API is away for a while.
	name := user.Machines("")[0].Name
	user.Await("logs machine "+name+" --of etcd", "ready to serve client requests")
	user.Await("logs machine "+name+" --of kubelet --image slipway.local/busybox", name)
}

// AddService gives a cluster the Service default/web, whose balancer has an address.
func AddService(t testing.TB, api kubernetes.Interface, ingress corev1.LoadBalancerIngress) {
	services := api.CoreV1().Services(metav1.NamespaceDefault)
	_, err := services.Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 80}}},
	}, metav1.CreateOptions{})
	lab.Check(t, err)
	lab.Eventually(t, func() error {
		service, err := services.Get(t.Context(), "web", metav1.GetOptions{})
		if err == nil {
			service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{ingress}
			_, err = services.UpdateStatus(t.Context(), service, metav1.UpdateOptions{})
		}
		return err
	})
}

// AddVolume gives a cluster a PersistentVolume for a volume that a driver has made.
func AddVolume(t testing.TB, api kubernetes.Interface, name, driver, id string, policy corev1.PersistentVolumeReclaimPolicy) {
	_, err := api.CoreV1().PersistentVolumes().Create(t.Context(), &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			PersistentVolumeReclaimPolicy: policy, PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: id}},
		},
	}, metav1.CreateOptions{})
	lab.Check(t, err)
}

// AssertHoldsNoKey checks that Slipway's user data, which pods can read, has no private key in the clear or in base64.
func AssertHoldsNoKey(t testing.TB, userData []byte) {
	script := string(lab.Must(io.ReadAll(lab.Must(gzip.NewReader(bytes.NewReader(userData))))))
	for _, encoded := range regexp.MustCompile(`[A-Za-z0-9+/]{100,}=*`).FindAllString(script, -1) {
		decoded, _ := base64.StdEncoding.DecodeString(encoded)
		if unpacked, err := gzip.NewReader(bytes.NewReader(decoded)); err == nil {
			decoded, _ = io.ReadAll(unpacked)
		}
		script += string(decoded)
	}
	if strings.Contains(script, "PRIVATE KEY") && !IsCloudConfig([]byte(script)) {
		t.Error("the user data has a private key")
	}
}

// Flags returns those for the machines of a cluster whose API will be up or down at its delete. Only a full run joins control planes.
func Flags(down, full bool) string {
	const version = "--version " + Version
	switch {
	case down:
		return version + " --workers 0"
	case full:
		return version + " --workers 1 --control-planes 3"
	}
	return version + " --workers 1"
}
