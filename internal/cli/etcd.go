package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/workload"
)

func (a *app) etcdCommand() *cobra.Command {
	return console.Group("etcd", "Save and restore a cluster's etcd", a.scheduleCommand(), a.snapshotCommand(), a.listSnapshotsCommand(), a.etcdRestoreCommand())
}

func (a *app) snapshotCommand() *cobra.Command {
	var overwrite bool
	var f waitFlags
	command := console.Command("snapshot NAME [FILE]", "Save a cluster's etcd to a file, or else to its store", 1, 2, func(ctx context.Context, args []string) error {
		if len(args) == 1 {
			return a.snapshotToStore(ctx, args[0], f)
		}
		return a.snapshot(ctx, args[0], args[1], overwrite)
	})
	command.ValidArgsFunction = a.completeNames(kinds.Cluster)
	command.Flags().BoolVar(&overwrite, "overwrite", false, "replace the file if it exists")
	f.addWaitFlags(command.Flags())
	return command
}

func (a *app) snapshot(ctx context.Context, name, path string, overwrite bool) error {
	cluster, node, err := a.cluster(ctx, name)
	if err == nil {
		err = checkHasMachines(node)
	}
	if err != nil {
		return err
	}
	if !cluster.Initialized() {
		return fmt.Errorf("cluster %s has no etcd yet", name)
	}
	if err := checkBackupPath(path, overwrite); err != nil {
		return err
	}
	// An earlier snapshot is only replaced by a whole one. It holds every Secret, so only its owner may read it.
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o600))
	if err != nil {
		return console.BadInputf("%s cannot be written: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	defer file.Cleanup() //nolint:errcheck // It has nothing to do once the file has its name.

	api, err := a.workload(ctx, cluster)
	if err == nil {
		err = api.Snapshot(ctx, file)
	}
	if err != nil {
		return fmt.Errorf("taking a snapshot of cluster %s: %w", name, err)
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err = cmp.Or(err, workload.CheckSnapshot(io.NewSectionReader(file, 0, size))); err != nil {
		return err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	a.noteSimulated(cluster)
	return a.Print(fmt.Sprintf("%s saved to %s (%d KiB)\n", view.KeyOf(cluster), path, (size+1023)>>10))
}
