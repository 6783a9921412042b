package file

import (
	"bytes"
	"io"
	"strings"

	"example.com/drover/internal/resource/file/managed"
)

// maxDiffed is the largest file whose content a diff shows, as in Ansible.
const maxDiffed = 104448

// contentDiff shows new content, or says why it cannot.
type contentDiff struct {
	BeforeHeader string  `json:"before_header,omitempty"`
	Before       *string `json:"before,omitempty"`
	AfterHeader  string  `json:"after_header,omitempty"`
	After        *string `json:"after,omitempty"`
	OldBinary    int     `json:"dst_binary,omitempty"`
	OldLarger    int     `json:"dst_larger,omitempty"`
	NewBinary    int     `json:"src_binary,omitempty"`
	NewLarger    int     `json:"src_larger,omitempty"`
}

// newContentDiff fills in all that is known before the new content arrives.
func newContentDiff(it *item) *contentDiff {
	d := &contentDiff{}
	if it.Size > maxDiffed {
		d.NewLarger = maxDiffed
	}
	old := managed.Peek(it.dest, true)
	if !old.IsRegular() {
		d.Before = new("")
		return d
	}
	text, _ := managed.ReadAll(it.dest, maxDiffed) // a file can be replaced without being readable
	switch {
	case old.Size > maxDiffed:
		d.OldLarger = maxDiffed
	case strings.Contains(text, "\x00"):
		d.OldBinary = 1
	default:
		d.BeforeHeader, d.Before = it.dest, &text
	}
	return d
}

func (d *contentDiff) needsContent() bool { return d != nil && d.NewLarger == 0 }

// read takes in the new content, and returns a reader of it.
func (d *contentDiff) read(header string, content io.Reader) (io.Reader, error) {
	data, err := io.ReadAll(content)
	if bytes.IndexByte(data, 0) >= 0 {
		d.NewBinary = 1
	} else {
		d.AfterHeader, d.After = header, new(string(data))
	}
	return bytes.NewReader(data), err
}
