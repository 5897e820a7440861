//go:build !linux

package bridge

import "syscall"

// dieWithParent has no equivalent here. The simulator exits when its socket closes.
func dieWithParent(*syscall.SysProcAttr) {}
