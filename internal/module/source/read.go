package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"unicode/utf8"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

// Open reads the content. It may be called again.
func (f *File) Open(ctx context.Context) (io.ReadCloser, error) {
	if f.IsServed() && f.path == "" && f.Digest.Sum == "" {
		return f.openServed(ctx)
	}
	path, err := f.Path(ctx)
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

// Path returns a file on the host that has the content, and ends in the source's own name. Do not change that file.
func (f *File) Path(ctx context.Context) (string, error) {
	if f.path != "" {
		return f.path, nil
	}
	fetch := f.verifyLocal
	if f.IsServed() {
		fetch = f.cacheServed
	} else if f.IsRemote() {
		fetch = f.cacheRemote
	}
	path, err := fetch(ctx)
	if err != nil {
		return "", err
	}
	f.path = path
	return path, nil
}

func (f *File) verifyLocal(context.Context) (string, error) {
	path := f.localPath()
	// A pipe or a device could be read for ever.
	if !managed.Peek(path, true).IsRegular() && path != os.DevNull {
		return "", fmt.Errorf("the source %s is not a regular file", path)
	}
	return path, f.verify(path)
}

// Text returns the whole content.
func (f *File) Text(ctx context.Context) (string, error) {
	content, err := f.Open(ctx)
	if err != nil {
		return "", err
	}
	defer content.Close()
	var text strings.Builder
	size, err := io.Copy(&text, io.LimitReader(content, maxText+1))
	if size > maxText {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB for text", f.String(), maxText>>20)
	}
	return text.String(), err
}

// Render returns the content as a template engine renders it. As in Salt, a byte order mark stays,
// and a file that does not begin as UTF-8, such as an image among templates, is returned as it is.
func (f *File) Render(ctx context.Context, engine string, variables *value.Dict) (string, error) {
	text, err := f.Text(ctx)
	if err != nil {
		return "", err
	}
	if isBinary(text) {
		return text, nil
	}
	template := module.Template{Address: f.String(), Text: text, Variables: variables}
	_, template.Env = Served(f.call, "", f.request.Env)
	if f.IsServed() {
		path, _ := Served(f.call, f.Address, "")
		template.Address = "salt://" + path
	}
	return f.call.RenderText(ctx, engine, template)
}

func isBinary(content string) bool {
	const sniffed = 2048 // as much as Salt looks at
	for i, r := range content {
		if i >= sniffed {
			break
		}
		if r == utf8.RuneError && !strings.HasPrefix(content[i:], string(utf8.RuneError)) {
			return true
		}
	}
	return false
}

// Mode returns the source's permissions, or nil for a download, which has none.
func (f *File) Mode(ctx context.Context) (*uint32, error) {
	if f.IsRemote() {
		return nil, nil
	}
	if !f.IsServed() {
		status, err := managed.Stat(f.localPath(), true)
		if err != nil {
			return nil, err
		}
		return &status.Mode, nil
	}
	name, env := Served(f.call, f.Address, f.request.Env)
	listed, err := f.call.Agent.Roots().List(ctx, env, path.Dir(name))
	for _, entry := range listed {
		if entry.Name == path.Clean(name) {
			return &entry.Mode, nil
		}
	}
	return nil, errors.Join(fmt.Errorf("cannot tell the mode of %s", f), err)
}

// Close removes the cached copy, if the request asked for that.
func (f *File) Close() error {
	if f == nil || !f.request.Discard || !f.IsServed() && !f.IsRemote() {
		return nil
	}
	return Forget(f.call, f.Address, f.request.Env)
}
