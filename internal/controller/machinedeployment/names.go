package machinedeployment

import "slipway.dev/slipway/api/v1alpha1"

// SetName returns the name of a deployment's set for the template with a hash.
func SetName(deployment, hash string) string { return deployment + "-" + hash[:min(len(hash), 5)] }

// NewSet returns a deployment's set for the template with a hash.
func NewSet(deployment *v1alpha1.MachineDeployment, hash string) *v1alpha1.MachineSet {
	return newSet(deployment, hash)
}
