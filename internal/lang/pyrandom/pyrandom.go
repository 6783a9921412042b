// Package pyrandom draws the numbers that Python draws from the same seed.
package pyrandom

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

// Generator is Python's random.Random: MT19937, seeded and drawn from in the same
// way. Roles pick cron times and salts with `random(seed=inventory_hostname)`,
// and those must not move.
type Generator struct {
	state [stateSize]uint32
	next  int
}

const stateSize = 624

// New returns an unpredictable generator if seed is nil.
func New(seed any) (*Generator, error) {
	var number []byte // big-endian
	switch seed := seed.(type) {
	case nil:
		number = make([]byte, 4*stateSize)
		rand.Read(number)
	case value.Bytes:
		return New(string(seed))
	case string:
		sum := sha512.Sum512([]byte(seed))
		number = slices.Concat([]byte(seed), sum[:])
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
	t := &Generator{next: stateSize}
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
	return HashInt(hash)
}

// seed is init_by_array of Matsumoto and Nishimura.
func (t *Generator) seed(key []uint32) {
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

func (t *Generator) uint32() uint32 {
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

// Below returns a number from 0 up to but not including n, which is positive.
func (t *Generator) Below(n *big.Int) *big.Int {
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

// Index is Below for the length of a list.
func (t *Generator) Index(length int) int {
	for {
		if drawn := int(t.uint32() >> (32 - bits.Len(uint(length)))); drawn < length {
			return drawn
		}
	}
}

// SaltSample returns size of the items, none of them twice. As in Salt, the digest of the seed is what seeds the generator.
func SaltSample(items []any, size int, seed any) (*value.List, error) {
	if seed != nil {
		seed = fmt.Sprintf("%x", sha512.Sum512([]byte(value.Str(seed))))
	}
	generator, err := New(seed)
	if err != nil {
		return nil, err
	}
	sample, err := generator.sample(items, size)
	return value.NewList(sample...), err
}

func (t *Generator) sample(items []any, size int) ([]any, error) {
	if size < 0 || size > len(items) {
		return nil, fmt.Errorf("a sample of %d cannot be taken from %d items", size, len(items))
	}
	// Python draws in one of two ways, by which would take less memory there.
	smallPool := 21
	if size > 5 {
		smallPool += int(math.Pow(4, math.Ceil(math.Log(float64(3*size))/math.Log(4))))
	}
	sample := make([]any, 0, size)
	if len(items) <= smallPool {
		pool := slices.Clone(items)
		for len(sample) < size {
			i := t.Index(len(pool))
			sample = append(sample, pool[i])
			pool[i] = pool[len(pool)-1]
			pool = pool[:len(pool)-1]
		}
		return sample, nil
	}
	taken := map[int]bool{}
	for len(sample) < size {
		if i := t.Index(len(items)); !taken[i] {
			taken[i] = true
			sample = append(sample, items[i])
		}
	}
	return sample, nil
}

// HashInt is Python's hash() of an integer.
func HashInt(n int64) int64 {
	n %= 1<<61 - 1
	if n == -1 {
		return -2
	}
	return n
}
