// SPDX-License-Identifier: GPL-2.0-only

// A Go program without cgo, whose handlers therefore return through Go's own trampoline.
package main

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

// Keeps main on the first thread.
func init() {
	runtime.LockOSThread()
}

//go:noinline
func interrupted(signal syscall.Signal) {
	syscall.RawSyscall(syscall.SYS_TGKILL, uintptr(syscall.Getpid()), uintptr(syscall.Gettid()),
		uintptr(signal))
}

// With an argument it reads the clock, on the system's stack, between the marks that "stepper" wants.
func main() {
	if len(os.Args) == 1 {
		interrupted(syscall.SIGURG)
		return
	}
	interrupted(syscall.SIGUSR1)
	time.Now()
	interrupted(syscall.SIGUSR1)
}
