package workload

import (
	"bytes"
	"testing"
)

func TestSnapshotIsCheckedAndSearchedAcrossChunks(t *testing.T) {
	mark := bytes.Repeat([]byte("certificate "), 8)
	for size := 2*searchChunk - 40; size < 2*searchChunk+8; size++ {
		database := make([]byte, size)
		copy(database[searchChunk-size%len(mark):], mark)
		var sealed bytes.Buffer
		if err := WriteSealed(&sealed, database); err != nil {
			t.Fatal(err)
		}
		whole := sealed.Bytes()
		if found, err := SearchSnapshot(bytes.NewReader(whole), mark); !found || err != nil {
			t.Errorf("%d bytes: the mark is not found: %v", size, err)
		}
		if found, err := SearchSnapshot(bytes.NewReader(whole), []byte("another"), nil); found || err != nil {
			t.Errorf("%d bytes: another mark gives %t, %v", size, found, err)
		}
		for _, damaged := range [][]byte{whole[1:], whole[:len(whole)-1], whole[:8], nil} {
			if CheckSnapshot(bytes.NewReader(damaged)) == nil {
				t.Errorf("%d of %d bytes pass for whole", len(damaged), len(whole))
			}
		}
	}
}
