package capi

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// values is what a patch can refer to. Their shape is the class's own.
type values = map[string]any

// readVariables learns the class's variables, and returns the cluster's values with their defaults.
func (from *class) readVariables() values {
	from.variables = &schema.Structural{Properties: map[string]schema.Structural{}}
	for _, variable := range from.spec.at("variables").list() {
		if parsed, err := structural(variable.at("schema.openAPIV3Schema").value); err == nil {
			from.variables.Properties[variable.at("name").text()] = *parsed
			variable.settle(carried, "")
		} else {
			from.cannotRun(variable, "its schema cannot be read: "+err.Error())
		}
	}
	all := from.valuesIn(from.topology.at("variables"))
	defaulting.Default(all, from.variables)
	for _, variable := range from.spec.at("variables").list() {
		if name := variable.at("name").peek(); variable.at("required").flag() && all[name] == nil {
			from.cannotRun(variable, "the cluster gives this required variable no value: add "+name+" to spec.topology.variables")
		}
	}
	return all
}

func structural(openAPI any) (*schema.Structural, error) {
	var published apiextensionsv1.JSONSchemaProps
	var internal apiextensions.JSONSchemaProps
	text, _ := json.Marshal(openAPI) // It was read from YAML.
	if err := cmp.Or(json.Unmarshal(text, &published), apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&published, &internal, nil)); err != nil {
		return nil, err
	}
	return schema.NewStructural(&internal)
}

// valuesIn reads a list of names and values. What is inside each value gets its defaults.
func (from *class) valuesIn(list *field) values {
	given := values{}
	for _, item := range list.list() {
		name := item.at("name").text()
		of, declared := from.variables.Properties[name]
		if !declared {
			from.cannotRun(item, from.spec.object.String()+" has no such variable: remove it, or correct its name")
			continue
		}
		item.at("value").settle(carried, "")
		given[name] = typed(runtime.DeepCopyJSONValue(item.at("value").value), &of)
		defaulting.Default(given[name], &of)
	}
	return given
}

// typed gives text the type that a schema asks for, since a ${VARIABLE} gives only text, and "false" would pass for true.
func typed(value any, of *schema.Structural) any {
	switch value := value.(type) {
	case string:
		var parsed any
		if (of.Type == "boolean" || of.Type == "integer" || of.Type == "number") && utiljson.Unmarshal([]byte(value), &parsed) == nil {
			return parsed
		}
	case map[string]any:
		for key, inner := range of.Properties {
			if value[key] != nil {
				value[key] = typed(value[key], &inner)
			}
		}
	}
	return value
}

// valuesFor returns those of the control plane or of a pool. Group is its name among the built-in ones, and own what it has there.
func (from *class) valuesFor(settings *field, group string, own values) values {
	all := maps.Clone(from.values)
	maps.Copy(all, from.valuesIn(settings.at("variables.overrides")))
	own["version"], own["metadata"] = from.topology.at("version").peek(), settings.at("metadata").value
	if replicas := settings.at("replicas"); replicas.present() {
		own["replicas"] = typed(replicas.value, &schema.Structural{Generic: schema.Generic{Type: "integer"}})
	}
	all["builtin"] = values{"cluster": from.builtinCluster, group: own}
	return all
}

// describeCluster returns what Cluster API offers as builtin.cluster.
func describeCluster(cluster *object, namespace string, class *object) values {
	spec := cluster.at("spec")
	network := values{
		"serviceDomain": spec.at("clusterNetwork.serviceDomain").value,
		"services":      spec.at("clusterNetwork.services.cidrBlocks").value, "pods": spec.at("clusterNetwork.pods.cidrBlocks").value,
	}
	maps.DeleteFunc(network, func(_ string, value any) bool { return value == nil })
	classNamespace := cmp.Or(class.document.GetNamespace(), namespace)
	return values{
		"name": cluster.name, "namespace": namespace, "network": network, "metadata": cluster.at("metadata").value,
		"topology": values{
			"version": spec.at("topology.version").peek(), "class": class.name, "classNamespace": classNamespace,
			"classRef": values{"name": class.name, "namespace": classNamespace},
		},
	}
}

// lookUp returns the value at a path such as disks[0].size, or nil.
func lookUp(all values, path string) any {
	found := newField(nil, "", all).search(func(f *field) bool { return f.path == strings.TrimSpace(path) })
	if len(found) == 0 {
		return nil
	}
	return found[0].value
}
