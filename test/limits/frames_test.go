//go:build linux

package limits

import (
	"bytes"
	"encoding/binary"
	"io"
	"testing"

	"example.com/drover/internal/executor/helper"
)

// TestFrames speaks to the helper as a controller does over SSH.
func TestFrames(t *testing.T) {
	const partOfAMessage, fullFrame = 1, 256 << 10
	zeros := make([]byte, fullFrame)
	// parts sends count frames, which claim to be of that size, to the calls that id chooses.
	parts := func(count, size int, id func(i int) int) attempt {
		var stream []io.Reader
		for i := range count {
			header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte{partOfAMessage}, uint32(id(i))), uint32(size))
			stream = append(stream, bytes.NewReader(header), bytes.NewReader(zeros[:min(size, fullFrame)]))
		}
		return attempt{args: []string{helper.Mode, "serve", "marker", "", ""}, stdin: io.MultiReader(stream...)}
	}
	one, each := func(int) int { return 1 }, func(i int) int { return i }
	refusals{
		"frame":   {parts(1, 1<<31-1, one), "not a frame"},
		"calls":   {parts(4097, 1, each), "4096"},
		"message": {parts(2100, fullFrame, one).within(1024), "512 MiB"},
	}.check(t)
}
