package provider

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"slipway.dev/slipway/api/v1alpha1"
)

// Marker keeps a cluster's Mark where every plane with its credentials can read it. The text is opaque to a
// provider: at most 200 letters, digits and characters of " =/.-". No call needs a permission that a create does not.
type Marker interface {
	// ReadMark returns "" if there is none. The cluster's ledger may have nothing but its owner and its access.
	ReadMark(ctx context.Context, cluster *v1alpha1.Cluster) (string, error)
	// WriteMark replaces the mark, or returns ErrNothingToMark. A mark goes with what carries it, as late in a delete as can be.
	WriteMark(ctx context.Context, cluster *v1alpha1.Cluster, text string) error
	// Marks returns, by cluster ID, all marks in the places where a cluster could have its own.
	Marks(ctx context.Context, around *v1alpha1.Cluster) (map[string]string, error)
}

// ErrNothingToMark says that the resource which would carry a cluster's mark does not exist.
var ErrNothingToMark = errors.New("the cluster has no resource to carry its mark")

// Mark says in the cloud which plane holds a cluster.
type Mark struct {
	Holder    v1alpha1.Holder
	Cluster   types.NamespacedName
	Protected bool
}

func (m Mark) String() string {
	protected := ""
	if m.Protected {
		protected = "true"
	}
	return joinFields("holder", m.Holder.String(), "cluster", m.Cluster.String(), "protected", protected)
}

// ParseMark returns the zero Mark for "", and skips the fields of later releases.
func ParseMark(text string) Mark {
	fields := splitFields(text)
	namespace, name, _ := strings.Cut(fields["cluster"], "/")
	return Mark{v1alpha1.ParseHolder(fields["holder"]), types.NamespacedName{Namespace: namespace, Name: name}, fields["protected"] == "true"}
}

// joinFields writes pairs of a key and a value as a tag's value, and leaves out the empty ones.
func joinFields(pairs ...string) string {
	var fields []string
	for pair := range slices.Chunk(pairs, 2) {
		if field := strings.Join(pair, "="); !strings.HasSuffix(field, "=") {
			fields = append(fields, field)
		}
	}
	return strings.Join(fields, " ")
}

func splitFields(text string) map[string]string {
	fields := map[string]string{}
	for field := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(field, "=")
		fields[key] = value
	}
	return fields
}
