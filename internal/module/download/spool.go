package download

import (
	"cmp"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/draft"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/managed"
)

// Spool returns what fill writes, as a file that has no name and so is gone
// once it is closed. It is read from the start. An empty folder means the usual one.
func Spool(folder string, fill func(io.Writer) error) (*os.File, error) {
	if folder == "" && os.Getenv("TMPDIR") == "" && unix.Access("/var/tmp", unix.W_OK) == nil {
		folder = "/var/tmp" // /tmp is often in memory
	}
	folder = cmp.Or(folder, os.TempDir())
	file, err := draft.Create(folder)
	if err != nil {
		return nil, managed.Failure("create a temporary file in", folder, err)
	}
	if err = os.Remove(file.Name()); err == nil {
		err = fill(file)
	}
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// SpoolOffer is Spool for one of the files that a call offers.
func SpoolOffer(call *module.Call, index int) (*os.File, error) {
	return Spool("", func(w io.Writer) error {
		return call.Receive([]int{index}, func(_ int, content io.Reader) error { return managed.Pour(w, content) })
	})
}
