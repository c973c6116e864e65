package capi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// class is a Cluster's topology, and the spec of the ClusterClass that it names.
type class struct{ topology, spec *field }

const importMadeObjects = "import the objects that Cluster API has made from the class, the Cluster among them, as kubectl get -o yaml prints them"

// findClass returns nil if the import has failed.
func (c *conversion) findClass(topology *field) *class {
	name := topology.at("classRef.name", "class")
	o := c.find("ClusterClass", cmp.Or(topology.at("classRef.namespace", "classNamespace").text(), c.namespaceOf(topology.object)), name.text())
	if o == nil {
		name.failf("ClusterClass %s is not in the input: add its file with another -f, or %s", name.peek(), importMadeObjects)
		return nil
	}
	return &class{topology, o.use()}
}

func templateRef(holder *field) *field { return holder.at("templateRef", "ref") }

// convertClass makes the control plane and the pools from the class's templates.
func (s *site) convertClass(from *class) {
	const noPatches = "Slipway runs no patches"
	patches := from.spec.at("patches").list()
	if len(patches) > 0 && !s.worksUnpatched {
		// On a cloud they choose the region, the image and the sizes, so the result would be some other cluster.
		from.spec.at("patches").failf("%s: %s", noPatches, importMadeObjects)
		return
	}
	for _, patch := range patches {
		patch.lose(fmt.Sprintf("%s (%s)", noPatches, patch.at("name").peek()))
	}
	from.spec.at("variables").lose(noPatches)
	from.topology.at("variables").lose(noPatches)

	version := nest("version", from.topology.at("version"))
	controlPlane := overlay(from.spec.at("controlPlane"), from.topology.at("controlPlane"))
	if o := s.follow(templateRef(controlPlane), "KubeadmControlPlaneTemplate"); o != nil {
		template := o.use().at("machineTemplate")
		machine := overlay(template, template.at("spec"), controlPlane, nest("infrastructureRef", templateRef(controlPlane.at("machineInfrastructure"))))
		s.convertKubeadmControlPlane(overlay(o.use(), controlPlane, version), machine.at("metadata"), machine)
	}
	for _, kind := range []string{"MachineDeployment", "MachinePool"} {
		list := "workers.m" + kind[1:] + "s"
		classes := from.spec.at(list).list()
		for _, entry := range from.topology.at(list).list() {
			i := slices.IndexFunc(classes, func(class *field) bool { return class.at("class").is(entry.at("class").text()) })
			if i < 0 {
				entry.at("class").failf("%s has no such class in spec.%s", from.spec.object, list)
				continue
			}
			// v1beta1 keeps some of a class's fields under template.
			s.convertWorkers(s.poolOfClass(kind, overlay(classes[i], classes[i].at("template"), entry, version), entry))
		}
	}
}

// poolOfClass returns the object that Cluster API would make from some settings.
func (s *site) poolOfClass(kind string, settings, entry *field) *object {
	machine := overlay(settings,
		nest("infrastructureRef", templateRef(settings.at("infrastructure"))), nest("bootstrap.configRef", templateRef(settings.at("bootstrap"))))
	spec := overlay(settings,
		nest("remediation", settings.at("healthCheck.remediation")), nest("template.metadata", settings.at("metadata")), nest("template.spec", machine))
	root := overlay(nest("spec", spec), nest("metadata", settings.at("metadata")))
	root.object, root.path = entry.object, entry.path
	return &object{field: root, document: entry.object.document, kind: kind, name: s.name + "-" + entry.at("name").text()}
}

// overlay returns an object with the fields of some others, of which the later win.
// The fields are not copied, so each is accounted for where the input has it.
func overlay(layers ...*field) *field {
	top := emptyLike(layers[0])
	for _, layer := range layers {
		for key, inner := range layer.entries() {
			switch under := top.fields[key]; {
			case under != nil && under.fields != nil && inner.fields != nil:
				top.fields[key] = overlay(under, inner)
			case under == nil || inner.present():
				top.fields[key] = inner
			}
		}
	}
	return top
}

// nest returns an object that has f at a dotted path.
func nest(path string, f *field) *field {
	for _, name := range slices.Backward(strings.Split(path, ".")) {
		outer := emptyLike(f)
		outer.fields[name], f = f, outer
	}
	return f
}

func emptyLike(f *field) *field { return newField(f.object, f.path, map[string]any{}) }
