package beacon

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/schema"
	"example.com/drover/internal/lang/value"
)

// maxLine is how much of a line is matched and sent.
const maxLine = 16 << 10

func readLog(settings *value.Dict) (watcher, error) {
	var s struct {
		File string      `arg:"file,required"`
		Tags *value.Dict `arg:"tags,required"`
	}
	if err := schema.Decode("log", settings, &s); err != nil {
		return nil, err
	}
	if !filepath.IsAbs(s.File) {
		return nil, fmt.Errorf("file: %q must be an absolute path", s.File)
	}
	type rule struct {
		tag     string
		Regex   string `arg:"regex,required"`
		pattern *pyre.Regexp
	}
	var rules []*rule
	err := decodeEach("tags", s.Tags, func(tag string) any {
		rules = append(rules, &rule{tag: tag})
		return rules[len(rules)-1]
	})
	if err != nil {
		return nil, err
	}
	for _, r := range rules {
		r.pattern, err = pyre.Compile(r.Regex, 0)
		if err != nil {
			return nil, fmt.Errorf("tags: %s: %w", r.tag, err)
		}
	}
	return func(ctx context.Context, b *beacon) error {
		t := &tail{path: s.File, visit: func(line string) {
			for _, r := range rules {
				match, err := r.pattern.Match(line)
				b.report(err)
				if match != nil {
					b.raise(r.tag, value.DictOf("match", "yes", "raw", line, "error", ""))
				}
			}
		}}
		defer t.close()
		b.report(t.skipToEnd())
		return polled(func(ctx context.Context, _ *beacon) error { return t.catchUp(ctx) })(ctx, b)
	}, nil
}

// tail follows the file at a path, through rotation and truncation.
type tail struct {
	path  string
	visit func(line string)
	// previous is the file that was rotated away, which its writer may not have let go of yet.
	current, previous *logFile
}

type logFile struct {
	*os.File
	lines   *bufio.Reader
	offset  int64
	partial []byte
}

func openLog(path string) (*logFile, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe would wait for its writer
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return &logFile{File: file, lines: bufio.NewReader(file)}, nil
}

func (t *tail) skipToEnd() (err error) {
	t.current, err = openLog(t.path)
	if err == nil {
		t.current.offset, err = t.current.Seek(0, io.SeekEnd)
	}
	return err
}

func (t *tail) close() {
	t.current.close()
	t.previous.close()
}

func (f *logFile) close() {
	if f != nil {
		f.Close()
	}
}

func (f *logFile) isAt(path string) bool {
	if f == nil {
		return false
	}
	held, heldErr := f.Stat()
	named, namedErr := os.Stat(path)
	return heldErr == nil && namedErr == nil && os.SameFile(held, named)
}

func (t *tail) catchUp(ctx context.Context) error {
	err := errors.Join(t.previous.read(ctx, t.visit), t.current.read(ctx, t.visit))
	t.previous.close()
	t.previous = nil
	if err != nil || t.current.isAt(t.path) {
		return err
	}
	next, err := openLog(t.path)
	if err != nil {
		return err
	}
	t.previous, t.current = t.current, next
	return next.read(ctx, t.visit)
}

// read visits the lines that have been completed since it was last called.
func (f *logFile) read(ctx context.Context, visit func(string)) error {
	if f == nil {
		return nil
	}
	if info, err := f.Stat(); err == nil && info.Size() < f.offset {
		if _, err := f.Seek(0, io.SeekStart); err != nil {
			return err
		}
		f.lines.Reset(f)
		f.offset, f.partial = 0, nil
	}
	for ctx.Err() == nil {
		piece, err := f.lines.ReadSlice('\n')
		f.offset += int64(len(piece))
		f.partial = append(f.partial, piece[:min(len(piece), maxLine-len(f.partial))]...)
		switch {
		case err == nil:
			visit(strings.ToValidUTF8(strings.TrimRight(string(f.partial), "\r\n"), "\ufffd"))
			f.partial = f.partial[:0]
		case errors.Is(err, io.EOF):
			return nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
	return nil
}
