package manifest

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/validate"
)

// coreKinds are the kinds of Kubernetes that a manifest may have besides Slipway's.
var coreKinds = []string{"Namespace", "Secret", "ConfigMap"}

// serverFields are in the output of get, which can be applied again.
var serverFields = []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields"}

// checkForm returns what the API would refuse: the document's kind, or else its shape, or else its values.
func (d *Document) checkForm() error {
	gvk, err := d.checkKind()
	if err != nil {
		return err
	}
	delete(d.Object, "status")
	for _, name := range serverFields {
		unstructured.RemoveNestedField(d.Object, "metadata", name)
	}
	empty, err := kinds.Scheme.New(gvk)
	if err != nil {
		return err
	}
	if _, err := d.judge(validate.Shape(d.Object, reflect.TypeOf(empty))); err != nil {
		return err
	}
	if d.GetName() == "" {
		return d.Problemf("metadata.name", "it is missing: give the object a name")
	}

	var errs field.ErrorList
	if kind, own := kinds.Find(gvk.Kind); own {
		rules, err := rulesOf(kind)
		if err != nil {
			return err
		}
		errs = rules.check(d.Object, len(d.lines))
	}
	var problems []Problem
	told := map[string]bool{}
	for _, found := range append(errs, d.checkMetadata()...) {
		problem := d.fromServer(found.Field, found.ErrorBody())
		if !told[problem.Field] || problem.Field == "" {
			problems, told[problem.Field] = append(problems, problem), true
		}
	}
	return join(problems)
}

func (d *Document) checkKind() (schema.GroupVersionKind, error) {
	names := slices.Clone(coreKinds)
	for _, kind := range kinds.All {
		names = append(names, kind.Name)
	}
	gvk := v1alpha1.GroupVersion.WithKind(d.GetKind())
	if slices.Contains(coreKinds, gvk.Kind) {
		gvk = corev1.SchemeGroupVersion.WithKind(gvk.Kind)
	}
	switch {
	case gvk.Kind == "":
		return gvk, d.Problemf("kind", "it is missing: %s", validate.Suggest("", names))
	case !slices.Contains(names, gvk.Kind):
		return gvk, d.Problemf("kind", "Slipway has no kind %q: %s", gvk.Kind, validate.Suggest(gvk.Kind, names))
	case d.GetAPIVersion() != gvk.GroupVersion().String():
		return gvk, d.Problemf("apiVersion", "it must be %s for a %s", gvk.GroupVersion(), gvk.Kind)
	}
	return gvk, nil
}

func (d *Document) checkMetadata() field.ErrorList {
	validName, namespaced := apivalidation.NameIsDNSSubdomain, d.GetKind() != "Namespace"
	if !namespaced {
		validName = apivalidation.ValidateNamespaceName
	}
	errs := apivalidation.ValidateObjectMetaAccessor(d, namespaced && d.GetNamespace() != "", validName, field.NewPath("metadata"))
	if _, err := v1alpha1.LabelledCluster(d.GetLabels()); err != nil {
		errs = append(errs, field.Forbidden(field.NewPath("metadata", "labels"), err.Error()+": make them agree, or keep only one"))
	}
	return errs
}

// Explain turns the API's refusal of the document into problems, and returns nil for any other error.
func (d *Document) Explain(err error) error {
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered || !apierrors.IsInvalid(err) || refusal.ErrStatus.Details == nil {
		return nil
	}
	var problems []Problem
	for _, cause := range refusal.ErrStatus.Details.Causes {
		problems = append(problems, d.fromServer(cause.Field, cause.Message))
	}
	return join(problems)
}

// forms puts the schema's patterns in words, by a part of the field's path.
var forms = [][2]string{
	{".nodeLabels", "letters and digits, with -, _ or . between them"},
	{".taints[", "letters and digits, with -, _ or . between them; a key may start with a domain and a /"},
	{".endpoints[", "a URL that starts with http:// or https://"},
	{".registry", "a host name, perhaps with a port"},
	{".noProxy", "a host, a domain or a range"},
	{".proxy.", "a URL that starts with http://, https:// or socks5://"},
	{".downloadMirror", "a URL that starts with http:// or https://"},
	{".startupTaints[", "letters and digits, with -, _ or . between them; a key may start with a domain and a /"},
	{".imageRepository", "a registry's host name and perhaps a path, with no scheme and no tag"},
	{".imageTag", "a tag that starts with etcd's version, such as 3.6.5-0"},
	{".secret.name", "a Secret's name"},
	{".secret.key", "a key of that Secret"},
	{"olicyARNs[", "the whole ARN of a policy"},
	{".serviceAccounts[", "NAMESPACE/NAME"},
	{".roles.", "a role's name, and not its ARN"},
	{".instanceType", "one instance type, such as m7g.large"},
	{".releaseVersion", "a release of the node image, such as 1.36.2-20261104"},
	{".permissionsBoundary", "the ARN of a policy"},
	{".permissions", `three octal digits, such as "0644"`},
	{".files[", "the absolute path of a file"},
	{"xtraArgs[", "a flag's name, with no leading dashes"},
	{".strategy.max", "a number from 0, or a percentage such as 25%"},
	{".dataSecretName", "a Secret's name"},
}

// fromServer rewords what Kubernetes' validation says.
func (d *Document) fromServer(path, message string) Problem {
	path = strings.TrimPrefix(path, "<nil>")
	message = strings.NewReplacer(
		`Invalid value: "object": `, "", `Invalid value: "array": `, "", `Invalid value: "string": `, "", `Invalid value: "integer": `, "",
		"Invalid value: ", "", "Unsupported value: ", "", "Forbidden: ", "", path+" in body ", "it ",
		"Required value", "it is missing: add it",
	).Replace(message)
	if rest, duplicate := strings.CutPrefix(message, "Duplicate value: "); duplicate {
		message = "an earlier item has " + rest + " too: change or remove one"
	}
	// A rule for a number-or-string refuses the wrong one by failing.
	if _, rule, failed := strings.Cut(message, "macro signature for rule: "); failed {
		message = "it " + rule
	}
	if before, _, patterned := strings.Cut(message, "should match '"); patterned {
		for _, form := range forms {
			if strings.Contains(path, form[0]) {
				message = before + "must be " + form[1]
				break
			}
		}
	}
	if rest, aboutName := strings.CutPrefix(message, "metadata.name "); aboutName {
		path, message = "metadata.name", "it "+rest
	}
	return d.Problemf(path, "%s", message)
}
