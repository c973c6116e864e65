package simulation

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/secrets"
)

// FirstVersion is the release that new clusters run.
const FirstVersion v1alpha1.Version = "v1.33.0"

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}
}

// NewNamespace returns a Namespace.
func NewNamespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

// NewCluster returns a simulated cluster with one pool.
func NewCluster(name string, controlPlanes, workers int32) *v1alpha1.Cluster {
	return &v1alpha1.Cluster{ObjectMeta: named(name), Spec: v1alpha1.ClusterSpec{
		Version: FirstVersion, Provider: v1alpha1.ClusterProvider{Sim: &v1alpha1.SimCluster{}},
		ControlPlane: &v1alpha1.ControlPlaneSettings{Replicas: &controlPlanes},
		Workers:      []v1alpha1.WorkerPool{{Name: "pool", Replicas: &workers}},
	}}
}

// ControlPlaneOf returns an empty object with the name of a cluster's ControlPlane.
func ControlPlaneOf(cluster *v1alpha1.Cluster) *v1alpha1.ControlPlane {
	return &v1alpha1.ControlPlane{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: cluster.Name}}
}

// PoolOf returns an empty object with the name of a cluster's first MachineDeployment.
func PoolOf(cluster *v1alpha1.Cluster) *v1alpha1.MachineDeployment {
	return &v1alpha1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: cluster.PoolName(cluster.Spec.Workers[0].Name)}}
}

// NewMachine returns a worker of a cluster that is in no pool.
func NewMachine(name string, cluster *v1alpha1.Cluster) *v1alpha1.Machine {
	return &v1alpha1.Machine{ObjectMeta: metav1.ObjectMeta{
		Namespace: cluster.Namespace, Name: name, Labels: map[string]string{v1alpha1.ClusterNameLabel: cluster.Name},
	}}
}

// NewMachineSet returns a set of a cluster's workers that selects by the label app=NAME.
func NewMachineSet(name string, cluster *v1alpha1.Cluster, replicas int32) *v1alpha1.MachineSet {
	set := &v1alpha1.MachineSet{ObjectMeta: NewMachine(name, cluster).ObjectMeta}
	set.Spec.Replicas = &replicas
	set.Spec.Selector.MatchLabels, set.Spec.Template.Metadata.Labels = map[string]string{"app": name}, map[string]string{"app": name}
	return set
}

// NewLoneMachine returns a machine that belongs to no cluster, and runs the script in a Secret.
func NewLoneMachine(name string, userData *corev1.Secret) *v1alpha1.Machine {
	machine := &v1alpha1.Machine{ObjectMeta: named(name)}
	machine.Spec.Provider, machine.Spec.Bootstrap.DataSecretName = &v1alpha1.MachineProvider{Sim: &v1alpha1.SimMachine{}}, userData.Name
	return machine
}

// NewSecret returns a Secret of the user's own.
func NewSecret(name, value string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: named(name), Data: map[string][]byte{secrets.ValueKey: []byte(value)}}
}

// NewAuthority returns a certificate authority that the user supplies for a cluster.
func NewAuthority(cluster *v1alpha1.Cluster) *corev1.Secret {
	pair := keys()[bootstrap.FrontProxyCA]
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: secrets.KeyPairName(cluster, bootstrap.ClusterCA)},
		Data:       map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key},
	}
}
