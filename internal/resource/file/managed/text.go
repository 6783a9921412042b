package managed

import (
	"context"
	"strings"

	"example.com/drover/internal/resource"
)

// maxText bounds a file of settings, which is edited in memory.
const maxText = 64 << 20

// ReadText returns a file of settings. One that is missing reads as empty.
func ReadText(path string) (text string, exists bool, err error) {
	text, err = ReadAll(path, maxText)
	if IsMissing(err) {
		return "", false, nil
	}
	return text, err == nil, err
}

// WriteText replaces the content of the file that path is or leads to, unless
// this is a dry run. The file keeps its owner and mode.
func WriteText(ctx context.Context, h resource.Host, path, text string) error {
	if h.Check {
		return nil
	}
	return Attributes{}.For(h).Write(ctx, &File{Path: path, Follow: true, Content: strings.NewReader(text)})
}

// Lines splits text into lines without their ends, which may be CRLF.
func Lines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

// JoinLines ends each line with a newline.
func JoinLines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}
