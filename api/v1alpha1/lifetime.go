package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Lifetime is the clock of a cluster's spec.ttl. It is part of the status, so no apply takes an extension back.
type Lifetime struct {
	// since is when the controllers first saw the ttl. It is missing while the clock does not run.
	// +optional
	Since metav1.Time `json:"since,omitzero"`

	// extendedSeconds is what slipway extend has added.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=3153600000
	ExtendedSeconds int64 `json:"extendedSeconds,omitempty"`
}

// ExpiresAt returns when the cluster deletes itself, or the zero time.
func (c *Cluster) ExpiresAt() time.Time {
	lifetime := c.Status.Lifetime
	if c.Spec.TTL == nil || lifetime == nil || lifetime.Since.IsZero() {
		return time.Time{}
	}
	return lifetime.Since.Add(c.Spec.TTL.Duration).Add(time.Duration(lifetime.ExtendedSeconds) * time.Second)
}
