package apiserver

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"syscall"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"

	"slipway.dev/slipway/internal/limits"
)

// room is the admission that keeps room for deletes and for the next start: in
// each object, in etcd, and on the disk. It refuses nothing but growth.
type room struct {
	capacity int64
	// used returns how many bytes etcd holds.
	used func() int64
}

func (*room) Handles(operation admission.Operation) bool {
	return operation == admission.Create || operation == admission.Update
}

func (r *room) Validate(_ context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	resource := request.GetResource().Resource
	if request.GetSubresource() != "" || resource == "customresourcedefinitions" {
		return nil
	}
	// A start, and any command with -n, asks for its namespace whether or not that exists.
	isNamespace := resource == "namespaces"
	if request.GetUserInfo().GetName() == user.APIServerUser {
		// The controllers only copy what was admitted, and have room to heal a plane that users have filled.
		if request.GetOperation() == admission.Create && !isNamespace {
			return r.checkRoom(request, 2)
		}
		return nil
	}
	size, err := limits.Measure(request.GetObject())
	before, beforeErr := limits.Measure(request.GetOldObject())
	if err = errors.Join(err, beforeErr); err != nil {
		return err
	}
	if refusal := size.Check(before); refusal != nil {
		return apierrors.NewInvalid(request.GetKind().GroupKind(), request.GetName(), field.ErrorList{refusal})
	}
	if isNamespace || !size.Outgrows(before) {
		return nil
	}
	return r.checkRoom(request, 1)
}

// checkRoom refuses a request once etcd holds some times its capacity, or the disk is full.
func (r *room) checkRoom(request admission.Attributes, times int64) error {
	if used := r.used(); used/times >= r.capacity {
		return admission.NewForbidden(request, fmt.Errorf("the plane is full: it holds %d MiB, and its capacity is %d MiB. Deletes still work, and their room is free within two minutes. "+
			"Or raise SLIPWAY_CAPACITY, and then run: slipway plane stop", used>>20, r.capacity>>20))
	}
	if err := CheckDisk("."); err != nil {
		return admission.NewForbidden(request, err)
	}
	return nil
}

// diskReserve is what a start and the deletes after it need: etcd's next segments, and some growth of its database.
const diskReserve = 64 << 20

// ErrDiskFull is in the error of CheckDisk.
var ErrDiskFull = errors.New("is full")

// CheckDisk fails if the disk of a server's folder has less free than is kept for deletes and for starting.
func CheckDisk(folder string) error {
	var disk syscall.Statfs_t
	if syscall.Statfs(folder, &disk) != nil || disk.Blocks == 0 {
		return nil //nolint:nilerr // A disk that tells no size is not known to be full.
	}
	free := disk.Bavail * uint64(disk.Bsize) //nolint:gosec // A block size is positive.
	if free >= diskReserve {
		return nil
	}
	folder, _ = filepath.Abs(folder) // It is only for the message.
	return fmt.Errorf("the disk of %s %w: %d MiB are free, and the plane needs %d. Free some, or move the folder to another disk and set SLIPWAY_HOME",
		folder, ErrDiskFull, free>>20, diskReserve>>20)
}
