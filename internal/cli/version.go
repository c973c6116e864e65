package cli

import (
	"context"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/build"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/versions"
)

// versionInfo is the output of version.
type versionInfo struct {
	Version    string `json:"version"`
	Go         string `json:"go"`
	Platform   string `json:"platform"`
	Kubernetes string `json:"defaultKubernetes"`
}

func currentVersion() versionInfo {
	return versionInfo{build.Current().Version, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH, string(versions.Default())}
}

func versionLine() string {
	v := currentVersion()
	return fmt.Sprintf("%s (%s, %s, Kubernetes %s by default)", v.Version, v.Go, v.Platform, v.Kubernetes)
}

func (a *app) versionCommand() *cobra.Command {
	var output string
	command := console.Plain("version", "Print Slipway's version", func(context.Context) error {
		if output == "" {
			return a.Print("slipway " + versionLine() + "\n")
		}
		if err := console.CheckOutput(output, "json", "yaml"); err != nil {
			return err
		}
		return a.PrintData(output, currentVersion())
	})
	command.Flags().StringVarP(&output, "output", "o", "", "json or yaml")
	return command
}
