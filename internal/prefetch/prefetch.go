// Package prefetch asks the processor for memory ahead of its use. A large fabric does not fit the
// cache, and a switch's lines come several times faster when asked for together than when they are
// missed one after another.
package prefetch

import "unsafe"

// Slice fetches all of a slice.
func Slice[T any](slice []T) {
	var element T
	lines(unsafe.Pointer(unsafe.SliceData(slice)), uintptr(len(slice))*unsafe.Sizeof(element))
}

// Value fetches one value.
func Value[T any](value *T) { lines(unsafe.Pointer(value), unsafe.Sizeof(*value)) }

// Behind fetches the beginning of what an interface points to.
func Behind(value any) {
	const usualSize = 128
	lines((*[2]unsafe.Pointer)(unsafe.Pointer(&value))[1], usualSize)
}

// As fetches as much as a Whole takes, from the address of its first field. The address may be nil, or of something else.
func As[Whole, First any](first *First) {
	var whole *Whole
	lines(unsafe.Pointer(first), unsafe.Sizeof(*whole))
}

// First fetches the first cache line of a value.
func First[T any](value *T) { lines(unsafe.Pointer(value), 1) }
