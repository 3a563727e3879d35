// Package cpu reads what the processor tells in one instruction. It holds all
// of the module's assembly. On other CPUs than amd64, and under the purego tag,
// it has nothing to tell.
package cpu

var (
	// HasCycles reports whether Cycles keeps one pace, whatever the CPU's speed.
	HasCycles = detectCycles()
	// HasCore reports whether Core may be called.
	HasCore = detectCore()
)
