package cluster

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/workload"
)

// installTimeout limits how long the user's add-ons can hold up the rest of a reconcile.
const installTimeout = time.Minute

// ensureAddons waits for no node, since a node may be waiting for its pod network.
func ensureAddons(ctx context.Context, s *scope, revisionKey []byte, offered *catalog) error {
	if !s.Object.Status.Initialized {
		return nil
	}
	return cmp.Or(ensureProviderAddons(ctx, s, revisionKey), ensureSelectedAddons(ctx, s, offered))
}

// ensureProviderAddons installs the provider's pod network and cloud drivers, and again whenever they change.
func ensureProviderAddons(ctx context.Context, s *scope, revisionKey []byte) error {
	cluster := s.Object
	chosen, err := s.Provider(ctx)
	if err != nil {
		return err
	}
	text := chosen.ClusterInfo(cluster).Addons
	// The manifests may hold a password, which a plain hash would let readers of the status guess at.
	hash := hmac.New(sha256.New, revisionKey)
	hash.Write(text)
	revision := fmt.Sprintf("%.8x", hash.Sum(nil))
	if text == nil || cluster.Status.Addons == revision {
		return nil
	}
	manifests, err := workload.ParseManifests("the provider's manifests", text)
	if err != nil {
		return err
	}
	api, err := s.Workload(ctx, cluster)
	if err == nil {
		err = api.Install(ctx, "slipway", manifests)
	}
	if err != nil {
		return lifecycle.Waitf(v1alpha1.InstallingAddonsReason, "its pod network and cloud drivers are not installed yet: %v", err).Poll(2 * lifecycle.PollInterval)
	}
	cluster.Status.Addons = revision
	return nil
}

// ensureSelectedAddons applies each of the user's add-ons that selects the cluster, and again whenever it changes.
func ensureSelectedAddons(ctx context.Context, s *scope, offered *catalog) error {
	cluster := s.Object
	listed, err := offered.lookUp(ctx, s)
	if err != nil {
		return lifecycle.Waitf(v1alpha1.InstallingAddonsReason, "the add-ons of its namespace cannot be listed: %v", err)
	}
	// What has failed is tried once for each new list, and never ahead of a change to the spec.
	retry := cluster.Status.ObservedGeneration == cluster.Generation && listed.firstLookBy(cluster)

	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	var outcomes []v1alpha1.AddonStatus
	var api workload.Cluster
	var unreachable error
	for _, addon := range listed.addons {
		if !addon.concerns(cluster) {
			continue
		}
		var last v1alpha1.AddonStatus
		if i := slices.IndexFunc(cluster.Status.SelectedAddons, func(known v1alpha1.AddonStatus) bool { return known.Name == addon.name }); i >= 0 {
			last = cluster.Status.SelectedAddons[i]
		}
		due := last.Revision != addon.revision || last.Problem != "" && retry
		if due && api == nil && unreachable == nil {
			api, unreachable = reach(ctx, s)
		}
		if due && unreachable == nil {
			last = install(ctx, s, api, addon)
		}
		if last.Name != "" {
			outcomes = append(outcomes, last)
		}
	}
	cluster.Status.SelectedAddons = outcomes
	if unreachable != nil {
		return lifecycle.Waitf(v1alpha1.InstallingAddonsReason, "its add-ons wait for its API: %v", unreachable).Poll(2 * lifecycle.PollInterval)
	}
	return explainAddons(outcomes)
}

func reach(ctx context.Context, s *scope) (workload.Cluster, error) {
	api, err := s.Workload(ctx, s.Object)
	if err != nil {
		return nil, err
	}
	return api, api.Ping(ctx)
}

func install(ctx context.Context, s *scope, api workload.Cluster, addon *Addon) v1alpha1.AddonStatus {
	outcome := v1alpha1.AddonStatus{Name: addon.name, Revision: addon.revision}
	manifests, err := addon.Manifests()
	if err == nil {
		err = addon.discreetly(api.Install(ctx, addon.fieldManager(), manifests))
	}
	if err != nil {
		const maxProblem = 512
		outcome.Problem = strings.ToValidUTF8(err.Error()[:min(len(err.Error()), maxProblem)], "")
	} else {
		s.Note(s.Object, "AddonApplied", "Applied add-on %s.", addon.name)
	}
	return outcome
}

func explainAddons(outcomes []v1alpha1.AddonStatus) error {
	var problems []string
	fix := "correct the add-on. It is tried again by itself, and the machines do not wait for it."
	for _, outcome := range outcomes {
		if outcome.Problem != "" {
			problems = append(problems, fmt.Sprintf("add-on %s: %s", outcome.Name, outcome.Problem))
		}
	}
	if problems == nil {
		return nil
	}
	if slices.ContainsFunc(outcomes, func(s v1alpha1.AddonStatus) bool { return s.Problem != "" && strings.HasPrefix(s.Name, secretPrefix) }) {
		fix += "\nThe details could quote a Secret. To see them, give its manifests to: kubectl apply --server-side --dry-run=server"
	}
	const shown = 5 // The status has them all.
	return lifecycle.Waitf(v1alpha1.AddonFailedReason, "%s", strings.Join(problems[:min(len(problems), shown)], "; ")).WithFix("%s", fix)
}
