package v1alpha1

// Annotations that Slipway sets around an etcd restore.
const (
	// SnapshotUploadAnnotation, on a ControlPlane, holds when the upload of a snapshot
	// began. It has the parts removed if no request for a restore follows.
	SnapshotUploadAnnotation = "slipway.dev/snapshot-upload"
	// NodeLostAnnotation, on a Machine, says why the Node that it lost in a restore could not be made again.
	NodeLostAnnotation = "slipway.dev/node-lost"
)

// RefusedRestore is a request for an etcd restore that was turned down. Nothing was destroyed for it.
type RefusedRestore struct {
	// snapshot is the name that the request gave.
	Snapshot string `json:"snapshot"`

	// reason is a CamelCase word for programs.
	Reason string `json:"reason"`

	// message says which condition did not hold.
	Message string `json:"message"`

	// fix says what to do before asking again.
	// +optional
	Fix string `json:"fix,omitempty"`
}
