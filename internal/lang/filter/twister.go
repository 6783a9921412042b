package filter

import (
	"crypto/rand"
	"crypto/sha512"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"example.com/drover/internal/lang/value"
)

// twister is Python's random.Random: MT19937, seeded and drawn from in the same
// way. Roles pick cron times and salts with `random(seed=inventory_hostname)`,
// and those must not move.
type twister struct {
	state [stateSize]uint32
	next  int
}

const stateSize = 624

// newTwister returns an unpredictable generator if seed is nil.
func newTwister(seed any) (*twister, error) {
	var number []byte // big-endian
	switch seed := seed.(type) {
	case nil:
		number = make([]byte, 4*stateSize)
		rand.Read(number)
	case string, value.Bytes:
		text := []byte(anyText(seed))
		sum := sha512.Sum512(text)
		number = slices.Concat(text, sum[:])
	case bool, int64:
		n, _ := value.HashKey(seed)
		number = big.NewInt(n.(int64)).Bytes()
	case *big.Int:
		number = seed.Bytes()
	case float64:
		number = binary.BigEndian.AppendUint64(nil, uint64(hashFloat(seed)))
	default:
		return nil, fmt.Errorf("a seed must be text or a number, not %s", value.TypeName(seed))
	}
	number = new(big.Int).SetBytes(number).Bytes()
	key := make([]uint32, max(1, (len(number)+3)/4))
	for i := range number {
		key[i/4] |= uint32(number[len(number)-1-i]) << (i % 4 * 8)
	}
	t := &twister{next: stateSize}
	t.seed(key)
	return t, nil
}

// hashFloat is Python's hash() of a finite float: its value modulo 2**61 - 1.
func hashFloat(f float64) int64 {
	const width = 61
	fraction, exponent := math.Frexp(math.Abs(f))
	mantissa, shift := uint64(math.Ldexp(fraction, 53)), ((exponent-53)%width+width)%width
	hash := int64((mantissa<<shift | mantissa>>(width-shift)) & (1<<width - 1))
	if f < 0 {
		hash = -hash
	}
	return hashInt(hash)
}

// seed is init_by_array of Matsumoto and Nishimura.
func (t *twister) seed(key []uint32) {
	s := &t.state
	s[0] = 19650218
	for i := 1; i < stateSize; i++ {
		s[i] = 1812433253*(s[i-1]^s[i-1]>>30) + uint32(i)
	}
	i := 1
	mix := func(factor, addend uint32) {
		s[i] = (s[i] ^ (s[i-1]^s[i-1]>>30)*factor) + addend
		i++
		if i == stateSize {
			s[0], i = s[stateSize-1], 1
		}
	}
	for k := range max(stateSize, len(key)) {
		mix(1664525, key[k%len(key)]+uint32(k%len(key)))
	}
	for range stateSize - 1 {
		mix(1566083941, -uint32(i))
	}
	s[0] = 1 << 31
}

func (t *twister) uint32() uint32 {
	s := &t.state
	if t.next == stateSize {
		for i := range s {
			y := s[i]&(1<<31) | s[(i+1)%stateSize]&(1<<31-1)
			s[i] = s[(i+397)%stateSize] ^ y>>1 ^ (y&1)*0x9908b0df
		}
		t.next = 0
	}
	y := s[t.next]
	t.next++
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// below returns a number from 0 up to but not including n, which is positive.
func (t *twister) below(n *big.Int) *big.Int {
	for {
		drawn := new(big.Int)
		for done := 0; done < n.BitLen(); done += 32 {
			word := big.NewInt(int64(t.uint32() >> max(0, 32-(n.BitLen()-done))))
			drawn.Or(drawn, word.Lsh(word, uint(done)))
		}
		if drawn.Cmp(n) < 0 {
			return drawn
		}
	}
}

// index is below for the length of a list.
func (t *twister) index(length int) int {
	for {
		if drawn := int(t.uint32() >> (32 - bits.Len(uint(length)))); drawn < length {
			return drawn
		}
	}
}

// Seeded returns a function that picks an index below n, as successive calls of
// choice() on Python's random.Random(seed) do. The password lookup needs it.
func Seeded(seed string) (func(n int) int, error) {
	generator, err := newTwister(seed)
	return generator.index, err
}
