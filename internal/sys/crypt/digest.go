package crypt

import (
	"bytes"
	"crypto/md5"
	"fmt"
	"hash"
)

// implicitRounds is what SHA-crypt assumes when a hash does not say.
const implicitRounds = 5000

func sum(h hash.Hash, parts ...[]byte) []byte {
	h.Reset()
	for _, part := range parts {
		h.Write(part)
	}
	return h.Sum(nil)
}

// cycle repeats data up to length bytes.
func cycle(data []byte, length int) []byte {
	return bytes.Repeat(data, length/len(data)+1)[:length]
}

// byLength returns one or zero for each bit of the password's length.
func byLength(password, one, zero []byte) (out []byte) {
	for n := len(password); n > 0; n >>= 1 {
		if n&1 == 1 {
			out = append(out, one...)
		} else {
			out = append(out, zero...)
		}
	}
	return out
}

// stretch is the slow loop that MD5-crypt and SHA-crypt share.
func stretch(h hash.Hash, digest, password, salt []byte, rounds int) []byte {
	for i := range rounds {
		first, last := digest, password
		if i%2 == 1 {
			first, last = password, digest
		}
		h.Reset()
		h.Write(first)
		if i%3 != 0 {
			h.Write(salt)
		}
		if i%7 != 0 {
			h.Write(password)
		}
		h.Write(last)
		digest = h.Sum(digest[:0])
	}
	return digest
}

// encode spells the bytes of digest in the given order, three at a time, low
// bits first.
func encode(digest []byte, order []int) string {
	var out []byte
	for len(order) > 0 {
		size, bits := min(3, len(order)), 0
		for _, i := range order[:size] {
			bits = bits<<8 | int(digest[i])
		}
		for range size + 1 {
			out = append(out, alphabet[bits&63])
			bits >>= 6
		}
		order = order[size:]
	}
	return string(out)
}

func md5Crypt(password []byte, o Options) (string, error) {
	h, salt := md5.New(), []byte(o.Salt)
	alternate := sum(h, password, salt, password)
	digest := sum(h, password, []byte("$1$"), salt, cycle(alternate, len(password)),
		byLength(password, []byte{0}, password[:min(1, len(password))]))
	digest = stretch(h, digest, password, salt, 1000)
	return "$1$" + o.Salt + "$" + encode(digest, []int{0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 4, 10, 5, 11}), nil
}

// shaVariant is one of the two schemes in Ulrich Drepper's "Unix crypt using
// SHA-256 and SHA-512".
type shaVariant struct {
	ident    string
	newHash  func() hash.Hash
	rotation int // of each three bytes of the result, from one group to the next
}

func (v shaVariant) crypt(password []byte, o Options) (string, error) {
	h, salt := v.newHash(), []byte(o.Salt)
	alternate := sum(h, password, salt, password)
	digest := sum(h, password, salt, cycle(alternate, len(password)), byLength(password, alternate, password))
	passwordSequence := cycle(sum(h, bytes.Repeat(password, len(password))), len(password))
	saltSequence := cycle(sum(h, bytes.Repeat(salt, 16+int(digest[0]))), len(salt))
	digest = stretch(h, digest, passwordSequence, saltSequence, o.Rounds)
	rounds := ""
	if o.Rounds != implicitRounds {
		rounds = fmt.Sprintf("rounds=%d$", o.Rounds)
	}
	return "$" + v.ident + "$" + rounds + o.Salt + "$" + encode(digest, v.order(len(digest))), nil
}

func (v shaVariant) order(size int) (order []int) {
	third := size / 3
	for group := range third {
		for i := range 3 {
			order = append(order, group+(i+group*v.rotation)%3*third)
		}
	}
	for i := size - 1; i >= 3*third; i-- {
		order = append(order, i)
	}
	return order
}
