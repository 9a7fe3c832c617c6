// SPDX-License-Identifier: GPL-2.0-only

// A Go program without cgo, whose handlers therefore return through Go's own trampoline.
package main

import (
	"os"
	"runtime"
	"syscall"
	_ "unsafe"
)

// Keeps main on the first thread.
func init() {
	runtime.LockOSThread()
}

//go:noinline
func interrupted() {
	syscall.RawSyscall(syscall.SYS_TGKILL, uintptr(syscall.Getpid()), uintptr(syscall.Gettid()),
		uintptr(syscall.SIGURG))
}

//go:noinline
func inner() {
}

//go:noinline
func outer() {
	inner()
}

func spin() {
	for {
		outer()
	}
}

//go:noinline
func load(pointer *int) int {
	return *pointer
}

//go:noinline
func fault() {
	defer func() {
		syscall.Getppid()
		recover()
	}()
	load(nil)
}

//go:linkname now time.now
func now() (int64, int32, int64)

// The clock is read on the system's stack. The signals are the marks that "stepper" wants, and
// nothing between them checks the stack's size, so the goroutine cannot be preempted there.
//
//go:noinline
func readClock() {
	pid, tid := uintptr(syscall.Getpid()), uintptr(syscall.Gettid())
	syscall.RawSyscall(syscall.SYS_TGKILL, pid, tid, uintptr(syscall.SIGUSR1))
	now()
	syscall.RawSyscall(syscall.SYS_TGKILL, pid, tid, uintptr(syscall.SIGUSR1))
}

func main() {
	switch os.Args[1] {
	case "signal":
		interrupted()
	case "clock":
		readClock()
	case "fault":
		fault()
	case "preempt":
		go spin()
		for i := 0; i < 50; i++ {
			runtime.GC()
		}
	}
}
