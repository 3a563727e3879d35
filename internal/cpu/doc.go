// Package cpu reads what the processor tells in one instruction. It holds all
// of the module's assembly. On other CPUs than amd64, and under the purego tag,
// it has nothing to tell.
package cpu
