package aws

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
)

//go:embed boot.sh
var bootSteps string

const (
	userDataLimit = 16 << 10
	secretLimit   = 64 << 10
	// maxSecrets bounds the ledger, and with it the private files, at 16 MiB compressed.
	maxSecrets = 256
	scriptPath = "/var/lib/slipway/bootstrap.sh"
)

// delivery is how a machine's data reaches its instance.
type delivery struct {
	userData []byte
	// parts, put together, are an archive. Each goes in a secret.
	parts [][]byte
	err   error
}

func (d delivery) part(i int) []byte {
	if i >= len(d.parts) {
		return nil
	}
	return d.parts[i]
}

// deliver always gives the same for the same data. A script that is too long for user data goes with the private files.
// First has calls to the functions of boot.sh.
func (s *session) deliver(data bootstrap.Data, secretPrefix, first string) delivery {
	switch {
	case data.Script == nil:
		return delivery{}
	case data.Role != "":
	case len(data.Script) <= userDataLimit: // The user's own is passed as it is.
		return delivery{userData: data.Script}
	case len(bootstrap.Compress(data.Script)) <= userDataLimit:
		return delivery{userData: bootstrap.Compress(data.Script)}
	default:
		return delivery{err: engine.Errorf(v1alpha1.Invalid, "its user data is over EC2's limit of 16 KiB, even when compressed").WithFix("shorten it.")}
	}
	d := s.wrap(first, string(data.Script), data.Private, secretPrefix)
	if len(d.userData) > userDataLimit {
		d = s.wrap(first, "exec "+scriptPath+"\n", append(slices.Clone(data.Private), bootstrap.File{Path: scriptPath, Mode: 0o700, Content: data.Script}), secretPrefix)
	}
	if len(d.parts) > maxSecrets {
		return delivery{err: engine.Errorf(v1alpha1.Invalid, "its files take more than the %d MiB that can be passed to an instance", maxSecrets*secretLimit>>20)}
	}
	return d
}

func (s *session) wrap(first, script string, private []bootstrap.File, secretPrefix string) (d delivery) {
	var fetch string
	if private != nil {
		d.parts = slices.Collect(slices.Chunk(bootstrap.Archive(private), secretLimit))
		options := s.secrets.Options()
		endpoint, err := options.EndpointResolverV2.ResolveEndpoint(context.Background(), secretsmanager.EndpointParameters{Region: &s.access.Region, Endpoint: options.BaseEndpoint})
		if err != nil {
			return delivery{err: engine.Errorf(v1alpha1.Invalid, "Secrets Manager has no address in %s: %v", s.access.Region, err)}
		}
		fetch = fmt.Sprintf("fetch_files %s %s %s{1..%d}\n", bootstrap.Quote(strings.TrimSuffix(endpoint.URI.String(), "/")+"/"),
			bootstrap.Quote(s.access.Region), bootstrap.Quote(secretPrefix+"-"), len(d.parts))
	}
	d.userData = bootstrap.Compress([]byte(bootSteps + fetch + first + "trap - EXIT\n" + script))
	return d
}
