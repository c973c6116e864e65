package sim

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/internal/bootstrap"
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

// snapshotIn returns the snapshot among a host's files. It is nil if there is none, or one that lists no Nodes.
func snapshotIn(files []bootstrap.File) *snapshot {
	i := slices.IndexFunc(files, func(file bootstrap.File) bool { return file.Path == bootstrap.SnapshotPath })
	if i < 0 {
		return nil
	}
	var found snapshot
	database, err := gzip.NewReader(bytes.NewReader(files[i].Content))
	if err != nil || json.NewDecoder(database).Decode(&found) != nil {
		return nil
	}
	return &found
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
