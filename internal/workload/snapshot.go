package workload

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"slices"
)

const searchChunk = 64 << 10

// WriteSealed writes a database as etcd streams one: followed by its SHA-256.
func WriteSealed(to io.Writer, database []byte) error {
	sum := sha256.Sum256(database)
	_, err := to.Write(append(database[:len(database):len(database)], sum[:]...))
	return err
}

// CheckSnapshot reads an etcd snapshot, and fails unless it is whole.
func CheckSnapshot(snapshot io.Reader) error {
	_, err := SearchSnapshot(snapshot)
	return err
}

// SearchSnapshot is CheckSnapshot, and also reports whether the snapshot holds one of some marks.
func SearchSnapshot(snapshot io.Reader, marks ...[]byte) (found bool, _ error) {
	// The end of each chunk is kept for the next: it may be the checksum, or the start of a mark.
	kept := sha256.Size
	for _, mark := range marks {
		kept = max(kept, len(mark))
	}
	var window bytes.Buffer
	hash := sha256.New()
	for {
		_, err := io.CopyN(&window, snapshot, searchChunk)
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		found = found || slices.ContainsFunc(marks, func(mark []byte) bool { return len(mark) > 0 && bytes.Contains(window.Bytes(), mark) })
		if err != nil {
			break
		}
		hash.Write(window.Next(max(0, window.Len()-kept)))
	}
	hash.Write(window.Next(max(0, window.Len()-sha256.Size)))
	if !bytes.Equal(window.Bytes(), hash.Sum(nil)) {
		return false, errors.New("it is not a whole etcd snapshot: its checksum does not match")
	}
	return found, nil
}
