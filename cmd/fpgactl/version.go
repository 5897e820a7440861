package main

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/sluice-rdma/sluice/internal/control"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// pseudoVersion finds the commit of a build by go install, which records no other.
var pseudoVersion = regexp.MustCompile(`[-.]\d{14}-([0-9a-f]{12})$`)

type versions struct {
	Version         string `json:"version"`
	Commit          string `json:"commit"`
	Modified        bool   `json:"modified"`
	Go              string `json:"go"`
	Platform        string `json:"platform"`
	StreamProtocol  int    `json:"stream_protocol"`
	ControlProtocol int    `json:"control_protocol"`
	Registers       string `json:"registers"`
}

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the versions of this build and of the protocols that it speaks",
		Args:  cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print the result as JSON")
	cmd.RunE = failing(func(context.Context) error {
		build, _ := debug.ReadBuildInfo()
		v := versionsOf(cmp.Or(build, &debug.BuildInfo{}))
		return report(v, v.String(), *asJSON)
	})
	return cmd
}

func versionsOf(build *debug.BuildInfo) versions {
	v := versions{
		Version: cmp.Or(build.Main.Version, "(devel)"), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
		StreamProtocol: wire.Version, ControlProtocol: control.Version,
		Registers: fmt.Sprintf("%d.%d", regs.VersionValue>>16, regs.VersionValue&0xffff),
	}
	if match := pseudoVersion.FindStringSubmatch(v.Version); match != nil {
		v.Commit = match[1]
	}
	for _, setting := range build.Settings {
		switch setting.Key {
		case "vcs.revision":
			v.Commit = setting.Value
		case "vcs.modified":
			v.Modified = setting.Value == "true"
		}
	}
	return v
}

func (v versions) String() string {
	commit := cmp.Or(v.Commit, "not recorded")
	if v.Modified {
		commit += ", with changes"
	}
	return fmt.Sprintf("fpgactl    %s\ncommit     %s\ngo         %s, %s\nprotocols  stream %d, control %d, registers %s\n",
		v.Version, commit, v.Go, v.Platform, v.StreamProtocol, v.ControlProtocol, v.Registers)
}
