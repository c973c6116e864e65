package family

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider"
)

// Blueprint is all that can only change by replacing a machine. Its hash is
// stored in labels, so a new field must leave the JSON of old values as it was.
type Blueprint struct {
	Version              v1alpha1.Version              `json:"version,omitempty"`
	Provider             *v1alpha1.MachineProvider     `json:"provider,omitempty"`
	FailureDomain        string                        `json:"failureDomain,omitempty"`
	Bootstrap            v1alpha1.Bootstrap            `json:"bootstrap,omitzero"`
	ClusterConfiguration v1alpha1.ClusterConfiguration `json:"clusterConfiguration,omitzero"`
	RestartedAt          *metav1.MicroTime             `json:"restartedAt,omitempty"`
	Access               v1alpha1.APIAccess            `json:"access,omitzero"`
}

// BlueprintOf returns the blueprint of a machine's spec.
func BlueprintOf(spec *v1alpha1.MachineSpec) Blueprint {
	return Blueprint{Version: spec.Version, Provider: spec.Provider, FailureDomain: spec.FailureDomain, Bootstrap: spec.Bootstrap}
}

// Hash returns the value of the template-hash label.
func (b Blueprint) Hash() string {
	encoded, _ := json.Marshal(b) // All of it came from JSON.
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:5])
}

// NewMachine returns a child of parent, in the failure domain that is least crowded, and counts it there.
func NewMachine(env *lifecycle.Env, parent v1alpha1.Object, prefix string, template *v1alpha1.MachineTemplate, cluster *v1alpha1.Cluster, crowding map[string]int) *v1alpha1.Machine {
	const maxPrefix = 57
	name := strings.TrimRight(prefix[:min(len(prefix), maxPrefix)], "-") + "-" + env.RandomText(5)
	machine := &v1alpha1.Machine{ObjectMeta: ChildMeta(parent, name, template.Metadata.Labels), Spec: *template.Spec.DeepCopy()}
	machine.Labels, machine.Annotations = metadataFrom(template.Metadata, &machine.ObjectMeta)
	if machine.Spec.FailureDomain == "" && cluster != nil && len(cluster.Status.FailureDomains) > 0 {
		machine.Spec.FailureDomain = slices.MinFunc(cluster.Status.FailureDomains, func(a, b string) int { return cmp.Compare(crowding[a], crowding[b]) })
		if failed := env.SwapFailedDomain(parent, ""); failed != "" {
			machine.Spec.FailureDomain = NextDomain(cluster, failed)
		}
	}
	crowding[machine.Spec.FailureDomain]++
	return machine
}

// NoteFailedDomain sends a parent's next machine elsewhere, if this one's host broke before it had joined: its zone may be full.
func NoteFailedDomain(env *lifecycle.Env, parent v1alpha1.Object, machine *v1alpha1.Machine) {
	if HostLost(machine) && machine.Status.NodeRef == nil {
		env.SwapFailedDomain(parent, machine.Spec.FailureDomain)
	}
}

// NextDomain goes round a cluster's failure domains, so that each gets its turn. With none named, a provider takes the first.
func NextDomain(cluster *v1alpha1.Cluster, after string) string {
	domains := cluster.Status.FailureDomains
	return domains[(max(slices.Index(domains, after), 0)+1)%len(domains)]
}

// Crowding counts machines by failure domain.
func Crowding(machines []*v1alpha1.Machine) map[string]int {
	crowding := map[string]int{}
	for _, machine := range machines {
		crowding[machine.Spec.FailureDomain]++
	}
	return crowding
}

// CopyInPlaceSettings copies the settings that can change without replacing a machine.
func CopyInPlaceSettings(to, from *v1alpha1.MachineSettings) {
	to.NodeLabels, to.Taints, to.Deletion, to.HealthCheck = from.NodeLabels, from.Taints, from.Deletion, from.HealthCheck
}

// SyncInPlace gives machines their template's metadata and in-place settings.
// Those being deleted get them too, so that a drain can be given a timeout.
func SyncInPlace(ctx context.Context, env *lifecycle.Env, machines []*v1alpha1.Machine, template *v1alpha1.MachineTemplate) error {
	for _, machine := range machines {
		settings := machine.Spec.MachineSettings
		CopyInPlaceSettings(&settings, &template.Spec.MachineSettings)
		labels, annotations := metadataFrom(template.Metadata, &machine.ObjectMeta)
		if maps.Equal(labels, machine.Labels) && maps.Equal(annotations, machine.Annotations) && lifecycle.Same(settings, machine.Spec.MachineSettings) {
			continue
		}
		err := env.Patch(ctx, machine, func() {
			machine.Labels, machine.Annotations, machine.Spec.MachineSettings = labels, annotations, settings
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Split returns the machines that stay, and those that are being deleted.
func Split(machines []*v1alpha1.Machine) (active, leaving []*v1alpha1.Machine) {
	for _, machine := range machines {
		if machine.DeletionTimestamp == nil {
			active = append(active, machine)
		} else {
			leaving = append(leaving, machine)
		}
	}
	return active, leaving
}

// Count returns the status counts of some machines.
func Count(machines []*v1alpha1.Machine, upToDate func(*v1alpha1.Machine) bool) (counts v1alpha1.ReplicaCounts) {
	for _, machine := range machines {
		if machine.DeletionTimestamp != nil {
			counts.TerminatingReplicas++
			continue
		}
		counts.Replicas++
		if Ready(machine) {
			counts.ReadyReplicas++
		}
		if upToDate(machine) {
			counts.UpToDateReplicas++
		}
	}
	return counts
}

// Ready reports whether a machine was ready when last seen. An edit in place does not change that.
func Ready(machine *v1alpha1.Machine) bool {
	return meta.IsStatusConditionTrue(machine.Status.Conditions, v1alpha1.ReadyCondition)
}

// Unhealthy reports whether a machine should be replaced.
func Unhealthy(machine *v1alpha1.Machine) bool {
	return meta.IsStatusConditionFalse(machine.Status.Conditions, v1alpha1.HealthyCondition)
}

// HostEnding reports whether a machine's cloud has given notice that it takes the host back.
func HostEnding(machine *v1alpha1.Machine) bool {
	healthy := meta.FindStatusCondition(machine.Status.Conditions, v1alpha1.HealthyCondition)
	return healthy != nil && healthy.Reason == v1alpha1.HostEndingReason
}

// HostLost reports whether a machine's host has vanished or broken.
func HostLost(machine *v1alpha1.Machine) bool {
	host := machine.Status.Ledger.Entry(provider.HostKey)
	return host != nil && host.Problem != nil && host.Problem.Class == v1alpha1.Lost
}

// KeysRevision returns the value of a machine's KeysAnnotation. A cluster that has no keyring has none.
func KeysRevision(revision int32) string {
	if revision == 0 {
		return ""
	}
	return strconv.Itoa(int(revision))
}

// Marked reports whether the user, or an autoscaler, wants a machine to be the next to go.
func Marked(machine *v1alpha1.Machine) bool {
	_, ours := machine.Annotations[v1alpha1.DeleteMachineAnnotation]
	_, clusterAPIs := machine.Annotations["cluster.x-k8s.io/delete-machine"]
	return ours || clusterAPIs
}

// TrueFirst orders true before false.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// Names returns the names of the machines that are chosen.
func Names(machines []*v1alpha1.Machine, chosen func(*v1alpha1.Machine) bool) (names []string) {
	for _, machine := range machines {
		if chosen(machine) {
			names = append(names, machine.Name)
		}
	}
	return names
}

// AwaitMachines waits until a number of machines are ready, and no others are left.
func AwaitMachines(machines []*v1alpha1.Machine, wanted int) error {
	active, leaving := Split(machines)
	if names := Names(active, func(m *v1alpha1.Machine) bool { return !Ready(m) }); names != nil || len(active) < wanted {
		return lifecycle.Waitf(v1alpha1.MachinesNotReadyReason, "%d of %d machines are ready", len(active)-len(names), wanted)
	}
	if names := Names(leaving, func(*v1alpha1.Machine) bool { return true }); names != nil {
		return lifecycle.Waitf(v1alpha1.MachinesDeletingReason, "Machine %s must go first", lifecycle.Listing(names))
	}
	if len(active) > wanted {
		return lifecycle.Waitf(v1alpha1.MachinesProtectedReason, "it should shrink by %d, but its machines are protected", len(active)-wanted).
			WithFix("remove annotation %s from Machine %s.", v1alpha1.ProtectAnnotation, lifecycle.Listing(Names(active, func(m *v1alpha1.Machine) bool { return v1alpha1.Protected(m) })))
	}
	return nil
}

// Failed reports whether a machine that is not on its way out is unhealthy, or has had its bootstrap fail.
func Failed(machine *v1alpha1.Machine) bool {
	conditions := machine.Status.Conditions
	return machine.DeletionTimestamp == nil &&
		(meta.IsStatusConditionFalse(conditions, v1alpha1.HealthyCondition) || meta.IsStatusConditionFalse(conditions, v1alpha1.BootstrappedCondition))
}
