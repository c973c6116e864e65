package apiserver

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/server/v3/storage/datadir"
	"go.etcd.io/etcd/server/v3/storage/schema"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"slipway.dev/slipway/api/v1alpha1"
)

// CheckStore reads the etcd files in a server's folder, and changes none. On a
// damaged one etcd itself would panic, or wait for ever, and name no file.
func CheckStore(folder string) error {
	store, err := filepath.Abs(filepath.Join(folder, StoreFolder))
	if err != nil {
		return err
	}
	damaged := func(path string, cause error) error {
		if errors.Is(cause, fs.ErrPermission) {
			return fmt.Errorf("%w. Run Slipway as the user who owns %s", cause, store)
		}
		return fmt.Errorf("%s is damaged: %w.\nYour clusters run on. Put back a copy of %s, or move that folder aside and run: slipway restore BACKUP\n"+
			"With neither, move it aside, and this finds what is left to delete: slipway sweep", path, cause, store)
	}
	database, log := datadir.ToBackendFileName(store), datadir.ToWALDir(store)
	applied, err := readDatabase(database)
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil // Another server has it open.
	} else if err != nil {
		return damaged(database, err)
	}
	switch first, last, err := readLog(log); {
	case err != nil:
		return damaged(log, err)
	case last < applied:
		return damaged(log, fmt.Errorf("it ends at write %d, and the database has %d", last, applied))
	case applied < first:
		return damaged(database, fmt.Errorf("it ends at write %d, and the log goes on from %d", applied, first))
	}
	return nil
}

// recoverAs turns a panic into an error. That is how etcd's libraries report much of what they cannot read.
func recoverAs(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("a part of it cannot be read (%.100s)", fmt.Sprint(cause))
	}
}

// readDatabase reads every record, and returns the index of the last write. A database that is missing has had none.
func readDatabase(path string) (applied uint64, err error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return 0, nil
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // The file is mapped into memory.
	defer recoverAs(&err)
	database, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: time.Millisecond})
	if err != nil {
		return 0, err
	}
	defer database.Close()
	err = database.View(func(tx *bbolt.Tx) error {
		if info.Size() < tx.Size() {
			return fmt.Errorf("it is cut short, at %d of %d bytes", info.Size(), tx.Size())
		}
		if meta := tx.Bucket(schema.Meta.Name()); meta != nil && meta.Get(schema.MetaConsistentIndexKeyName) != nil {
			applied = binary.BigEndian.Uint64(meta.Get(schema.MetaConsistentIndexKeyName))
		}
		return tx.ForEach(func(name []byte, bucket *bbolt.Bucket) error {
			if bytes.Equal(name, schema.Key.Name()) {
				return readObjects(bucket)
			}
			return bucket.ForEach(func(_, _ []byte) error { return nil })
		})
	})
	return applied, err
}

// readObjects fails if the latest version of one of Slipway's objects is unreadable, since none of its kind could then be listed.
func readObjects(versions *bbolt.Bucket) error {
	prefix, unreadable := []byte("/registry/"+v1alpha1.GroupVersion.Group+"/"), map[string]bool{}
	err := versions.ForEach(func(_, value []byte) error {
		var version mvccpb.KeyValue
		if err := proto.Unmarshal(value, &version); err != nil {
			return fmt.Errorf("a record cannot be read: %w", err)
		}
		name, own := bytes.CutPrefix(version.Key, prefix)
		if own && len(version.Value) > 0 && !json.Valid(version.Value) {
			unreadable[string(name)] = true
		} else {
			delete(unreadable, string(name))
		}
		return nil
	})
	for name := range unreadable {
		err = errors.Join(err, fmt.Errorf("%q cannot be read", name))
	}
	return err
}

// readLog returns the indexes of the writes that a start replays: those after first, up to last.
func readLog(folder string) (first, last uint64, err error) {
	if !wal.Exist(folder) {
		return 0, 0, nil
	}
	defer recoverAs(&err)
	snapshots, err := wal.ValidSnapshotEntries(zap.NewNop(), folder)
	if err != nil {
		return 0, 0, err
	} else if len(snapshots) == 0 {
		return 0, 0, errors.New("it has no point to start from")
	}
	start := snapshots[len(snapshots)-1]
	log, err := wal.OpenForRead(zap.NewNop(), folder, start)
	if err != nil {
		return 0, 0, err
	}
	defer log.Close()
	_, _, writes, err := log.ReadAll()
	return start.GetIndex(), start.GetIndex() + uint64(len(writes)), err
}
