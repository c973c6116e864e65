package sim

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/workload"
)

// snapshot is what a simulated etcd snapshot holds.
type snapshot struct {
	Cluster string        `json:"simulatedCluster"`
	Nodes   []corev1.Node `json:"nodes"`
}

// nodesOf returns copies of a cluster's Nodes, by name.
func (s *state) nodesOf(cluster string) (nodes []corev1.Node) {
	for _, key := range slices.Sorted(maps.Keys(s.Nodes)) {
		if strings.HasPrefix(key, cluster+"/") {
			nodes = append(nodes, *s.Nodes[key].DeepCopy())
		}
	}
	return nodes
}

// Snapshot returns a cluster's etcd snapshot, whether or not its API answers.
func (c *Cloud) Snapshot(clusterID string) ([]byte, error) {
	var sealed bytes.Buffer
	err := c.transact(func(s *state, _ time.Time) error {
		database, err := json.Marshal(snapshot{Cluster: clusterID, Nodes: s.nodesOf(clusterID)})
		if err != nil {
			return err
		}
		return workload.WriteSealed(&sealed, database)
	})
	return sealed.Bytes(), err
}

// SendSnapshot needs the host and its place behind the balancer, and no API.
func (k *kubernetes) SendSnapshot(ctx context.Context, to workload.Receiver, open func() (io.ReadCloser, error)) error {
	reach := func(operation string, do func(*state, *Resource)) error {
		return k.cloud.send(ctx, Call{Operation: operation, Type: API, Ref: engine.Ref{Cluster: k.cluster}, ID: to.NodeName}, func(s *state, now time.Time, _ time.Duration) error {
			for _, host := range s.lookUp(hostNamed(k.cluster, to.NodeName)) {
				if host.running(now) && !host.Guest.Ran && s.Resources[host.Balancer].running(now) {
					do(s, host)
					return nil
				}
			}
			return workload.ErrNotReceiving
		})
	}
	if err := reach("count-parts", func(*state, *Resource) {}); err != nil {
		return err
	}
	gzipped, err := open()
	if err != nil {
		return err
	}
	defer gzipped.Close()
	var sent snapshot
	database, err := gzip.NewReader(gzipped)
	if err == nil {
		err = json.NewDecoder(database).Decode(&sent)
	}
	if err != nil {
		return err
	}
	return reach("send-snapshot", func(s *state, host *Resource) { s.editGuest(host, func(guest *Guest) { guest.Snapshot = &sent }) })
}

// restore puts a snapshot's Nodes in the place of a cluster's. As a real one, no running kubelet registers again.
func (s *state) restore(cluster string, from *snapshot) {
	for _, node := range s.nodesOf(cluster) {
		s.putNode(cluster+"/"+node.Name, nil)
	}
	for _, node := range from.Nodes {
		s.putNode(cluster+"/"+node.Name, node.DeepCopy())
	}
}
