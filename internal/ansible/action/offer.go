package action

import (
	"bytes"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/vault"
	"example.com/drover/internal/protocol/wire"
)

// Offer is a file that a host may ask for. One that is not regular needs only File.
type Offer struct {
	wire.File
	path    string
	content []byte // used if path is empty
}

// OfferContent offers content that is in memory.
func OfferContent(name string, content []byte) Offer {
	sum := sha1.Sum(content)
	return Offer{File: wire.File{Name: name, Size: int64(len(content)), SHA1: hex.EncodeToString(sum[:])}, content: content}
}

// offerText offers content that a task generated. Short content is sent with the call, which saves a round trip.
func offerText(name string, content []byte) Offer {
	const short = 8 << 10
	offer := OfferContent(name, content)
	if len(content) <= short {
		offer.Content = string(content)
	}
	return offer
}

// Sources offers the operator's files, reading each for its checksum once
// however many hosts it goes to. The zero value is ready.
type Sources struct {
	offers  sync.Map // sourceKey to func() (Offer, error)
	modules sync.Map // packedKey to func() (packed, error)
}

// sourceKey changes with the file, which an earlier task may have rewritten.
type sourceKey struct {
	path     string
	size     int64
	modified time.Time
	decrypt  bool
}

// Offer offers the regular file at path, without holding it in memory. If it is
// vaulted and decrypter is not nil, its plain text is offered instead.
func (s *Sources) Offer(name, path string, decrypter *loader.Loader) (Offer, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Offer{}, err
	}
	if !info.Mode().IsRegular() {
		return Offer{}, fmt.Errorf("%s is not a regular file", path)
	}
	key := sourceKey{path, info.Size(), info.ModTime(), decrypter != nil}
	read := sync.OnceValues(func() (Offer, error) { return readOffer(path, decrypter) })
	// File times are coarse: a file this fresh could change again unnoticed.
	if info.Size() > 1<<20 || time.Since(info.ModTime()) > time.Second {
		shared, _ := s.offers.LoadOrStore(key, read)
		read = shared.(func() (Offer, error))
	}
	offer, err := read()
	offer.Name = name
	offer.Mode = uint32(info.Sys().(*syscall.Stat_t).Mode) & 0o7777 //nolint:unconvert // 16 bits on the BSDs
	return offer, err
}

func readOffer(path string, decrypter *loader.Loader) (Offer, error) {
	file, err := os.Open(path)
	if err != nil {
		return Offer{}, err
	}
	defer file.Close()
	head := make([]byte, 64)
	if n, _ := file.ReadAt(head, 0); decrypter != nil && vault.IsEncrypted(head[:n]) {
		content, err := decrypter.Read(path)
		return OfferContent("", content), err
	}
	sum := sha1.New()
	size, err := io.Copy(sum, file)
	return Offer{File: wire.File{Size: size, SHA1: hex.EncodeToString(sum.Sum(nil))}, path: path}, err
}

func manifest(offers []Offer) []wire.File {
	var files []wire.File
	for _, offer := range offers {
		files = append(files, offer.File)
	}
	return files
}

func uploader(offers []Offer) func([]int, io.Writer) error {
	return func(indexes []int, w io.Writer) error {
		for _, i := range indexes {
			if i < 0 || i >= len(offers) {
				return fmt.Errorf("the host asked for file %d, which is not on offer", i)
			}
			if err := offers[i].writeTo(w); err != nil {
				return fmt.Errorf("sending %s: %w", offers[i].Name, err)
			}
		}
		return nil
	}
}

func (o *Offer) writeTo(w io.Writer) error {
	var source io.Reader = bytes.NewReader(o.content)
	if o.path != "" {
		file, err := os.Open(o.path)
		if err != nil {
			return err
		}
		defer file.Close()
		source = file
	}
	_, err := io.CopyN(w, source, o.Size)
	return err
}
