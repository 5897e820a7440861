// Package hw holds the hardware sources, so that an installed program can build the simulator anywhere.
package hw

import "embed"

// Sources holds presets, rtl and sim.
//
//go:embed presets rtl sim
var Sources embed.FS
