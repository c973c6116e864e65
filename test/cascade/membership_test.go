package cascade_test

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/lab"
)

func names(machines []v1alpha1.Machine) (all []string) {
	for _, machine := range machines {
		all = append(all, machine.Name)
	}
	return all
}

var membershipCases = []testCase{
	{"equal selectors do not cross between clusters", func(s *scene) {
		s.apply(cluster("a", 0), cluster("b", 0), pool("MachineSet", "of-a", in("a"), ""), pool("MachineSet", "of-b", in("b"), ""))
		before := s.machines("--cluster b")
		s.slipway("delete cluster a --yes")
		if after := s.machines(""); len(before) != 3 || !slices.Equal(names(before), names(after)) {
			s.Errorf("cluster b had %v, and now the namespace has %v", names(before), names(after))
		}
		s.slipway("delete cluster b --yes")
	}},

	{"children get the label and an owner reference", func(s *scene) {
		s.apply(cluster("a", 1), pool("MachineDeployment", "extra", "cluster.x-k8s.io/cluster-name: a", ""))
		machines := s.machines("-l " + v1alpha1.ClusterNameLabel + "=a")
		if len(machines) != 4 {
			s.Errorf("the label selects %v, not four machines", names(machines))
		}
		for _, machine := range machines {
			if owner := metav1.GetControllerOf(&machine); owner == nil || owner.BlockOwnerDeletion == nil || !*owner.BlockOwnerDeletion {
				s.Errorf("machine %s has the controller %v", machine.Name, owner)
			}
		}
		s.slipway("delete cluster a --yes")
	}},

	{"objects with no cluster live and end, with no warning", func(s *scene) {
		s.apply(userData, machine("alone", "", ownSettings), pool("MachineDeployment", "free", "", ownSettings))
		s.kubectl("scale machinedeployment free --replicas 3")
		s.kubectl("wait machinedeployment free --for jsonpath={.status.readyReplicas}=3 --timeout 2m")
		if events := s.kubectl("get events --field-selector type=Warning -o name"); events != "" {
			s.Errorf("there are warnings: %s", s.kubectl("get events"))
		}
		s.slipway("delete machinedeployment free --yes")
		s.slipway("delete machine alone --yes")
		s.kubectl("get secret script")
	}},

	{"a label that names a missing cluster waits for it", func(s *scene) {
		s.submit(machine("early", in("late"), ""), machine("impatient", in("late"), ""))
		s.await("why machine early", "has no cluster late", "create that cluster")
		s.slipway("delete machine impatient --yes")
		if made := s.resources(); made != nil {
			s.Errorf("a machine with no cluster yet has made %v", made)
		}
		s.apply(cluster("late", 0))
		s.await("why machine early", "It waits for nothing")
		s.slipway("delete cluster late --yes")
	}},

	{"labels that disagree are an error", func(s *scene) {
		_, err := lab.Kubectl(s, s.kubeconfig)(machine("torn", in("a")+", cluster.k8s.io/cluster-name: b", ""), "create", "-n", s.namespace, "-f", "-")
		lab.Check(s, err)
		s.await("why machine torn", "Blocked", `names cluster "a"`, `names "b"`)
		s.slipway("delete machine torn --yes")
	}},

	{"membership cannot change once something was made", func(s *scene) {
		s.apply(cluster("a", 0), cluster("b", 0), machine("loyal", in("a"), ""))
		s.kubectl("label machine loyal --overwrite %s=b", v1alpha1.ClusterNameLabel)
		s.await("why machine loyal", "nothing can move between clusters")
		s.slipway("delete cluster b --yes")
		s.slipway("get machine loyal")
		s.slipway("delete cluster a --yes")
	}},

	{"of twenty clusters ten are deleted, and ten are untouched", func(s *scene) {
		var manifests, doomed []string
		for i := range 20 {
			if manifests = append(manifests, cluster(fmt.Sprint("c", i), 2)); i%2 == 1 {
				doomed = append(doomed, fmt.Sprint("c", i))
			}
		}
		s.apply(manifests...)
		state := func() (lines []string) {
			for i := 0; i < 20; i += 2 {
				lines = append(lines, s.slipway("delete cluster c%d --dry-run", i)) // It lists every object and resource ID.
			}
			return lines
		}
		before, resources := state(), len(s.resources())
		s.slipway("delete clusters %s --yes", strings.Join(doomed, " "))
		if left := len(s.resources()); !slices.Equal(before, state()) || 2*left != resources {
			s.Errorf("the other ten have changed; of %d resources, %d are left", resources, left)
		}
		s.kubectl("wait clusters.slipway.dev --all --for condition=Ready --timeout 0")
		s.slipway("delete clusters --all --yes")
	}},
}
