package workload

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"regexp"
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
	return scanSnapshot(snapshot, 0, func([]byte) {})
}

// IsSnapshotOf is CheckSnapshot, and also reports whether the snapshot's cluster trusts one of some CAs. A simulated one begins with its ID.
// That either is somewhere in it would prove nothing: a management cluster has those of all that it manages.
func IsSnapshotOf(snapshot io.Reader, id string, authorities [][]byte) (own bool, _ error) {
	const lead = 64
	overlap, first := 0, true
	for _, certificate := range authorities {
		overlap = max(overlap, lead+len(certificate))
	}
	err := scanSnapshot(snapshot, overlap, func(window []byte) {
		own = own || first && id != "" && bytes.Contains(window[:min(len(window), lead)], []byte(id)) ||
			slices.ContainsFunc(authorities, func(certificate []byte) bool { return publishes(window, bytes.TrimSpace(certificate)) })
		first = false
	})
	return own && err == nil, err
}

// trustKey ends the key under which a cluster publishes its own CA in ConfigMaps, as protobuf has it before the value.
var trustKey = regexp.MustCompile(`(?s)(\x06ca\.crt|\x0eclient-ca-file)\x12.{1,3}$`)

func publishes(window, certificate []byte) bool {
	const longestKey = 20
	for len(certificate) > 0 {
		before, after, found := bytes.Cut(window, certificate)
		if !found || trustKey.Match(before[max(0, len(before)-longestKey):]) {
			return found
		}
		window = after
	}
	return false
}

// scanSnapshot shows visit all of a snapshot, in windows that overlap, and checks that it is whole.
func scanSnapshot(snapshot io.Reader, overlap int, visit func(window []byte)) error {
	kept := max(overlap, sha256.Size) // The end of a chunk may be the checksum.
	var window bytes.Buffer
	hash := sha256.New()
	for {
		_, err := io.CopyN(&window, snapshot, searchChunk)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		visit(window.Bytes())
		if err != nil {
			break
		}
		hash.Write(window.Next(max(0, window.Len()-kept)))
	}
	hash.Write(window.Next(max(0, window.Len()-sha256.Size)))
	if !bytes.Equal(window.Bytes(), hash.Sum(nil)) {
		return errors.New("it is not a whole etcd snapshot: its checksum does not match")
	}
	return nil
}
