package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Security has the safe settings that kubeadm leaves off. A change replaces the control plane's machines.
type Security struct {
	// encryptSecrets keeps Secrets encrypted in etcd. It cannot be turned off.
	// +optional
	EncryptSecrets bool `json:"encryptSecrets,omitempty"`

	// verifyKubelets gives each kubelet a serving certificate from the cluster's CA, and has the API servers check it.
	// To turn it on replaces the workers too.
	// +optional
	VerifyKubelets bool `json:"verifyKubelets,omitempty"`

	APIAccess `json:",inline"`
}

// APIAccess says who else an API server lets in, and what it records of them.
type APIAccess struct {
	// auditLog records who did what to which object, on each control-plane machine. It has no object's content.
	// +optional
	AuditLog bool `json:"auditLog,omitempty"`

	// oidc accepts the ID tokens of an OpenID Connect provider.
	// +optional
	OIDC *OIDC `json:"oidc,omitempty"`
}

// OIDC is an OpenID Connect provider.
type OIDC struct {
	// issuerURL is the provider's, as its tokens have it.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self.matches('^https://[^/?#@ ]+(/[^?# ]*)?$')",message="must be an https URL with no query"
	IssuerURL string `json:"issuerURL"`

	// clientID is the audience that tokens must have.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	ClientID string `json:"clientID"`

	// usernameClaim has the user's name.
	// +optional
	// +kubebuilder:default="sub"
	// +kubebuilder:validation:MaxLength=256
	UsernameClaim string `json:"usernameClaim,omitempty"`

	// groupsClaim has the user's groups.
	// +optional
	// +kubebuilder:default="groups"
	// +kubebuilder:validation:MaxLength=256
	GroupsClaim string `json:"groupsClaim,omitempty"`

	// prefix is put before each user and group, so that the provider cannot name one of Kubernetes' own.
	// +optional
	// +kubebuilder:default="oidc:"
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^[-a-zA-Z0-9._]+[:/#]$') && self != 'system:' && self != 'kubeadm:'",message="must be a word of your own and a colon, such as oidc:"
	Prefix string `json:"prefix,omitempty"`

	// certificateAuthority has the CAs of the provider's address, in PEM. By default the system's are trusted.
	// +optional
	// +kubebuilder:validation:MaxLength=16384
	CertificateAuthority string `json:"certificateAuthority,omitempty"`
}

// Rotation asks for new certificate authorities, a new service-account key and a new encryption key.
type Rotation struct {
	// requestedAt begins a rotation once that time has come, unless the cluster was made or rotated for a later one.
	// +optional
	RequestedAt *metav1.Time `json:"requestedAt,omitempty"`

	// paused holds a rotation before its last phase, while old and new credentials both work.
	// +optional
	Paused bool `json:"paused,omitempty"`
}

// KeysPhase is a step in a change of a cluster's keys. Each ends when the machines have been replaced.
type KeysPhase string

// The phases, in order.
const (
	// TrustingPhase has the new keys accepted, and not yet used.
	TrustingPhase KeysPhase = "Trusting"
	// SwitchingPhase has the new keys used, and the old ones still accepted.
	SwitchingPhase KeysPhase = "Switching"
	// DroppingPhase has the old ones refused.
	DroppingPhase KeysPhase = "Dropping"
)

// KeysStatus tells of a cluster's keys, and holds none.
type KeysStatus struct {
	// revision goes up with each phase. A machine has the one that it was made with in an annotation.
	// +optional
	Revision int32 `json:"revision,omitempty"`

	// controlPlaneRevision is the latest that the whole control plane has had.
	// +optional
	ControlPlaneRevision int32 `json:"controlPlaneRevision,omitempty"`

	// phase is Trusting, Switching or Dropping while the keys change.
	// +optional
	Phase KeysPhase `json:"phase,omitempty"`

	// held is true while a rotation is paused before its last phase.
	// +optional
	Held bool `json:"held,omitempty"`

	// rotatedFor is the spec.rotation.requestedAt of the last rotation that has begun.
	// +optional
	RotatedFor *metav1.Time `json:"rotatedFor,omitempty"`

	// authoritiesExpireAt is when the first of the three certificate authorities does.
	// +optional
	AuthoritiesExpireAt *metav1.Time `json:"authoritiesExpireAt,omitempty"`
}
