//go:build unix

package main

import (
	"syscall"
	"time"
)

// cpuTime is what the whole process has used, in user and in kernel mode.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
