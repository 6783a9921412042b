package download

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/textproto"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

func encodeMultipart(call *module.Call, body any) (text, contentType string, err error) {
	parts, ok := body.(*value.Dict)
	if !ok {
		return "", "", fmt.Errorf("body must be mapping, cannot be type %s", value.TypeName(body))
	}
	var out bytes.Buffer
	form := multipart.NewWriter(&out)
	byName := maps.Collect(parts.Fields())
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		header, content, err := formPart(call, name, byName[name])
		if err != nil {
			return "", "", fmt.Errorf("failed to parse body as form-multipart: %s: %w", name, err)
		}
		w, _ := form.CreatePart(header) // a buffer takes every write
		_, _ = io.WriteString(w, content)
	}
	err = form.Close()
	return out.String(), form.FormDataContentType(), err
}

func formPart(call *module.Call, name string, part any) (textproto.MIMEHeader, string, error) {
	disposition := fmt.Sprintf("form-data; name=%q", name)
	if text, ok := part.(string); ok {
		return textproto.MIMEHeader{"Content-Disposition": {disposition}, "Content-Type": {"text/plain"}}, text, nil
	}
	d, _ := part.(*value.Dict)
	path := d.Text("filename")
	if path == "" && !d.Has("content") {
		return nil, "", errors.New("give text, or a dict with filename or content")
	}
	if path != "" {
		disposition = multipart.FileContentDisposition(name, filepath.Base(path))
	}
	contentType := cmp.Or(d.Text("mime_type"), guessType(path), "application/octet-stream")
	header := textproto.MIMEHeader{"Content-Disposition": {disposition}, "Content-Type": {contentType}}
	if d.Has("content") {
		return header, value.Str(d.Get("content")), nil
	}
	file, err := openUpload(call, path)
	if err != nil {
		return nil, "", err
	}
	defer file.Close()
	content, err := readAtMost(file, maxContent)
	if cmp.Or(d.Text("multipart_encoding"), "base64") == "base64" {
		header.Set("Content-Transfer-Encoding", "base64")
		content = base64Lines(content)
	}
	return header, content, err
}

// guessType returns the MIME type for a path. As Python does, it ignores an extension such as .gz.
func guessType(path string) string {
	for _, ending := range []string{".gz", ".bz2", ".xz"} {
		path = strings.TrimSuffix(path, ending)
	}
	if extension := filepath.Ext(path); extension != ".tar" && extension != ".tgz" {
		return mediaType(mime.TypeByExtension(extension))
	}
	return "application/x-tar"
}

// base64Lines encodes content in lines of 76 characters, as MIME asks.
func base64Lines(content string) string {
	const bytesPerLine = 57
	var lines []byte
	for piece := range slices.Chunk([]byte(content), bytesPerLine) {
		lines = append(base64.StdEncoding.AppendEncode(lines, piece), "\r\n"...)
	}
	return string(lines)
}
