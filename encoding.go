package snowflake

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Encoding writes IDs as numbers in the digits of an alphabet, and reads them
// back. It is immutable, and safe for concurrent use.
type Encoding struct {
	name   string
	digits [128]byte
	values [256]byte // by character; foreign if it is no digit
	base   uint64
	width  int // 0 if unpadded
}

const foreign = 0xff

// These write at a fixed width, so their strings sort as the IDs do. They also
// read unpadded input.
var (
	// Hex writes 16 lower-case digits, and reads either case.
	Hex = newEncoding("hex", "0123456789abcdef").padded().anyCase()
	// Base32 is Crockford's, as TSID writes it: 13 upper-case digits. It reads
	// either case, I and L as 1, and O as 0.
	Base32 = newEncoding("base32", "0123456789ABCDEFGHJKMNPQRSTVWXYZ").padded().alias("IL", '1').alias("O", '0').anyCase()
	// Base62 writes 11 digits from 0-9A-Za-z.
	Base62 = newEncoding("base62", "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz").padded()
)

// These write no padding, so their strings do not sort as the IDs do.
var (
	// Decimal is the form of [ID.String] and [Parse].
	Decimal = decimalEncoding
	// ZBase32 is what bwmarrin/snowflake calls Base32.
	ZBase32 = newEncoding("zbase32", "ybndrfg8ejkmcpqxot1uwisza345h769")
	// Base36 is bwmarrin/snowflake's. It writes lower case, and reads either.
	Base36 = newEncoding("base36", "0123456789abcdefghijklmnopqrstuvwxyz").anyCase()
	// Base58 is bwmarrin/snowflake's: Flickr's alphabet, not Bitcoin's.
	Base58 = newEncoding("base58", "123456789abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ")
	// Shortcode is the form in Instagram's links.
	Shortcode = newEncoding("shortcode", "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_")

	decimalEncoding = newEncoding("decimal", "0123456789")
)

// Encodings returns the named encodings.
func Encodings() []*Encoding {
	return []*Encoding{Decimal, Hex, Base32, Base62, ZBase32, Base36, Base58, Shortcode}
}

// ParseEncoding returns the encoding with the given name, such as "base62".
// For any other name, the error lists them all.
func ParseEncoding(name string) (*Encoding, error) {
	for _, e := range Encodings() {
		if strings.EqualFold(e.name, name) {
			return e, nil
		}
	}
	var names []string
	for _, e := range Encodings() {
		names = append(names, e.name)
	}
	return nil, fmt.Errorf("unknown encoding %s; use one of %s", quote(name), strings.Join(names, ", "))
}

// NewEncoding returns an encoding whose digits are the characters of alphabet,
// zero first. It writes at a fixed width and also reads unpadded input. If the
// alphabet is sorted, its strings sort as the IDs do.
//
// It fails unless the alphabet is two or more distinct, visible ASCII characters.
func NewEncoding(alphabet string) (*Encoding, error) {
	if len(alphabet) < 2 {
		return nil, errors.New("an alphabet needs at least 2 characters")
	}
	for i, c := range alphabet {
		if c <= ' ' || c > '~' {
			return nil, fmt.Errorf("alphabet %s has %q; use visible ASCII characters only", quote(alphabet), c)
		}
		if strings.ContainsRune(alphabet[:i], c) {
			return nil, fmt.Errorf("alphabet %s has %q twice; each digit needs its own character", quote(alphabet), c)
		}
	}
	return newEncoding("custom base"+strconv.Itoa(len(alphabet)), alphabet).padded(), nil
}

func newEncoding(name, alphabet string) *Encoding {
	e := &Encoding{name: name, base: uint64(len(alphabet))}
	copy(e.digits[:], alphabet)
	for c := range e.values {
		e.values[c] = foreign
	}
	for value := range len(alphabet) {
		e.values[alphabet[value]] = byte(value)
	}
	return e
}

func (e *Encoding) padded() *Encoding {
	for n := uint64(math.MaxUint64); n > 0; n /= e.base {
		e.width++
	}
	return e
}

func (e *Encoding) alias(lookalikes string, digit byte) *Encoding {
	for _, c := range []byte(lookalikes) {
		e.values[c] = e.values[digit]
	}
	return e
}

func (e *Encoding) anyCase() *Encoding {
	for upper, lower := 'A', 'a'; upper <= 'Z'; upper, lower = upper+1, lower+1 {
		value := min(e.values[upper], e.values[lower])
		e.values[upper], e.values[lower] = value, value
	}
	return e
}

// String returns the encoding's name.
func (e *Encoding) String() string { return e.name }

// Format returns id in this encoding.
func (e *Encoding) Format(id ID) string {
	var buf [64]byte
	return string(e.Append(buf[:0], id))
}

// Append appends id in this encoding to dst. It allocates only to grow dst.
func (e *Encoding) Append(dst []byte, id ID) []byte {
	switch {
	case e == decimalEncoding:
		return appendDecimal(dst, id)
	case e.base == 62:
		return e.appendBase62(dst, uint64(id))
	}
	var buf [64]byte
	i, n := len(buf), uint64(id)
	padTo := len(buf) - max(e.width, 1)
	if e.base&(e.base-1) == 0 {
		for shift := bits.TrailingZeros64(e.base); n > 0 || i > padTo; n >>= shift {
			i--
			buf[i] = e.digits[n&(e.base-1)]
		}
	} else {
		for ; n > 0 || i > padTo; n /= e.base {
			i--
			buf[i] = e.digits[n%e.base]
		}
	}
	return append(dst, buf[i:]...)
}

// appendBase62 cuts n into one digit and two groups of five. A group becomes a
// fixed-point number whose whole part is its first digit, so each further
// digit costs a multiplication instead of a division.
func (e *Encoding) appendBase62(dst []byte, n uint64) []byte {
	const (
		group    = 62 * 62 * 62 * 62 * 62
		point    = 58
		fraction = 1<<point - 1
		scale    = 1<<point/(group/62) + 1
	)
	start := len(dst)
	dst = slices.Grow(dst, 11)[:start+11]
	out := (*[11]byte)(dst[start:])
	first, rest := n/(group*group), n/group
	high, low := (rest-first*group)*scale, (n-rest*group)*scale
	out[0] = e.digits[first]
	out[1], out[6] = e.digits[high>>point], e.digits[low>>point]
	high, low = high&fraction*62, low&fraction*62
	out[2], out[7] = e.digits[high>>point], e.digits[low>>point]
	high, low = high&fraction*62, low&fraction*62
	out[3], out[8] = e.digits[high>>point], e.digits[low>>point]
	high, low = high&fraction*62, low&fraction*62
	out[4], out[9] = e.digits[high>>point], e.digits[low>>point]
	high, low = high&fraction*62, low&fraction*62
	out[5], out[10] = e.digits[high>>point], e.digits[low>>point]
	return dst
}

// Parse reads an ID in this encoding. It fails on an empty string, on a
// character that is no digit, and above 2^64-1.
func (e *Encoding) Parse(s string) (ID, error) {
	if e == decimalEncoding {
		return Parse(s)
	}
	return e.parseDigits(s)
}

func (e *Encoding) parseDigits(s string) (ID, error) {
	if s == "" {
		return 0, fmt.Errorf("an empty string is not a %s ID", e.name)
	}
	var n, overflow uint64
	for i := range len(s) {
		value := e.values[s[i]]
		if value == foreign {
			c, _ := utf8.DecodeRuneInString(s[i:])
			return 0, fmt.Errorf("%s is not a %s ID: character %q at position %d is not a %[2]s digit", quote(s), e.name, c, i+1)
		}
		high, low := bits.Mul64(n, e.base)
		sum, carry := bits.Add64(low, uint64(value), 0)
		n, overflow = sum, overflow|high|carry
	}
	if overflow != 0 {
		return 0, fmt.Errorf("%s is not a %s ID: it overflows 64 bits, whose largest value is %s", quote(s), e.name, e.Format(math.MaxUint64))
	}
	return ID(n), nil
}

// quote shows input in an error, cut short so that hostile input cannot flood a log.
func quote(input string) string {
	const most = 100
	if len(input) > most {
		return strconv.Quote(input[:most]) + "..."
	}
	return strconv.Quote(input)
}
