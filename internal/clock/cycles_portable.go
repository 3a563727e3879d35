//go:build !amd64 || purego

package clock

func cycles() uint64 { return 0 }

func cycleRate() float64 { return 0 }
