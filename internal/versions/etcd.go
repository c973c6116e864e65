package versions

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"

	"slipway.dev/slipway/api/v1alpha1"
)

// EtcdTag returns the tag that kubeadm is given for a release, or "" to leave that to it. Chosen is the user's.
func EtcdTag(release v1alpha1.Version, chosen string) string {
	if row := Of(release); chosen == "" && row.PinEtcd && row.Minor == release.Minor() {
		return row.Etcd
	}
	return chosen
}

// EtcdObstacle is why a member of one version of etcd may not join those of another.
type EtcdObstacle struct {
	// Target is the tag of the new member.
	Target string
	// First is the version that the others need first, and Via a tag that has it. They are empty for a downgrade.
	First, Via string
}

// CheckEtcd returns nil if a machine of a release may join a member that reports a version. Chosen is the user's tag.
func CheckEtcd(running string, release v1alpha1.Version, chosen string) *EtcdObstacle {
	target := cmp.Or(chosen, Of(release).Etcd)
	from, fromErr := version.ParseGeneric(running)
	to, toErr := version.ParseGeneric(target)
	if fromErr != nil || toErr != nil { // A member that is silent holds the step up by other rules.
		return nil
	}
	first := table().EtcdUpgrades[fmt.Sprintf("%d.%d", to.Major(), to.Minor())]
	switch {
	case from.Minor() > to.Minor() && chosen != "":
		return &EtcdObstacle{Target: target}
	case from.Minor() < to.Minor() && first != "" && !from.AtLeast(version.MustParseGeneric(first)):
		return &EtcdObstacle{Target: target, First: first, Via: newestEtcd(to.Minor() - 1)}
	}
	return nil
}

func newestEtcd(minor uint) (tag string) {
	for _, row := range All() {
		if version.MustParseGeneric(row.Etcd).Minor() == minor {
			tag = row.Etcd
		}
	}
	return tag
}
