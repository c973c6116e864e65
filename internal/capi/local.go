package capi

import "slipway.dev/slipway/api/v1alpha1"

func init() {
	importers["local"] = &importer{
		clusterKinds: []string{"DockerCluster", "DevCluster", "DockerClusterTemplate", "DevClusterTemplate"},
		machineKinds: []string{
			"DockerMachineTemplate", "DockerMachine", "DockerMachinePool", "DevMachineTemplate", "DevMachine", "DevMachinePool", "DockerMachinePoolTemplate", "DevMachinePoolTemplate",
		},
		noZones: noLocalZones, worksUnpatched: true,
		convertProvider: func(s *site, _ *field) bool {
			s.cluster.Spec.Provider.Local = s.localCluster()
			return true
		},
		convertMachine: func(_ *site, spec *field, _ *v1alpha1.MachineSettings) { localMachine(spec) },
	}
}

const noLocalZones = "local machines have no zones"

// dockerSettings returns those of a Docker kind's spec, or of a Dev kind's.
func dockerSettings(spec *field) *field {
	spec.at("backend.inMemory").lose("local machines are real; for simulated ones, change the provider to sim")
	if docker := spec.at("backend.docker"); docker.present() {
		return docker
	}
	return spec
}

func (s *site) localCluster() *v1alpha1.LocalCluster {
	dockerSettings(s.infrastructure).at("failureDomains").lose(noLocalZones)
	return &v1alpha1.LocalCluster{}
}

// localMachine only explains, since a local machine has no settings.
func localMachine(spec *field) {
	docker := dockerSettings(spec)
	docker.at("customImage").lose("Slipway builds its own node image")
	docker.at("bootstrapped").needless(serverState)
	for _, mount := range docker.at("extraMounts").list() {
		if mount.at("hostPath").peek() == "/var/run/docker.sock" {
			mount.needless("Docker's socket, since local machines use no Docker")
		} else {
			mount.lose("local machines mount nothing of this machine's")
		}
	}
}
