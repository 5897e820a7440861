//go:build !linux

package guest

import "syscall"

func dieWithParent() *syscall.SysProcAttr { return nil }
