// Package hw holds the hardware sources, so that an installed program can build the simulator anywhere.
//
// The first line of sluice.f must be "//go:build ignore", or Go takes the file for Fortran.
package hw

import "embed"

// Sources holds sluice.f, presets, rtl and sim.
//
//go:embed sluice.f presets rtl sim
var Sources embed.FS
