package vsphere

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
)

// explain gives a class to the errors that prove something. All others leave the outcome unknown.
func (s *session) explain(action string, err error) error {
	if _, classified := errors.AsType[*engine.Error](err); classified || err == nil {
		return err
	}
	if unverified, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return engine.Errorf(v1alpha1.CredentialsInvalid, "the certificate of %s is not trusted: %w", s.access.Server, unverified.Err).
			WithFix("put its CA in the Secret as %s, or check and pin its thumbprint, %s.", caKey, soap.ThumbprintSHA256(unverified.UnverifiedCertificates[0]))
	}
	refused := func(class v1alpha1.ProblemClass) *engine.Error {
		return engine.Errorf(class, "vCenter refused to %s: %w", action, err)
	}
	switch cause := faultIn(err).(type) {
	case *types.NotAuthenticated:
		s.drop()
		return engine.Errorf(v1alpha1.Throttled, "vCenter has ended the session, so Slipway logs in again")
	case *types.InvalidLogin:
		return engine.Errorf(v1alpha1.CredentialsInvalid, "%s does not take the password of %s", s.access.Server, s.username).WithFix("correct the Secret %s.", s.access.SecretName)
	case types.BaseNoPermission:
		return s.denial(action, cause.GetNoPermission())
	case *types.ManagedObjectNotFound, *types.NotFound:
		return refused(v1alpha1.NotFound)
	case types.BaseInsufficientResourcesFault, *types.NoDiskSpace, types.BaseNoCompatibleHost:
		full := refused(v1alpha1.Quota).WithFix("free some of the resource pool or the datastore, or name another.")
		full.Zonal = true
		return full
	case types.BaseTaskInProgress, *types.ConcurrentAccess:
		return refused(v1alpha1.Pending)
	case types.BaseResourceInUse, *types.FileLocked:
		return refused(v1alpha1.InUse)
	case types.BaseInvalidArgument, types.BaseVmConfigFault, types.BaseNotSupported:
		return refused(v1alpha1.Invalid)
	}
	// DuplicateName is among these: it may be an earlier try that has the name.
	return fmt.Errorf("could not %s: %w", action, err)
}

// faultIn returns the outermost fault of a call's or a task's error, or nil.
func faultIn(err error) (found types.BaseMethodFault) {
	if err == nil {
		return nil
	}
	fault.In(err, func(cause types.BaseMethodFault, _ string, _ []types.LocalizableMessage) bool {
		found = cause
		return true
	})
	return found
}

func (s *session) denial(action string, denied *types.NoPermission) error {
	var lacks []string
	for _, missing := range denied.MissingPrivileges {
		lacks = append(lacks, strings.Join(missing.PrivilegeIds, ", ")+" on "+missing.Entity.String())
	}
	if lacks == nil && denied.Object != nil {
		lacks = []string{denied.PrivilegeId + " on " + denied.Object.String()}
	} else if lacks == nil {
		lacks = []string{cmp.Or(denied.PrivilegeId, "a privilege")}
	}
	return engine.Errorf(v1alpha1.Denied, "%s may not %s: it lacks %s", s.username, action, strings.Join(lacks, " and ")).
		WithFix("grant that. `slipway doctor --provider vsphere` prints the whole role.")
}

func isGone(err error) bool { return fault.Is(err, &types.ManagedObjectNotFound{}) }

// finish waits for the task that a call has started.
func finish(ctx context.Context) func(*object.Task, error) error {
	return func(task *object.Task, err error) error {
		if err != nil {
			return err
		}
		return task.Wait(ctx)
	}
}
