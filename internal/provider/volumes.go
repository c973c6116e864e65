package provider

import (
	"cmp"
	"crypto/sha256"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
)

// An inventory is part of its Cluster, so it has to stay small, however much the cluster has.
const (
	maxServices      = 500
	maxListedVolumes = 500
	// MaxVolumes is how many an inventory knows. A volume that it does not know is never deleted.
	MaxVolumes = 25_000
)

// BoundInventory makes an inventory fit its limits, unless it does.
func BoundInventory(inventory *v1alpha1.Inventory) {
	if inventory == nil {
		return
	}
	if len(inventory.Services) > maxServices {
		// A balancer has its cluster's mark, but only its Service says that its address is to be kept.
		keeps := func(service v1alpha1.InventoryService) bool { return service.KeepAddress }
		inventory.Services = firstThose(inventory.Services, keeps)[:maxServices]
	}
	if len(inventory.Volumes) <= maxListedVolumes {
		return
	}
	// Any record may be left out, so each has to say for itself that its volume is retained.
	retained := map[string]bool{}
	for _, volume := range inventory.Volumes {
		retained[volume.ID] = retained[volume.ID] || volume.Retain
	}
	for i := range inventory.Volumes {
		inventory.Volumes[i].Retain = retained[inventory.Volumes[i].ID]
	}
	// Past the limit, to leave out a retained volume costs nothing but the reason why it stays.
	known := firstThose(inventory.Volumes, func(volume v1alpha1.InventoryVolume) bool { return !volume.Retain })
	known = known[:min(len(known), MaxVolumes)]
	more := &v1alpha1.VolumeDigests{Count: int32(len(inventory.Volumes) - maxListedVolumes)} //nolint:gosec // No cluster has two billion.
	// Those that stay are the ones that people look for in the list.
	unlisted := len(known) - maxListedVolumes
	for _, volume := range known[:unlisted] {
		if digest := digestOf(volume.Name, volume.ID); volume.Retain {
			more.Retain = append(more.Retain, digest[:]...)
		} else {
			more.Delete = append(more.Delete, digest[:]...)
		}
	}
	inventory.Volumes, inventory.MoreVolumes = slices.Clone(known[unlisted:]), more
}

// firstThose returns the chosen items, and then the others.
func firstThose[T any](items []T, chosen func(T) bool) []T {
	var first, rest []T
	for _, item := range items {
		if chosen(item) {
			first = append(first, item)
		} else {
			rest = append(rest, item)
		}
	}
	return append(first, rest...)
}

// With 64 bits for an ID, the odds that any of 25,000 unknown volumes passes for one of 25,000 known ones are 1 in 30 billion.
const idDigestSize, nameDigestSize = 8, 4

type (
	idDigest     [idDigestSize]byte
	volumeDigest [idDigestSize + nameDigestSize]byte
)

func digestOf(name, id string) (digest volumeDigest) {
	ofID, ofName := sha256.Sum256([]byte(id)), sha256.Sum256([]byte(name))
	copy(digest[:idDigestSize], ofID[:])
	copy(digest[idDigestSize:], ofName[:])
	return digest
}

func (d volumeDigest) id() idDigest { return idDigest(d[:idDigestSize]) }

// volumeIndex has the PersistentVolumes of an inventory, listed or not.
type volumeIndex struct {
	claimed map[volumeDigest]bool
	// retained has every known ID, and is true for those that any PersistentVolume retains.
	retained    map[idDigest]bool
	anyToDelete bool
}

func indexVolumes(inventory v1alpha1.Inventory) *volumeIndex {
	index := &volumeIndex{claimed: map[volumeDigest]bool{}, retained: map[idDigest]bool{}}
	add := func(digest volumeDigest, retain bool) {
		index.claimed[digest] = true
		index.retained[digest.id()] = index.retained[digest.id()] || retain
		index.anyToDelete = index.anyToDelete || !retain
	}
	addAll := func(digests []byte, retain bool) {
		for size := len(volumeDigest{}); len(digests) >= size; digests = digests[size:] {
			add(volumeDigest(digests), retain)
		}
	}
	for _, volume := range inventory.Volumes {
		add(digestOf(volume.Name, volume.ID), volume.Retain)
	}
	more := cmp.Or(inventory.MoreVolumes, &v1alpha1.VolumeDigests{})
	addAll(more.Delete, false)
	addAll(more.Retain, true)
	return index
}

func (f *Findings) knownVolumes() *volumeIndex {
	if f.volumes == nil {
		f.volumes = indexVolumes(f.LastSeen())
	}
	return f.volumes
}

// AddVolume decides on a volume that the cluster's driver made. Data is destroyed only on the word of its PersistentVolume.
func (f *Findings) AddVolume(resourceType, name, id string) {
	switch retained, known := f.knownVolumes().retained[digestOf(name, id).id()]; {
	case !known:
		f.Keep(resourceType, name, id, "no PersistentVolume is known for it, so it may be one to retain")
	case retained:
		f.Keep(resourceType, name, id, "its PersistentVolume has the reclaim policy Retain")
	default:
		f.Add(resourceType, name, id)
	}
}

// Claims reports whether the PersistentVolume of a name was seen to have the volume with an ID.
func (f *Findings) Claims(name, id string) bool { return f.knownVolumes().claimed[digestOf(name, id)] }

// ExpectsVolumes reports whether the inventory has a volume that should be deleted.
func (f *Findings) ExpectsVolumes() bool { return f.knownVolumes().anyToDelete }
