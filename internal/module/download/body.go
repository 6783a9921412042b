package download

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/resource/file/managed"
)

// Uploads returns the paths of the files that the request sends. A controller
// offers each under that name.
func (a *URIArgs) Uploads() (paths []string) {
	if a.Src != "" {
		return []string{a.Src}
	}
	if parts, _ := a.Body.(*value.Dict); a.BodyFormat == "form-multipart" {
		for _, part := range parts.Fields() {
			if d, _ := part.(*value.Dict); d.Text("filename") != "" && !d.Has("content") {
				paths = append(paths, d.Text("filename"))
			}
		}
	}
	return paths
}

// newRequest builds the request. Call release once it has been sent.
func (a *URIArgs) newRequest(call *module.Call) (request download.Request, release func(), err error) {
	var modified time.Time
	if old := managed.Peek(a.Dest, true); old.IsRegular() {
		modified = old.Modified
	}
	request = a.request(call, a.Timeout, modified)
	request.Method = strings.ToUpper(a.Method)
	request.Redirects = redirectPolicies[a.FollowRedirects]
	request.CAFile, request.UnixSocket = a.CAPath, a.UnixSocket
	if strings.Trim(request.Method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-") != "" {
		return request, nil, errors.New("Parameter 'method' needs to be a single word in uppercase, like GET or POST.")
	}
	if a.Src != "" && a.Body != nil {
		return request, nil, errors.New("parameters are mutually exclusive: body|src")
	}
	text, contentType, err := a.encodeBody(call)
	if err != nil {
		return request, nil, err
	}
	// A multipart body cannot be read without the boundary that its own type names.
	if contentType != "" && (!request.Header.Has("Content-Type") || a.BodyFormat == "form-multipart") {
		request.Header.Set("Content-Type", contentType)
	}
	if a.Src == "" {
		if a.Body != nil || text != "" {
			request.Body = io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
		}
		return request, func() {}, nil
	}
	file, err := openUpload(call, a.Src)
	if err != nil {
		return request, nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		file.Close()
		return request, nil, managed.Failure("read", a.Src, err)
	}
	request.Header.Set("Content-Length", strconv.FormatInt(size, 10))
	request.Body = io.NewSectionReader(file, 0, size)
	return request, func() { file.Close() }, nil
}

func (a *URIArgs) encodeBody(call *module.Call) (text, contentType string, err error) {
	text, isText := a.Body.(string)
	switch a.BodyFormat {
	case "json":
		if isText {
			return text, "application/json", nil
		}
		encoded, err := value.JSONStyle{ItemSeparator: ", ", KeySeparator: ": ", ASCII: true}.Append(nil, a.Body)
		return string(encoded), "application/json", err
	case "form-urlencoded":
		if !isText && a.Body != nil {
			text, err = encodeForm(a.Body)
		}
		return text, "application/x-www-form-urlencoded", err
	case "form-multipart":
		return encodeMultipart(call, a.Body)
	}
	if !isText && a.Body != nil {
		return "", "", fmt.Errorf("body is of type %s: give text, or set body_format", value.TypeName(a.Body))
	}
	return text, "", nil
}

// openUpload opens a file on the host, or the one that the controller offers in its place.
func openUpload(call *module.Call, path string) (*os.File, error) {
	index := slices.IndexFunc(call.Files, func(f wire.File) bool { return call.ExpandPath(f.Name) == call.ExpandPath(path) })
	if index < 0 {
		file, err := os.Open(path)
		return file, managed.Failure("read", path, err)
	}
	return SpoolOffer(call, index)
}

// encodeForm takes a dict, or a list of pairs. A value that is a list repeats its name, as does a dict for each key.
func encodeForm(body any) (string, error) {
	pairs, isList := value.Items(body)
	if d, isDict := body.(*value.Dict); isDict {
		for name, v := range d.All() {
			pairs = append(pairs, value.Tuple{name, v})
		}
	} else if !isList {
		return "", fmt.Errorf("failed to parse body as form_urlencoded: it is of type %s", value.TypeName(body))
	}
	var fields []string
	for _, pair := range pairs {
		parts, _ := value.Items(pair)
		if len(parts) != 2 {
			return "", errors.New("failed to parse body as form_urlencoded: each item must be a name and a value")
		}
		values, many := value.Items(parts[1])
		if d, isDict := parts[1].(*value.Dict); isDict {
			for key := range d.All() {
				values = append(values, key)
			}
		} else if !many {
			values = parts[1:]
		}
		for _, v := range values {
			if v != nil {
				fields = append(fields, url.QueryEscape(value.Str(parts[0]))+"="+url.QueryEscape(value.Str(v)))
			}
		}
	}
	return strings.Join(fields, "&"), nil
}
