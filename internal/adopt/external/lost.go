package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/check"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/sweep"
	"slipway.dev/slipway/internal/workload"
)

// Lost is one of Slipway's own clusters, whose plane is gone.
type Lost struct {
	Adoption
	ID string
	// Admin reaches the cluster itself.
	Admin *rest.Config
	// Manifest, if set, has the spec in place of the cluster's own record.
	Manifest *v1alpha1.Cluster
	// Image has a shell and cat, for the pod that reads the keys. By default it is the one that check uses.
	Image string
}

// Recovery is a lost cluster as it was found.
type Recovery struct {
	Bundle *move.Bundle
	// Resources have its tags, and Holder is the plane that its mark names.
	Resources []provider.Tagged
	Holder    string
}

// Find makes sure that the ID, the kubeconfig and the cloud are of one cluster, and changes nothing.
func (l Lost) Find(ctx context.Context) (*Recovery, error) {
	inside, err := kubernetes.NewForConfig(l.Admin)
	if err != nil {
		return nil, err
	}
	cluster, keyring, err := l.readCluster(ctx, inside)
	if err != nil {
		return nil, err
	}
	survey := &provider.Survey{Cluster: cluster}
	if err := l.chooseCredentials(survey); err != nil {
		return nil, err
	}
	settings := cluster.Spec.Provider
	ledger := &cluster.Status.Ledger
	ledger.Provider, ledger.Access = settings.Name(), settings.Access()
	chosen, err := l.connect(ctx, ledger, survey.Secrets)
	if err != nil {
		return nil, err
	}
	tagged, listErr := provider.InventoryAround(ctx, chosen, cluster)
	found := &Recovery{Bundle: &move.Bundle{Cluster: cluster, Secrets: survey.Secrets}}
	found.Resources = slices.DeleteFunc(tagged, func(resource provider.Tagged) bool { return sweep.GroupOf(resource) != l.ID })
	if len(found.Resources) == 0 {
		return nil, errors.Join(fmt.Errorf("the provider %s has nothing with the ID %s: check the credentials, and see the IDs with slipway sweep", settings.Name(), l.ID), provider.WithFix(listErr))
	}
	for _, secret := range survey.Secrets {
		secret.Namespace = cluster.Namespace
	}
	if keyring.Revision > 0 {
		found.Bundle.Secrets = append(found.Bundle.Secrets, secrets.New(cluster, secrets.KeyringName(cluster), secrets.KeyringData(keyring)))
		cluster.Status.Keys.Revision = keyring.Revision
	}
	mark, _ := chosen.ReadMark(ctx, cluster) // It only names the plane that will stand down.
	found.Holder = provider.ParseMark(mark).Holder.Plane
	if err := l.checkHosts(ctx, inside, found); err != nil {
		return nil, err
	}
	_, err = move.CheckRestore(ctx, l.Plane, found.Bundle)
	return found, err
}

func (l Lost) readCluster(ctx context.Context, inside kubernetes.Interface) (_ *v1alpha1.Cluster, keyring bootstrap.Keyring, _ error) {
	record, err := workload.ReadRecord(ctx, inside)
	switch {
	case err != nil:
		return nil, keyring, fmt.Errorf("the cluster of the kubeconfig cannot be read: %w", err)
	case record == nil && l.Manifest == nil:
		return nil, keyring, fmt.Errorf("the cluster has no record of its spec in Secret kube-system/%s: give its manifest with -f", workload.RecordName)
	case record == nil:
		record = &workload.Record{ID: l.ID, Name: l.Manifest.Name}
	case record.ID != l.ID:
		return nil, keyring, fmt.Errorf("the kubeconfig is for cluster %s, whose ID is %s", record.Name, record.ID)
	case record.Keyring.Phase != "":
		return nil, keyring, errors.New("the cluster's keys were being changed, so no one machine has them all: use slipway restore, with a backup or the cluster's store")
	}
	if record.Name != l.Cluster.Name {
		return nil, keyring, fmt.Errorf("the cluster is called %s, and the cloud knows it by that: give it the same name", record.Name)
	}
	if l.Manifest != nil {
		record.Labels, record.Spec = l.Manifest.Labels, l.Manifest.Spec
	}
	home, err := inside.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return nil, keyring, err
	}
	cluster := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: l.Cluster.Namespace, Name: record.Name, Labels: record.Labels}, Spec: record.Spec}
	identify(cluster, l.ID, home.CreationTimestamp.Time)
	cluster.Annotations[v1alpha1.InitializedAnnotation] = l.ID
	lifecycle.SetAnnotation(cluster, v1alpha1.AdoptionAnnotation, lifecycle.AdoptionText(record.Adoption))
	cluster.Status.Ledger = v1alpha1.Ledger{Owner: l.ID, Cluster: l.ID, Adoption: record.Adoption}
	cluster.Status.ObservedGeneration = -1
	return cluster, record.Keyring, nil
}

// checkHosts keeps the keys of one cluster from being joined to the hosts of another, where there is no record to go by.
func (l Lost) checkHosts(ctx context.Context, inside kubernetes.Interface, found *Recovery) error {
	if l.Manifest == nil || found.Bundle.Cluster.Spec.Provider.Managed() {
		return nil
	}
	nodes, err := inside.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: bootstrap.ControlPlaneRole})
	if err != nil {
		return err
	}
	for _, node := range nodes.Items {
		if slices.ContainsFunc(found.Resources, func(r provider.Tagged) bool {
			return r.Key == provider.HostKey && cmp.Or(r.AdoptedAs, r.Name) == node.Name
		}) {
			return nil
		}
	}
	return fmt.Errorf("no control-plane node of the kubeconfig's cluster is a host with the ID %s", l.ID)
}

// Recover stores the cluster as a restore does: paused, and with ledgers that are made anew from tags once it is resumed.
func (l Lost) Recover(ctx context.Context, found *Recovery, pauser client.FieldOwner) error {
	cluster := found.Bundle.Cluster
	if !cluster.Spec.Provider.Managed() {
		l.Say("Reading the cluster's keys from a control-plane node.")
		keys, err := readKeys(ctx, l.Admin, cmp.Or(l.Image, l.Catalog.Of(cluster).Busybox, check.DefaultImage))
		if err != nil {
			return err
		}
		found.Bundle.Secrets = append(found.Bundle.Secrets, keySecrets(cluster, keys)...)
	}
	if _, err := move.CheckRestore(ctx, l.Plane, found.Bundle); err != nil {
		return err
	}
	if err := move.Restore(ctx, l.Plane, found.Bundle, pauser); err != nil {
		return Unfinished{Err: err}
	}
	return nil
}
