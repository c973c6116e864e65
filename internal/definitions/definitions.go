// Package definitions holds what a Kubernetes API needs before Slipway's controllers can use it.
package definitions

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/internal/kinds"
)

//go:embed crds/*.yaml
var crds embed.FS

var (
	//go:embed guards.yaml
	deleteGuards string
	//go:embed limits.yaml
	sizeGuards string
)

// Guards are the admission policies that refuse a delete when it is asked for, and an object that is too large.
var Guards = sizeGuards + "---\n" + deleteGuards

// digestAnnotation lets a start skip the CRDs that are current, which are slow to write.
const digestAnnotation = "slipway.dev/digest"

// CRD returns the definition of a kind.
func CRD(kind kinds.Kind) (*apiextensionsv1.CustomResourceDefinition, error) {
	text, err := crds.ReadFile("crds/slipway.dev_" + kind.Plural() + ".yaml")
	if err != nil {
		return nil, err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return nil, err
	}
	digest := sha256.Sum256(text)
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, digestAnnotation, hex.EncodeToString(digest[:8]))
	return &crd, nil
}

// InstallCRDs creates or updates the definitions of all kinds, and waits until they are served.
func InstallCRDs(ctx context.Context, c client.Client) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, kind := range kinds.Served {
		group.Go(func() error {
			if err := installCRD(ctx, c, kind); err != nil {
				return fmt.Errorf("installing the CRD of %s: %w", kind.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func installCRD(ctx context.Context, c client.Client, kind kinds.Kind) error {
	wanted, err := CRD(kind)
	if err != nil {
		return err
	}
	nudged := time.Now()
	return wait.PollUntilContextTimeout(ctx, 25*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		var stored apiextensionsv1.CustomResourceDefinition
		err := c.Get(ctx, client.ObjectKeyFromObject(wanted), &stored)
		switch {
		case apierrors.IsNotFound(err):
			err = c.Create(ctx, wanted.DeepCopy())
		case err != nil:
		case stored.Annotations[digestAnnotation] != wanted.Annotations[digestAnnotation]:
			stored.Annotations, stored.Spec = wanted.Annotations, wanted.Spec
			err = c.Update(ctx, &stored)
		case apihelpers.IsCRDConditionTrue(&stored, apiextensionsv1.Established):
			if err = c.List(ctx, kind.NewList(), client.Limit(1)); err == nil {
				return true, nil
			}
		case time.Since(nudged) > 3*time.Second:
			// A server that was stopped half way through establishing a CRD goes on only at its next change.
			nudged = time.Now()
			stored.Annotations["slipway.dev/nudged"] = nudged.UTC().Format(time.RFC3339)
			err = c.Update(ctx, &stored)
		}
		if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) || apierrors.IsTooManyRequests(err) {
			return false, nil
		}
		return false, err
	})
}

// InstallGuards applies Guards.
func InstallGuards(ctx context.Context, c client.Client) error { return Apply(ctx, c, Guards) }

// Decode reads manifests that are part of Slipway.
func Decode(text string) (objects []*unstructured.Unstructured, _ error) {
	for document := range strings.SplitSeq(text, "\n---\n") {
		var obj unstructured.Unstructured
		if err := yaml.Unmarshal([]byte(document), &obj); err != nil {
			return nil, err
		}
		objects = append(objects, &obj)
	}
	return objects, nil
}

// Apply applies manifests that are part of Slipway, in their order.
func Apply(ctx context.Context, c client.Client, text string) error {
	objects, err := Decode(text)
	for _, obj := range objects {
		if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner("slipway"), client.ForceOwnership); err != nil {
			return fmt.Errorf("installing %s %s: %w", obj.GetKind(), obj.GetName(), err)
		}
	}
	return err
}
