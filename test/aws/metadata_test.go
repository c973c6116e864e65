//go:build linux

package aws_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/test/awslab"
	"slipway.dev/slipway/test/lab"
)

// metadataOf answers as IMDSv2 does: only with a token, under any version, and with a listing for a folder.
func (c *cloud) metadataOf(instance types.Instance) http.Handler {
	const token, mac = "a-token", "52:54:00:12:34:56"
	id, zone := *instance.InstanceId, *instance.Placement.AvailabilityZone
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answers := map[string]string{
			"meta-data/instance-id": id, "meta-data/instance-type": string(instance.InstanceType), "meta-data/placement/availability-zone": zone,
			"meta-data/placement/region": c.Region, "meta-data/local-ipv4": *instance.PrivateIpAddress, "meta-data/local-hostname": hostnameOf(instance) + ".ec2.internal",
			"meta-data/mac": mac, "meta-data/network/interfaces/macs/" + mac + "/vpc-id": *instance.VpcId,
			"meta-data/network/interfaces/macs/" + mac + "/device-number": "0", "meta-data/block-device-mapping/root": "/dev/sda1",
			"meta-data/network/interfaces/macs/" + mac + "/local-ipv4s": *instance.PrivateIpAddress,
			"meta-data/iam/security-credentials/role": fmt.Sprintf(
				"{\n  \"Code\" : \"Success\",\n  \"AccessKeyId\" : %q,\n  \"SecretAccessKey\" : \"a/b+c\",\n  \"Token\" : \"d/e==\",\n  \"Expiration\" : %q\n}",
				awslab.InstanceKeyPrefix+id, time.Now().Add(6*time.Hour).UTC().Format(time.RFC3339)),
			"dynamic/instance-identity/document": fmt.Sprintf(`{"instanceId": %q, "instanceType": %q, "region": %q, "availabilityZone": %q, "accountId": %q}`,
				id, instance.InstanceType, c.Region, zone, c.ID),
		}
		if _, noticed := c.noticed.Load(id); noticed {
			answers["meta-data/spot/instance-action"] = `{"action": "terminate"}`
		}
		_, path, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch answer, listing := answers[path], entriesOf(answers, strings.TrimSuffix(path, "/")+"/"); {
		case r.Method == http.MethodPut && r.URL.Path == "/latest/api/token" && r.Header.Get("X-aws-ec2-metadata-token-ttl-seconds") != "":
			w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", r.Header.Get("X-aws-ec2-metadata-token-ttl-seconds"))
			fmt.Fprint(w, token)
		case r.Header.Get("X-aws-ec2-metadata-token") != token:
			w.WriteHeader(http.StatusUnauthorized)
		case path == "user-data":
			lab.Must(w.Write(c.userData(id)))
		case answer+listing != "":
			fmt.Fprint(w, answer+listing)
		default:
			http.NotFound(w, r)
		}
	})
}

// entriesOf lists a folder of the metadata. The folders in it end in a slash.
func entriesOf(answers map[string]string, folder string) string {
	var entries []string
	for path := range answers {
		if rest, inside := strings.CutPrefix(path, folder); inside {
			entries = append(entries, strings.SplitAfter(rest, "/")[0])
		}
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(entries))), "\n")
}
