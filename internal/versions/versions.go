// Package versions is the one table of what Slipway knows of each minor version of Kubernetes.
package versions

import (
	"cmp"
	_ "embed"
	"fmt"
	"sync"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
)

//go:embed minors.yaml
var source []byte

// Minor is a row of the table.
type Minor struct {
	Minor int `json:"minor"`
	// Patch is the release that stands for it.
	Patch v1alpha1.Version `json:"patch"`
	// SupportedUntil is when the Kubernetes project stops patching it.
	SupportedUntil Date `json:"supportedUntil"`
	// StandardSupport has, by provider, when a cloud that runs the control plane begins to charge more for it.
	StandardSupport map[string]Date `json:"standardSupport"`
	Runtime         Runtime         `json:"runtime"`
	// RunsOnOldRuntime is true if it still works with the containerd 1 of a distribution.
	RunsOnOldRuntime bool `json:"runsOnOldRuntime"`
	// RunsOnCgroupV1 is true if its kubelet starts on such a host without being told to.
	RunsOnCgroupV1 bool `json:"runsOnCgroupV1"`
	// Etcd and CoreDNS are the tags that its kubeadm names. With PinEtcd, kubeadm is given this one instead.
	Etcd    string `json:"etcd"`
	PinEtcd bool   `json:"pinEtcd"`
	CoreDNS string `json:"coreDNS"`
	// Tags has those of the add-ons' images, by their path in Kubernetes' registry.
	Tags map[string]string `json:"tags"`
}

// Runtime has the releases that a node gets, unless it has a containerd that will do.
type Runtime struct {
	Containerd string `json:"containerd"`
	Runc       string `json:"runc"`
	CNIPlugins string `json:"cniPlugins"`
}

// Date is written as 2006-01-02, and so sorts as text.
type Date string

func (d Date) passed(now time.Time) bool { return d != "" && d < Date(now.UTC().Format(time.DateOnly)) }

type document struct {
	Default          int               `json:"default"`
	OldestContainerd string            `json:"oldestContainerd"`
	Minors           []Minor           `json:"minors"`
	EtcdUpgrades     map[string]string `json:"etcdUpgrades"`
}

var table = sync.OnceValue(func() (parsed document) {
	utilruntime.Must(yaml.UnmarshalStrict(source, &parsed))
	return parsed
})

// All returns the rows, the oldest first.
func All() []Minor { return table().Minors }

// Of returns the row of a release. One that is newer than all gets the newest, and the empty one the oldest.
func Of(release v1alpha1.Version) Minor {
	all := All()
	return all[min(max(release.Minor()-all[0].Minor, 0), len(all)-1)]
}

// Default returns the release of a new cluster that names none.
func Default() v1alpha1.Version { return All()[table().Default-All()[0].Minor].Patch }

// Image returns the add-on's image that goes with the minor version.
func (m Minor) Image(path string) string { return "registry.k8s.io/" + path + ":" + m.Tags[path] }

// OldestContainerd returns the oldest release that a host may keep, such as 2.2.
func OldestContainerd() string { return table().OldestContainerd }

// SupportedContainerd reports whether a host may keep a containerd that reports this version.
func SupportedContainerd(reported string) bool {
	parsed, err := version.ParseGeneric(reported)
	return err == nil && parsed.AtLeast(version.MustParseGeneric(OldestContainerd()))
}

// EndOfSupport returns the day on which a release's support on a provider ends, or the zero time if that is not known.
func EndOfSupport(release v1alpha1.Version, provider string) (end time.Time) {
	if row := Of(release); row.Minor == release.Minor() {
		end, _ = time.Parse(time.DateOnly, string(cmp.Or(row.StandardSupport[provider], row.SupportedUntil))) // A test reads the table.
	}
	return end
}

// Warning says what is wrong with running a release on a provider today, or is empty.
func Warning(release v1alpha1.Version, provider string, now time.Time) string {
	row := Of(release)
	switch standard := row.StandardSupport[provider]; {
	case row.Minor != release.Minor():
		return fmt.Sprintf("this Slipway does not know Kubernetes 1.%d, and sets it up as it does 1.%d: check the version, or use a newer Slipway", release.Minor(), row.Minor)
	case standard.passed(now):
		return fmt.Sprintf("Kubernetes 1.%d left the standard support of %s on %s, so its control plane costs six times as much: go to 1.%d or later", row.Minor, provider, standard, row.Minor+1)
	case standard == "" && row.SupportedUntil.passed(now):
		return fmt.Sprintf("Kubernetes 1.%d has had no security fixes since %s: go to a later minor version", row.Minor, row.SupportedUntil)
	}
	return ""
}
