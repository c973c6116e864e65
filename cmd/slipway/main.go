// Command slipway creates, scales, heals, upgrades and deletes Kubernetes clusters.
package main

import (
	"os"

	"slipway.dev/slipway/internal/cli"
)

func main() { os.Exit(cli.Main()) }
