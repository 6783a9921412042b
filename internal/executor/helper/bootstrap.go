// Package helper puts drover-helper or drover-agent on a host, or in another user's hands, and
// starts it there, given nothing but a shell.
package helper

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/protocol/wire"
)

// Mode is the first argument that makes drover-helper, drover-agent or drover act as the helper.
const Mode = "__helper"

const (
	// maxNoise bounds what a login may print before the bootstrap script's first line.
	maxNoise      = 1 << 20
	uploadTimeout = 10 * time.Minute
)

//go:embed bootstrap.sh
var bootstrapScript string

// Options says which helper to start, and where.
type Options struct {
	// Binary returns the helper for a platform such as linux-amd64.
	Binary func(platform string) (*Binary, error)
	// Dir is a folder to try before the usual ones. It may use ~ and $NAME.
	Dir string
	// Timeout bounds each wait for the shell.
	Timeout time.Duration
	// Piece, unless it is 0, is how much of the helper is sent before the host must ask for more.
	Piece int
	// Beside says that the shell sees this machine's processes, and so may copy the helper from the one that is running.
	Beside bool
}

// Start turns shell into the helper, sending it first if the host has no copy.
// The client owns shell; after an error, which is a *wire.Error, it is closed.
func Start(ctx context.Context, shell Shell, options Options) (*wire.Client, error) {
	return start(ctx, shell, options, fmt.Sprintf("configured() { %s; }\n%s", tryConfigured(options.Dir), bootstrapScript))
}

// StartInPlace is Start for a shell that can run the helper from path as it is.
func StartInPlace(ctx context.Context, shell Shell, path, workDir string, options Options) (*wire.Client, error) {
	return start(ctx, shell, options, fmt.Sprintf("exec %s %s serve $marker %s \"$preferred\"\n", words.Quote(path), Mode, words.Quote(workDir)))
}

func start(ctx context.Context, shell Shell, options Options, script string) (*wire.Client, error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	b := bootstrap{Shell: shell, Options: options, marker: "DROVER-" + rand.Text(), output: bufio.NewReader(shell.Stdout)}
	b.watchdog = time.AfterFunc(options.Timeout, func() {
		giveUp(errors.New("timed out waiting for the host's shell: raise the timeout if the host is only slow"))
	})
	defer b.watchdog.Stop()
	keep := context.AfterFunc(ctx, shell.Close)

	err := b.run(script)
	if !keep() {
		return nil, wire.Errorf(wire.Unreachable, "%v", context.Cause(ctx))
	}
	if err == nil {
		return wire.NewClient(b.output, shell.Stdin, shell.Close), nil
	}
	shell.Close()
	if wire.CodeOf(err) != "" {
		return nil, err
	}
	said := strings.TrimSpace(shell.Complaint() + " " + b.lastNoise)
	return nil, wire.Errorf(wire.Unreachable, "%s", strings.TrimSuffix("the session ended before the helper started: "+said, ": "))
}

type bootstrap struct {
	Shell
	Options
	marker    string
	output    *bufio.Reader
	watchdog  *time.Timer
	lastNoise string
}

func (b *bootstrap) run(script string) error {
	if _, err := fmt.Fprintf(b.Stdin, "marker=%s preferred=%s\n%s", b.marker, words.Quote(b.Dir), script); err != nil {
		_, _, _ = b.readMessage() // to record why the shell ended
		return err
	}
	var binary *Binary
	var passed []string
	for {
		verb, detail, err := b.readMessage()
		switch {
		case err != nil:
		case verb == "platform":
			binary, err = b.name(detail)
		case verb == "send" && binary != nil:
			err = b.send(binary, detail == "gzip")
		case verb == "passed":
			passed = append(passed, detail)
		case verb == "ready" && detail == strconv.Itoa(wire.Protocol):
			return nil
		case verb == "ready":
			err = wire.Errorf(wire.NoHelper, "the helper speaks protocol %s and drover speaks %d: install both from one release", detail, wire.Protocol)
		case verb == "nowhere":
			const format = "no folder on the host can hold the helper (%s): set DROVER_HELPER_DIR to one that has room and allows programs to run"
			err = wire.Errorf(wire.NoHelper, format, strings.Join(passed, "; "))
		default:
			const hint = "one from a plain `go install` needs this machine's C library, so build it with CGO_ENABLED=0, as `make` does"
			err = wire.Errorf(wire.NoHelper, "the helper does not start on this host (%s): %s", detail, hint)
		}
		if err != nil {
			return err
		}
	}
}

// readMessage returns the script's next line, skipping login banners and other noise.
func (b *bootstrap) readMessage() (verb, detail string, err error) {
	defer b.watchdog.Reset(b.Timeout)
	for noise := 0; noise < maxNoise; {
		line, err := b.output.ReadSlice('\n')
		if _, message, found := strings.Cut(string(line), b.marker+" "); found {
			verb, detail, _ = strings.Cut(strings.TrimSpace(message), " ")
			return verb, detail, nil
		}
		if text := strings.TrimSpace(string(line)); text != "" {
			b.lastNoise = text
		}
		noise += len(line)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", "", err
		}
	}
	return "", "", wire.Errorf(wire.Unreachable, "the login printed more than %d MiB before the shell started", maxNoise>>20)
}

func (b *bootstrap) name(uname string) (*Binary, error) {
	binary, err := b.Binary(PlatformOf(uname))
	var name string
	if err == nil {
		name, err = binary.Name()
	}
	if err != nil {
		return nil, wire.Errorf(wire.NoHelper, "%v", err)
	}
	if b.Beside {
		name += " " + binary.running
	}
	_, err = fmt.Fprintln(b.Stdin, name)
	return binary, err
}

func (b *bootstrap) send(binary *Binary, mayCompress bool) error {
	b.watchdog.Reset(uploadTimeout)
	content, form, err := binary.content(mayCompress)
	if err != nil {
		return wire.Errorf(wire.NoHelper, "%v", err)
	}
	heading := form + "\n"
	for piece := range slices.Chunk(content, cmp.Or(b.Piece, len(content), 1)) {
		_, err = fmt.Fprintf(b.Stdin, "%s%d\n", heading, len(piece))
		if err == nil {
			_, err = b.Stdin.Write(piece)
		}
		if err == nil {
			_, _, err = b.readMessage() // it asks for more
		}
		heading = ""
		if err != nil {
			return err
		}
		b.watchdog.Reset(uploadTimeout)
	}
	_, err = fmt.Fprintf(b.Stdin, "%s0\n", heading)
	return err
}

// tryConfigured returns the body of the script's configured function. The
// folder is quoted so that ~ and $NAME expand, and nothing else does.
func tryConfigured(dir string) string {
	if dir == "" {
		return ":"
	}
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "`", "\\`", "$(", `\$(`).Replace(dir)
	if rest, ok := strings.CutPrefix(quoted, "~"); ok {
		quoted = "$HOME" + rest
	} else if !strings.HasPrefix(quoted, "/") && !strings.HasPrefix(quoted, "$") {
		quoted = "$origin/" + quoted
	}
	return `"$1" "` + quoted + `/drover-$(id -u)"`
}

// PlatformOf turns the output of `uname -sm` into GOOS-GOARCH.
func PlatformOf(uname string) string {
	system, machine, _ := strings.Cut(strings.ToLower(uname), " ")
	switch {
	case machine == "x86_64":
		machine = "amd64"
	case machine == "aarch64":
		machine = "arm64"
	case strings.HasPrefix(machine, "armv"):
		machine = "arm"
	case len(machine) == 4 && machine[0] == 'i' && strings.HasSuffix(machine, "86"):
		machine = "386"
	}
	return system + "-" + machine
}
