package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
)

// reasonsPage reads the constants' comments, from the folder that go generate runs in.
func reasonsPage() (string, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "reasons.go", nil, parser.ParseComments)
	if err != nil {
		return "", err
	}
	var page strings.Builder
	fmt.Fprintf(&page, "%s# Reasons\n\nThese are the values of `status.waiting.reason`, and of a refused restore's. A later release may add some, and changes none.\n", notice)
	for _, declaration := range file.Decls {
		group, ok := declaration.(*ast.GenDecl)
		if !ok {
			continue
		}
		fmt.Fprintf(&page, "\n## %s\n\n| reason | means that |\n|---|---|\n", strings.TrimSuffix(group.Doc.Text(), ".\n"))
		for _, spec := range group.Specs {
			if constant, ok := spec.(*ast.ValueSpec); ok {
				name := constant.Names[0].Name
				fmt.Fprintf(&page, "| `%s` | %s |\n", strings.TrimSuffix(name, "Reason"), strings.TrimSpace(strings.TrimPrefix(constant.Doc.Text(), name+" means that")))
			}
		}
	}
	return page.String(), nil
}
