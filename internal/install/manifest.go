// Package install puts the controllers in a real cluster, and takes them out.
package install

import (
	_ "embed"
	"encoding/json"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/definitions"
	"slipway.dev/slipway/internal/kinds"
)

// Where the controllers are, and what they serve.
const (
	Namespace      = "slipway-system"
	Name           = "slipway"
	MetricsAddress = ":8080"
	ProbeAddress   = ":8081"
)

// Settings are what differs between installations.
type Settings struct {
	Image string
	// ShareIdentity has the namespaces whose clusters may use the pods' own cloud identity.
	ShareIdentity []string
	// Endpoint, if set, is where the pods reach their cluster's API.
	Endpoint v1alpha1.APIEndpoint
}

// Arguments returns those of the controllers' container.
func (s Settings) Arguments() []string {
	arguments := []string{"plane", "run", "--in-cluster"}
	for _, namespace := range s.ShareIdentity {
		arguments = append(arguments, "--share-identity="+namespace)
	}
	return arguments
}

//go:embed controllers.yaml
var controllersText string

var controllersTemplate = template.Must(template.New("").Funcs(template.FuncMap{"json": func(value any) (string, error) {
	text, err := json.Marshal(value)
	return string(text), err
}}).Parse(controllersText))

func (s Settings) controllers() (string, error) {
	var text strings.Builder
	err := controllersTemplate.Execute(&text, s)
	return text.String(), err
}

// Manifest returns all that Install applies.
func (s Settings) Manifest() (string, error) {
	var documents []string
	for _, kind := range kinds.Served {
		crd, err := definitions.CRD(kind)
		if err != nil {
			return "", err
		}
		text, err := yaml.Marshal(crd)
		if err != nil {
			return "", err
		}
		declared, _, _ := strings.Cut(string(text), "\nstatus:\n")
		documents = append(documents, declared+"\n")
	}
	controllers, err := s.controllers()
	return strings.Join(append(documents, definitions.Guards, controllers), "---\n"), err
}
