package localbus

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"time"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/delay"
)

const (
	// The socket is in a private folder, so that nobody else can connect before its mode is set.
	folderName, socketName = "bus", "socket"
	maxSocketPath          = 100
	maxRequest             = 1 << 20
	maxClients             = 128
)

// ErrNoDaemon is Send's error if nothing listens.
var ErrNoDaemon = errors.New("the agent is not running")

// Request is a line that a program writes. It has one of Tag, Follow and Call.
type Request struct {
	// Tag and Data are an event to fire, and Server sends it on.
	Tag    string      `json:"tag,omitempty"`
	Data   *value.Dict `json:"data,omitempty"`
	Server bool        `json:"server,omitempty"`
	// Follow is a glob. The events whose tags match take up the rest of the connection.
	Follow string `json:"follow,omitempty"`
	// Call is a function for the daemon to run.
	Call  string      `json:"call,omitempty"`
	Args  *value.Dict `json:"args,omitempty"`
	Check bool        `json:"check,omitempty"`
}

type answer struct {
	OK     bool        `json:"ok"`
	Error  string      `json:"error,omitempty"`
	Result *value.Dict `json:"result,omitempty"`
}

// Handler serves the requests that fire an event or call a function.
type Handler func(context.Context, *Request) (*value.Dict, error)

// atSocket gives use a path to the socket that is short enough for the kernel.
func atSocket(dir string, use func(path string) error) error {
	path := filepath.Join(dir, folderName, socketName)
	if len(path) <= maxSocketPath || runtime.GOOS != "linux" {
		return use(path)
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), socketName))
}

// Listen serves the socket of a folder that the caller has claimed, until ctx ends. wait returns when it has.
func (b *Bus) Listen(ctx context.Context, dir string, handle Handler) (wait func(), err error) {
	folder := filepath.Join(dir, folderName)
	if err := errors.Join(os.RemoveAll(folder), os.Mkdir(folder, 0o700)); err != nil {
		return nil, err
	}
	var listener *net.UnixListener
	if err := atSocket(dir, func(path string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path})
		return err
	}); err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // a path through /proc is another file's by then
	context.AfterFunc(ctx, func() { listener.Close() })
	var serving sync.WaitGroup
	serving.Go(func() {
		defer os.RemoveAll(folder)
		slots := make(chan struct{}, maxClients)
		for ctx.Err() == nil {
			conn, err := listener.Accept()
			if err != nil {
				_ = delay.Sleep(ctx, 100*time.Millisecond) // out of descriptors, for now
				continue
			}
			select {
			case slots <- struct{}{}:
				serving.Go(func() { b.serve(ctx, conn, handle); <-slots })
			default:
				_ = json.NewEncoder(conn).Encode(answer{Error: fmt.Sprintf("%d programs are connected already", maxClients)}) // it is closed anyway
				conn.Close()
			}
		}
	})
	return serving.Wait, nil
}

func (b *Bus) serve(ctx context.Context, conn net.Conn, handle Handler) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { conn.Close() })
	lines := bufio.NewScanner(conn)
	out := json.NewEncoder(conn)
	lines.Buffer(nil, maxRequest)
	for lines.Scan() {
		line := bytes.TrimSpace(textfile.TrimBOM(lines.Bytes()))
		if len(line) == 0 {
			continue
		}
		request, err := parseRequest(line)
		if err == nil && request.Follow != "" {
			go func() { awaitClose(ctx, conn); hangUp() }()
			b.stream(ctx, request.Follow, out)
			return
		}
		var reply answer
		if err == nil {
			reply.Result, err = handle(ctx, request)
		}
		reply.OK = err == nil
		if err != nil {
			reply.Error = err.Error()
		}
		_ = out.Encode(reply) // a program that only writes may be gone, and its other lines still count
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		_ = out.Encode(answer{Error: fmt.Sprintf("a line must fit in %d MiB", maxRequest>>20)}) // it is closed anyway
	}
}

// awaitClose returns when a follower has disconnected. One that has only closed its writing side, as
// at the end of a pipe, is probed with empty writes.
func awaitClose(ctx context.Context, conn net.Conn) {
	_, err := io.Copy(io.Discard, conn)
	for err == nil {
		_, err = conn.Write(nil)
		if err == nil {
			if delay.Sleep(ctx, 10*time.Second) != nil {
				return
			}
		}
	}
}

func parseRequest(line []byte) (*Request, error) {
	request := new(Request)
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(request); err != nil || decoder.More() {
		return nil, errors.Join(errors.New(`each line must be one JSON object, such as {"tag": "myco/done", "data": {}}`), err)
	}
	if all := request.Tag + request.Follow + request.Call; all == "" || all != request.Tag && all != request.Follow && all != request.Call {
		return nil, errors.New("a request must have one of tag, follow and call")
	}
	return request, nil
}

func (b *Bus) stream(ctx context.Context, glob string, out *json.Encoder) {
	events := b.Follow(ctx)
	if out.Encode(answer{OK: true}) != nil {
		return
	}
	for event := range events {
		if (event.Tag == LostTag || pyre.Fnmatch(glob, event.Tag)) && out.Encode(event) != nil {
			return
		}
	}
}

// Send has the daemon of a folder fire an event or call a function.
func Send(ctx context.Context, dir string, request *Request) (*value.Dict, error) {
	var conn net.Conn
	err := atSocket(dir, func(path string) (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", path)
		return err
	})
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, fmt.Errorf("%w in %s: start it, or name its folder", ErrNoDaemon, dir)
	} else if err != nil {
		return nil, fmt.Errorf("cannot reach the agent in %s, which only its own user may: %w", dir, err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	var reply answer
	sendErr := json.NewEncoder(conn).Encode(request)
	if sendErr != nil && !errors.Is(sendErr, syscall.EPIPE) { // after which there may be a reason to read
		return nil, sendErr
	}
	if err := json.NewDecoder(conn).Decode(&reply); err != nil {
		return nil, fmt.Errorf("the agent did not answer: %w", err)
	}
	if !reply.OK {
		return nil, errors.New(reply.Error)
	}
	return reply.Result, nil
}
