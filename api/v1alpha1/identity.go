package v1alpha1

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Identity is the value of IDAnnotation: an ID, and the object that it was given to.
// +kubebuilder:object:generate=false
type Identity struct {
	ID, Namespace, Name string
	UID                 types.UID
}

// An ID ends up in tags, paths and interface names, so no other text passes for one.
var identityPattern = regexp.MustCompile(`^([a-z0-9]{20})/([^/]*)/([^/]*)/(.*)$`)

// IdentityOf returns the zero Identity for an object that has none.
func IdentityOf(obj metav1.Object) Identity {
	parts := identityPattern.FindStringSubmatch(obj.GetAnnotations()[IDAnnotation])
	if parts == nil {
		return Identity{}
	}
	return Identity{parts[1], parts[2], parts[3], types.UID(parts[4])}
}

// SealAnnotation holds a digest of an object's Identity, which a text replacement cannot carry to a copy.
const SealAnnotation = "slipway.dev/seal"

// Seal returns the value of SealAnnotation. It leaves out the UID, which a restore changes.
func (i Identity) Seal() string {
	sum := sha256.Sum256([]byte(i.ID + "/" + i.Namespace + "/" + i.Name))
	return hex.EncodeToString(sum[:8])
}

// Names is false for a copy of the object that the ID was given to. What the first release stored has no seal.
func (i Identity) Names(obj metav1.Object) bool {
	seal, sealed := obj.GetAnnotations()[SealAnnotation]
	return i.ID != "" && i.Namespace == obj.GetNamespace() && i.Name == obj.GetName() && (!sealed || seal == i.Seal())
}

// ClaimedID returns the ID that a Cluster or Machine lays claim to. It is "" for a new object, and for a copy that
// still has its original's. A ledger that was written for this very object outranks all that a user can edit.
func ClaimedID(obj Object) string {
	owner, hasLedger := obj.(interface{ GetLedger() *Ledger })
	if !hasLedger {
		return ""
	}
	ledger := owner.GetLedger()
	if ledger.IsOf(obj) {
		return ledger.Owner
	}
	switch given := IdentityOf(obj); {
	case ledger.Owner != "" && ledger.Owner != given.ID:
		return ledger.Owner
	case given.Names(obj):
		return given.ID
	}
	return ""
}

func (i Identity) String() string {
	return i.ID + "/" + i.Namespace + "/" + i.Name + "/" + string(i.UID)
}

// Holder is a plane, and how many have held a cluster so far. A plane is known by the UID of its namespace default.
// +kubebuilder:object:generate=false
type Holder struct {
	Plane string
	Epoch int
}

// ParseHolder reads the value of HolderAnnotation or MovingToAnnotation.
func ParseHolder(text string) Holder {
	plane, epoch, _ := strings.Cut(text, "/")
	number, _ := strconv.Atoi(epoch) // None is the earliest.
	return Holder{plane, number}
}

func (h Holder) String() string { return h.Plane + "/" + strconv.Itoa(h.Epoch) }

// Holder returns the zero Holder for a cluster that no plane has taken up yet, as is a copy under another name.
func (c *Cluster) Holder() Holder {
	var named, recorded Holder
	given, id := IdentityOf(c), ClaimedID(c)
	if given.ID == "" || given.ID == id && given.Names(c) {
		named = ParseHolder(c.Annotations[HolderAnnotation])
	}
	if id != "" {
		recorded = ParseHolder(c.Status.Ledger.Holder)
	}
	// An old manifest that is applied again names an earlier holder, and one that is replaced names none.
	if recorded.Plane != "" && recorded.Epoch >= named.Epoch {
		return recorded
	}
	return named
}

// HeldBy reports whether a plane may act on the cluster.
func (c *Cluster) HeldBy(plane string) bool {
	holder := c.Holder().Plane
	return holder == "" || holder == plane && c.Annotations[MovingToAnnotation] == ""
}

// CreatedAt returns when obj was first created, in whichever plane.
func CreatedAt(obj metav1.Object) time.Time {
	if text := obj.GetAnnotations()[CreatedAnnotation]; text != "" {
		if first, err := time.Parse(time.RFC3339, text); err == nil {
			return first
		}
	}
	return obj.GetCreationTimestamp().Time
}
