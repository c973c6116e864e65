// Package v1alpha1 holds Slipway's kinds. Validation and defaults live in the
// CRD schemas that are generated from these types; there are no webhooks.
//
// +kubebuilder:object:generate=true
// +groupName=slipway.dev
package v1alpha1

//go:generate go tool controller-gen object crd:crdVersions=v1 paths=. output:crd:dir=../../internal/definitions/crds
//go:generate go run ../../hack/transitions ../../internal/definitions/crds
//go:generate go run ../../hack/reference ../../docs
