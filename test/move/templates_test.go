package move_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"slipway.dev/slipway/test/lab"
)

func (p *plane) applyTemplate(name, version string) {
	p.Apply(fmt.Sprintf(`{apiVersion: slipway.dev/v1alpha1, kind: ClusterTemplate, metadata: {name: %s, namespace: team},
  spec: {version: %s, provider: {sim: {}}, workers: [{name: web, replicas: 1}], waves: {skip: [shop]}}}`, name, version))
}

func TestTemplatesTravelInMovesAndBackups(t *testing.T) {
	source := embedded(t, nil)
	target, restored := embedded(t, source), embedded(t, source)
	source.applyTemplate("base", "v1.33.0")
	source.slipway("create cluster shop --template base")
	source.applyTemplate("base", "v1.34.3")
	resources := source.resources()

	target.applyTemplate("base", "v1.34.1")
	lab.AssertContains(t, source.refusal("move shop --to %s", target.kubeconfig), "has a ClusterTemplate base with other settings")
	target.slipway("delete template base --yes")
	source.slipway("move shop --to %s", target.kubeconfig)
	lab.AssertContains(t, target.slipway("get template base -o yaml"), "version: v1.34.3", "calledOff: r")
	lab.AssertContains(t, source.slipway("history cluster shop"), "Release")

	target.applyTemplate("unused", "v1.34.3")
	file := filepath.Join(t.TempDir(), "backup")
	target.slipway("backup %s", file)
	restored.slipway("restore %s", file)
	lab.AssertContains(t, restored.slipway("get templates -o name"), "clustertemplate/base", "clustertemplate/unused")
	equal(t, "the resources", source.resources(), resources)
	target.assertDeletesCleanly()
}
