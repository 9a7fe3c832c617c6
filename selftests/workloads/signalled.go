// SPDX-License-Identifier: GPL-2.0-only

// A Go program without cgo, whose handlers therefore return through Go's own trampoline.
package main

import "syscall"

//go:noinline
func interrupted() {
	syscall.RawSyscall(syscall.SYS_TGKILL, uintptr(syscall.Getpid()), uintptr(syscall.Gettid()),
		uintptr(syscall.SIGURG))
}

func main() {
	interrupted()
}
