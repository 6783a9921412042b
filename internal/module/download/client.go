// Package download holds get_url and uri, and the spool in which a download waits.
package download

import (
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"path"
	"path/filepath"
	"strings"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/download"
)

// Modules returns the package's modules.
func Modules() []*module.Module {
	return []*module.Module{
		module.Define(module.Spec{
			Name: "get_url", Summary: "Download a file.",
			Batchable: true,
		}, runGetURL),
		URIModule(),
	}
}

// clientArgs are the arguments that get_url and uri share.
type clientArgs struct {
	URL            string      `arg:"url,required" doc:"The address: http, https or file."`
	Username       string      `arg:"url_username" alias:"user,username" doc:"The user for Basic or Digest authentication."`
	Password       string      `arg:"url_password,secret" alias:"password" doc:"That user's password."`
	ForceBasicAuth bool        `arg:"force_basic_auth" doc:"Send the password without waiting to be asked for it."`
	UseNetrc       bool        `arg:"use_netrc" default:"true" doc:"Take a missing user and password from ~/.netrc."`
	Headers        *value.Dict `arg:"headers" doc:"More headers for the request."`
	Unredirected   []string    `arg:"unredirected_headers" doc:"The headers that do not follow a redirect."`
	Agent          string      `arg:"http_agent" default:"ansible-httpget" doc:"The User-Agent header."`
	UseProxy       bool        `arg:"use_proxy" default:"true" doc:"Use the proxies that the environment names."`
	ValidateCerts  bool        `arg:"validate_certs" default:"true" doc:"Refuse a server whose certificate is not trusted."`
	ClientCert     string      `arg:"client_cert,path" doc:"A PEM certificate to show the server; it may include the key."`
	ClientKey      string      `arg:"client_key,path" doc:"That certificate's key."`
	Decompress     bool        `arg:"decompress" default:"true" doc:"Undo a Content-Encoding of gzip."`
	Force          bool        `arg:"force" doc:"Fetch afresh, even if dest exists or a cache has a copy."`
}

// checkHeaders refuses a header whose value is None, a dict or a list. That is usually a mistake in a variable.
func (a *clientArgs) checkHeaders() error {
	for name, v := range a.Headers.Fields() {
		switch v.(type) {
		case nil, *value.Dict, *value.List:
			return fmt.Errorf("the header %s is of type %s: give text or a number", name, value.TypeName(v))
		}
	}
	return nil
}

// request returns a GET of the URL. Unless modified is zero, it asks only for content that is newer.
func (a *clientArgs) request(call *module.Call, timeout int, modified time.Time) download.Request {
	header := download.Header{{Name: "User-Agent", Value: a.Agent}}
	if a.Force {
		header.Set("Cache-Control", "no-cache")
	} else if !modified.IsZero() {
		header.Set("If-Modified-Since", modified.UTC().Format(http.TimeFormat))
	}
	for name, text := range a.Headers.Fields() {
		header.Set(name, value.Str(text))
	}
	return download.Request{
		URL: a.URL, Env: call.Env, Header: header, Timeout: time.Duration(timeout) * time.Second,
		Login:   download.Login{User: a.Username, Password: a.Password, Eager: a.ForceBasicAuth},
		NoNetrc: !a.UseNetrc, NoProxy: !a.UseProxy, KeepEncoding: !a.Decompress, Unredirected: a.Unredirected,
		Insecure: !a.ValidateCerts, ClientCert: a.ClientCert, ClientKey: a.ClientKey,
	}
}

// send makes a request. Its error has Ansible's wording, because roles match on that.
func send(ctx context.Context, request download.Request) (*download.Response, error) {
	response, err := download.Do(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("Request failed: <urlopen error %w>", err)
	}
	return response, nil
}

// summary describes a response in Ansible's wording.
func summary(got *download.Response) string {
	if got.Succeeded() {
		return fmt.Sprintf("OK (%s bytes)", cmp.Or(got.Header.Get("Content-Length"), "unknown"))
	}
	return got.Failure()
}

// fileName returns the name from Content-Disposition, or else the one from the URL. It never includes a folder.
func fileName(got *download.Response, fromURL string) string {
	_, encoded, _ := mime.ParseMediaType(got.Header.Get("Content-Disposition")) // for filename*
	name := path.Base(cmp.Or(got.Header.Parameter("Content-Disposition", "filename"), encoded["filename"], fromURL))
	if !filepath.IsLocal(name) || name == "." {
		return "index.html"
	}
	return name
}

// lastSegment returns what follows the last slash in a URL's path, still escaped.
func lastSegment(url string) string {
	whole := download.Path(url)
	return whole[strings.LastIndex(whole, "/")+1:]
}

func secondsSince(start time.Time) int { return int(time.Since(start).Seconds()) }
