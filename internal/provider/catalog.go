package provider

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/folders"
)

// Catalog is the providers that a program has, in the order in which they are listed to users.
type Catalog []Descriptor

// Find returns the provider of a name.
func (c Catalog) Find(name string) (Descriptor, bool) {
	i := slices.IndexFunc(c, func(d Descriptor) bool { return d.Name == name })
	if i < 0 {
		return Descriptor{}, false
	}
	return c[i], true
}

// Of returns the provider of a Cluster or of a ledger. For any other object, the descriptor is empty.
func (c Catalog) Of(obj v1alpha1.Object) Descriptor {
	var name string
	switch obj := obj.(type) {
	case *v1alpha1.Cluster:
		name = obj.Spec.Provider.Name()
	case *v1alpha1.Machine:
		name = obj.Status.Ledger.Provider
	}
	found, _ := c.Find(name)
	return found
}

// Choices lists the providers in a sentence, each with its summary if explained is true.
func (c Catalog) Choices(explained bool) string {
	var names []string
	for _, d := range c {
		if explained && d.Summary != "" {
			d.Name += " (" + d.Summary + ")"
		}
		names = append(names, d.Name)
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

// Remote returns the providers that keep nothing on the machine that runs the controllers.
func (c Catalog) Remote() Catalog {
	return slices.DeleteFunc(slices.Clone(c), func(d Descriptor) bool { return d.Folder != nil })
}

// Registry returns the providers that can run on this system.
func (c Catalog) Registry(in folders.Folders) Registry {
	registry := Registry{}
	for _, d := range c {
		if d.New != nil {
			registry[d.Name] = d.New(in)
		}
	}
	return registry
}

// FindFolders reads Slipway's folders from the environment, those of the providers too.
func (c Catalog) FindFolders() (folders.Folders, error) {
	found, err := folders.Find()
	for _, d := range c {
		if d.Folder != nil && err == nil {
			err = found.Add(d.Name, d.Folder(found.State))
		}
	}
	return found, err
}

// Environment stands for those of this process's variables that a provider finds credentials by, and is empty if it has none.
func (c Catalog) Environment() string {
	variables := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return !slices.ContainsFunc(c, func(d Descriptor) bool {
			return d.Environment != nil && strings.HasPrefix(variable, d.Environment.Prefix)
		})
	})
	if len(variables) == 0 {
		return ""
	}
	slices.Sort(variables)
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(variables, "\x00"))))
}
