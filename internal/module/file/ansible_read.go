package file

import (
	"context"
	"crypto/sha1"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

// maxSlurp bounds a file that travels inside a result.
const maxSlurp = 128 << 20

type slurpArgs struct {
	Src string `arg:"src,required,path" alias:"path" doc:"The file to read."`
}

type slurpResult struct {
	module.Result
	Content  string `json:"content"`
	Source   string `json:"source"`
	Encoding string `json:"encoding"`
}

func runSlurp(_ context.Context, _ *module.Call, args *slurpArgs) (*slurpResult, error) {
	content, err := managed.ReadAll(args.Src, maxSlurp)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("File not found: %s", args.Src)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("File is not readable: %s", args.Src)
	case errors.Is(err, syscall.EISDIR):
		return nil, fmt.Errorf("Source is a directory and must be a file: %s", args.Src)
	case errors.Is(err, managed.ErrTooLarge):
		return nil, fmt.Errorf("%w: use fetch", err)
	case err != nil:
		return nil, fmt.Errorf("Unable to slurp file: %w", err)
	}
	return &slurpResult{Content: base64.StdEncoding.EncodeToString([]byte(content)), Source: args.Src, Encoding: "base64"}, nil
}

type sendArgs struct {
	Src      string `arg:"src,required,path" doc:"The file to send."`
	Checksum string `arg:"checksum" doc:"The SHA-1 of the copy that the controller has."`
}

// Sent is the answer of SendFunction.
type Sent struct {
	// Source is src, with ~ and variables expanded.
	Source string `json:"source"`
	// Unavailable says why the file cannot be fetched, if it cannot.
	Unavailable string `json:"unavailable,omitempty"`
	// Checksum is the SHA-1 of what was sent, or is empty if nothing had to be.
	Checksum string `json:"checksum,omitempty"`
}

func runSend(_ context.Context, call *module.Call, args *sendArgs) (*Sent, error) {
	sent := &Sent{Source: args.Src}
	file, err := os.Open(args.Src)
	if err != nil {
		sent.Unavailable = "the remote file does not exist, not transferring, ignored"
		if !managed.IsMissing(err) {
			sent.Unavailable = "File is not readable: " + managed.Failure("read", args.Src, err).Error()
		}
		return sent, nil
	}
	defer file.Close()
	if managed.Peek(args.Src, true).IsFolder() {
		sent.Unavailable = "remote file is a directory, fetch cannot work on directories"
		return sent, nil
	}
	if args.Checksum != "" {
		if checksum, err := managed.Checksum(args.Src, sha1.New()); err != nil || checksum == args.Checksum {
			return sent, err
		}
	}
	if call.Streams.Download == nil {
		return nil, errors.New("the controller is not ready to receive a file")
	}
	digest := sha1.New()
	if err := managed.Pour(io.MultiWriter(digest, call.Streams.Download), file); err != nil {
		return nil, managed.Failure("send", args.Src, err)
	}
	sent.Checksum = hex.EncodeToString(digest.Sum(nil))
	return sent, nil
}
