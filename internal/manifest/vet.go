package manifest

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/validate"
)

// Verdict is what Vet found.
type Verdict struct {
	Warnings []string
	// Problems is nil if the documents may be applied.
	Problems error
}

// Vet finds what the controllers would wait on for ever, if documents that Read returned were
// applied to a plane. Each must have its namespace. An error means that the plane could not be read.
func Vet(ctx context.Context, plane validate.Getter, providers provider.Catalog, documents []*Document, now time.Time) (verdict Verdict, _ error) {
	after := overlay{plane: plane, written: map[overlayKey]client.Object{}}
	objects := make([]v1alpha1.Object, len(documents))
	for i, d := range documents {
		var err error
		if objects[i], err = d.WithDefaults(); err != nil {
			return Verdict{Problems: err}, nil //nolint:nilerr // The fault is the document's, not the plane's.
		}
		// One that names no cluster may be an edit of one that does.
		if _, isTemplate := objects[i].(*v1alpha1.ClusterTemplate); isTemplate || objects[i] != nil && v1alpha1.ClusterOf(objects[i]) != "" {
			after.add(objects[i])
		} else if d.GetKind() == "Secret" {
			var secret corev1.Secret
			_ = runtime.DefaultUnstructuredConverter.FromUnstructured(d.Object, &secret) // Its shape was checked.
			after.add(&secret)
		}
	}
	var problems []error
	for i, d := range documents {
		var findings []validate.Finding
		if cluster, ok := objects[i].(*v1alpha1.Cluster); ok && cluster.Spec.Template != "" {
			problem, err := d.fillIn(ctx, after, cluster)
			if err != nil {
				return verdict, err
			} else if problem != nil {
				problems = append(problems, problem)
				continue
			}
		}
		if objects[i] != nil {
			findings = senseOf(objects[i], providers)
		}
		if cluster, ok := objects[i].(*v1alpha1.Cluster); ok {
			clashes, clashErr := validate.PoolNames(ctx, after, cluster)
			keys, err := checkKeys(ctx, after, cluster, now)
			if err = errors.Join(clashErr, err); err != nil {
				return verdict, err
			}
			findings = slices.Concat(findings, clashes, keys)
			if warning := providers.Of(cluster).VersionWarning(cluster.Spec.Version, now); warning != "" {
				findings = append(findings, validate.Finding{Severity: validate.Warning, Field: "spec.version", Message: warning})
			}
		}
		warnings, err := d.judge(findings)
		verdict.Warnings, problems = append(append(verdict.Warnings, d.notes...), warnings...), append(problems, err)
	}
	verdict.Problems = errors.Join(problems...)
	return verdict, nil
}

// checkKeys checks the key pairs that the user supplies for a cluster. One that runs already gets only a warning.
func checkKeys(ctx context.Context, after overlay, cluster *v1alpha1.Cluster, now time.Time) (findings []validate.Finding, _ error) {
	for _, purpose := range bootstrap.Purposes {
		var secret corev1.Secret
		err := after.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: secrets.KeyPairName(cluster, purpose)}, &secret)
		// Whoever may apply a Cluster need not be allowed to read Secrets. The controller checks them too.
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || secret.Labels[v1alpha1.MadeForLabel] != "" {
			continue
		} else if err != nil {
			return nil, err
		}
		pair := secrets.KeyPairIn(&secret)
		if err = purpose.Check(pair); err == nil {
			err = validate.Current(purpose, pair, now)
		}
		if err != nil {
			findings = append(findings, validate.Finding{Field: "metadata.name", Message: fmt.Sprintf(
				"this cluster takes a key pair from Secret %s, which cannot be used (%v): give that a valid tls.crt and tls.key", secret.Name, err)})
		}
	}
	if findings == nil {
		return nil, nil
	}
	var stored v1alpha1.Cluster
	err := after.plane.Get(ctx, client.ObjectKeyFromObject(cluster), &stored)
	if validate.Started(&stored) {
		for i := range findings {
			findings[i].Severity = validate.Warning
		}
	}
	return findings, client.IgnoreNotFound(err)
}

// overlay is a plane as it would be once some objects were applied.
type overlay struct {
	plane   validate.Getter
	written map[overlayKey]client.Object
}

type overlayKey struct {
	kind reflect.Type
	client.ObjectKey
}

func (o overlay) add(obj client.Object) {
	o.written[overlayKey{reflect.TypeOf(obj), client.ObjectKeyFromObject(obj)}] = obj
}

// Get implements validate.Getter. What it returns must not be changed.
func (o overlay) Get(ctx context.Context, key client.ObjectKey, obj client.Object, options ...client.GetOption) error {
	written := o.written[overlayKey{reflect.TypeOf(obj), key}]
	if written == nil {
		return o.plane.Get(ctx, key, obj, options...)
	}
	reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(written).Elem())
	return nil
}

// foldStringData does ahead what the server would. It stores no stringData, so it would never remove a key that was applied as such.
func (d *Document) foldStringData() error {
	plain, _ := d.Object["stringData"].(map[string]any)
	delete(d.Object, "stringData")
	for key, value := range plain {
		text, _ := value.(string) // An empty value is null.
		if err := unstructured.SetNestedField(d.Object, base64.StdEncoding.EncodeToString([]byte(text)), "data", key); err != nil {
			return err
		}
	}
	return nil
}
