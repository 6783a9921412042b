package api

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/sys/delay"
)

const (
	dialTimeout = 10 * time.Second
	// maxSocketPath is the shortest limit of the systems that we run on.
	maxSocketPath = 103
)

// Address says where a server is: on this machine in Dir, or at Server.
type Address struct {
	Dir, Server, Token string
	// Login, if it has a user, is used instead of Token. Pin then identifies a remote server.
	Login Login
	Pin   string
}

// FromEnvironment reads DROVER_DIR, DROVER_SERVER and DROVER_TOKEN, and the saved login for what they leave open.
func FromEnvironment() Address {
	return Address{Dir: os.Getenv("DROVER_DIR"), Server: os.Getenv("DROVER_SERVER"), Token: os.Getenv("DROVER_TOKEN")}.WithSaved()
}

func (a Address) folder() string { return cmp.Or(a.Dir, DefaultDir) }

func hostAndPort(server string) string {
	return strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(server), "https://"), "/")
}

// Client is safe for concurrent use.
type Client struct {
	// ReconnectLimit is how long a stream keeps trying to reconnect; 0 means for ever.
	ReconnectLimit time.Duration

	http  *http.Client
	where string // for errors
	login Login

	signing sync.Mutex
	token   string
}

// NewClient returns a client, which connects at its first request.
func NewClient(address Address) (*Client, error) {
	c := &Client{ReconnectLimit: 2 * time.Minute, token: strings.TrimSpace(address.Token), login: address.Login}
	dial, err := c.dialer(address)
	if err != nil {
		return nil, err
	}
	c.http = &http.Client{Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, dialTimeout)
			defer cancel()
			conn, err := dial(ctx)
			if err != nil {
				const hint = "start `drover server` or see its log, or set DROVER_DIR or DROVER_SERVER"
				return nil, Errorf(NoServer, "no server answers at %s (%v): %s", c.where, rootCause(err), hint)
			}
			return conn, nil
		},
		MaxIdleConnsPerHost: 64, IdleConnTimeout: 30 * time.Second, DisableCompression: true,
	}}
	return c, nil
}

func rootCause(err error) error {
	if failed, ok := errors.AsType[*os.SyscallError](err); ok {
		return failed.Err
	}
	return err
}

func (c *Client) dialer(address Address) (func(context.Context) (net.Conn, error), error) {
	if address.Server == "" {
		dir := address.folder()
		c.where = filepath.Join(dir, SocketName)
		return func(ctx context.Context) (net.Conn, error) { return dialSocket(ctx, dir) }, nil
	}
	c.where = hostAndPort(address.Server)
	if _, _, err := net.SplitHostPort(c.where); err != nil || strings.Contains(c.where, "/") {
		return nil, Errorf(BadRequest, "the server's address must be HOST:PORT or https://HOST:PORT, and is %q", address.Server)
	}
	pin := trust.NormalPin(address.Pin)
	switch token, err := trust.ParseToken(trust.API, c.token); {
	case pin != "":
	case err == nil:
		pin = token.Pin
	case c.login.User != "":
		return nil, Errorf(BadRequest, "a password is sent only to a server whose pin is given: `drover keys pin` there shows it")
	default:
		const format = "a remote server takes `drover login`, or a token from `drover keys token --admin NAME` in DROVER_TOKEN: %v"
		return nil, Errorf(Unauthenticated, format, err)
	}
	dialer := &tls.Dialer{Config: trust.Pinned(&pin)}
	return func(ctx context.Context) (net.Conn, error) { return dialer.DialContext(ctx, "tcp", c.where) }, nil
}

// dialSocket retries while the listen queue is full: unlike TCP, a Unix socket then fails at once.
func dialSocket(ctx context.Context, dir string) (conn net.Conn, err error) {
	for range delay.Poll(ctx, 10*time.Millisecond) {
		conn, err = AtSocket(dir, func(path string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", path) })
		if !errors.Is(err, syscall.EAGAIN) {
			break
		}
	}
	return conn, err
}

// AtSocket calls use with the path of the socket in dir. A path too long for a socket address is shortened through /proc.
func AtSocket[T any](dir string, use func(path string) (T, error)) (none T, err error) {
	path := filepath.Join(dir, SocketName)
	if len(path) <= maxSocketPath || runtime.GOOS != "linux" {
		return use(path)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return none, err
	}
	defer folder.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), SocketName))
}

// Close ends the connections that are idle.
func (c *Client) Close() error {
	c.http.CloseIdleConnections()
	return nil
}

// call is one request.
type call struct {
	method, path string
	body         any
	header       http.Header
}

// send returns a successful response. It retries after a rate limit, and once after signing
// in again: in both cases the server has done nothing.
func (c *Client) send(ctx context.Context, call call) (*http.Response, error) {
	if call.path == loginPath {
		return c.sendAs(ctx, call, "")
	}
	const longestWait = 30 * time.Second
	var refused string
	for began := time.Now(); ; {
		token, err := c.credential(ctx, refused)
		if err != nil {
			return nil, err
		}
		response, err := c.sendAs(ctx, call, token)
		switch failure, _ := errors.AsType[*Error](err); {
		case CodeOf(err) == Unauthenticated && c.login.User != "" && refused == "":
			refused = token
		case CodeOf(err) == RateLimited && time.Since(began) < longestWait:
			_ = delay.Sleep(ctx, time.Duration(failure.RetryAfter)*time.Second)
		default:
			return response, err
		}
	}
}

func (c *Client) sendAs(ctx context.Context, call call, token string) (*http.Response, error) {
	var content io.Reader
	if call.body != nil {
		encoded, err := json.Marshal(call.body)
		if err != nil {
			return nil, Errorf(BadRequest, "the request cannot be sent: %v", err)
		}
		content = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, call.method, "http://drover/v1/"+call.path, content) // the dialer brings TLS
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, call.header)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.connectionError(ctx, err)
	}
	if response.StatusCode == http.StatusOK || response.StatusCode == http.StatusSwitchingProtocols {
		return response, nil
	}
	defer response.Body.Close()
	var failure Failure
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&failure) != nil || failure.Error == nil {
		return nil, Errorf(Internal, "the server at %s answered %s", c.where, response.Status)
	}
	return nil, failure.Error
}

func (c *Client) connectionError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return Errorf(Interrupted, "the connection to the server at %s was lost, so the request may have been carried out: %v", c.where, rootCause(err))
}

// ask sends a request, and reads its answer. One that only reads is sent again
// for as long as a cluster may take to choose a leader.
func ask[T any](ctx context.Context, c *Client, call call) (answer *T, err error) {
	const electionTime = 15 * time.Second
	for range delay.PollFor(ctx, 200*time.Millisecond, electionTime) {
		answer, err = askOnce[T](ctx, c, call)
		code := CodeOf(err)
		onlyReads := call.method == http.MethodGet || call.path == hostsQuery
		if code != Unavailable && code != Interrupted || !onlyReads {
			return answer, err
		}
	}
	return nil, cmp.Or(context.Cause(ctx), err)
}

func askOnce[T any](ctx context.Context, c *Client, call call) (*T, error) {
	ctx, done := c.watchLiveness(ctx)
	defer done()
	response, err := c.send(ctx, call)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	answer := new(T)
	if err == nil {
		err = json.Unmarshal(content, answer)
	}
	if err != nil {
		return nil, c.connectionError(ctx, err)
	}
	return answer, nil
}

func (c *Client) tell(ctx context.Context, call call) error {
	_, err := ask[struct{}](ctx, c, call)
	return err
}
