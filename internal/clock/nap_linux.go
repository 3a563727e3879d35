package clock

import (
	"syscall"
	"time"
)

// Nap sleeps for d, or less if a signal arrives. It holds a thread meanwhile.
// On Linux time.Sleep takes over a millisecond for any shorter request, which
// would cost a tenth of a layout's ceiling.
func Nap(d time.Duration) {
	request := syscall.NsecToTimespec(int64(d))
	_ = syscall.Nanosleep(&request, nil) // callers read the clock again
}
