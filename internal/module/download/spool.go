package download

import (
	"cmp"
	"context"
	"io"
	"os"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/draft"
)

// spool returns what fill writes, as a file that has no name and so is gone
// once it is closed. It is read from the start. An empty folder means the usual one.
func spool(call *module.Call, folder string, fill func(io.Writer) error) (*os.File, error) {
	folder = cmp.Or(folder, call.Env.TempDir("/var/tmp")) // /tmp is often in memory
	file, err := draft.Create(folder)
	if err != nil {
		return nil, managed.Failure("create a temporary file in", folder, err)
	}
	err = os.Remove(file.Name())
	if err == nil {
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

// SpoolRequest returns what a request fetches, as a file that is gone once it is closed.
func SpoolRequest(ctx context.Context, call *module.Call, request download.Request) (*os.File, error) {
	return spool(call, "", func(w io.Writer) error { return download.To(ctx, w, request) })
}

// SpoolOffer is like SpoolRequest, for one of the files that the controller offers.
func SpoolOffer(call *module.Call, index int) (*os.File, error) {
	return spool(call, "", func(w io.Writer) error {
		return call.Receive([]int{index}, func(_ int, content io.Reader) error { return managed.Pour(w, content) })
	})
}
