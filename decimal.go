package snowflake

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
)

// Decimal is the form that nearly every ID travels in, so it is converted
// eight digits at a time. A group is a uint64 with one digit in each byte, and
// the first digit in the lowest.

const (
	maxDecimalDigits = 20
	asciiZeros       = 0x3030303030303030
)

// pairs has the two digits of each number below 100.
const pairs = "00010203040506070809101112131415161718192021222324252627282930313233343536373839" +
	"40414243444546474849505152535455565758596061626364656667686970717273747576777879" +
	"8081828384858687888990919293949596979899"

// appendDecimal is fast for the usual IDs, those of 17 to 20 digits.
func appendDecimal(dst []byte, id ID) []byte {
	n := uint64(id)
	// Branching on the length fixes every address before any digit is known.
	var zeros int
	switch {
	case n >= 1e19:
	case n >= 1e18:
		zeros = 1
	case n >= 1e17:
		zeros = 2
	case n >= 1e16:
		zeros = 3
	default:
		return strconv.AppendUint(dst, n, 10)
	}
	start, length := len(dst), maxDecimalDigits-zeros
	dst = slices.Grow(dst, length)[:start+length]
	head, rest := n/1e16, n/1e8
	hundreds := head * 5243 >> 19
	// The head is written four bytes wide, and the groups after it cover the excess.
	binary.LittleEndian.PutUint32(dst[start:], (pair(hundreds)|pair(head-hundreds*100)<<16)>>(8*zeros&31))
	groups := (*[16]byte)(dst[len(dst)-16:])
	binary.LittleEndian.PutUint64(groups[:], splitDigits(rest-head*1e8)|asciiZeros)
	binary.LittleEndian.PutUint64(groups[8:], splitDigits(n-rest*1e8)|asciiZeros)
	return dst
}

func pair(n uint64) uint32 {
	digits := pairs[2*n:][:2]
	return uint32(digits[0]) | uint32(digits[1])<<8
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
