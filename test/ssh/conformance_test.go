//go:build linux

package ssh_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/ssh"
	"slipway.dev/slipway/test/conformance"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/wire"
)

// listing prints what a claimed host has, which is all that holds still while it starts. Of a free one it prints all that a node touches.
const listing = `
if cd /var/lib/slipway-claim; then
  for mark in owner started member; do if [[ -e ${mark} ]]; then echo "${mark} $(<owner)"; fi; done
else
  find /etc/{systemd/system,containerd,cni,kubernetes} /var/lib/{slipway,kubelet,etcd} -printf 'path %p\n' | sort
  { ip route; nft list tables; systemctl list-units --plain --no-legend 'slipway*'; } | sed 's/^/state /'
fi`

func TestConformance(t *testing.T) {
	t.Parallel()
	r := newRoom(t, withKubernetes, withKubernetes)
	options, assertAsBefore := conformance.Options{Sample: 3, Seed: *lab.Seed}, r.remember()
	if *lab.Full {
		options.Sample = 0
	}
	t.Run("cases", func(t *testing.T) { conformance.Run(t, options, r.bed(t)) })
	assertAsBefore()
}

// bed has a cluster of one machine, which never joins.
func (r *room) bed(t *testing.T) conformance.Bed {
	var cluster v1alpha1.Cluster
	_, manifest, _ := strings.Cut(r.manifest("shop", newVersion, 1, neverJoins), "---\n")
	lab.Check(t, yaml.Unmarshal([]byte(manifest), &cluster))
	tap := &wire.Tap{}
	return conformance.Bed{
		Tap: tap, Cluster: &cluster,
		Start: func() provider.Registry {
			return provider.Registry{"ssh": conformance.PoolAtDrivers(ssh.New(r.images), tap)}
		},
		Secrets: []*corev1.Secret{{ObjectMeta: metav1.ObjectMeta{Name: "key"}, Data: map[string][]byte{corev1.SSHAuthPrivateKey: []byte(r.key.private)}}},
		Listing: func(context.Context) (lines []string, _ error) {
			for _, s := range r.hosts {
				output, err := s.try(listing)
				if err != nil {
					return nil, err
				}
				for line := range strings.Lines(output) {
					lines = append(lines, fmt.Sprint(strings.TrimSpace(line), " on ", s.name))
				}
			}
			return lines, nil
		},
	}
}
