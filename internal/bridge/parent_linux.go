package bridge

import "syscall"

// dieWithParent covers a simulator that is too stuck to notice that its socket has closed.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
