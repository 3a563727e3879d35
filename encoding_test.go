package snowflake_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/snowflake/snowflake"
)

// spelling is the slow, obvious encoding that the fast ones must agree with.
type spelling struct {
	alphabet string
	width    int
	fold     func(string) string
}

func asIs(s string) string { return s }

func foldASCII(from, to rune) func(string) string {
	return func(s string) string {
		return strings.Map(func(c rune) rune {
			if c >= from && c < from+26 {
				return c - from + to
			}
			return c
		}, s)
	}
}

var spellings = map[*snowflake.Encoding]spelling{
	snowflake.Decimal: {"0123456789", 1, asIs},
	snowflake.Hex:     {"0123456789abcdef", 16, foldASCII('A', 'a')},
	snowflake.Base32: {"0123456789ABCDEFGHJKMNPQRSTVWXYZ", 13, func(s string) string {
		return strings.NewReplacer("I", "1", "L", "1", "O", "0").Replace(foldASCII('a', 'A')(s))
	}},
	snowflake.Base62:    {"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", 11, asIs},
	snowflake.ZBase32:   {"ybndrfg8ejkmcpqxot1uwisza345h769", 1, asIs},
	snowflake.Base36:    {"0123456789abcdefghijklmnopqrstuvwxyz", 1, foldASCII('A', 'a')},
	snowflake.Base58:    {"123456789abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ", 1, asIs},
	snowflake.Shortcode: {"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_", 1, asIs},
}

func (s spelling) format(id snowflake.ID) (text string) {
	for n, base := uint64(id), uint64(len(s.alphabet)); n > 0 || len(text) < s.width; n /= base {
		text = string(s.alphabet[n%base]) + text
	}
	return text
}

func (s spelling) parse(text string) (snowflake.ID, bool) {
	n := new(big.Int)
	for _, c := range s.fold(text) {
		value := strings.IndexRune(s.alphabet, c)
		if value < 0 {
			return 0, false
		}
		n.Mul(n, big.NewInt(int64(len(s.alphabet)))).Add(n, big.NewInt(int64(value)))
	}
	return snowflake.ID(n.Uint64()), text != "" && n.IsUint64()
}

// sampleIDs has every magnitude, and both sides of each new digit in base.
func sampleIDs(base uint64) []snowflake.ID {
	ids := []snowflake.ID{0, math.MaxInt64, 1 << 63, math.MaxUint64}
	for power := uint64(1); ; power *= base {
		ids = append(ids, snowflake.ID(power-1), snowflake.ID(power), snowflake.ID(power+1))
		if power > math.MaxUint64/base {
			break
		}
	}
	random := rand.New(rand.NewPCG(1, base))
	for range 5000 {
		ids = append(ids, snowflake.ID(random.Uint64()), snowflake.ID(random.Uint64()>>random.IntN(64)))
	}
	return ids
}

func checkAgainstSpelling(t *testing.T, e *snowflake.Encoding, slow spelling) {
	t.Helper()
	var previous snowflake.ID
	for _, id := range sampleIDs(uint64(len(slow.alphabet))) {
		text := e.Format(id)
		if want := slow.format(id); text != want {
			t.Fatalf("%s.Format(%d) = %q, want %q", e, id, text, want)
		}
		if back, err := e.Parse(text); back != id || err != nil {
			t.Fatalf("%s.Parse(%q) = %d, %v; want %d", e, text, back, err, id)
		}
		buf := []byte(strings.Repeat("#", 80))
		e.Append(buf[:3], id)
		if want := "###" + text + strings.Repeat("#", 77-len(text)); string(buf) != want {
			t.Fatalf("%s.Append(%d) left %q, want %q", e, id, buf, want)
		}
		if slow.width > 1 && (text < e.Format(previous)) != (id < previous) {
			t.Fatalf("%s: %d and %d sort differently as text", e, id, previous)
		}
		previous = id
	}
}

func TestEncodingsAgreeWithTheSlowOnes(t *testing.T) {
	for _, e := range snowflake.Encodings() {
		checkAgainstSpelling(t, e, spellings[e])
	}
}

func TestCustomAlphabets(t *testing.T) {
	var visible []byte
	for c := byte('!'); c <= '~'; c++ {
		visible = append(visible, c)
	}
	for base, width := range map[int]int{2: 64, 3: 41, 10: 20, 62: 11, 64: 11, 94: 10} {
		e, err := snowflake.NewEncoding(string(visible[:base]))
		if err != nil {
			t.Fatal(err)
		}
		checkAgainstSpelling(t, e, spelling{string(visible[:base]), width, asIs})
	}
	for alphabet, want := range map[string]string{"": "at least 2", "a": "at least 2", "aba": "'a' twice", "a b": "visible", "aé": "'é'"} {
		_, err := snowflake.NewEncoding(alphabet)
		wantError(t, err, nil, want)
	}
}

func TestKnownEncodings(t *testing.T) {
	// As bwmarrin/snowflake v0.3.0 writes them.
	stored := []*snowflake.Encoding{snowflake.Decimal, snowflake.ZBase32, snowflake.Base36, snowflake.Base58}
	for _, row := range []string{
		"0 y 0 1", "31 9 v x", "32 by w y", "57 b3 1l Z", "58 b4 1m 21", "13587 peu ahf 53g",
		"890399407000784896 as4itcfeyryy 6rj88wnsui9s 34SPuz68Ly9",
		"1116819494660997120 6977p8rayyyy 8hgngwz4bbpc 3AmRykhv8xo",
		"1427970479175499776 b8wjm1zroyyyy aukdadxvwdmo 4jfwp5ryqKj",
		"9223372036854775807 8999999999999 1y2p0ij32e8e7 npL6MjP8Qfc",
	} {
		texts := strings.Fields(row)
		n, _ := strconv.ParseUint(texts[0], 10, 64)
		for i, e := range stored {
			checkText(t, e, snowflake.ID(n), texts[i])
		}
	}
	// From subzeroid/instagrapi.
	checkText(t, snowflake.Shortcode, 2574092718364154697, "CO5A7BxA9tJ")
	checkText(t, snowflake.Shortcode, 2574187014843321420, "CO5WXONKMxM")
	checkText(t, snowflake.Shortcode, 2592252466151482347, "CP5h-I1FuPr")
	checkText(t, snowflake.Shortcode, 2573355619819242434, "CO2ZU1QFMPC")

	checkText(t, snowflake.Base62, 139281847291263, "000dY8N31Xb")
	checkText(t, snowflake.Base62, 61, "0000000000z")
	checkText(t, snowflake.Base62, 62, "00000000010")
	checkText(t, snowflake.Base32, 31, "000000000000Z")
	checkText(t, snowflake.Base32, 32, "0000000000010")
}

func checkText(t *testing.T, e *snowflake.Encoding, id snowflake.ID, text string) {
	t.Helper()
	if got := e.Format(id); got != text {
		t.Errorf("%s.Format(%d) = %q, want %q", e, id, got, text)
	}
	if got, err := e.Parse(text); got != id || err != nil {
		t.Errorf("%s.Parse(%q) = %d, %v; want %d", e, text, got, err, id)
	}
}

func TestParseErrors(t *testing.T) {
	for _, c := range []struct {
		encoding   *snowflake.Encoding
		text, want string
	}{
		{snowflake.Decimal, "18446744073709551616", "overflows"},
		{snowflake.Decimal, "99999999999999999999", "overflows"},
		{snowflake.Decimal, "7.9155723368987E+017", "'.' at position 2"},
		{snowflake.Decimal, "-1", "'-'"},
		{snowflake.Decimal, "12é", "'é'"},
		{snowflake.Base62, "zzzzzzzzzzzz", "overflows"},
		{snowflake.Base58, "Ijgmnx8Js8A", "'I'"},
		{snowflake.Base32, "G000000000000", "overflows"},
		{snowflake.Base32, "U", "'U'"},
		{snowflake.Hex, "10000000000000000", "overflows"},
		{snowflake.Hex, strings.Repeat("f", 1<<20), `"... is not`},
	} {
		_, err := c.encoding.Parse(c.text)
		wantError(t, err, nil, c.want)
	}
	for _, e := range snowflake.Encodings() {
		_, err := e.Parse("")
		wantError(t, err, nil, "empty")
	}
}

func TestDecimalRejectsEveryForeignByteAnywhere(t *testing.T) {
	for length := 1; length <= 20; length++ {
		for at := range length {
			for c := range 256 {
				text := []byte(strings.Repeat("1", length))
				text[at] = byte(c)
				want, wantErr := strconv.ParseUint(string(text), 10, 64)
				if got, err := snowflake.Parse(string(text)); (err == nil) != (wantErr == nil) || err == nil && uint64(got) != want {
					t.Fatalf("Parse(%q) = %d, %v; want %d, %v", text, got, err, want, wantErr)
				}
			}
		}
	}
}

func TestParseEncoding(t *testing.T) {
	for _, want := range snowflake.Encodings() {
		if got, err := snowflake.ParseEncoding(strings.ToUpper(want.String())); got != want {
			t.Errorf("ParseEncoding(%s) = %v, %v", want, got, err)
		}
	}
	_, err := snowflake.ParseEncoding("base64")
	wantError(t, err, nil, `"base64"`, "base62, zbase32")
}

func TestCodecsAllocateNothing(t *testing.T) {
	const id = 1427970479175499776
	buf := make([]byte, 0, 64)
	for _, e := range snowflake.Encodings() {
		text := e.Format(id)
		if n := testing.AllocsPerRun(100, func() { _, _ = e.Parse(text); e.Append(buf, id) }); n != 0 {
			t.Errorf("%s: %v allocations", e, n)
		}
	}
}

func FuzzEncodings(f *testing.F) {
	for _, seed := range []string{"", "0", "dY8N31Xb", "0iLo", "FFFFFFFFFFFFFFFF", "18446744073709551615", "18446744073709551616", "000000000000000000000001", "CP5h-I1FuPr", "\xff"} {
		f.Add(seed, uint64(len(seed))<<58)
	}
	f.Fuzz(func(t *testing.T, text string, n uint64) {
		for e, slow := range spellings {
			want, ok := slow.parse(text)
			if got, err := e.Parse(text); (err == nil) != ok || ok && got != want {
				t.Errorf("%s.Parse(%q) = %d, %v; want %d, %v", e, text, got, err, want, ok)
			}
			checkText(t, e, snowflake.ID(n), slow.format(snowflake.ID(n)))
		}
	})
}
