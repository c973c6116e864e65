package apiserver

import (
	"testing"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"slipway.dev/slipway/internal/definitions"
	"slipway.dev/slipway/internal/kinds"
)

func TestANewKindIsTooOldForItsCreatesToBeHeldBack(t *testing.T) {
	api, ctx := serve(t, time.Minute), t.Context()
	check(t, definitions.InstallCRDs(ctx, api))
	installed := time.Now()
	var crds apiextensionsv1.CustomResourceDefinitionList
	if check(t, api.List(ctx, &crds)); len(crds.Items) != len(kinds.Served) {
		t.Fatalf("there are %d CRDs", len(crds.Items))
	}
	for _, crd := range crds.Items {
		established := apihelpers.FindCRDCondition(&crd, apiextensionsv1.Established).LastTransitionTime
		if age := installed.Sub(established.Time); age < peersCatchUp {
			t.Errorf("%s has been established for only %s", crd.Name, age)
		}
	}
}
