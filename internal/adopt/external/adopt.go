// Package external takes over a cluster that another tool made, and hands it back.
//
// An adoption goes through these states, and each run decides from what it finds, so it finishes one that was cut short:
//
//	          Cluster API       plane    cloud
//	claimed   paused, adopting  none     untouched
//	stored    paused, adopting  inert    untouched
//	tagged    paused, adopting  inert    tagged
//	active    paused, adopting  held     tagged
//	done      paused, adopted   held     tagged
//
// An undo goes back the same way, with Cluster API's objects marked as returning before the plane's go.
package external

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/capi"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/provider"
)

// Adoption is one cluster on its way from another tool to a plane.
type Adoption struct {
	Plane move.Plane
	// API is the plane's.
	API       client.Reader
	Providers provider.Registry
	Catalog   provider.Catalog
	// Cluster is its name in the plane.
	Cluster client.ObjectKey
	// Source is nil for a cluster that Cluster API does not have. Settings then say where it is, and Name what it is called there.
	Source   *capi.Live
	Settings v1alpha1.ClusterProvider
	Name     string
	// Secret names credentials in the plane, to use in place of the source's. With none of either, OwnSecret may return the user's.
	Secret    string
	OwnSecret func(providerName string) (*corev1.Secret, error)
	// Accept has the names of the losses that the user accepts.
	Accept []string
	// Say is told of each step.
	Say func(format string, args ...any)
}

// The losses that are not about a setting.
const (
	deleteOnly       = "delete-only"
	unconfirmedPause = "unconfirmed-pause"
)

// Unfinished is a failure after the first change. The same command goes on from there.
type Unfinished struct{ Err error }

func (u Unfinished) Error() string { return u.Err.Error() }

func (u Unfinished) Unwrap() error { return u.Err }

// claim names the plane and the object that a source's cluster goes to.
func (a Adoption) claim() string { return a.Plane.ID + "/" + a.Cluster.String() }

// Adopted returns the cluster if the plane has taken it up already. It then only has to Confirm that.
func (a Adoption) Adopted(ctx context.Context) (*v1alpha1.Cluster, error) {
	cluster, err := a.Plane.Cluster(ctx, a.Cluster)
	switch {
	case cluster == nil || cluster.Holder().Plane == v1alpha1.AdoptionHolder && cluster.DeletionTimestamp == nil:
		return nil, err
	case cluster.Status.Ledger.Adoption == nil && cluster.Holder().Plane != v1alpha1.AdoptionHolder:
		return nil, fmt.Errorf("%s has a cluster %s already, which was not adopted: choose another name, and give the source's with --source", a.Plane.Name, cluster.Name)
	case move.Releasing(cluster) || cluster.Holder().Plane == v1alpha1.AdoptionHolder:
		return nil, fmt.Errorf("cluster %s is being handed back: run this with --undo to finish that", cluster.Name)
	}
	return cluster, a.checkIsSource(ctx, cluster)
}

// checkIsSource refuses a cluster of the plane that is not the one which the flags describe.
func (a Adoption) checkIsSource(ctx context.Context, cluster *v1alpha1.Cluster) error {
	from := cluster.Status.Ledger.Adoption
	if from == nil { // Its status is the next thing to be stored.
		return nil
	}
	same := cluster.Spec.Provider.Name() == a.Settings.Name() && cluster.Spec.Provider.Access().Region == a.Settings.Access().Region && !strings.HasPrefix(from.From, capi.From)
	if a.Source != nil {
		origin, err := a.Source.Origin(ctx)
		if err != nil {
			return err
		}
		same = (&provider.Survey{Origin: origin}).ID("") == v1alpha1.ClaimedID(cluster)
	}
	if !same {
		return fmt.Errorf("cluster %s was adopted from %s, which is not what these flags name", cluster.Name, from.From)
	}
	return nil
}

// Plan works out the adoption, and changes nothing.
func (a Adoption) Plan(ctx context.Context) (*Plan, error) {
	survey, err := a.readSource(ctx)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Survey: survey, accepted: a.Accept}
	if plan.adopter, err = a.open(ctx, survey); err != nil {
		return nil, err
	}
	var account string
	if identify := plan.adopter.Cloud().Account; identify != nil {
		if account, err = identify(ctx); err != nil {
			return nil, provider.WithFix(err)
		}
	}
	if err := plan.adopter.Survey(ctx, survey); err != nil {
		return nil, provider.WithFix(err)
	}
	if err := plan.assemble(a.Catalog, account); err != nil {
		return nil, err
	}
	if err := a.checkUnclaimed(ctx, plan); err != nil {
		return nil, err
	}
	return plan, move.CheckAdmission(ctx, a.Plane, plan.Bundle)
}

func (a Adoption) readSource(ctx context.Context) (survey *provider.Survey, err error) {
	if a.Source == nil {
		survey = &provider.Survey{Name: a.Name, Cluster: &v1alpha1.Cluster{Spec: v1alpha1.ClusterSpec{Provider: *a.Settings.DeepCopy()}}}
	} else if err := a.Source.CheckClaim(ctx, a.claim()); err != nil {
		return nil, err
	} else if survey, err = a.Source.Read(ctx); err != nil {
		return nil, err
	}
	survey.Cluster.Namespace, survey.Cluster.Name = a.Cluster.Namespace, a.Cluster.Name
	return survey, nil
}

// open returns the cluster's provider, with its credentials.
func (a Adoption) open(ctx context.Context, survey *provider.Survey) (provider.Adopter, error) {
	if err := a.chooseCredentials(survey); err != nil {
		return nil, err
	}
	settings := survey.Cluster.Spec.Provider
	return a.adopter(ctx, &v1alpha1.Ledger{Provider: settings.Name(), Access: settings.Access()}, survey.Secrets)
}

func (a Adoption) chooseCredentials(survey *provider.Survey) error {
	settings := survey.Cluster.Spec.Provider
	named := func(secret *corev1.Secret) bool { return secret.Name == settings.Access().SecretName }
	if a.Secret != "" {
		survey.Secrets = slices.DeleteFunc(survey.Secrets, named)
		settings.UseSecret(a.Secret)
	} else if !slices.ContainsFunc(survey.Secrets, named) && a.OwnSecret != nil {
		own, err := a.OwnSecret(settings.Name())
		if err != nil {
			return err
		}
		if own != nil {
			own.Name, own.Annotations = a.Cluster.Name+"-credentials", map[string]string{v1alpha1.GoesWithAnnotation: a.Cluster.Name}
			survey.Secrets = append(survey.Secrets, own)
			settings.UseSecret(own.Name)
		}
	}
	return nil
}

// connect takes its Secret from among some that are not stored yet, or else from the plane.
func (a Adoption) connect(ctx context.Context, ledger *v1alpha1.Ledger, coming []*corev1.Secret) (provider.Provider, error) {
	chosen, _, err := a.Providers.Open(ctx, a.API, a.Cluster.Namespace, ledger)
	if i := slices.IndexFunc(coming, func(secret *corev1.Secret) bool { return secret.Name == ledger.Access.SecretName }); i >= 0 {
		if connector, connects := a.Providers[ledger.Provider].(provider.Connector); connects {
			chosen = connector.Connect(provider.Credentials{Access: ledger.Access, Secret: coming[i], Namespace: a.Cluster.Namespace})
		}
	}
	return chosen, err
}

func (a Adoption) adopter(ctx context.Context, ledger *v1alpha1.Ledger, coming []*corev1.Secret) (provider.Adopter, error) {
	chosen, err := a.connect(ctx, ledger, coming)
	adopter, adopts := chosen.(provider.Adopter)
	if err == nil && !adopts {
		err = fmt.Errorf("no other tool makes clusters on the provider %s, so there is none to adopt", ledger.Provider)
	}
	return adopter, err
}

// checkUnclaimed refuses a cluster that is Slipway's already: under another name, or in another plane.
func (a Adoption) checkUnclaimed(ctx context.Context, plan *Plan) error {
	cluster := plan.Bundle.Cluster
	id := cluster.Status.Ledger.Owner
	var all v1alpha1.ClusterList
	if err := a.API.List(ctx, &all); err != nil {
		return err
	}
	for _, other := range all.Items {
		if otherID := v1alpha1.ClaimedID(&other); client.ObjectKeyFromObject(&other) != a.Cluster && (otherID == id || slices.Contains(plan.Owners, otherID)) {
			return fmt.Errorf("%s has this cluster already, as %s/%s", a.Plane.Name, other.Namespace, other.Name)
		}
	}
	const advice = "If the plane that had it is lost: slipway adopt NAME --id %s --cluster-kubeconfig FILE"
	for _, owner := range plan.Owners {
		if owner != id {
			return fmt.Errorf("some of its resources are those of Slipway's cluster %s. "+advice, owner, owner)
		}
	}
	text, err := plan.adopter.ReadMark(ctx, cluster)
	if holder := provider.ParseMark(text).Holder.Plane; holder != "" {
		return fmt.Errorf("plane %s has adopted this cluster already. "+advice, holder, id)
	}
	if engine.ClassOf(err) == v1alpha1.Denied {
		return nil
	}
	return err
}

// Run carries a plan out, and returns it as it was once the source stood still.
func (a Adoption) Run(ctx context.Context, plan *Plan) (*Plan, error) {
	if err := plan.Check(); err != nil {
		return nil, err
	}
	plan, err := a.proceed(ctx, plan)
	if err != nil {
		return nil, Unfinished{Err: err}
	}
	return plan, nil
}

func (a Adoption) proceed(ctx context.Context, plan *Plan) (_ *Plan, err error) {
	if a.Source != nil {
		a.Say("Pausing the cluster in Cluster API.")
		if err := a.Source.Pause(ctx, a.claim()); err != nil {
			return nil, err
		}
		if !slices.Contains(a.Accept, unconfirmedPause) {
			if err := a.Source.AwaitPaused(ctx); err != nil {
				return nil, fmt.Errorf("%w. If those controllers do not run, add --accept %s", err, unconfirmedPause)
			}
		}
		// Cluster API may have made or deleted more until now.
		if plan, err = a.Plan(ctx); err != nil {
			return nil, err
		}
		if err := plan.Check(); err != nil {
			return nil, err
		}
	}
	a.Say("Storing the cluster in %s, and tagging its resources.", a.Plane.Name)
	if err := move.Admit(ctx, a.Plane, plan.Bundle, func(ctx context.Context) error { return a.tag(ctx, plan) }); err != nil {
		return nil, err
	}
	return plan, a.Confirm(ctx)
}

// tag goes on without the right to, if the cluster is only to be deleted: the ledger has the IDs.
func (a Adoption) tag(ctx context.Context, plan *Plan) error {
	ledger := &plan.Bundle.Cluster.Status.Ledger
	err := plan.adopter.Tag(ctx, ledger, "")
	if ledger.DeleteOnly() && engine.ClassOf(err) == v1alpha1.Denied {
		a.Say("Warning: not all of it is tagged, so slipway sweep would not find all: %v", err)
		return nil
	}
	for _, machine := range plan.Bundle.Machines {
		if err == nil {
			err = plan.adopter.Tag(ctx, &machine.Status.Ledger, provider.PlacementOf(machine).String())
		}
	}
	return provider.WithFix(err)
}

// Confirm records in the source that the plane has the cluster.
func (a Adoption) Confirm(ctx context.Context) error {
	if a.Source == nil {
		return nil
	}
	return a.Source.SetState(ctx, capi.Adopted)
}

// Check refuses a plan with losses that the user has not accepted.
func (p *Plan) Check() error {
	var names []string
	for _, loss := range p.Losses {
		if !slices.Contains(p.accepted, loss.Name) && !slices.Contains(names, loss.Name) {
			names = append(names, loss.Name)
		}
	}
	if names == nil {
		return nil
	}
	return errors.New("the adoption would change the cluster.\n" + p.lossReport() + "Correct that first, or go on without it by adding: --accept " + strings.Join(names, ","))
}
