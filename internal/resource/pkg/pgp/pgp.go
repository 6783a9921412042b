// Package pgp splits OpenPGP keyrings into keys and names them (RFC 9580), so
// that hosts need no gpg. It verifies nothing: apt and rpm do that.
package pgp

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// MaxSize bounds a keyring that is downloaded.
const MaxSize = 16 << 20

const (
	armorBegin = "-----BEGIN PGP PUBLIC KEY BLOCK-----"
	armorEnd   = "-----END PGP PUBLIC KEY BLOCK-----"

	tagKey    = 6
	tagTrust  = 12
	tagSubkey = 14
)

var errMalformed = errors.New("it is not an OpenPGP public key")

// Key is a public key, with its subkeys and signatures.
type Key struct {
	// Fingerprints are in upper-case hexadecimal, the primary key's first.
	Fingerprints []string
	Packets      []byte
}

// ID returns the 16 digits by which a fingerprint is known.
func ID(fingerprint string) string {
	if len(fingerprint) == 2*sha256.Size {
		return fingerprint[:16]
	}
	return fingerprint[max(0, len(fingerprint)-16):]
}

// ParseID reads an id of 8 or 16 digits, or a fingerprint, as people write them.
func ParseID(text string) (id string, ok bool) {
	id = strings.TrimPrefix(strings.ToUpper(strings.Join(strings.Fields(text), "")), "0X")
	return id, (len(id) == 8 || len(id) >= 16) && strings.Trim(id, "0123456789ABCDEF") == ""
}

// Has reports whether an id from ParseID names the key or one of its subkeys.
func (k Key) Has(id string) bool {
	return slices.ContainsFunc(k.Fingerprints, func(f string) bool { return strings.HasSuffix(f, id) || ID(f) == id })
}

// IsArmored reports whether a keyring is in text form.
func IsArmored(keyring []byte) bool { return bytes.Contains(keyring, []byte(armorBegin)) }

// Parse returns the keys of a binary or armored keyring.
func Parse(keyring []byte) (keys []Key, err error) {
	if IsArmored(keyring) {
		keyring, err = dearmor(string(keyring))
		if err != nil {
			return nil, err
		}
	}
	for len(keyring) > 0 {
		tag, header, length := readHeader(keyring)
		if header == 0 || length > uint64(len(keyring)-header) || tag != tagKey && keys == nil {
			return nil, errMalformed
		}
		packet := keyring[:header+int(length)]
		keyring = keyring[len(packet):]
		if tag == tagKey {
			keys = append(keys, Key{})
		}
		key := &keys[len(keys)-1]
		if tag == tagKey || tag == tagSubkey {
			key.Fingerprints = append(key.Fingerprints, fingerprint(packet[header:]))
		}
		if tag != tagTrust { // gpg's private notes
			key.Packets = append(key.Packets, packet...)
		}
	}
	return keys, nil
}

// readHeader returns a packet's tag and the lengths of its header and body. The
// header's is 0 if there is none that a key could have.
func readHeader(data []byte) (tag byte, header int, length uint64) {
	var b [6]byte
	copy(b[:], data)
	isNew := b[0]&0x40 != 0
	tag = b[0] & 0x3f
	if !isNew {
		tag >>= 2
	}
	switch {
	case isNew && b[1] < 192, !isNew && b[0]&3 == 0:
		header, length = 2, uint64(b[1])
	case isNew && b[1] < 224:
		header, length = 3, uint64(b[1]-192)<<8+uint64(b[2])+192
	case isNew && b[1] == 255:
		header, length = 6, uint64(binary.BigEndian.Uint32(b[2:]))
	case !isNew && b[0]&3 == 1:
		header, length = 3, uint64(binary.BigEndian.Uint16(b[1:]))
	case !isNew && b[0]&3 == 2:
		header, length = 5, uint64(binary.BigEndian.Uint32(b[1:]))
	}
	if b[0]&0x80 == 0 || header > len(data) {
		header = 0
	}
	return tag, header, length
}

func fingerprint(body []byte) string {
	if len(body) > 0 && body[0] > 4 { // versions 5 and 6 begin with 0x9a and 0x9b
		return fmt.Sprintf("%X", sha256.Sum256(append(binary.BigEndian.AppendUint32([]byte{0x95 + body[0]}, uint32(len(body))), body...)))
	}
	return fmt.Sprintf("%X", sha1.Sum(append(binary.BigEndian.AppendUint16([]byte{0x99}, uint16(len(body))), body...)))
}

func dearmor(text string) (packets []byte, err error) {
	for _, block := range strings.Split(text, armorBegin)[1:] {
		block, _, ended := strings.Cut(block, armorEnd)
		var encoded []byte
		for line := range strings.Lines(block) {
			line = strings.TrimSpace(line)
			if isChecksum := len(line) == 5 && line[0] == '='; !isChecksum && !strings.Contains(line, ":") {
				encoded = append(encoded, line...)
			}
		}
		packets, err = base64.StdEncoding.AppendDecode(packets, encoded)
		if err != nil || !ended {
			return nil, errMalformed
		}
	}
	return packets, nil
}

// Join returns a binary keyring.
func Join(keys []Key) (keyring []byte) {
	for _, key := range keys {
		keyring = append(keyring, key.Packets...)
	}
	return keyring
}

// Armor returns the text form of a binary keyring.
func Armor(keyring []byte) []byte {
	text := []byte(armorBegin + "\n\n")
	for line := range slices.Chunk(keyring, 48) {
		text = append(base64.StdEncoding.AppendEncode(text, line), '\n')
	}
	sum := uint32(0xB704CE) // CRC-24, without which gpg 2.2 misreads some lengths
	for _, b := range keyring {
		sum ^= uint32(b) << 16
		for range 8 {
			sum <<= 1
			if sum&0x1000000 != 0 {
				sum ^= 0x1864CFB
			}
		}
	}
	text = base64.StdEncoding.AppendEncode(append(text, '='), binary.BigEndian.AppendUint32(nil, sum)[1:])
	return append(text, "\n"+armorEnd+"\n"...)
}
