package validate

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"slipway.dev/slipway/api/v1alpha1"
)

// checkTemplate holds a template's metadata to the rules that the API will have for each Machine.
func checkTemplate(template *v1alpha1.MachineTemplate) (findings []Finding) {
	const path = "spec.template.metadata"
	labels, annotations := template.Metadata.Labels, template.Metadata.Annotations
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if validation.IsQualifiedName(key) != nil {
			findings = append(findings, badKey(path+".labels", "label", key))
		} else if validation.IsValidLabelValue(labels[key]) != nil {
			findings = append(findings, Mistakef(path+".labels."+key, "this is no label value: write at most 63 letters and digits, with -, _ or . between them"))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if validation.IsQualifiedName(strings.ToLower(key)) != nil {
			findings = append(findings, badKey(path+".annotations", "annotation", key))
		}
	}
	if apivalidation.ValidateAnnotationsSize(annotations) != nil {
		findings = append(findings, Mistakef(path+".annotations", "a Machine can have at most %d KiB of annotations: shorten them", apivalidation.TotalAnnotationSizeLimitB>>10))
	}
	return append(findings, Settings(&template.Spec.MachineSettings, "", "spec.template.spec")...)
}

func badKey(path, what, key string) Finding {
	return Mistakef(path+"."+key, "this is no %s key: write it like tier or example.com/tier", what)
}

// Settings checks the settings at a path. It takes the cluster's provider, if that is known.
func Settings(settings *v1alpha1.MachineSettings, provider, path string) (findings []Finding) {
	if own := settings.Provider.Name(); own != "" && provider != "" && own != provider {
		findings = append(findings, Mistakef(path+".provider", "the cluster runs on %s, so its machines cannot run on %s: remove this field", provider, own))
	}
	if provider != "" && settings.Provider.Access() != (v1alpha1.Access{}) {
		findings = append(findings, Mistakef(path+".provider."+settings.Provider.Name()+".standalone", "this is for a machine with no cluster: remove it"))
	}
	for _, key := range slices.Sorted(maps.Keys(settings.NodeLabels)) {
		if validation.IsQualifiedName(key) != nil {
			findings = append(findings, badKey(path+".nodeLabels", "label", key))
		}
	}
	for i, taint := range settings.Taints {
		if validation.IsQualifiedName(taint.Key) != nil {
			findings = append(findings, badKey(path+".taints["+strconv.Itoa(i)+"]", "taint", "key"))
		}
	}
	for i, taint := range settings.Bootstrap.StartupTaints {
		at := path + ".bootstrap.startupTaints[" + strconv.Itoa(i) + "]"
		if validation.IsQualifiedName(taint.Key) != nil {
			findings = append(findings, badKey(at, "taint", "key"))
		} else if slices.ContainsFunc(settings.Taints, func(kept v1alpha1.Taint) bool { return kept.Key == taint.Key && kept.Effect == taint.Effect }) {
			findings = append(findings, Mistakef(at+".key", "taints has it too, so it would be put back whenever it is removed: keep it in one of the two lists"))
		}
	}
	if config := settings.Bootstrap.KubeletConfiguration; config != nil {
		findings = append(findings, checkKubelet(config.Raw, path+".bootstrap.kubeletConfiguration")...)
	}
	return findings
}
