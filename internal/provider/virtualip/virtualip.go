// Package virtualip is the API endpoint of the providers whose network has no load balancer.
package virtualip

import (
	_ "embed"
	"hash/crc32"
	"strconv"
)

// Functions defines keep_virtual_ip, which a control-plane host runs as a service, and yield_virtual_ip for when that stops.
//
//go:embed virtualip.sh
var Functions string

// Lease returns the ID of the etcd lease by which a machine holds the address.
func Lease(owner string) string {
	return strconv.FormatUint(1+uint64(crc32.ChecksumIEEE([]byte(owner))), 10)
}
