package snowflake

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Decimal is the form that nearly every ID travels in, so it is converted
// eight digits at a time. A group is a uint64 with one digit in each byte, and
// the first digit in the lowest.

const (
	maxDecimalDigits = 20
	asciiZeros       = 0x3030303030303030
)

func appendDecimal(dst []byte, id ID) []byte {
	n := uint64(id)
	if n < 1e8 {
		var buf [8]byte
		group := splitDigits(n)
		binary.LittleEndian.PutUint64(buf[:], group|asciiZeros)
		return append(dst, buf[min(leadingZeros(group), 7):]...)
	}
	head, tail := n/1e8, 8
	if n >= 1e16 {
		head, tail = n/1e16, 16
	}
	group := splitDigits(head)
	zeros := leadingZeros(group)
	start, end := len(dst), len(dst)+8-zeros+tail
	dst = slices.Grow(dst, end-start)[:end]
	// The head is written eight bytes wide, and the groups after it cover the excess.
	binary.LittleEndian.PutUint64(dst[start:], group>>(8*zeros&63)|asciiZeros)
	if tail == 16 {
		binary.LittleEndian.PutUint64(dst[end-16:], splitDigits(n/1e8-head*1e8)|asciiZeros)
	}
	binary.LittleEndian.PutUint64(dst[end-8:], splitDigits(n%1e8)|asciiZeros)
	return dst
}

// splitDigits turns n < 10^8 into a group by halving it three times. The
// multiplications divide all lanes at once, by 100 and then by 10.
func splitDigits(n uint64) uint64 {
	high := uint64(uint32(n) / 1e4)
	n = high | (n-high*1e4)<<32
	high = n * 10486 >> 20 & 0x0000007f0000007f
	n = high | (n-high*100)<<16
	high = n * 103 >> 10 & 0x000f000f000f000f
	return high | (n-high*10)<<8
}

func leadingZeros(group uint64) int {
	return bits.TrailingZeros64(group) / 8
}

// parseDecimal reads the usual IDs, those of 16 to 20 digits. It reports false
// for all else, which parseDigits then reads or explains.
func parseDecimal(s string) (ID, bool) {
	if len(s) < 16 || len(s) > maxDecimalDigits {
		return 0, false
	}
	// Shifting drops the digits that the head shares with the middle group.
	head := loadGroup(s) << (8 * uint(24-len(s)))
	middle, low := loadGroup(s[len(s)-16:]), loadGroup(s[len(s)-8:])
	if notDigits(head)|notDigits(middle)|notDigits(low) != 0 {
		return 0, false
	}
	overflow, n := bits.Mul64(joinDigits(head), 1e16)
	n, carry := bits.Add64(n, joinDigits(middle)*1e8+joinDigits(low), 0)
	return ID(n), overflow|carry == 0
}

func loadGroup(s string) uint64 {
	_ = s[7] // one bounds check, so that the compiler makes this one load
	return (uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56) ^ asciiZeros
}

// notDigits is zero if every byte is below 10: adding 0x76 sets the top bit of any other.
func notDigits(group uint64) uint64 {
	return (group | (group + 0x7676767676767676)) & 0x8080808080808080
}

// joinDigits is the inverse of splitDigits.
func joinDigits(group uint64) uint64 {
	group = group * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	group = group * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return group * (10000<<32 + 1) >> 32
}
