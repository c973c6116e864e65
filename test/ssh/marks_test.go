//go:build linux

package ssh_test

import (
	"testing"

	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/test/conformance"
	"slipway.dev/slipway/test/lab"
)

func TestMarks(t *testing.T) {
	lab.Sample(t, 3)
	t.Parallel()
	r := newRoom(t, withKubernetes, withKubernetes)
	assertAsBefore := r.remember()
	t.Run("two clusters", func(t *testing.T) { conformance.CheckMarks(t, r.bed(t), nil) })
	assertAsBefore()
}

func TestEachHostHasACopyOfTheMark(t *testing.T) {
	lab.Sample(t, 3)
	t.Parallel()
	r, ctx := newRoom(t, withKubernetes, withKubernetes), t.Context()
	p := conformance.NewPlane(t, r.bed(t)).Build()
	cluster, marker := p.Cluster(), p.Provider()
	const mine, later = "holder=z/9 cluster=default/shop protected=true", "holder=a/10"
	lab.Check(t, marker.WriteMark(ctx, cluster, mine))

	// The spare is claimed as a second machine would claim it.
	first, second := r.hosts[0], r.hosts[1]
	if _, err := second.try("test -e /var/lib/slipway-claim"); err == nil {
		first, second = second, first
	}
	second.run(`mkdir /var/lib/slipway-claim && cd /var/lib/slipway-claim &&
		printf '{"owner": "second", "cluster": "` + cluster.Status.Ledger.Owner + `"}' >tags && printf second >owner`)
	if read := provider.ParseMark(lab.Must(marker.ReadMark(ctx, cluster))); read == provider.ParseMark(mine) || read.Holder.String() != "z/9" || !read.Protected {
		t.Errorf("with a host that has no copy, the mark is %q, which has to fence and protect, and be written again", read)
	}
	lab.Check(t, marker.WriteMark(ctx, cluster, mine))
	if read := lab.Must(marker.ReadMark(ctx, cluster)); read != mine {
		t.Errorf("after a write, the mark is %q", read)
	}

	second.run("printf " + later + " >/var/lib/slipway-claim/mark")
	if read := lab.Must(marker.ReadMark(ctx, cluster)); provider.ParseMark(read) != provider.ParseMark(later) {
		t.Errorf("one host has %s, and the mark is %q", later, read)
	}

	first.powerOff()
	lab.Check(t, marker.WriteMark(ctx, cluster, mine))
	if read := lab.Must(marker.ReadMark(ctx, cluster)); read != mine {
		t.Errorf("with a dead host, the mark is %q", read)
	}
	second.powerOff()
	if read, err := marker.ReadMark(ctx, cluster); err == nil {
		t.Errorf("no host answers, and the mark is %q", read)
	}
}
