package lab

import "syscall"

// diesWithTests ends a program even if the tests time out, which runs no clean-up.
func diesWithTests() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
