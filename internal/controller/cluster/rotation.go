package cluster

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/controlplane"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/machinedeployment"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/history"
	"slipway.dev/slipway/internal/provider"
)

// turnKeys takes a change of the keys one step on. A phase begins only on a control plane that is ready, and ends when every machine that it concerns has it.
func turnKeys(ctx context.Context, s *scope, r ring, controlPlaneReady bool) error {
	cluster := s.Object
	if r.Phase == "" && !changeAskedFor(s, r.Keyring) {
		return nil
	}
	machines, err := family.Members[*v1alpha1.Machine](ctx, s.Env, family.Live, cluster)
	if err != nil {
		return err
	}
	if r.Phase != "" {
		if err := roll(ctx, s, r.Keyring, machines); err != nil {
			return err
		}
	}
	cluster.Status.Keys.Held = r.Phase == v1alpha1.SwitchingPhase && r.Rotating() && cluster.Spec.Rotation.Paused
	if cluster.Status.Keys.Held || !controlPlaneReady {
		return nil
	}
	next := r.Next(cluster.Spec.Security)
	if r.Phase == "" {
		// The copy in memory may still have the pairs that a rotation has just dropped.
		present, err := secrets.LoadPKI(ctx, s.Live, cluster)
		if err != nil {
			return err
		}
		now := s.Clock.Now()
		if next, err = r.Begin(cluster.Spec.Security, RotationAskedFor(cluster, r.RotatedFor, now), present, now); err != nil {
			return err
		}
	}
	if err := prepareFor(ctx, s, r.Keyring, next, machines); err != nil {
		return err
	}
	if err := r.store(ctx, s, next); err != nil {
		return err
	}
	r.show(s)
	news := "Its keys are in phase " + string(next.Phase) + "."
	if next.Phase == "" {
		news = "The change of its keys is through."
	}
	s.Note(cluster, v1alpha1.ChangingKeysReason, "%s", news)
	s.Record(ctx, cluster, history.Event(v1alpha1.HistoryEvent{Time: s.Now(), Action: v1alpha1.RotateAction, Detail: fmt.Sprintf("revision %d: %s", next.Revision, cmp.Or(string(next.Phase), "through"))}))
	return lifecycle.Waitf(v1alpha1.ChangingKeysReason, "its keys have just changed").Poll(lifecycle.PollInterval / 10)
}

// prepareFor does all that has to hold before the next phase is stored. Each step may be done again.
func prepareFor(ctx context.Context, s *scope, now, next bootstrap.Keyring, machines []*v1alpha1.Machine) error {
	if next.Rotating() {
		selfHosted, err := s.SelfHosted(ctx, s.Object)
		if err = cmp.Or(err, CheckRotation(ctx, s.Live, s.Object, machines, selfHosted)); err != nil {
			return err
		}
	}
	// The plane's own backup goes with the snapshot, so it is never more than one phase behind the machines.
	if next.Phase != "" {
		if err := awaitSnapshot(ctx, s, v1alpha1.RotationTrigger, "phase "+string(next.Phase)+" of its keys"); err != nil {
			return err
		}
	}
	api, err := s.Workload(ctx, s.Object)
	switch {
	case err != nil:
	case now.Phase == v1alpha1.SwitchingPhase && now.Writing > 0:
		wanted, stop := s.WhileWanted(ctx)
		defer stop()
		if err := api.RewriteSecrets(wanted); err != nil {
			return lifecycle.Waitf(v1alpha1.ChangingKeysReason, "its Secrets cannot all be encrypted with the new key: %v", err).
				WithFix("it is tried again by itself. If this lasts, mend or remove the admission webhook that stands in the way.")
		}
	case now.Phase == v1alpha1.DroppingPhase:
		if err = api.ForgetAuthorities(ctx); err == nil {
			err = replacePairs(ctx, s, now.Signing)
		}
	}
	return err
}

// replacePairs puts new key pairs in their own Secrets, where they are read again once the rotation is through.
func replacePairs(ctx context.Context, s *scope, pairs bootstrap.PKI) error {
	for _, purpose := range bootstrap.Purposes {
		secret, err := secrets.Get(ctx, s.Live, s.Object, secrets.KeyPairName(s.Object, purpose))
		if secret == nil || !secrets.MadeFor(secret, s.Object) {
			return cmp.Or(err, fmt.Errorf("the Secret %s is no longer the cluster's", secrets.KeyPairName(s.Object, purpose)))
		}
		secret.Data = map[string][]byte{corev1.TLSCertKey: pairs[purpose].Cert, corev1.TLSPrivateKeyKey: pairs[purpose].Key}
		if err := s.Client.Update(ctx, secret); err != nil {
			return err
		}
	}
	return nil
}

// CheckRotation returns a *lifecycle.Wait for a cluster whose key pairs cannot be rotated.
func CheckRotation(ctx context.Context, live client.Reader, cluster *v1alpha1.Cluster, machines []*v1alpha1.Machine, selfHosted bool) error {
	const reason = v1alpha1.RotationRefusedReason
	if selfHosted {
		return lifecycle.Waitf(reason, "a cluster that manages itself cannot rotate the keys that its controllers rely on").
			WithFix("slipway move %s%s --to embedded", cluster.Name, lifecycle.NamespaceFlag(cluster))
	}
	for _, machine := range machines {
		if machine.Spec.Bootstrap.DataSecretName != "" {
			return lifecycle.Waitf(reason, "machine %s has user data of your own, which would not follow new keys", machine.Name).WithFix("remove its bootstrap.dataSecretName, or spec.rotation.")
		} else if controlplane.HasTheEndpoint(cluster, machine) {
			return lifecycle.Waitf(reason, "the cluster's API has the address of machine %s, which therefore cannot be replaced", machine.Name).WithFix("remove spec.rotation.")
		}
	}
	for _, purpose := range bootstrap.Purposes {
		secret, err := secrets.Get(ctx, live, cluster, secrets.KeyPairName(cluster, purpose))
		if err != nil {
			return err
		} else if secret != nil && !secrets.MadeFor(secret, cluster) {
			return lifecycle.Waitf(reason, "Secret %s is yours, and Slipway never overwrites a Secret that it did not make", secret.Name).
				WithFix("remove spec.rotation, or hand the Secret over: kubectl label secret %s%s %s=%s", secret.Name, lifecycle.NamespaceFlag(cluster), v1alpha1.MadeForLabel, cluster.Status.Ledger.Owner)
		}
	}
	return nil
}

// roll has the machines replaced that lack a phase: the control plane's, and then the workers.
func roll(ctx context.Context, s *scope, keyring bootstrap.Keyring, machines []*v1alpha1.Machine) error {
	var controlPlanes, workers []*v1alpha1.Machine
	for _, machine := range machines {
		// One that has no revision and no host yet will get today's.
		switch has := machine.Annotations[v1alpha1.KeysAnnotation]; {
		case has == family.KeysRevision(keyring.Revision) || has == "" && !provider.HostAttempted(&machine.Status.Ledger) && !machine.IsControlPlane():
		case machine.IsControlPlane():
			controlPlanes = append(controlPlanes, machine)
		case keyring.RollsWorkers:
			workers = append(workers, machine)
		}
	}
	behind := controlPlanes
	if behind == nil {
		// The workers that are made from now on go by this.
		behind, s.Object.Status.Keys.ControlPlaneRevision = workers, keyring.Revision
	}
	if behind == nil {
		return nil
	}
	if err := s.Save(ctx); err != nil {
		return err
	}
	wait := lifecycle.Waitf(v1alpha1.ChangingKeysReason, "its keys are in phase %s, for which Machine %s is to be replaced", keyring.Phase,
		lifecycle.Listing(family.Names(behind, all))).Poll(5 * lifecycle.PollInterval)
	seen := map[string]bool{}
	for _, machine := range behind {
		key := machine.Labels[v1alpha1.DeploymentNameLabel] + "/" + machine.Labels[v1alpha1.TemplateHashLabel]
		if machine.DeletionTimestamp != nil || seen[key] {
			continue
		}
		seen[key] = true
		fix, err := restartParent(ctx, s, machine)
		if err != nil {
			return err
		}
		wait.Fix = cmp.Or(wait.Fix, fix)
	}
	return wait
}

// restartParent has a machine replaced, unless that is under way. If no parent will do it, it says what the user can do.
func restartParent(ctx context.Context, s *scope, machine *v1alpha1.Machine) (fix string, err error) {
	hash, now := machine.Labels[v1alpha1.TemplateHashLabel], new(metav1.NewMicroTime(s.Clock.Now()))
	if machine.IsControlPlane() {
		var parent v1alpha1.ControlPlane
		if err = s.Live.Get(ctx, client.ObjectKeyFromObject(s.Object), &parent); err == nil && controlplane.Template(&parent).Metadata.Labels[v1alpha1.TemplateHashLabel] == hash {
			err = s.Patch(ctx, &parent, func() { parent.Spec.RestartedAt = now })
		}
		return "", err
	}
	var parent v1alpha1.MachineDeployment
	name := machine.Labels[v1alpha1.DeploymentNameLabel]
	if name != "" {
		err = s.Live.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: name}, &parent)
	}
	if name == "" || apierrors.IsNotFound(err) || metav1.GetControllerOfNoCopy(machine) == nil {
		return fmt.Sprintf("replace it, since no MachineDeployment does: slipway delete machine %s%s", machine.Name, lifecycle.NamespaceFlag(machine)), nil
	}
	if err == nil && machinedeployment.TemplateHash(&parent) == hash {
		err = s.Patch(ctx, &parent, func() { parent.Spec.RestartedAt = now })
	}
	return "", err
}
