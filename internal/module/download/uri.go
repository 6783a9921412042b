package download

import (
	"cmp"
	"context"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/lang/charset"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/resource/file/managed"
)

const (
	// maxContent bounds an answer that is returned rather than saved.
	maxContent = 128 << 20
	// noStatus is the status of a request that got no answer.
	noStatus = -1
)

// URIArgs are uri's arguments, which the controller's half shares.
type URIArgs struct {
	clientArgs
	Method          string `arg:"method" default:"GET" doc:"The HTTP method."`
	Body            any    `arg:"body" doc:"What to send: text, or data in body_format."`
	BodyFormat      string `arg:"body_format" choices:"form-urlencoded,json,raw,form-multipart" default:"raw" doc:"How to encode body."`
	Src             string `arg:"src,path" doc:"A file to send in place of body."`
	RemoteSrc       bool   `arg:"remote_src" doc:"Find src, and the files of a multipart body, on the host."`
	StatusCode      []any  `arg:"status_code" default:"200" doc:"The statuses that mean success; -1 stands for no answer."`
	ReturnContent   bool   `arg:"return_content" doc:"Return the answer as content. JSON is always returned, as json."`
	Dest            string `arg:"dest,path" doc:"The file or folder in which to save the answer."`
	FollowRedirects string `arg:"follow_redirects" choices:"all,no,none,safe,urllib2,yes" default:"safe" doc:"Which redirects to follow; safe means those of GET and HEAD."`
	Creates         string `arg:"creates,path" doc:"Do nothing if this path exists."`
	Removes         string `arg:"removes,path" doc:"Do nothing unless this path exists."`
	Timeout         int    `arg:"timeout" default:"30" doc:"The seconds for which the server may stay silent."`
	CAPath          string `arg:"ca_path,path" doc:"A PEM file of the authorities to trust."`
	UnixSocket      string `arg:"unix_socket,path" doc:"A socket to connect to in place of the URL's host."`
	fileargs.Attributes
}

// URIModule returns uri. The files that its call offers stand in for src and a multipart body's.
func URIModule() *module.Module {
	return module.Define(module.Spec{
		Name: "uri", Summary: "Make an HTTP request.",
		Effect: module.Requests,
	}, runURI)
}

func runURI(ctx context.Context, call *module.Call, args *URIArgs) (any, error) {
	switch {
	case call.Check:
		return module.Result{Skipped: true, Msg: "This action (uri) does not support check mode."}, nil
	case args.Creates != "" && managed.Peek(args.Creates, true) != nil:
		return notSent("skipped, since '" + args.Creates + "' exists"), nil
	case args.Removes != "" && managed.Peek(args.Removes, true) == nil:
		return notSent("skipped, since '" + args.Removes + "' does not exist"), nil
	}
	if err := args.checkHeaders(); err != nil {
		return nil, err
	}
	accepted := value.NewList()
	for _, listed := range args.StatusCode {
		status, err := module.Convert("status_code", "int", listed)
		if err != nil {
			return nil, err
		}
		accepted.Append(value.From(status))
	}
	request, release, err := args.newRequest(call)
	if err != nil {
		return nil, err
	}
	defer release()
	return args.exchange(ctx, call, request, accepted)
}

func notSent(why string) *value.Dict {
	return value.DictOf("changed", false, "stdout", why, "stdout_lines", value.NewList(why))
}

var redirectPolicies = map[string]download.Redirects{
	"urllib2": download.FollowUsual, "safe": download.FollowSafe,
	"all": download.FollowAll, "yes": download.FollowAll, "none": download.FollowNone, "no": download.FollowNone,
}

func (a *URIArgs) exchange(ctx context.Context, call *module.Call, request download.Request, accepted *value.List) (*value.Dict, error) {
	result := value.DictOf("changed", false, "redirected", false, "url", a.URL)
	start := time.Now()
	status := int64(noStatus)
	var msg string
	if a.ReturnContent {
		result.Set("content", "")
	}
	got, err := send(ctx, request)
	if err != nil {
		msg = err.Error()
	} else {
		defer got.Body.Close()
		status = int64(cmp.Or(got.Status, http.StatusOK))
		msg = summary(got)
		report(result, got)
	}
	good := slices.Contains(accepted.Items, any(status))
	result.Update(value.DictOf("status", status, "msg", msg))
	if err == nil {
		if err := a.consume(ctx, call, result, got, good); err != nil {
			return result, fmt.Errorf("cannot take the answer from %s: %w", got.URL, err)
		}
	}
	result.Set("elapsed", int64(secondsSince(start)))
	if !good {
		return result, fmt.Errorf("Status code was %d and not %s: %s", status, value.Repr(accepted), msg)
	}
	return result, nil
}

// report adds the headers and cookies of an answer.
func report(result *value.Dict, got *download.Response) {
	for _, header := range got.Header {
		field := strings.ReplaceAll(strings.ToLower(header.Name), "-", "_")
		// A header must not override the task's outcome or the host's facts.
		if strings.HasPrefix(strings.TrimLeft(field, "_"), "ansible_") || slices.Contains(reservedFields, field) {
			continue
		}
		if got.Succeeded() {
			result.Set(field, strings.Join(got.Header.Values(header.Name), ", "))
		} else {
			result.Set(field, header.Value)
		}
	}
	if location := got.Location(); location != "" {
		result.Set("location", location)
	}
	if !got.Succeeded() {
		return
	}
	cookies := value.NewDict(len(got.Cookies))
	var pairs []string
	for _, cookie := range got.Cookies {
		var content any
		if !cookie.Bare {
			content = cookie.Value
		}
		cookies.Set(cookie.Name, content)
		pairs = append(pairs, cookie.Name+"="+value.Str(content))
	}
	result.Update(value.DictOf("url", got.URL, "redirected", got.Redirected, "cookies", cookies, "cookies_string", strings.Join(pairs, "; ")))
}

var reservedFields = []string{"changed", "failed", "skipped", "unreachable", "rc", "diff", "warnings", "results", "add_host", "add_group"}

// consume saves or returns the content of an answer, as the arguments ask.
func (a *URIArgs) consume(ctx context.Context, call *module.Call, result *value.Dict, got *download.Response, good bool) error {
	kind := mediaType(got.Header.Get("Content-Type"))
	isJSON := strings.HasSuffix(kind, "/json") || strings.HasSuffix(kind, "+json") || strings.HasSuffix(kind, "/javascript")
	content := io.Reader(got.Body)
	if a.ReturnContent || isJSON || !got.Succeeded() {
		raw, err := readAtMost(got.Body, maxContent)
		if err != nil {
			return fmt.Errorf("%w; get_url can save a file of any size", err)
		}
		content = strings.NewReader(raw)
		text := decodeText(raw, got.Header.Parameter("Content-Type", "charset"))
		if a.ReturnContent {
			result.Set("content", text)
		}
		if good && !got.Succeeded() && !a.ReturnContent {
			result.Set("body", text)
		}
		if isJSON {
			if parsed, err := value.ParseJSON(text); err == nil {
				result.Set("json", parsed)
			}
		}
	}
	if a.Dest == "" {
		return nil
	}
	dest := a.Dest
	if managed.Peek(dest, true).IsFolder() {
		dest = filepath.Join(dest, fileName(got, download.Unescape(download.Path(got.URL))))
	}
	result.Set("path", dest)
	defer describe(result, dest)
	if !good || got.Status == http.StatusNotModified {
		return nil
	}
	result.Set("changed", true)
	return saveIfNew(ctx, a.For(call), dest, content)
}

func saveIfNew(ctx context.Context, settings *managed.Settings, dest string, content io.Reader) error {
	batch, sum := managed.NewBatch(1), sha1.New()
	defer batch.Discard()
	if err := batch.Stage(ctx, settings, &managed.File{Path: dest, Content: io.TeeReader(content, sum)}); err != nil {
		return err
	}
	if old, _ := managed.Checksum(dest, sha1.New()); old != hex.EncodeToString(sum.Sum(nil)) {
		return batch.Commit(ctx)
	}
	_, err := settings.Apply(ctx, dest, false)
	return err
}

// mediaType returns a Content-Type without its parameters.
func mediaType(contentType string) string {
	kind, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(kind))
}

func decodeText(raw, names string) string {
	name, _, _ := strings.Cut(names, ",")
	if encoding, err := charset.Find(cmp.Or(name, "utf-8")); err == nil {
		if text, err := encoding.NewDecoder().String(raw); err == nil {
			return text
		}
	}
	return raw
}
