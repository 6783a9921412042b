package transporttest

import (
	"bytes"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/file"
	"example.com/drover/internal/protocol/wire"
)

func testCalls(h *host) {
	h.want("ping", h.answer(&wire.Call{Function: "ping"}, wire.Streams{}).Text("ping"), "pong")

	call := shell(`echo "$GREETING"; echo trouble >&2; exit 3`)
	call.Env = map[string]string{"GREETING": "two words"}
	result := h.answer(call, wire.Streams{})
	h.want("failed", result.Get("failed"), true)
	h.want("rc", result.Get("rc"), int64(3))
	h.want("stdout", result.Get("stdout"), "two words")
	h.want("stderr", result.Get("stderr"), "trouble")
	h.want("the next call's environment", h.sh(`echo "${GREETING-unset}"`), "unset")

	h.answer(&wire.Call{Function: "file", Args: value.DictOf("path", h.dir+"/new", "state", "touch"), Check: true}, wire.Streams{})
	h.want("what check mode made", h.sh("ls "+h.dir), "")
	h.want("an unknown function", h.answer(&wire.Call{Function: "no_such"}, wire.Streams{}).Get("failed"), true)
}

// testConcurrentCalls has one call wait until all the others have ended.
func testConcurrentCalls(h *host) {
	gate := h.dir + "/gate"
	held := h.start(shell(fmt.Sprintf("mkfifo %[1]s; echo waiting; cat %[1]s", gate)))
	var calls sync.WaitGroup
	for i := range 30 {
		calls.Go(func() {
			call := shell(fmt.Sprint("echo ", i))
			if i%2 == 0 {
				call = &wire.Call{Shell: &wire.Shell{Command: fmt.Sprint("echo ", i)}}
			}
			result, err := h.call(context.Background(), call, wire.Streams{})
			h.want("error", err, nil)
			h.want("stdout", strings.TrimSpace(result.Text("stdout")), fmt.Sprint(i))
		})
	}
	calls.Wait()
	h.sh("echo opened >" + gate)
	result, err := held.wait()
	h.want("error", err, nil)
	h.want("stdout", result.Text("stdout"), "waiting\nopened")
}

func testInvalidUTF8(h *host) {
	call := shell(`printf 'a\377\000\r\n\303z'; printf '%s' "$OLD" ` + "\xfe")
	call.Env = map[string]string{"OLD": "caf\xe9"}
	var live bytes.Buffer
	const want = "a\xff\x00\r\n\xc3zcaf\xe9\xfe"
	h.want("stdout", h.answer(call, wire.Streams{Stdout: &live}).Text("stdout"), want)
	h.want("live output", live.String(), want)

	h.answer(upload(h.dir+"/", "caf\xe9", []byte("x")))
	h.want("the file's name", h.sh("cd "+h.dir+" && printf %s *"), "caf\xe9")
}

func testHugeOutput(h *host) {
	if testing.Short() {
		h.Skip("it moves 100 MB")
	}
	const size = 100_000_000
	line := strings.Repeat("0123456789", 100)[1:] + "\n"
	call := shell(fmt.Sprintf("yes %s | head -c %d; echo end", line[:len(line)-1], size))
	call.Become = h.Become
	// How long this takes depends on the machine's load, so only go test's timeout bounds it.
	result, err := h.pool.Handler("host", h.Endpoint).Call(h.Context(), call, wire.Streams{})
	if err != nil || value.Truthy(result.Get("failed")) {
		h.Fatalf("got %v, %s", err, result.Text("msg"))
	}
	stdout := result.Text("stdout")
	if stdout != strings.Repeat(line, size/len(line))+"end" {
		h.Errorf("got %d bytes, which are not the %d that were written", len(stdout), size+len("end"))
	}
}

func offer(name string, content []byte) ([]wire.File, wire.Streams) {
	return []wire.File{{Name: name, Size: int64(len(content)), SHA1: fmt.Sprintf("%x", sha1.Sum(content))}},
		wire.Streams{Upload: func(_ []int, w io.Writer) error {
			_, err := w.Write(content)
			return err
		}}
}

func upload(dest, name string, content []byte) (*wire.Call, wire.Streams) {
	files, streams := offer(name, content)
	return &wire.Call{Function: file.ReceiveFunction, Args: value.DictOf("dest", dest, "_shape", "file"), Files: files}, streams
}

func download(path string) *wire.Call {
	return &wire.Call{Function: file.SendFunction, Args: value.DictOf("src", path)}
}

// noise is longer than any window or buffer on the way.
func noise() []byte {
	content := make([]byte, 5<<20+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content) // it cannot fail
	return content
}

func testUploadAndDownload(h *host) {
	path := h.dir + "/file"
	for _, content := range [][]byte{noise(), {}} {
		call, streams := upload(path, "file", content)
		h.want("changed", h.answer(call, streams).Get("changed"), true)
		var fetched bytes.Buffer
		h.answer(download(path), wire.Streams{Download: &fetched})
		h.want("the file came back whole", bytes.Equal(fetched.Bytes(), content), true)

		streams.Upload = func([]int, io.Writer) error { return errors.New("an equal file was asked for") }
		again := h.answer(call, streams)
		h.want("changed again", again.Get("changed"), false)
		h.want("message", again.Text("msg"), "")
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("the disk is full") }

func testBrokenStreams(h *host) {
	path := h.dir + "/file"
	h.answer(upload(path, "file", noise()))
	result := h.answer(download(path), wire.Streams{Download: fullDisk{}})
	h.want(value.Str(result), value.Truthy(result.Get("failed")) && strings.Contains(result.Text("msg"), "the disk is full"), true)

	h.sh("echo old >" + path)
	call, _ := upload(path, "file", noise())
	result = h.answer(call, wire.Streams{Upload: func(_ []int, w io.Writer) error {
		_, err := w.Write(noise()[:3<<20])
		return errors.Join(err, errors.New("the source is gone"))
	}})
	h.want(value.Str(result), value.Truthy(result.Get("failed")) && strings.Contains(result.Text("msg"), "the source is gone"), true)
	h.want("what is left", h.sh("cat "+path+"; ls -A "+h.dir), "old\nfile")
}

// testShell allows for a terminal, which merges the streams and rewrites line ends.
func testShell(h *host) {
	output := func(result *value.Dict) string {
		return strings.ReplaceAll(result.Text("stdout")+result.Text("stderr"), "\r", "")
	}
	result := h.answer(&wire.Call{Shell: &wire.Shell{Command: "echo out; printf 'a  b\\nc\\n' >&2; exit 7"}}, wire.Streams{})
	h.want("output", output(result), "out\na  b\nc\n")
	h.want("rc", value.Str(result.Get("rc")), "7")

	// The comment is longer than a terminal's line, and holds its control characters.
	files, streams := offer("script", []byte("#!/bin/sh\n#"+strings.Repeat("\x03\x04\x13\r~.", 5000)+"\necho \"$0\"; echo \"$1 $NAME\"\n"))
	script := &wire.Shell{Command: `"$` + wire.ShellFileVariable + `" hello`}
	result = h.answer(&wire.Call{Shell: script, Files: files, Env: map[string]string{"NAME": "it's me"}}, streams)
	path, greeting, _ := strings.Cut(output(result), "\n")
	h.want("the script's output", greeting, "hello it's me\n")
	h.want("the script afterwards", h.sh("test -e "+path+" || echo gone"), "gone")
}
