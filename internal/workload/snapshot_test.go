package workload

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestSnapshotIsCheckedAndSearchedAcrossChunks(t *testing.T) {
	certificate := strings.Repeat("certificate ", 20)
	mark, _ := (&corev1.ConfigMap{Data: map[string]string{"ca.crt": certificate + "\nand the next, in a rotation"}}).Marshal()
	for size := 2*searchChunk - 40; size < 2*searchChunk+8; size++ {
		database := make([]byte, size)
		copy(database[searchChunk-size%len(mark):], mark)
		var sealed bytes.Buffer
		if err := WriteSealed(&sealed, database); err != nil {
			t.Fatal(err)
		}
		whole := sealed.Bytes()
		if found, err := IsSnapshotOf(bytes.NewReader(whole), "", [][]byte{[]byte(certificate)}); !found || err != nil {
			t.Errorf("%d bytes: the mark is not found: %v", size, err)
		}
		if found, err := IsSnapshotOf(bytes.NewReader(whole), "", [][]byte{[]byte("another"), nil}); found || err != nil {
			t.Errorf("%d bytes: another mark gives %t, %v", size, found, err)
		}
		for _, damaged := range [][]byte{whole[1:], whole[:len(whole)-1], whole[:8], nil} {
			if CheckSnapshot(bytes.NewReader(damaged)) == nil {
				t.Errorf("%d of %d bytes pass for whole", len(damaged), len(whole))
			}
		}
	}
}

func TestAManagementClustersSnapshotIsNotThatOfWhatItManages(t *testing.T) {
	const id, certificate = "0123456789abcdefghij", "the certificate of shop's CA"
	keys, _ := (&corev1.Secret{Data: map[string][]byte{corev1.TLSCertKey: []byte(certificate)}}).Marshal()
	var sealed bytes.Buffer
	if err := WriteSealed(&sealed, slices.Concat(make([]byte, 4096), []byte(`{"owner":"`+id+`"}`), keys)); err != nil {
		t.Fatal(err)
	}
	if own, err := IsSnapshotOf(&sealed, id, [][]byte{[]byte(certificate)}); own || err != nil {
		t.Errorf("it gives %t, %v", own, err)
	}
}
