package capi

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/drone/envsubst/v2"
	"github.com/drone/envsubst/v2/parse"
)

var errForm = errors.New("a ${ starts no variable of a form that clusterctl knows: write $${ to keep it as it is")

// lookup returns a variable's value. One that is not required has a default.
type lookup func(name string, required bool) string

// spaced matches ${ NAME }, which clusterctl takes and its library does not, and the $$ that starts no variable.
var spaced = regexp.MustCompile(`(\$\$)|(\$\{)\s*(#?\w+)\s*(\})`)

// expand fills in the variables of a text with the library that clusterctl uses.
func expand(text string, get lookup) (_ string, err error) {
	defer func() {
		if recover() != nil { // The library does not check a substring's length.
			err = errForm
		}
	}()
	const most = 10000 // The library recurses at each.
	if strings.Count(text, "$") > most {
		return "", fmt.Errorf("this value has more than %d $ signs: split it, or fill it in yourself and use --no-variables", most)
	}
	text = spaced.ReplaceAllString(text, "$1$2$3$4")
	tree, err := parse.Parse(text)
	if err != nil {
		return "", errForm
	}
	values := map[string]string{}
	collect(tree.Root, get, values)
	return envsubst.Eval(text, func(name string) string { return values[name] })
}

// collect looks up the variables that matter to the result. Unlike a shell, clusterctl takes :? and :+ for defaults too.
func collect(node parse.Node, get lookup, values map[string]string) {
	var parts []parse.Node
	switch node := node.(type) {
	case *parse.ListNode:
		parts = node.Nodes
	case *parse.FuncNode:
		hasDefault := slices.Contains([]string{"=", ":=", ":-", ":?", ":+"}, node.Name)
		values[node.Param] = get(node.Param, !hasDefault)
		if !hasDefault || values[node.Param] == "" {
			parts = node.Args
		}
	}
	for _, part := range parts {
		collect(part, get, values)
	}
}
