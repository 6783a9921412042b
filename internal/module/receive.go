package module

import (
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"

	"example.com/drover/internal/protocol/wire"
)

// Receive fetches the content of some of c.Files in one round trip, and calls
// each for them in order. A reader gives io.EOF only if what it gave had the
// promised size and checksum.
func (c *Call) Receive(indexes []int, each func(index int, content io.Reader) error) error {
	if len(indexes) == 0 {
		return nil
	}
	if file := c.Files[indexes[0]]; len(indexes) == 1 && int64(len(file.Content)) == file.Size {
		return verify(indexes[0], file, strings.NewReader(file.Content), each)
	}
	if c.Streams.Upload == nil {
		return errors.New("the controller offered no file content")
	}
	source, sink := io.Pipe()
	uploaded := make(chan struct{})
	go func() {
		defer close(uploaded)
		sink.CloseWithError(c.Streams.Upload(indexes, sink))
	}()
	defer func() {
		source.Close()
		<-uploaded
	}()
	for _, index := range indexes {
		if err := verify(index, c.Files[index], source, each); err != nil {
			return err
		}
	}
	return nil
}

func verify(index int, file wire.File, source io.Reader, each func(int, io.Reader) error) error {
	content := &verifiedReader{io.LimitReader(source, file.Size), sha1.New(), file}
	if err := each(index, content); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, content)
	return err
}

type verifiedReader struct {
	source io.Reader
	sum    hash.Hash
	file   wire.File
}

func (r *verifiedReader) Read(buffer []byte) (int, error) {
	n, err := r.source.Read(buffer)
	r.sum.Write(buffer[:n])
	if errors.Is(err, io.EOF) && hex.EncodeToString(r.sum.Sum(nil)) != r.file.SHA1 {
		err = fmt.Errorf("%s does not match its checksum: it changed on the controller while it was being sent", r.file.Name)
	}
	return n, err
}
