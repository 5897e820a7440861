// Package sealed keeps an exported interface to this module's own implementations, so that it can
// gain methods without breaking anyone.
package sealed

// Interface is embedded in the interface.
type Interface interface{ sealed() }

// Mark is embedded in each implementation.
type Mark struct{}

func (Mark) sealed() {}
