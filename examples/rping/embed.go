// Package rping holds the source of the rping server, so that an installed program can simulate it.
package rping

import "embed"

// Sources holds rping.sv.
//
//go:embed rping.sv
var Sources embed.FS
