package capi

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// class is a Cluster's topology, and the spec of the ClusterClass that it names.
type class struct {
	topology, spec *field
	// worksUnpatched is its importer's.
	worksUnpatched bool
	patches        []*field
	variables      *schema.Structural
	// values are those of the whole cluster, and builtinCluster describes that.
	values, builtinCluster values
}

const importMadeObjects = "import the objects that Cluster API has made from the class, the Cluster among them, as kubectl get -o yaml prints them"

// findClass returns nil if the import has failed.
func (c *conversion) findClass(topology *field) *class {
	name := topology.at("classRef.name", "class")
	o := c.find("ClusterClass", cmp.Or(topology.at("classRef.namespace", "classNamespace").text(), c.namespaceOf(topology.object)), name.text())
	if o == nil {
		name.failf("ClusterClass %s is not in the input: add its file with another -f, or %s", name.peek(), importMadeObjects)
		return nil
	}
	return &class{topology: topology, spec: o.use()}
}

// infrastructureOf readies a class's patches, and returns the reference to its cluster's template.
func (c *conversion) infrastructureOf(from *class) *field {
	ref, cluster := templateRef(from.spec.at("infrastructure")), from.topology.object
	known := c.importerWith(func(i *importer) bool { return slices.Contains(i.clusterKinds, ref.at("kind").peek()) })
	if known == nil { // It will be refused, and by that alone.
		return ref
	}
	from.worksUnpatched, from.builtinCluster = known.worksUnpatched, describeCluster(cluster, c.namespaceOf(cluster), from.spec.object)
	from.readPatches()
	from.values = from.readVariables()
	from.values["builtin"] = values{"cluster": from.builtinCluster}
	return c.patched(from, ref, holder{resources: "infrastructureCluster", values: from.values})
}

func templateRef(holder *field) *field { return holder.at("templateRef", "ref") }

// convertClass makes the control plane and the pools from the class's templates.
func (s *site) convertClass(from *class) {
	version := nest("version", from.topology.at("version"))
	controlPlane := overlay(from.spec.at("controlPlane"), from.topology.at("controlPlane"))
	use := holder{resources: "controlPlane", values: from.valuesFor(from.topology.at("controlPlane"), "controlPlane", values{"name": s.name})}
	if o := s.follow(s.patched(from, templateRef(controlPlane), use), "KubeadmControlPlaneTemplate"); o != nil {
		template, hosts := o.use().at("machineTemplate"), s.patched(from, templateRef(controlPlane.at("machineInfrastructure")), use)
		machine := overlay(template, template.at("spec"), controlPlane, nest("infrastructureRef", hosts))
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
			s.convertWorkers(s.poolOfClass(from, kind, overlay(classes[i], classes[i].at("template"), entry, version), entry))
		}
	}
}

// poolOfClass returns the object that Cluster API would make from some settings.
func (s *site) poolOfClass(from *class, kind string, settings, entry *field) *object {
	group, name, className := "m"+kind[1:], entry.at("name").text(), entry.at("class").peek()
	use := holder{group + "Class", className, from.valuesFor(entry, group, values{"class": className, "topologyName": name, "name": s.name + "-" + name})}
	machine := overlay(settings,
		nest("infrastructureRef", s.patched(from, templateRef(settings.at("infrastructure")), use)),
		nest("bootstrap.configRef", s.patched(from, templateRef(settings.at("bootstrap")), use)))
	spec := overlay(settings,
		nest("remediation", settings.at("healthCheck.remediation")), nest("template.metadata", settings.at("metadata")), nest("template.spec", machine))
	root := overlay(nest("spec", spec), nest("metadata", settings.at("metadata")))
	root.object, root.path = entry.object, entry.path
	return &object{field: root, document: entry.object.document, kind: kind, name: s.name + "-" + name}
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
