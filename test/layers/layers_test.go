// Package layers_test holds the source to the layout of docs/architecture.md.
package layers_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/all"
)

const module = "slipway.dev/slipway/"

// layers lists the packages from the bottom up. Each takes those under its path along, unless they are listed too.
// A package may import from its own layer and from those before it.
var layers = [][]string{
	{"api", "internal/build", "internal/folders", "internal/process", "internal/versions", "internal/yamljson"},
	{
		"internal/bootstrap", "internal/console", "internal/definitions", "internal/engine", "internal/host", "internal/image",
		"internal/kinds", "internal/limits", "internal/protection", "internal/validate", "internal/workload",
	},
	{"internal/check", "internal/history", "internal/provider", "internal/store", "internal/sweep", "internal/template"},
	{"internal/controller/lifecycle", "internal/controller/secrets", "internal/controller/snapshots", "internal/controller/fairqueue", "internal/controller/family"},
	{"internal/controller", "internal/adopt", "internal/forecast"},
	{"internal/install", "internal/manifest", "internal/move", "internal/plane", "internal/support"},
	{"internal/capi", "internal/selfhost"},
	{"internal/adopt/external"},
	{"internal/provider/all"},
	{"internal/cli"},
	{"cmd"},
}

func within(dir, root string) bool { return dir == root || strings.HasPrefix(dir, root+"/") }

func layerOf(t *testing.T, dir string) (layer int) {
	var longest string
	for i, roots := range layers {
		for _, root := range roots {
			if within(dir, root) && len(root) > len(longest) {
				layer, longest = i, root
			}
		}
	}
	if longest == "" {
		t.Errorf("%s is in no layer", dir)
	}
	return layer
}

// eachFile visits the product's files, and none of its tests.
func eachFile(t *testing.T, visit func(name string, file *ast.File)) {
	repository := os.DirFS("../..")
	for _, root := range []string{"api", "cmd", "internal"} {
		err := fs.WalkDir(repository, root, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), path.Join("../..", name), nil, parser.SkipObjectResolution)
			if err == nil {
				visit(name, file)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

// providerAt returns the provider whose package a folder is in, or "".
func providerAt(dir string) string {
	for _, d := range all.Providers {
		if within(dir, "internal/provider/"+d.Name) {
			return d.Name
		}
	}
	return ""
}

func TestNoImportPointsUpwards(t *testing.T) {
	eachFile(t, func(name string, file *ast.File) {
		dir := path.Dir(name)
		for _, spec := range file.Imports {
			imported, own := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			switch {
			case !own:
			case layerOf(t, imported) > layerOf(t, dir):
				t.Errorf("%s imports %s, which is above it", name, imported)
			case providerAt(imported) != "" && providerAt(imported) != providerAt(dir) && dir != "internal/provider/all":
				t.Errorf("%s imports the provider %s", name, imported)
			}
		}
	})
}

// mayNameProviders is true of the providers' packages, their API types, their import files and the list.
func mayNameProviders(name string) bool {
	dir := path.Dir(name)
	isImporter := dir == "internal/capi" && slices.ContainsFunc(all.Providers, func(d provider.Descriptor) bool { return strings.HasPrefix(path.Base(name), d.Name) })
	return within(dir, "api") || providerAt(dir) != "" || dir == "internal/provider/all" || isImporter ||
		name == "internal/store/s3.go" // Every S3 service takes its keys under Amazon's names.
}

// everydayWords are names of providers that mean something else too. They count only as a whole string, a scheme, or a field of the settings.
var everydayWords = []string{"local"}

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)
	notLetter = regexp.MustCompile(`[^a-z]+`)
)

// mentions reports whether an identifier or a string has a name as a word, or as two, like OpenStack.
func mentions(text, name string) bool {
	words := notLetter.Split(strings.ToLower(wordStart.ReplaceAllString(text, "$1$3 $2$4")), -1)
	for i, word := range words {
		if word == name || i > 0 && words[i-1]+word == name {
			return true
		}
	}
	return false
}

func names(node ast.Node, name string) bool {
	everyday := slices.Contains(everydayWords, name)
	switch node := node.(type) {
	case *ast.Ident:
		return !everyday && mentions(node.Name, name)
	case *ast.BasicLit:
		text, _ := strconv.Unquote(node.Value) // A number names nothing.
		return text == name || strings.HasPrefix(text, name+"://") || !everyday && mentions(text, name)
	case *ast.SelectorExpr:
		union, ok := node.X.(*ast.SelectorExpr)
		return ok && union.Sel.Name == "Provider" && strings.EqualFold(node.Sel.Name, name)
	}
	return false
}

func TestNoProviderIsNamedOutsideItsOwnFiles(t *testing.T) {
	eachFile(t, func(name string, file *ast.File) {
		for node := range ast.Preorder(file) {
			for _, d := range all.Providers {
				if !mayNameProviders(name) && names(node, d.Name) {
					t.Errorf("%s names the provider %s, at byte %d", name, d.Name, node.Pos())
				}
			}
		}
	})
}

func TestTheCheckForNamesSeesThem(t *testing.T) {
	for code, name := range map[string]string{
		"spec.Provider.Local != nil": "local", `name == "local"`: "local", "settings.OpenStack": "openstack",
		`"on EKS it is fixed"`: "eks", "v1alpha1.AWSCluster{}": "aws", "isSSH": "ssh",
	} {
		expression, err := parser.ParseExpr(code)
		if err != nil || !slices.ContainsFunc(slices.Collect(ast.Preorder(expression)), func(node ast.Node) bool { return names(node, name) }) {
			t.Errorf("%s is not seen to name %s (%v)", code, name, err)
		}
	}
}

func TestEveryWaitHasADocumentedReason(t *testing.T) {
	eachFile(t, func(name string, file *ast.File) {
		for node := range ast.Preorder(file) {
			var reason ast.Expr
			if call, ok := node.(*ast.CallExpr); ok && strings.HasSuffix(types.ExprString(call.Fun), "Waitf") {
				reason = call.Args[0]
			} else if field, ok := node.(*ast.KeyValueExpr); ok && types.ExprString(field.Key) == "Reason" {
				reason = field.Value
			}
			if literal, ok := reason.(*ast.BasicLit); ok {
				t.Errorf("%s has the reason %s: use a constant of api/v1alpha1/reasons.go", name, literal.Value)
			}
		}
	})
}
