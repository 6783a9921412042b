package resume

import (
	"bufio"
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"example.com/drover/internal/ansible/vault"
	"example.com/drover/internal/sys/statefile"
)

// format versions the file: a line of JSON (header), then records, each a
// 32-bit big-endian length and that many bytes of AES-256-GCM around JSON.
const format = 2

type header struct {
	Format int `json:"format"`
	// Key is the records' key, if the run had no vault password. Then only the
	// file's mode protects them.
	Key []byte `json:"key,omitempty"`
	// SealedKey is that key in a vault envelope.
	SealedKey string `json:"sealed_key,omitempty"`
	// Boot is the bootID of the run that wrote the file.
	Boot string `json:"boot,omitempty"`
	// Seed is Journal.Seed.
	Seed uint64 `json:"seed,omitempty"`
}

// file is a journal's file, locked for as long as it is open.
type file struct {
	*os.File
	cipher cipher.AEAD
	// sealed is set if the key is under a vault password.
	sealed bool
	// unread follows the header, once that has been read.
	unread *bufio.Reader
}

func lock(path string, flags int) (*file, error) {
	f, err := os.OpenFile(path, flags|os.O_RDWR|os.O_APPEND|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	if err := statefile.TryLock(f, statefile.Exclusive); err != nil {
		_ = f.Close() // nothing was written
		if errors.Is(err, statefile.ErrInUse) {
			return nil, errors.New("another run of the same playbooks is under way")
		}
		return nil, err
	}
	return &file{File: f}, nil
}

func createFile(path string, keyring *vault.Keyring, seed uint64) (*file, error) {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it cannot fail
	h := header{Format: format, Key: key, Boot: bootID(), Seed: seed}
	if secrets := keyring.Secrets(); len(secrets) > 0 {
		sealed, err := secrets[0].Encrypt(key, nil)
		if err != nil {
			return nil, err
		}
		h.Key, h.SealedKey = nil, string(sealed)
	}
	f, err := lock(path, os.O_CREATE)
	if err != nil {
		return nil, err
	}
	f.sealed = h.SealedKey != ""
	if err := errors.Join(f.useKey(key), f.Truncate(0), json.NewEncoder(f).Encode(h)); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *file) useKey(key []byte) error {
	block, err := aes.NewCipher(key)
	if err == nil {
		f.cipher, err = cipher.NewGCMWithRandomNonce(block)
	}
	return err
}

var errDamaged = errors.New("the file is damaged: run without --resume")

func (f *file) readHeader(keyring *vault.Keyring) (h header, err error) {
	f.unread = bufio.NewReader(f)
	line, _ := f.unread.ReadSlice('\n') // a short line is not JSON
	if json.Unmarshal(line, &h) != nil || h.Format < 1 {
		return h, errDamaged
	}
	if h.Format > format {
		return h, fmt.Errorf("it is in format %d, from a later release", h.Format)
	}
	if h.SealedKey != "" {
		h.Key, err = keyring.Decrypt([]byte(h.SealedKey))
		if err != nil {
			return h, fmt.Errorf("it needs the vault password of the run that wrote it: %w", err)
		}
	}
	return h, f.useKey(h.Key)
}

// scan hands each record after the header to read, and reports whether the last was cut short.
func (f *file) scan(read func([]byte) error) (torn bool, err error) {
	for {
		var size uint32
		var sealed bytes.Buffer
		err := binary.Read(f.unread, binary.BigEndian, &size)
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if err == nil {
			_, err = io.CopyN(&sealed, f.unread, int64(size))
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return true, nil
		}
		if err != nil {
			return false, err
		}
		data, err := f.cipher.Open(nil, nil, sealed.Bytes(), nil)
		if err != nil {
			return false, errDamaged
		}
		if err := read(data); err != nil {
			return false, err
		}
	}
}

// append writes a record in one call, so that a killed run leaves it whole or last.
func (f *file) append(data []byte) error {
	frame := binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(data)+f.cipher.Overhead()), uint32(len(data)+f.cipher.Overhead()))
	_, err := f.Write(f.cipher.Seal(frame, nil, data, nil))
	return err
}
