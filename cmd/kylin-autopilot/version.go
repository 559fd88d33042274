package main

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set by the linker for a package.
var release string

func version() string {
	build, _ := debug.ReadBuildInfo()
	return cmp.Or(release, cmp.Or(build, &debug.BuildInfo{}).Main.Version, "unknown")
}

func versionCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return app.print(struct {
				Version string `json:"version"`
				Go      string `json:"go"`
			}{version(), runtime.Version()}, func() string { return "kylin-autopilot " + version() + "\n" })
		},
	}
}
