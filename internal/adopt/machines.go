package adopt

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/machinedeployment"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// adoption is one try to give an unproven cluster's hosts their objects.
type adoption struct {
	*clusterScope
	*findings
	cluster *v1alpha1.Cluster
	// controlPlane is nil, and the maps lack a name, where the plane has no such object.
	controlPlane *v1alpha1.ControlPlane
	deployments  map[string]*v1alpha1.MachineDeployment
	sets         map[string]*v1alpha1.MachineSet
	// joined is true if a host was made to join the cluster, which therefore had come up.
	joined bool
}

// Machines puts each host of an unproven cluster back in its pool or control plane. The Machines are made
// last, so that a try which is cut short leaves the next one the same hosts to decide by.
func Machines(ctx context.Context, s *clusterScope) error {
	if !s.Object.Status.Ledger.Unproven {
		return nil
	}
	if err := awaitLatest(ctx, s); err != nil {
		return err
	}
	f, err := findAll(ctx, s)
	if err != nil {
		return err
	}
	a := &adoption{clusterScope: s, findings: f, cluster: s.Object}
	if !a.cluster.Spec.Provider.Managed() {
		for _, step := range []func(context.Context) error{a.findUnlisted, a.reunite, a.readParents, a.place, a.keepWhatRuns, a.createMachines, a.awaitCache} {
			if err := step(ctx); err != nil {
				return err
			}
		}
	}
	s.Object.Status.Ledger.Unproven = false
	return nil
}

// findUnlisted asks for each host that a Machine knows and the listing lacks. A cloud may leave some out with no error, and such a Machine would be deleted.
func (a *adoption) findUnlisted(ctx context.Context) error {
	chosen, err := a.Provider(ctx)
	if err != nil || !group(a.found).changed() {
		return err
	}
	hosted := a.hosted()
	for _, machine := range a.machines {
		ledger := machine.Status.Ledger.DeepCopy()
		if hosted[machine] || ledger.ID(provider.HostKey) == "" {
			continue
		}
		// A host that cannot be asked for counts as running.
		if exists, err := (&engine.Engine{Cloud: chosen.Cloud(), Ledger: ledger}).Exists(ctx, provider.HostKey); exists || err != nil {
			a.found = slices.DeleteFunc(a.found, func(found *foundMachine) bool { return found.object == machine })
			a.found = append(a.found, &foundMachine{ledger: ledger, host: ledger.Entry(provider.HostKey), object: machine})
		}
	}
	return nil
}

// reunite gives a host to the Machine of its name, if that has none: the old state had it before it had its ID.
// Under another name, it would be parted from its Node and its etcd member.
func (a *adoption) reunite(ctx context.Context) (outcome error) {
	hosted := a.hosted()
	for _, found := range a.found {
		if found.object != nil || found.host == nil {
			continue
		}
		i := slices.IndexFunc(a.machines, func(machine *v1alpha1.Machine) bool { return machine.Name == found.host.Name && !hosted[machine] })
		if i < 0 || a.machines[i].DeletionTimestamp != nil && a.machines[i].Status.Ledger.ID(provider.HostKey) != "" {
			continue // The delete of an earlier host of that name is not meant for this one.
		}
		machine := a.machines[i]
		for _, name := range []string{secrets.BootstrapName(machine), machine.Spec.Bootstrap.DataSecretName} {
			if name == "" {
				continue
			}
			if err := secrets.Release(ctx, a.Live, a.Client, machine, name); err != nil {
				return err
			}
		}
		if err := a.giveLedger(ctx, machine, found); err != nil {
			return err
		}
		hosted[machine], outcome = true, returning()
	}
	return outcome
}

func (f *findings) hosted() map[*v1alpha1.Machine]bool {
	hosted := map[*v1alpha1.Machine]bool{}
	for _, machine := range f.found {
		hosted[machine.object] = machine.host != nil
	}
	return hosted
}

func (a *adoption) giveLedger(ctx context.Context, machine *v1alpha1.Machine, found *foundMachine) error {
	machine.Status.Ledger = *found.ledger
	machine.Status.Ledger.ObjectUID, machine.Status.Ledger.Unproven = machine.UID, true
	return a.Client.Status().Update(ctx, machine)
}

func returning() error {
	return lifecycle.Waitf(v1alpha1.LookingForStraysReason, "its machines are being put back in their pools").Poll(lifecycle.PollInterval / 4)
}

func (a *adoption) readParents(ctx context.Context) (err error) {
	var controlPlane v1alpha1.ControlPlane
	if err := a.Live.Get(ctx, client.ObjectKeyFromObject(a.cluster), &controlPlane); err == nil {
		a.controlPlane = &controlPlane
	} else if client.IgnoreNotFound(err) != nil {
		return err
	}
	if a.deployments, err = membersByName[*v1alpha1.MachineDeployment](ctx, a); err != nil {
		return err
	}
	a.sets, err = membersByName[*v1alpha1.MachineSet](ctx, a)
	return err
}

func membersByName[T v1alpha1.Object](ctx context.Context, a *adoption) (map[string]T, error) {
	members, err := family.Members[T](ctx, a.Env, family.Live, a.cluster)
	named := map[string]T{}
	for _, member := range members {
		named[member.GetName()] = member
	}
	return named, err
}

// place settles where each host belongs. One that has its Machine belongs where that does.
func (a *adoption) place(ctx context.Context) error {
	for _, machine := range a.found {
		a.joined = a.joined || machine.placement.Role != "" && machine.placement.Role != provider.FirstRole
		switch {
		case machine.object != nil:
			// A machine that names no version is given its cluster's at its launch.
			if known := machine.object; known.Spec.Version == "" && machine.placement.Version != "" {
				if err := a.Patch(ctx, known, func() { known.Spec.Version = machine.placement.Version }); err != nil {
					return err
				}
			}
			machine.placement = provider.PlacementOf(machine.object)
		case machine.host != nil && machine.placement.Role == "":
			machine.placement = a.placeUntagged(ctx, machine)
		}
		machine.placement = a.withSet(machine.placement)
	}
	return nil
}

// withSet names the MachineSet of a deployment's machine, and the deployment of a set's.
func (a *adoption) withSet(placement provider.Placement) provider.Placement {
	if set := a.sets[placement.Set]; set != nil {
		placement.Deployment, placement.TemplateHash = set.Labels[v1alpha1.DeploymentNameLabel], set.Labels[v1alpha1.TemplateHashLabel]
	} else if placement.Deployment != "" && placement.TemplateHash != "" {
		placement.Set = machinedeployment.SetName(placement.Deployment, placement.TemplateHash)
	}
	return placement
}

func (a *adoption) createMachines(ctx context.Context) error {
	return lifecycle.Each(a.Env, a.found, func(found *foundMachine) error {
		machine := found.object
		if machine == nil {
			name, err := a.nameFor(ctx, found)
			if err != nil {
				return err
			}
			machine = a.newMachine(name, found)
			if err := a.Client.Create(ctx, machine); err != nil {
				return err
			}
			a.Note(a.cluster, "Adopted", "Adopted machine %s, which this plane did not know of.", machine.Name)
		}
		// Its template may not declare all that it has.
		if len(machine.Status.Ledger.Entries) == 0 {
			if err := a.giveLedger(ctx, machine, found); err != nil {
				return err
			}
		}
		// Remains get an object only so that their delete is like any other.
		if found.host == nil && machine.Name == a.nameByID(found) {
			return a.Delete(ctx, machine)
		}
		return nil
	})
}

func (a *adoption) nameByID(found *foundMachine) string {
	return a.cluster.Name + "-" + found.ledger.Owner
}

// nameFor returns the host's name, which its Node has too, unless another Machine has taken that.
func (a *adoption) nameFor(ctx context.Context, found *foundMachine) (string, error) {
	if found.host == nil || validation.IsDNS1123Label(found.host.Name) != nil {
		return a.nameByID(found), nil
	}
	err := a.Live.Get(ctx, client.ObjectKey{Namespace: a.cluster.Namespace, Name: found.host.Name}, &v1alpha1.Machine{})
	if err == nil {
		return a.nameByID(found), nil
	}
	return found.host.Name, client.IgnoreNotFound(err)
}

// newMachine leaves a machine without an owner unless it is a living set's. A parent claims it by its labels.
func (a *adoption) newMachine(name string, found *foundMachine) *v1alpha1.Machine {
	placement := found.placement
	template := a.templateOf(placement)
	machine := &v1alpha1.Machine{ObjectMeta: family.ChildMeta(a.cluster, name, template.Metadata.Labels), Spec: template.Spec}
	machine.OwnerReferences, machine.Finalizers, machine.Annotations = nil, []string{v1alpha1.Finalizer}, maps.Clone(template.Metadata.Annotations)
	machine.Spec.Version, machine.Spec.FailureDomain = cmp.Or(placement.Version, machine.Spec.Version), cmp.Or(placement.FailureDomain, machine.Spec.FailureDomain)
	if set := a.sets[placement.Set]; set != nil && set.DeletionTimestamp == nil {
		machine.OwnerReferences = family.ChildMeta(set, name).OwnerReferences
	}
	identity := v1alpha1.Identity{ID: found.ledger.Owner, Namespace: machine.Namespace, Name: name}
	metav1.SetMetaDataAnnotation(&machine.ObjectMeta, v1alpha1.IDAnnotation, identity.String())
	metav1.SetMetaDataAnnotation(&machine.ObjectMeta, v1alpha1.SealAnnotation, identity.Seal())
	if !found.created.IsZero() { // Its certificates are as old as its host.
		machine.Annotations[v1alpha1.CreatedAnnotation] = found.created.UTC().Format(time.RFC3339)
	}
	if placement.Role == provider.FirstRole {
		machine.Annotations[v1alpha1.InitAnnotation] = "true"
	}
	return machine
}

// templateOf is empty for a machine whose parent nothing is known of.
func (a *adoption) templateOf(placement provider.Placement) *v1alpha1.MachineTemplate {
	template := &v1alpha1.MachineTemplate{}
	if set := a.sets[placement.Set]; set != nil {
		return set.Spec.Template.DeepCopy()
	} else if !inControlPlane(placement) {
		return template
	}
	template.Metadata.Labels = map[string]string{v1alpha1.ControlPlaneLabel: "", v1alpha1.TemplateHashLabel: placement.TemplateHash}
	if template.Spec.Version = a.cluster.Spec.Version; a.controlPlane != nil {
		a.controlPlane.Spec.MachineSettings.DeepCopyInto(&template.Spec.MachineSettings)
	}
	return template
}

func inControlPlane(placement provider.Placement) bool {
	return placement.Role == provider.ControlPlaneRole || placement.Role == provider.FirstRole
}
