// Package limits says how large an object may be. A Kubernetes API stores 1.5 MiB
// of one, and all that a user may not fill is kept for its status and its delete.
package limits

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"slipway.dev/slipway/api/v1alpha1"
)

const (
	// Object is the most that one of Slipway's objects may take as JSON, without its status.
	Object = 512 << 10
	// Stored is the most that etcd takes by default. It is the limit of the other kinds.
	Stored = 1536 << 10

	// smallEdit is enough to scale, pause, protect or abandon. It is never refused for size.
	smallEdit = 1 << 10
	// ceiling ends a long run of small edits.
	ceiling = Stored + 64<<10
)

// Size is how much room an object takes as JSON, without its status.
type Size struct {
	// Content is its spec or data.
	Content int
	// Metadata has its labels and annotations, kubectl's copy of the manifest among them.
	Metadata int
	// ManagedFields is the server's record of who set each field.
	ManagedFields int

	// limit is its kind's, and contentField the largest part of Content.
	limit        int
	contentField string
	// moved is true for an object that another plane had before.
	moved bool
}

// Measure returns the size of an object, which is zero for none.
func Measure(obj runtime.Object) (size Size, _ error) {
	if obj == nil {
		return size, nil
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return size, err
	}
	_, size.moved, _ = unstructured.NestedString(fields, "metadata", "annotations", v1alpha1.CreatedAnnotation)
	if _, own := obj.(v1alpha1.Object); own || obj.GetObjectKind().GroupVersionKind().Group == v1alpha1.GroupVersion.Group {
		size.limit = Object
	} else {
		size.limit = Stored
	}
	var largest int
	for name, value := range fields {
		switch name {
		case "status":
		case "metadata":
			managed, _, _ := unstructured.NestedFieldNoCopy(fields, name, "managedFields")
			size.ManagedFields = lengthOf(managed)
			size.Metadata = lengthOf(value) - size.ManagedFields
		default:
			length := lengthOf(value)
			if size.Content += length; length > largest {
				largest, size.contentField = length, name
			}
		}
	}
	return size, nil
}

func lengthOf(value any) int {
	text, _ := json.Marshal(value) // An unstructured value always is JSON.
	return len(text)
}

func (s Size) total() int { return s.Content + s.Metadata + s.ManagedFields }

// Outgrows reports whether an object is new, or larger by more than a small edit.
func (s Size) Outgrows(before Size) bool {
	return before == Size{} || s.Content+s.Metadata > before.Content+before.Metadata+smallEdit
}

// Check refuses an object that has grown past its limit. One that was stored before there was a limit
// can still be edited, shrunk, moved and restored.
func (s Size) Check(before Size) *field.Error {
	limit := s.limit
	switch isNew := before == (Size{}); {
	case !isNew && s.Content+s.Metadata <= before.Content+before.Metadata:
		return nil
	case isNew && s.moved, !s.Outgrows(before):
		limit = ceiling
	}
	if s.total() <= limit {
		return nil
	}
	path, fix := s.contentField, "have machines download large files with a preKubeadmCommand"
	if s.Metadata > s.Content {
		path, fix = "metadata", "remove some labels or annotations"
	} else if s.limit == Stored {
		fix = "split it into several"
	}
	return field.Forbidden(field.NewPath(path), fmt.Sprintf("the object takes %d KiB (%d of them for its metadata), and the limit is %d KiB: %s",
		kibibytes(s.total()), kibibytes(s.Metadata+s.ManagedFields), kibibytes(s.limit), fix))
}

func kibibytes(bytes int) int { return (bytes + 1023) >> 10 }
