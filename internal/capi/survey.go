package capi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/provider"
)

// reading is one look at a live Cluster.
type reading struct {
	*Live
	*provider.Survey
	conversion *conversion
	family     []*liveObject
}

// Read returns what Cluster API knows of the cluster. A ClusterClass's patches are in the objects already.
func (l *Live) Read(ctx context.Context) (*provider.Survey, error) {
	family, others, err := l.objects(ctx)
	if err != nil {
		return nil, err
	}
	cluster := family[0]
	r := reading{Live: l, family: family, Survey: &provider.Survey{
		Origin: string(cluster.GetUID()), From: From + "'s " + l.Cluster.String(),
		Name: l.Cluster.Name, Namespace: l.Cluster.Namespace, Created: cluster.GetCreationTimestamp().Time,
	}}
	if err := r.convert(ctx, others); err != nil {
		return nil, err
	}
	port, _, _ := unstructured.NestedInt64(cluster.Object, "spec", "controlPlaneEndpoint", "port")
	r.Endpoint = v1alpha1.APIEndpoint{Host: textAt(cluster, "spec", "controlPlaneEndpoint", "host"), Port: int32(port)} //nolint:gosec // It is a port.
	r.Ending = cluster.GetDeletionTimestamp() != nil || condition(cluster, "ControlPlaneInitialized") != string(metav1.ConditionTrue)
	if warning := gitOpsWarning(cluster); warning != "" {
		r.Notef("%s", warning)
	}
	holder := referredTo(family, cluster, "spec", "infrastructureRef")
	managed := r.Survey.Cluster.Spec.Provider.Managed()
	if managed {
		holder = referredTo(family, cluster, "spec", "controlPlaneRef")
	}
	r.Record, r.Parts = r.recordIn(holder)
	r.dropMachinePools()
	r.addHosts()
	r.noteAddressClaims()
	if managed { // The cloud tells its settings, and has its keys.
		return r.Survey, nil
	}
	r.noteLosses(holder)
	return r.Survey, r.readSecrets(ctx)
}

// recordIn returns one of the provider's objects, and those that it owns.
func (r *reading) recordIn(holder *liveObject) (record json.RawMessage, parts []json.RawMessage) {
	for _, obj := range r.family {
		text, _ := obj.MarshalJSON() // It came from JSON.
		if obj == holder {
			record = text
		} else if slices.ContainsFunc(obj.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == holder.GetUID() }) {
			parts = append(parts, text)
		}
	}
	return record, parts
}

func (r *reading) noteAddressClaims() {
	for _, obj := range r.family {
		if holdsAddress(obj) && obj.GetKind() == "IPAddressClaim" {
			r.Resources.Keep("ip-address-claim", obj.GetName(), "", "it holds an address of Cluster API's pool, and outlives --finish: free that once its machine is gone")
		}
	}
}

// convert goes on despite mistakes if it can tell where the cluster is, since that is enough to delete it.
func (r *reading) convert(ctx context.Context, others []*liveObject) error {
	var fetchErr error
	c := &conversion{Options: Options{Providers: r.Providers}, fetchSecret: func(namespace, name string) *object {
		o, err := r.fetchSecret(ctx, namespace, name)
		fetchErr = cmp.Or(fetchErr, err)
		return o
	}}
	referable := func(obj *liveObject) bool {
		return isPattern(obj) || strings.HasSuffix(obj.GetKind(), "Identity")
	}
	for _, obj := range slices.Concat(r.family, slices.DeleteFunc(others, func(obj *liveObject) bool { return !referable(obj) })) {
		o, err := objectOf(obj)
		if err != nil {
			return err
		}
		c.objects = append(c.objects, o)
	}
	c.convert()
	for _, out := range c.outputs {
		switch obj := out.Object.(type) {
		case *v1alpha1.Cluster:
			r.Survey.Cluster, obj.Annotations = obj, nil
		case *corev1.Secret:
			r.Secrets = append(r.Secrets, obj)
		case v1alpha1.Object:
			r.Members = append(r.Members, obj)
		}
	}
	var problems []string
	for _, o := range c.objects {
		for _, problem := range o.problems {
			problems = merge(problems, []string{fmt.Sprintf("%s: %s: %s", o, problem.Field, strings.TrimSuffix(problem.Message, addItsFile))})
		}
	}
	if r.Survey.Cluster == nil {
		return fmt.Errorf("the objects of cluster %s do not tell where its resources are: %s", r.Live.Cluster, strings.Join(problems, "; "))
	}
	r.conversion, r.Obstacles = c, problems
	return fetchErr
}

func objectOf(obj *liveObject) (*object, error) {
	obj = obj.DeepCopy()
	obj.SetManagedFields(nil)
	text, err := obj.MarshalJSON()
	if err != nil {
		return nil, err
	}
	documents, err := manifest.Parse(obj.GetKind()+" "+obj.GetName(), text)
	if err != nil {
		return nil, err
	}
	return newObject(documents[0]), nil
}

// fetchSecret returns nil unless there is just one of the name. That of an identity is in its provider's namespace.
func (r *reading) fetchSecret(ctx context.Context, namespace, name string) (*object, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	if err := r.API.List(ctx, list, client.InNamespace(namespace), client.MatchingFields{"metadata.name": name}); err != nil || len(list.Items) != 1 {
		return nil, err
	}
	return objectOf(&list.Items[0])
}

var pathNoise = regexp.MustCompile(`^spec[.](template[.]spec[.])?|\[\d+\]`)

// noteLosses reports what the next machine would lack. What describes a resource of the cluster's own stays with that resource.
func (r *reading) noteLosses(holder *liveObject) {
	standing := importers[r.Survey.Cluster.Spec.Provider.Name()].standing
	for _, o := range r.conversion.objects {
		for _, f := range o.leftOut() {
			path := pathNoise.ReplaceAllString(f.path, "")
			stands := o.kind == holder.GetKind() && slices.ContainsFunc(standing, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
			if f.fate == needless || o.fate == unread || stands || f.isMark() || f.isEmpty() || strings.HasPrefix(f.path, "metadata") || path == "topology" || o.isKind("MachinePool", "Secret") {
				continue
			}
			r.Lose(strings.TrimSuffix(o.kind+"."+path, "."), "%s: %s", o, cmp.Or(f.why, "Slipway has no such setting"))
		}
	}
	r.Differences = append(r.Differences,
		"It is set up by Slipway's script, which installs containerd and Kubernetes on Debian or Ubuntu. Each command runs in its own shell.",
		"Its Node has the name of its Machine.")
	r.Notef("Slipway replaces unhealthy machines, with or without a MachineHealthCheck.")
	if r.Survey.Cluster.Spec.ClusterNetwork.Pods.CIDRBlocks == nil {
		r.Differences = append(r.Differences, "Its controller manager gives each Node a range of 10.244.0.0/16, since the Cluster names none for pods.")
	}
	if !r.usesCloudController() {
		r.Lose("cloud-controller", "Slipway's nodes wait for a cloud controller, and the kubelets of this cluster do not have cloud-provider: external")
	}
}

// isEmpty is true of what a webhook has filled in with nothing.
func (f *field) isEmpty() bool {
	if f.fields == nil && f.items == nil {
		return f.peek() == "" || f.peek() == "false" || f.peek() == "0"
	}
	return !slices.ContainsFunc(f.children(), func(inner *field) bool { return !inner.isEmpty() })
}

func (r *reading) usesCloudController() bool {
	return slices.ContainsFunc(r.conversion.objects, func(o *object) bool {
		return o.search(func(f *field) bool { return strings.Contains(f.path, "kubeletExtraArgs") && f.peek() == "external" }) != nil
	})
}

// dropMachinePools takes out the pools whose hosts are a group of the cloud's, and so have no Machines to become.
func (r *reading) dropMachinePools() {
	service := importers[r.Survey.Cluster.Spec.Provider.Name()].managed
	for _, obj := range r.family {
		isNodeGroup := service != nil && textAt(obj, "spec", "template", "spec", "infrastructureRef", "kind") == service.poolKind
		if obj.GetKind() != "MachinePool" || isNodeGroup {
			continue
		}
		spec := &r.Survey.Cluster.Spec
		spec.Workers = slices.DeleteFunc(spec.Workers, func(pool v1alpha1.WorkerPool) bool { return pool.Name == strings.TrimPrefix(obj.GetName(), r.Name+"-") })
		r.Members = slices.DeleteFunc(r.Members, func(member v1alpha1.Object) bool { return member.GetName() == obj.GetName() })
		r.Lose("machine-pools", "the hosts of MachinePool %s run on, and Slipway neither upgrades nor deletes them", obj.GetName())
		r.Resources.Keep("machine-pool", obj.GetName(), "", "Slipway does not know the cloud's group of this MachinePool: delete it by hand, or it holds the network back")
	}
}

func (r *reading) addHosts() {
	claimed := map[*liveObject]bool{}
	for _, machine := range r.family {
		if machine.GetKind() != "Machine" || machine.GetLabels()[clusterAPIGroup+"/pool-name"] != "" {
			continue
		}
		_, controlPlane := machine.GetLabels()[controlPlaneLabel]
		host := &provider.RunningHost{
			Name: machine.GetName(), Node: textAt(machine, "status", "nodeRef", "name"), ProviderID: textAt(machine, "spec", "providerID"), ControlPlane: controlPlane,
			Version: v1alpha1.Version(textAt(machine, "spec", "version")), Created: machine.GetCreationTimestamp().Time, Trouble: troubleOf(machine),
		}
		parent := cmp.Or(machine.GetLabels()[deploymentNameLabel], machine.GetLabels()[setNameLabel], machine.GetName())
		if slices.ContainsFunc(r.Members, func(member v1alpha1.Object) bool { return member.GetName() == parent }) {
			host.Member = parent
		} else if !controlPlane {
			host.Pool = strings.TrimPrefix(parent, r.Name+"-")
			if !slices.ContainsFunc(r.Survey.Cluster.Spec.Workers, func(pool v1alpha1.WorkerPool) bool { return pool.Name == host.Pool }) {
				r.Obstaclef("the pool of Machine %s is gone: wait until Cluster API has deleted that machine", host.Name)
			}
		}
		if record := referredTo(r.family, machine, "spec", "infrastructureRef"); record != nil {
			claimed[record] = true
			host.Record, host.Parts = r.recordIn(record)
		}
		r.Hosts = append(r.Hosts, host)
	}
	// The provider's object may outlive its Machine.
	for _, record := range r.family {
		if kind := record.GetKind(); !claimed[record] && kind != "Machine" && strings.HasSuffix(kind, "Machine") && record.GetLabels()[clusterAPIGroup+"/pool-name"] == "" {
			host := &provider.RunningHost{Name: record.GetName()}
			host.Record, host.Parts = r.recordIn(record)
			r.Hosts = append(r.Hosts, host)
			r.Obstaclef("%s %s has no Machine: wait until Cluster API has made or deleted it", kind, record.GetName())
		}
	}
}

func troubleOf(machine *liveObject) string {
	switch {
	case machine.GetDeletionTimestamp() != nil:
		return "Cluster API is deleting it"
	case textAt(machine, "status", "nodeRef", "name") == "":
		return "it has not joined"
	case cmp.Or(condition(machine, "NodeReady"), condition(machine, "NodeHealthy")) == string(metav1.ConditionFalse):
		return "its node is not ready"
	}
	return ""
}

// readSecrets takes the cluster's keys, and the Secrets that its files are from.
func (r *reading) readSecrets(ctx context.Context) error {
	read := func(name string) (*corev1.Secret, error) {
		var secret corev1.Secret
		if err := r.API.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: name}, &secret); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: secret.Data}, nil
	}
	r.Keys = bootstrap.PKI{}
	for _, purpose := range bootstrap.Purposes {
		secret, err := read(r.Name + "-" + string(purpose))
		if err != nil {
			return err
		} else if secret != nil {
			r.Keys[purpose] = bootstrap.KeyPair{Cert: secret.Data[corev1.TLSCertKey], Key: secret.Data[corev1.TLSPrivateKeyKey]}
		}
	}
	for _, name := range r.conversion.fileSecrets {
		secret, err := read(name)
		if err != nil {
			return err
		} else if secret != nil && !slices.ContainsFunc(r.Secrets, func(other *corev1.Secret) bool { return other.Name == name }) {
			r.Secrets = append(r.Secrets, secret)
		}
	}
	return nil
}
