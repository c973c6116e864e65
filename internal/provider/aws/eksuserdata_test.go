package aws

import "testing"

func TestOnlyWhatANodeReadsIsTakenAsUserData(t *testing.T) {
	const config = "---\napiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n"
	for text, taken := range map[string]bool{
		config: true, "#!/bin/sh": true, "#cloud-config\n": true, "echo NodeConfig": false, string(multipartOf([]string{config})): false,
	} {
		if (partType(text) != "") != taken {
			t.Errorf("%q is taken as %q", text, partType(text))
		}
	}
}
