package lookup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/sys/process"
)

const urlOptions = "validate_certs split_lines use_proxy username password headers force timeout http_agent " +
	"force_basic_auth follow_redirects use_gssapi use_netrc unix_socket ca_path unredirected_headers ciphers"

var redirectPolicies = map[string]download.Redirects{
	"urllib2": download.FollowUsual, "safe": download.FollowSafe,
	"all": download.FollowAll, "yes": download.FollowAll, "true": download.FollowAll,
	"none": download.FollowNone, "no": download.FollowNone, "false": download.FollowNone,
}

func fetchURLs(c *call) ([]any, error) {
	o := c.urlOptions()
	split := o.bool("split_lines", true)
	request, err := urlRequest(o)
	if err != nil {
		return nil, err
	}
	return c.eachText(func(address string) ([]any, error) {
		request.URL = address
		body, err := fetchText(c.Scope.Context(), request)
		if split {
			return value.Strings(value.SplitLines(body)).Items, err
		}
		return []any{body}, err
	})
}

// urlOptions adds the options that variables such as ansible_lookup_url_timeout set,
// and then those of the configuration.
func (c *call) urlOptions() *options {
	o := &options{values: c.Keywords.Clone()}
	const passedOn = "force timeout http_agent force_basic_auth follow_redirects use_gssapi use_netrc unix_socket ca_path unredirected_headers ciphers"
	for name := range strings.FieldsSeq(passedOn) {
		suffix := strings.NewReplacer("http_agent", "agent", "unredirected", "unredir").Replace(name)
		if v, found, err := c.Scope.Variable("ansible_lookup_url_" + suffix); found && !o.given(name) {
			o.note(name, err)
			o.values.Set(name, v)
		}
		if c.Setting != nil && !o.given(name) {
			if v, found := c.Setting("url." + name); found && v != nil {
				o.values.Set(name, v)
			}
		}
	}
	return o
}

// urlRequest returns all of a request but its URL.
func urlRequest(o *options) (download.Request, error) {
	if o.bool("use_gssapi", false) || o.given("ciphers") {
		return download.Request{}, errors.New("the options use_gssapi and ciphers are not supported")
	}
	seconds, err := value.ToFloat(o.any("timeout", 10.0))
	o.note("timeout", err)
	policy := strings.ToLower(o.text("follow_redirects", "urllib2"))
	redirects, known := redirectPolicies[policy]
	if !known {
		o.note("follow_redirects", fmt.Errorf("use all, safe, urllib2 or none, not %s", policy))
	}
	header := download.Header{{Name: "User-Agent", Value: o.text("http_agent", download.DefaultAgent)}}
	if o.bool("force", false) {
		header.Set("Cache-Control", "no-cache")
	}
	for name, v := range o.dict("headers").Fields() {
		header.Set(name, value.Str(v))
	}
	request := download.Request{
		Env: process.Inherit(nil), Header: header, Timeout: time.Duration(seconds * float64(time.Second)),
		Login:     download.Login{User: o.text("username", ""), Password: o.text("password", ""), Eager: o.bool("force_basic_auth", false)},
		NoNetrc:   !o.bool("use_netrc", true),
		Redirects: redirects, Unredirected: texts(o.any("unredirected_headers", nil), ", "),
		NoProxy: !o.bool("use_proxy", true), UnixSocket: o.text("unix_socket", ""),
		Insecure: !o.bool("validate_certs", true), CAFile: o.text("ca_path", ""),
	}
	return request, o.err
}

func fetchText(ctx context.Context, request download.Request) (string, error) {
	response, err := download.Do(ctx, request)
	if err != nil {
		return "", fmt.Errorf("Failed lookup url for %s : %w", download.WithoutLogin(request.URL), err)
	}
	defer response.Body.Close()
	if !response.Succeeded() {
		return "", fmt.Errorf("Received HTTP error for %s : %s", download.WithoutLogin(request.URL), response.Failure())
	}
	var body boundedText
	_, err = io.Copy(&body, response.Body)
	return body.text.String(), err
}
