package external

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/versions"
)

// Plan is a survey, and the objects that stand for it.
type Plan struct {
	*provider.Survey
	Bundle *move.Bundle

	adopter  provider.Adopter
	accepted []string
}

// DeleteOnly reports whether Slipway will do nothing with the cluster but delete it.
func (p *Plan) DeleteOnly() bool { return p.Bundle.Cluster.Status.Ledger.DeleteOnly() }

// assemble makes the objects as the controllers would have left them, so that they find nothing to do.
func (p *Plan) assemble(catalog provider.Catalog, account string) (err error) {
	p.findObstacles()
	var cluster *v1alpha1.Cluster
	if !p.Ending && p.Obstacles == nil {
		if cluster, err = p.checkSpecs(catalog); err != nil {
			p.Obstaclef("%v", err)
		}
	}
	ending := p.Ending || p.Obstacles != nil || slices.Contains(p.accepted, deleteOnly)
	if ending {
		if cluster, err = p.bareCluster(catalog); err != nil {
			return err
		}
	}
	id, settings := p.ID(""), cluster.Spec.Provider
	identify(cluster, id, p.Created)
	cluster.Status.Ledger = v1alpha1.Ledger{
		Provider: settings.Name(), Owner: id, Cluster: id, ObjectUID: cluster.UID, Access: settings.Access(), Account: account,
		Adoption: &v1alpha1.Adoption{Name: p.Name, From: p.From, Endpoint: p.Endpoint, DeleteOnly: ending},
	}
	cluster.Status.ControlPlaneEndpoint = p.Endpoint
	if !p.Ending {
		cluster.Status.Initialized, cluster.Annotations[v1alpha1.InitializedAnnotation] = true, id
	}
	p.Bundle = &move.Bundle{Cluster: cluster}
	p.addSecrets()
	p.addResources()
	if !ending && !settings.Managed() {
		p.addMembers()
	}
	for _, obj := range p.Bundle.Objects() {
		*obj.GetProgress() = v1alpha1.Progress{ObservedGeneration: -1, Waiting: &v1alpha1.Wait{
			Reason: v1alpha1.HeldElsewhereReason, Message: "its adoption is not through", Since: metav1.Now(),
		}}
		if ledger := lifecycle.LedgerOf(obj); ledger != nil {
			lifecycle.SetAnnotation(obj, v1alpha1.AdoptionAnnotation, lifecycle.AdoptionText(ledger.Adoption))
		}
	}
	return nil
}

func (p *Plan) findObstacles() {
	if p.Ending || p.Cluster.Spec.Provider.Managed() {
		return
	}
	for _, purpose := range bootstrap.Purposes {
		if err := purpose.Check(p.Keys[purpose]); err != nil {
			p.Obstaclef("its key pair %q is missing or cannot be used, and no machine can join without it", purpose)
		}
	}
	oldest := versions.All()[0].Minor
	for _, host := range p.Hosts {
		if version := host.Version; version != "" && version.Minor() < oldest {
			p.Obstaclef("machine %s runs %s, and Slipway builds none before 1.%d: upgrade it first", host.Name, version, oldest)
			break
		}
	}
	if !slices.ContainsFunc(p.Hosts, func(host *provider.RunningHost) bool { return host.ControlPlane && runs(host) && host.Node != "" }) {
		p.Obstaclef("no host of its control plane was found in the cloud: check that the credentials are for its account")
	}
}

func runs(host *provider.RunningHost) bool { return host.Resources.Entry(provider.HostKey) != nil }

// checkSpecs returns the Cluster as the API would store it, and does the same to the members.
func (p *Plan) checkSpecs(catalog provider.Catalog) (*v1alpha1.Cluster, error) {
	p.Cluster.Spec.Paused = false
	if !p.Cluster.Spec.Provider.Managed() {
		p.Cluster.Spec.ClusterNetwork.CNI = v1alpha1.NoCNI // It has one.
	}
	for i, member := range p.Members {
		member.SetNamespace(p.Cluster.Namespace)
		member.GetLabels()[v1alpha1.ClusterNameLabel] = p.Cluster.Name
		var err error
		if p.Members[i], err = asStored(member, catalog); err != nil {
			return nil, err
		}
	}
	return asStored(p.Cluster, catalog)
}

// bareCluster says no more than where the resources are.
func (p *Plan) bareCluster(catalog provider.Catalog) (*v1alpha1.Cluster, error) {
	p.Losses, p.Differences = nil, nil
	if !p.Ending {
		for _, obstacle := range p.Obstacles {
			p.Lose(deleteOnly, "Slipway could only delete it, since %s", obstacle)
		}
	}
	return asStored(&v1alpha1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: p.Cluster.Namespace, Name: p.Cluster.Name, Labels: p.Cluster.Labels},
		Spec:       v1alpha1.ClusterSpec{Version: cmp.Or(buildable(p.Cluster.Spec.Version), versions.Default()), Provider: p.Cluster.Spec.Provider.Bare()},
	}, catalog)
}

func buildable(version v1alpha1.Version) v1alpha1.Version {
	if version.Minor() < versions.All()[0].Minor {
		return ""
	}
	return version
}

// asStored checks an object, and fills in its defaults. The hashes of templates depend on those.
func asStored[T v1alpha1.Object](obj T, catalog provider.Catalog) (stored T, _ error) {
	obj.GetObjectKind().SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.KindOf(obj)))
	text, err := yaml.Marshal(obj)
	if err != nil {
		return stored, err
	}
	const file = "spec"
	documents, err := manifest.Parse(file, text)
	if err == nil {
		err = documents[0].Check(catalog)
	}
	if problem, ok := errors.AsType[manifest.Problem](err); ok {
		return stored, fmt.Errorf("%s %s would be refused: %s: %s", v1alpha1.KindOf(obj), obj.GetName(), problem.Field, problem.Message)
	} else if err != nil {
		return stored, err
	}
	filled, err := documents[0].WithDefaults()
	stored, _ = filled.(T) // It is of the same kind.
	return stored, err
}

// identify gives an object that was never stored an ID. Its UID stands in until the plane has given it one.
func identify(obj v1alpha1.Object, id string, created time.Time) {
	obj.SetUID(types.UID(id))
	obj.SetCreationTimestamp(metav1.NewTime(created))
	identity := v1alpha1.Identity{ID: id, Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID()}
	lifecycle.SetAnnotation(obj, v1alpha1.IDAnnotation, identity.String())
	lifecycle.SetAnnotation(obj, v1alpha1.SealAnnotation, identity.Seal())
}

func (p *Plan) addSecrets() {
	for _, secret := range p.Secrets {
		// With the type that the API gives it, it is like the one that an earlier cluster has brought.
		secret.Namespace, secret.Type = p.Cluster.Namespace, cmp.Or(secret.Type, corev1.SecretTypeOpaque)
	}
	p.Bundle.Secrets = slices.Concat(p.Secrets, keySecrets(p.Bundle.Cluster, p.Keys))
}

func keySecrets(cluster *v1alpha1.Cluster, keys bootstrap.PKI) (all []*corev1.Secret) {
	for _, purpose := range bootstrap.Purposes {
		if pair, has := keys[purpose]; has {
			secret := secrets.New(cluster, secrets.KeyPairName(cluster, purpose), map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key})
			secret.Finalizers = []string{secrets.HoldFinalizer(cluster)}
			all = append(all, secret)
		}
	}
	return all
}

// addResources fills the cluster's ledger. It also gets the resources of each host that gets no Machine, which go before all else.
func (p *Plan) addResources() {
	ledger := &p.Bundle.Cluster.Status.Ledger
	entries := slices.Clone(p.Resources)
	if _, searches := p.Needs[engine.SearchType]; searches {
		entries = append(entries, v1alpha1.LedgerEntry{Key: provider.SearchKey, Type: engine.SearchType, Name: provider.Search().Name, State: v1alpha1.Intended})
	}
	ledger.Entries = p.inOrder(entries)
	var shared []string
	for _, entry := range ledger.Entries {
		if entry.Type == engine.SearchType || slices.Contains(p.HostsNeed, entry.Type) {
			shared = append(shared, entry.Key)
		}
	}
	for _, host := range p.Hosts {
		if runs(host) && !ledger.DeleteOnly() && !p.Cluster.Spec.Provider.Managed() {
			continue
		}
		prefix := provider.ShortID(p.ID(host.Name)) + "-"
		for _, entry := range p.inOrder(host.Resources) {
			if entry.Key == provider.BalancerMemberKey { // It goes with its balancer, or its host.
				continue
			}
			for i := range entry.DependsOn {
				entry.DependsOn[i] = prefix + entry.DependsOn[i]
			}
			entry.Key, entry.DependsOn = prefix+entry.Key, append(entry.DependsOn, shared...)
			ledger.Entries = append(ledger.Entries, entry)
		}
	}
	for _, entry := range ledger.Entries {
		if entry.State == v1alpha1.Borrowed {
			ledger.Adoption.Borrowed = append(ledger.Adoption.Borrowed, v1alpha1.BorrowedResource{Key: entry.Key, Type: entry.Type, ID: entry.ID})
		}
	}
}

// inOrder returns some entries with the dependencies that their types imply, dependencies first.
func (p *Plan) inOrder(entries []v1alpha1.LedgerEntry) []v1alpha1.LedgerEntry {
	var depth func(resourceType string) int
	depth = func(resourceType string) (deepest int) {
		for _, needed := range p.Needs[resourceType] {
			deepest = max(deepest, depth(needed)+1)
		}
		return deepest
	}
	entries = (&v1alpha1.Ledger{Entries: entries}).DeepCopy().Entries
	slices.SortStableFunc(entries, func(a, b v1alpha1.LedgerEntry) int {
		return cmp.Or(depth(a.Type)-depth(b.Type), strings.Compare(a.Type, b.Type), strings.Compare(a.Key, b.Key))
	})
	for i := range entries {
		entry := &entries[i]
		if entry.Problem != nil {
			entry.Problem.Since = metav1.Now()
		}
		if entry.Adopted { // Reads may not show yet what the other tool has just made.
			entry.Deadline = new(metav1.NowMicro())
		}
		for _, earlier := range entries[:i] {
			if entry.State.MayExist() && earlier.State.MayExist() && slices.Contains(p.Needs[entry.Type], earlier.Type) {
				entry.DependsOn = append(entry.DependsOn, earlier.Key)
			}
		}
	}
	return entries
}
