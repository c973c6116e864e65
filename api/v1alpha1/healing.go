package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Healing tells of the last machine that was replaced for ill health. It is stored before that machine is deleted.
type Healing struct {
	// time is when that was.
	Time metav1.Time `json:"time"`

	// since is when its trouble began: when it turned unhealthy, or was made if it never came up.
	// +optional
	Since metav1.Time `json:"since,omitzero"`

	// machine is its name.
	Machine string `json:"machine"`

	// message says what was wrong with it.
	// +optional
	Message string `json:"message,omitempty"`

	// failedStarts counts the machines that were replaced without ever having come up, since all were last ready.
	// +optional
	FailedStarts int32 `json:"failedStarts,omitempty"`
}
