// Package capi turns Cluster API's manifests into Slipway's, and accounts for every field of them.
package capi

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/provider"
)

// Options are the settings of an import.
type Options struct {
	Providers provider.Catalog
	// Namespace is for the objects that name none. It may be empty.
	Namespace string
	// LookupEnv gives the variables. If it is nil, each ${...} stays as it is.
	LookupEnv func(name string) (string, bool)
	// Templates makes a ClusterTemplate of each ClusterClass.
	Templates bool
}

// Result is what an import gives.
type Result struct {
	// Manifests is YAML that apply accepts. It may hold credentials.
	Manifests string
	// Report says what is not in it. It names objects and fields, and repeats no secret.
	Report string
}

// Import converts files, folders' manifests, and "-". Every error is a fault of the input.
func Import(paths []string, stdin io.Reader, options Options) (Result, error) {
	variables := newVariables(options)
	documents, err := manifest.ReadUnchecked(paths, stdin, variables)
	if err := errors.Join(err, variables.err()); err != nil {
		return Result{}, err
	}
	c := &conversion{Options: options}
	for _, document := range documents {
		c.add(newObject(document))
	}
	c.convert()
	if err := c.err(); err != nil {
		return Result{}, err
	}
	if c.outputs == nil {
		return Result{}, fmt.Errorf("%s: there is no Cluster, MachineDeployment, MachineSet or Machine of Cluster API in it", strings.Join(paths, ", "))
	}
	manifests, err := c.render() // Each cluster is checked whole first.
	if c.extractTemplates(); err == nil && c.Templates {
		manifests, err = c.render()
	}
	if err != nil {
		return Result{}, err
	}
	c.notes = append(c.notes, variables.notes()...)
	return Result{Manifests: manifests, Report: c.report()}, nil
}

// conversion is one import under way.
type conversion struct {
	Options
	objects []*object
	// copies are the templates as a class's patches have left them.
	copies  []*object
	outputs []output
	classes []classUse
	// notes say how the result will behave otherwise, where no one field is the cause.
	notes []string
	// fileSecrets names the Secrets that files are from.
	fileSecrets []string
	// fetchSecret is set if the objects are live. It returns nil for a Secret that is not there.
	fetchSecret func(namespace, name string) *object
}

// output is one of Slipway's objects, and the one that it stands for.
type output struct {
	runtime.Object
	source *object
}

func (c *conversion) add(o *object) {
	if o.kind == "" || o.document.GetAPIVersion() == "" {
		o.failf("this object needs an apiVersion and a kind")
	} else if o.name == "" && o.document.IsClusterAPI() {
		o.at("metadata.name").failf("it is missing, or is not text: give the object a name")
	} else if first := c.find(o.kind, c.namespaceOf(o), o.name); first != nil && o.isKind(o.kind) {
		o.failf("%s is also at %s: remove or rename one", o, first.place())
	}
	c.objects = append(c.objects, o)
}

func (c *conversion) convert() {
	for _, o := range c.objects {
		if o.isKind("Cluster") {
			c.convertCluster(o)
		}
	}
	for _, o := range c.objects {
		if c.isWorkers(o) && c.find("Cluster", c.namespaceOf(o), o.clusterName()) == nil {
			c.convertStray(o)
		}
	}
	for _, o := range c.objects {
		if o.fate == unread && c.isGenerated(o) {
			o.needless("the sets, machines and keys that a pool or a control plane has made")
		}
	}
	// From here on, a copy accounts for the fields of a template that is used only patched.
	for _, copied := range c.copies {
		if copied.original.fate == unread {
			copied.original.settle(carried, "")
		}
	}
	c.objects = append(c.objects, c.copies...)
}

func (c *conversion) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(c.notes, note) {
		c.notes = append(c.notes, note)
	}
}

func (c *conversion) err() error {
	var errs []error
	for _, o := range c.objects {
		slices.SortFunc(o.problems, func(a, b manifest.Problem) int { return cmp.Or(a.Line-b.Line, strings.Compare(a.Error(), b.Error())) })
		for _, problem := range slices.Compact(o.problems) {
			errs = merge(errs, []error{problem}) // A template's copies share its mistakes.
		}
	}
	return errors.Join(errs...)
}
