package plugins

import (
	"bufio"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/process"
)

const (
	// maxMessage bounds what a plugin returns, as JSON.
	maxMessage = 512 << 20
	exitGrace  = 2 * time.Second
)

var (
	//go:embed boot.py
	bootSource string
	//go:embed python/*.py
	sources embed.FS
)

// message is one line of JSON, in either direction. One with an Op is a request,
// and is answered under the same ID with Data or Error. While Python works on a
// request it may make its own under that ID, for the entries of a Mapping.
type message struct {
	ID   int64       `json:"id"`
	Op   string      `json:"op,omitempty"`
	Data *value.List `json:"data,omitempty"`

	Error     string `json:"error,omitempty"`
	Undefined bool   `json:"undefined,omitempty"` // whether Error is why a value that was used is undefined

	Warning     string `json:"warning,omitempty"`
	Deprecation bool   `json:"deprecation,omitempty"`
}

// peer is the Python process. It is safe for concurrent use.
type peer struct {
	warn func(message)
	stop func()

	writing  sync.Mutex
	requests io.Writer

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]chan message

	ended chan struct{}
	err   error // why, once ended is closed
}

// startPython talks to the process over extra pipes, since plugins may print to standard output.
func startPython(python string, env []string, warn func(message)) (*peer, error) {
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirRequests.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, requests.Close())
	}
	defer theirReplies.Close()
	stderr := new(process.Tail)
	cmd := exec.Command(python, "-c", bootSource)
	cmd.Env = env
	cmd.Stderr = stderr
	cmd.ExtraFiles = []*os.File{theirRequests, theirReplies}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = 100 * time.Millisecond
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, requests.Close(), replies.Close())
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the exit status is read from ProcessState
		close(exited)
	}()
	stop := sync.OnceFunc(func() {
		requests.Close()
		select {
		case <-exited:
		case <-time.After(exitGrace):
			process.EndTree(cmd.Process.Pid)
			<-exited
		}
		replies.Close()
	})
	_ = json.NewEncoder(requests).Encode(packageSources()) // if it has died, reading says why
	return newPeer(requests, replies, warn, stop, func() string { return fmt.Sprintf("%v: %s", cmd.ProcessState, stderr) }), nil
}

func packageSources() map[string]string {
	texts := map[string]string{}
	entries, _ := fs.ReadDir(sources, "python") // they are embedded
	for _, entry := range entries {
		text, _ := sources.ReadFile("python/" + entry.Name())
		texts[entry.Name()] = string(text)
	}
	return texts
}

func newPeer(requests io.Writer, replies io.Reader, warn func(message), stop func(), exitReason func() string) *peer {
	p := &peer{requests: requests, warn: warn, stop: stop, waiting: map[int64]chan message{}, ended: make(chan struct{})}
	go func() {
		err := p.read(replies)
		stop()
		p.err = err
		if err == nil {
			p.err = fmt.Errorf("the Python process that runs plugins ended (%s)", exitReason())
		}
		close(p.ended)
	}()
	return p
}

func (p *peer) alive() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

func (p *peer) read(replies io.Reader) error {
	lines := bufio.NewScanner(replies)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		var m message
		if err := json.Unmarshal(lines.Bytes(), &m); err != nil {
			return fmt.Errorf("a plugin's result cannot be read: %w", err)
		}
		p.mu.Lock()
		caller := p.waiting[m.ID]
		p.mu.Unlock()
		switch {
		case m.ID == 0:
			p.warn(m)
		case caller != nil:
			caller <- m // there is room: a request has one message outstanding at a time
		case m.Op != "":
			go p.send(message{ID: m.ID, Error: "the call was cancelled"})
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a plugin returned more than %d MiB", maxMessage>>20)
	}
	return nil
}

// send ignores a broken pipe. The reader reports it, along with why the process ended.
func (p *peer) send(m message) {
	line, err := json.Marshal(m)
	if err != nil {
		line, _ = json.Marshal(message{ID: m.ID, Op: m.Op, Error: err.Error()})
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	_, _ = p.requests.Write(append(line, '\n'))
}

// pluginError is an exception in a plugin.
type pluginError struct {
	text      string
	undefined bool
}

func (e *pluginError) Error() string { return e.text }

// call returns the answer to a request, still encoded. Python's questions are
// answered on the caller's goroutine, to which its variables belong.
func (p *peer) call(ctx context.Context, e *encoder, op string, args ...any) (any, error) {
	data, err := e.encodeItems(args, 0)
	if err != nil {
		return nil, err
	}
	inbox := make(chan message, 1)
	p.mu.Lock()
	p.lastID++
	id := p.lastID
	p.waiting[id] = inbox
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.waiting, id)
	}()
	for next := (message{ID: id, Op: op, Data: data}); ; {
		go p.send(next) // a process that is stuck must not hold up a cancellation
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-p.ended:
			return nil, p.err
		case m := <-inbox:
			switch {
			case m.Op != "":
				next = e.answer(m)
			case m.Data == nil || len(m.Data.Items) != 1:
				return nil, &pluginError{m.Error, m.Undefined}
			default:
				return m.Data.Items[0], nil
			}
		}
	}
}
