//go:build linux

package local

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
)

// folderDriver finds and deletes the resources that are folders. A folder's path is its ID.
type folderDriver struct {
	// stop, if set, ends what runs from the folder.
	stop func(ctx context.Context, dir string) error
}

func (folderDriver) Observe(_ context.Context, ref engine.Ref) ([]engine.Found, error) {
	dir := folderOf(ref.Location, ref.Owner, ref.Key)
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, refusal(err)
	}
	return []engine.Found{{ID: dir}}, nil
}

func (d folderDriver) Delete(ctx context.Context, ref engine.Ref, dir string) error {
	if d.stop != nil {
		if err := d.stop(ctx, dir); err != nil {
			return refusal(err)
		}
	}
	if err := os.RemoveAll(dir); err != nil {
		return refusal(err)
	}
	_ = os.Remove(ref.Location) // It goes with the last resource in it, and no sooner.
	return nil
}

// starter makes a resource run from its folder. It is called on every reconcile, and
// so also finishes a create that was cut short, and recovers from a reboot.
type starter func(ctx context.Context, dir string, ledger *v1alpha1.Ledger) (engine.Found, error)

func nothingToStart(context.Context, string, *v1alpha1.Ledger) (engine.Found, error) {
	return engine.Found{}, nil
}

func (p *Provider) folder(key string, t tags, start starter) engine.Resource {
	start = start.tagged(t)
	return engine.Resource{
		Key: key, Type: key, Name: t.Name, Location: p.dir, DependsOn: t.DependsOn,
		Create: func(ctx context.Context, ref engine.Ref, ledger *v1alpha1.Ledger) (engine.Found, error) {
			dir := folderOf(ref.Location, ref.Owner, ref.Key)
			if err := makeFolder(dir); err != nil {
				return engine.Found{}, err
			}
			found, err := start(ctx, dir, ledger)
			if found.ID = dir; err != nil {
				// The folder exists now, so this must not pass for a refusal.
				return found, &engine.Error{Class: v1alpha1.Unknown, Err: err, Fix: engine.FixFor(refusal(err))}
			}
			return found, nil
		},
		Update: func(ctx context.Context, seen engine.Found, ledger *v1alpha1.Ledger) (engine.Found, error) {
			found, err := start(ctx, seen.ID, ledger)
			found.ID = seen.ID
			return found, refusal(err)
		},
	}
}

func makeFolder(dir string) error {
	if os.Geteuid() != 0 {
		return engine.Errorf(v1alpha1.Denied, "the local provider needs root").WithFix("%s", rootFix)
	}
	// A second try is for a parent that went with another cluster's last resource just now.
	if err := os.MkdirAll(dir, 0o700); err != nil && os.MkdirAll(dir, 0o700) != nil {
		classified, _ := errors.AsType[*engine.Error](refusal(err))
		return cmp.Or(classified, engine.Errorf(v1alpha1.Invalid, "%w", err).WithFix("make %s a folder, or set SLIPWAY_LOCAL_DIR.", filepath.Dir(dir)))
	}
	return nil
}

const rootFix = "run slipway as root, or try --provider sim, which needs none."

// refusal gives an error of the system its class and advice, where it has one.
func refusal(err error) error {
	switch {
	case errors.Is(err, fs.ErrPermission):
		return engine.Errorf(v1alpha1.Denied, "%w", err).WithFix("run slipway as root. In a container, that must be a privileged one.")
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return engine.Errorf(v1alpha1.Quota, "%w", err).WithFix("free some space on that disk.")
	}
	return err
}
