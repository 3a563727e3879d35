//go:build !linux

package clock

import "time"

// Nap sleeps for d.
func Nap(d time.Duration) { time.Sleep(d) }
