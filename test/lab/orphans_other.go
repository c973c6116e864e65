//go:build !linux

package lab

import "syscall"

func diesWithTests() *syscall.SysProcAttr { return nil }
