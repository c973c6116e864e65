package v1alpha1

import "fmt"

// clusterNameLabels are all read as ClusterNameLabel.
var clusterNameLabels = []string{ClusterNameLabel, "cluster.x-k8s.io/cluster-name", "cluster.k8s.io/cluster-name"}

// LabelledCluster returns the cluster that the labels name: "" for none, and
// an error if they disagree.
func LabelledCluster(labels map[string]string) (string, error) {
	var name, namedBy string
	for _, key := range clusterNameLabels {
		switch value := labels[key]; {
		case value == "" || value == name:
		case name == "":
			name, namedBy = value, key
		default:
			return "", fmt.Errorf("label %s names cluster %q, but label %s names %q", namedBy, name, key, value)
		}
	}
	return name, nil
}

// ClusterOf returns the name of the Cluster that obj belongs to, or "" for
// none. Once something was made for obj, its labels no longer count.
func ClusterOf(obj Object) string {
	switch obj := obj.(type) {
	case *Cluster, *ControlPlane:
		return obj.GetName()
	case *EtcdSnapshot:
		return obj.Spec.Cluster
	case *EtcdRestore:
		return obj.Spec.Cluster
	case Rollout:
		return ""
	}
	if pinned := obj.GetProgress().Membership; pinned != nil {
		return pinned.ClusterName
	}
	name, _ := LabelledCluster(obj.GetLabels()) // Labels that disagree name no cluster.
	return name
}
