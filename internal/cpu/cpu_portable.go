//go:build !amd64 || purego

package cpu

// Cycles returns 0.
func Cycles() uint64 { return 0 }

// Core returns 0.
func Core() uint8 { return 0 }

func detectCycles() bool { return false }

func detectCore() bool { return false }
