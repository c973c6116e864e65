package cluster

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/versions"
)

// Ending is a date that a cluster runs up against.
type Ending struct {
	// Of is one of the constants below.
	Of string    `json:"of"`
	At time.Time `json:"at"`
}

// What can end.
const (
	Lifetime       = "lifetime"
	Certificates   = "certificates"
	VersionSupport = "versionSupport"
	Authorities    = "authorities"
)

// AuthorityNotice is how long before a certificate authority's end that is warned of. A rotation takes planning.
const AuthorityNotice = 365 * 24 * time.Hour

// Endings returns those that a cluster has, however far off.
func Endings(cluster *v1alpha1.Cluster, on provider.Descriptor, machines []*v1alpha1.Machine) (endings []Ending) {
	var certificates, support time.Time
	for _, machine := range machines {
		end := v1alpha1.CreatedAt(machine).Add(bootstrap.CertificateLifetime)
		if machine.IsControlPlane() && machine.DeletionTimestamp == nil && (certificates.IsZero() || end.Before(certificates)) {
			certificates = end
		}
	}
	if !on.Simulated {
		support = versions.EndOfSupport(cmp.Or(cluster.Status.Version, cluster.Spec.Version), on.Name)
	}
	authorities := ptr.Deref(cluster.Status.Keys.AuthoritiesExpireAt, metav1.Time{}).Time
	for _, ending := range []Ending{{Lifetime, cluster.ExpiresAt()}, {Certificates, certificates}, {VersionSupport, support}, {Authorities, authorities}} {
		if !ending.At.IsZero() && cluster.DeletionTimestamp == nil {
			endings = append(endings, ending)
		}
	}
	return endings
}
