package workload

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
)

// WriteSealed writes a database as etcd streams one: followed by its SHA-256.
func WriteSealed(to io.Writer, database []byte) error {
	sum := sha256.Sum256(database)
	_, err := to.Write(append(database[:len(database):len(database)], sum[:]...))
	return err
}

// CheckSnapshot reads an etcd snapshot of a known size, and fails unless it is whole.
func CheckSnapshot(snapshot io.Reader, size int64) error {
	hash := sha256.New()
	if _, err := io.CopyN(hash, snapshot, max(0, size-sha256.Size)); err != nil {
		return err
	}
	sum, err := io.ReadAll(snapshot)
	if err == nil && !bytes.Equal(sum, hash.Sum(nil)) {
		return errors.New("it is not a whole etcd snapshot: its checksum does not match")
	}
	return err
}
