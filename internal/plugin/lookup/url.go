package lookup

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/datafile"
	"example.com/drover/internal/value"
)

const urlOptions = "validate_certs split_lines use_proxy username password headers force timeout http_agent " +
	"force_basic_auth follow_redirects use_gssapi use_netrc unix_socket ca_path unredirected_headers ciphers"

const maxRedirects = 10

func fetchURLs(c *call) ([]any, error) {
	o := c.urlOptions()
	client, err := newClient(o)
	if err != nil {
		return nil, err
	}
	defer client.CloseIdleConnections()
	split := o.bool("split_lines", true)
	return c.eachText(func(address string) ([]any, error) {
		body, err := download(c.Scope.Context(), client, address, o)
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
	for name := range strings.FieldsSeq("force timeout http_agent force_basic_auth follow_redirects use_gssapi use_netrc unix_socket ca_path unredirected_headers ciphers") {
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

func newClient(o *options) (*http.Client, error) {
	if o.bool("use_gssapi", false) || o.given("ciphers") {
		return nil, errors.New("the options use_gssapi and ciphers are not supported")
	}
	seconds, err := value.ToFloat(o.any("timeout", 10.0))
	o.note("timeout", err)
	timeout := time.Duration(seconds * float64(time.Second))
	dialer := &net.Dialer{Timeout: timeout}
	transport := &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if o.given("unix_socket") {
				network, address = "unix", o.text("unix_socket", "")
			}
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return patientConn{conn, timeout}, nil
		},
		TLSClientConfig: &tls.Config{InsecureSkipVerify: !o.bool("validate_certs", true)},
	}
	if o.bool("use_proxy", true) && !o.given("unix_socket") {
		transport.Proxy = http.ProxyFromEnvironment
	}
	if o.given("ca_path") {
		transport.TLSClientConfig.RootCAs, err = authorities(o.text("ca_path", ""))
		o.note("ca_path", err)
	}
	return &http.Client{Transport: transport, CheckRedirect: redirectPolicy(o)}, o.err
}

// patientConn applies the time-out to each read, so a slow download may finish.
type patientConn struct {
	net.Conn
	timeout time.Duration
}

func (c patientConn) Read(data []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(data)
}

func authorities(path string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(path)
	pool := x509.NewCertPool()
	if err == nil && !pool.AppendCertsFromPEM(pem) {
		err = fmt.Errorf("%s holds no PEM certificate", path)
	}
	return pool, err
}

func redirectPolicy(o *options) func(*http.Request, []*http.Request) error {
	policy := strings.ToLower(o.text("follow_redirects", "urllib2"))
	follows := knows("urllib2 all safe yes true", policy)
	if !follows && !knows("none no false", policy) {
		o.note("follow_redirects", fmt.Errorf("use all, safe, urllib2 or none, not %s", policy))
	}
	return func(request *http.Request, via []*http.Request) error {
		if !follows || len(via) > maxRedirects {
			return http.ErrUseLastResponse
		}
		for _, name := range texts(o.any("unredirected_headers", nil), ", ") {
			request.Header.Del(name)
		}
		return nil
	}
}

func download(ctx context.Context, client *http.Client, address string, o *options) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	setHeaders(request, o)
	user, password, eager := credentials(request.URL, o)
	if request.URL.User = nil; eager {
		request.SetBasicAuth(user, password)
	}
	if o.err != nil {
		return "", o.err
	}
	response, err := client.Do(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized && user != "" && !eager {
		response.Body.Close()
		request.SetBasicAuth(user, password)
		response, err = client.Do(request)
	}
	if err != nil {
		return "", fmt.Errorf("Failed lookup url: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return "", fmt.Errorf("Received HTTP error for %s : HTTP Error %s", request.URL, response.Status)
	}
	var body boundedText
	_, err = io.Copy(&body, response.Body)
	return body.text.String(), err
}

func setHeaders(request *http.Request, o *options) {
	request.Header.Set("User-Agent", o.text("http_agent", "ansible-httpget"))
	if o.bool("force", false) {
		request.Header.Set("Cache-Control", "no-cache")
	}
	for name, v := range o.dict("headers").Fields() {
		request.Header.Set(name, value.Str(v))
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
}

// credentials returns who to log in as, and whether to do so before being asked.
func credentials(address *url.URL, o *options) (user, password string, eager bool) {
	password, _ = address.User.Password()
	user, password = o.text("username", address.User.Username()), o.text("password", password)
	if user != "" || !o.bool("use_netrc", true) {
		return user, password, user != "" && o.bool("force_basic_auth", false)
	}
	data, _ := os.ReadFile(cmp.Or(os.Getenv("NETRC"), datafile.ExpandHome("~/.netrc"))) // most people have none
	user, password = netrcLogin(strings.Fields(string(data)), address.Hostname())
	return user, password, user != ""
}

func netrcLogin(words []string, host string) (user, password string) {
	start := slices.Index(words, "default") + 1
	for i := 1; i < len(words); i++ {
		if words[i-1] == "machine" && words[i] == host {
			start = i + 1
			break
		}
	}
	for i := start; start > 0 && i+1 < len(words) && words[i] != "machine" && words[i] != "default"; i += 2 {
		switch words[i] {
		case "login":
			user = words[i+1]
		case "password":
			password = words[i+1]
		}
	}
	return user, password
}
