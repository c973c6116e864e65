package v1alpha1

import (
	"cmp"
	"strconv"
	"strings"
)

// Version is a Kubernetes release, such as v1.34.3.
// +kubebuilder:validation:MaxLength=10
// +kubebuilder:validation:XValidation:rule="self.matches('^v1[.](3[1-9]|[4-9][0-9])[.](0|[1-9][0-9]{0,2})$')",message="must be a v1 release of Kubernetes, v1.31.0 or later, written like v1.34.3"
type Version string

// Minor returns the 34 of v1.34.3.
func (v Version) Minor() int { return v.part(1) }

// Compare returns -1, 0 or 1 as v is older than, equal to or newer than other.
func (v Version) Compare(other Version) int {
	return cmp.Or(cmp.Compare(v.Minor(), other.Minor()), cmp.Compare(v.part(2), other.part(2)))
}

func (v Version) part(i int) int {
	parts := strings.Split(string(v), ".")
	if i >= len(parts) {
		return 0
	}
	n, _ := strconv.Atoi(parts[i]) // The schema admits only numbers.
	return n
}

// MaxKubeletSkew is how many minor versions a kubelet may be behind the API server.
const MaxKubeletSkew = 3
