package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/move"
)

type backupFlags struct {
	cluster            string
	encrypt, overwrite bool
}

func (a *app) backupCommand() *cobra.Command {
	var f backupFlags
	command := console.Command("backup FILE", "Save the plane's clusters, with their keys and ledgers, to a file", 1, 1,
		func(ctx context.Context, args []string) error { return a.backup(ctx, args[0], f) })
	command.Example = `  slipway backup all.backup --encrypt
  slipway backup shop.backup --cluster shop`
	command.Flags().StringVar(&f.cluster, "cluster", "", "only this cluster; without it or -n, all namespaces are saved")
	command.Flags().BoolVar(&f.encrypt, "encrypt", false, "encrypt with a passphrase, from SLIPWAY_PASSPHRASE or the terminal")
	command.Flags().BoolVar(&f.overwrite, "overwrite", false, "replace the file if it exists")
	return command
}

func (a *app) backup(ctx context.Context, path string, f backupFlags) (err error) {
	if err := checkBackupPath(path, f.overwrite); err != nil {
		return err
	}
	var passphrase string
	if f.encrypt {
		if passphrase, err = a.passphrase(ctx, true); err != nil {
			return console.BadInput(err)
		}
	}
	bundles, err := a.readBundles(ctx, f.cluster)
	if err != nil {
		return err
	}
	text, err := move.Encode(bundles, passphrase)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(path, text, 0o600, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600)); err != nil {
		return console.BadInputf("%s cannot be written: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	for _, b := range bundles {
		fmt.Fprintf(a.Stdout, "%s saved to %s\n", bundleName(b), path)
	}
	if !f.encrypt {
		a.Sayf("The file has the clusters' keys and cloud credentials in the clear: keep it safe, or add --encrypt.")
	}
	return nil
}

func (a *app) readBundles(ctx context.Context, cluster string) ([]*move.Bundle, error) {
	namespace, err := a.namespaceFlag, a.connect(ctx)
	if err == nil && cluster != "" {
		namespace = a.namespace
		_, _, err = a.cluster(ctx, cluster)
	} else if err == nil {
		err = a.noteSelfHosted(ctx, namespace)
	}
	if err != nil {
		return nil, err
	}
	from, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	bundles, err := move.Backup(ctx, from, namespace, cluster)
	if err == nil && len(bundles) == 0 {
		err = fmt.Errorf("%s has nothing to save, so no file was written", from.Name)
	}
	return bundles, err
}

func bundleName(b *move.Bundle) string {
	first := b.WithTemplates()[0]
	if b.Cluster == nil {
		return console.Count(len(b.WithTemplates()), "object") + " with no cluster" + inNamespace(first)
	}
	return view.KeyOf(first).String() + inNamespace(first)
}

func inNamespace(obj client.Object) string {
	if lifecycle.NamespaceFlag(obj) == "" {
		return ""
	}
	return " in namespace " + obj.GetNamespace()
}

// passphrase asks twice for a new one.
func (a *app) passphrase(ctx context.Context, twice bool) (string, error) {
	if given := os.Getenv("SLIPWAY_PASSPHRASE"); given != "" {
		return given, nil
	}
	if !hasTerminal(a.Stdin) {
		return "", errors.New("a passphrase is needed, and there is no terminal to ask on: set SLIPWAY_PASSPHRASE")
	}
	first, err := a.askUnseen(ctx, "Passphrase: ")
	if err != nil || first == "" {
		return "", cmp.Or(err, errors.New("the passphrase is empty"))
	}
	if twice {
		if second, err := a.askUnseen(ctx, "Once more: "); err != nil || second != first {
			return "", cmp.Or(err, errors.New("the two passphrases differ"))
		}
	}
	return first, nil
}

// checkBackupPath refuses what is no file, and keeps an earlier backup from being replaced unasked.
func checkBackupPath(path string, overwrite bool) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() || path == "-" {
		return console.BadInputf("%s is not a plain file: name the file to write", path)
	} else if err == nil && info.Size() > 0 && !overwrite {
		return console.BadInputf("%s exists, and may be your only backup: choose another name, or add --overwrite", path)
	}
	return nil
}
