package ssh

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"example.com/drover/internal/executor/become"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/process"
)

// interrupt is Ctrl-C. A terminal turns it into SIGINT for its foreground
// processes, whoever they belong to.
const interrupt, interruptEcho = "\x03", "^C"

// shellCall runs raw or script with no helper.
type shellCall struct {
	call     *wire.Call
	streams  wire.Streams
	terminal bool
	attempt  *become.Attempt // nil without become
	marker   string          // asks for the script on stdin; "" for a bare command
	session  *session
	output   *bufio.Reader
	stderr   *stderrBuffer
}

func (c *conn) runShell(ctx context.Context, call *wire.Call, streams wire.Streams) (*value.Dict, error) {
	s := &shellCall{call: call, streams: streams, terminal: !c.endpoint.NoTerminal || call.Become != nil}
	command, err := s.command(c.shell())
	if err != nil {
		return wire.Failure(err), nil
	}
	s.stderr = &stderrBuffer{live: streams.Stderr}
	defer s.stderr.end()
	if s.session, err = c.sessions.start(ctx, command, s.terminal, s.stderr); err != nil {
		return nil, wire.Errorf(wire.Unreachable, "%v", err)
	}
	defer s.session.Close()
	s.output = bufio.NewReader(s.session.Stdout)

	stopWatching := context.AfterFunc(ctx, s.session.Close)
	err = s.prepare(ctx)
	if !stopWatching() {
		return nil, wire.Errorf(wire.Unknown, "the call was cancelled as it was starting")
	}
	if err != nil {
		return nil, err
	}
	return s.finish(ctx)
}

// command returns what the login shell is given. A bare command goes as it is,
// because the other end may be a switch rather than a shell.
func (s *shellCall) command(shell string) (string, error) {
	line := s.call.Shell.Command
	if len(s.call.Files) > 0 {
		s.marker = "DROVER-" + rand.Text()
		line = s.withFile(line)
	}
	switch {
	case s.call.Become != nil:
		s.attempt = become.New(*s.call.Become)
		argv, err := s.attempt.Argv(line)
		return words.Join(argv), err
	case s.marker != "":
		return words.ShellCommand(shell, line), nil
	}
	return line, nil
}

// withFile wraps line so that the call's file, read from stdin, is there while
// it runs. A folder that is noexec is the last resort.
func (s *shellCall) withFile(line string) string {
	file, variable := s.call.Files[0], wire.ShellFileVariable
	rawMode, normalMode := "", ""
	if s.terminal {
		rawMode, normalMode = "mode=$(stty -g); stty raw -echo -iexten; ", `stty "$mode"; `
	}
	var exports strings.Builder
	for _, name := range slices.Sorted(maps.Keys(s.call.Env)) {
		fmt.Fprintf(&exports, "export %s; ", words.Quote(name+"="+s.call.Env[name]))
	}
	return `for check in command :; do for base in "$HOME" /var/tmp /tmp; do ` +
		// A shell that is killed runs no trap.
		`find "$base"/.drover-shell.* -prune -user "$(id -u)" -mtime +0 -exec rm -rf {} + 2>/dev/null; ` +
		`dir=$(mktemp -d "$base/.drover-shell.XXXXXXXX" 2>/dev/null) || continue; ` +
		fmt.Sprintf(`%s="$dir"/%s; `, variable, words.Quote(path.Base(file.Name))) +
		fmt.Sprintf(`echo : >"$%[1]s" && chmod 700 "$%[1]s" && $check "$%[1]s" 2>/dev/null && break 2; rm -rf "$dir"; dir=; done; done; `, variable) +
		`[ -n "$dir" ] || { echo no folder on the host can hold the script; exit 126; }; trap 'rm -rf "$dir"' EXIT; trap 'exit 130' HUP INT TERM; ` +
		fmt.Sprintf(`%secho %s; head -c %d >"$%s"; %s`, rawMode, s.marker, max(file.Size, 1), variable, normalMode) +
		fmt.Sprintf(`[ $(wc -c <"$%s") -eq %d ] || { echo the script did not arrive whole; exit 126; }; `, variable, max(file.Size, 1)) +
		"(" + exports.String() + line + ")"
}

// prepare does what must precede the command: it waits for become, and uploads the script.
func (s *shellCall) prepare(ctx context.Context) error {
	if s.attempt != nil {
		if err := s.attempt.Await(ctx, s.output, s.session.Stdin); wire.CodeOf(err) == wire.BecomeDenied {
			return s.unlessDisconnected(err)
		} else if err != nil {
			return err
		}
	}
	if s.marker == "" {
		return nil
	}
	var said process.Tail
	for {
		line, err := s.output.ReadSlice('\n')
		if strings.Contains(string(line), s.marker) {
			break
		}
		_, _ = said.Write(line)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return s.unlessDisconnected(wire.Errorf(wire.NoHelper, "the script could not be sent: %s", &said))
		}
	}
	err := s.streams.Upload([]int{0}, s.session.Stdin)
	if err == nil && s.call.Files[0].Size == 0 { // some versions of head refuse to read nothing
		_, err = io.WriteString(s.session.Stdin, "\n")
	}
	if err != nil {
		return wire.Errorf(wire.Unreachable, "the script could not be sent: %v", err)
	}
	return nil
}

// unlessDisconnected returns err, or the connection's error if that is what ended the session.
func (s *shellCall) unlessDisconnected(err error) error {
	if _, lost := s.session.wait(); lost != nil {
		return lost
	}
	return err
}

func (s *shellCall) finish(ctx context.Context) (*value.Dict, error) {
	if !s.terminal {
		s.session.closeStdin()
	}
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(wire.CancelGrace, s.session.Close)
		if s.terminal {
			_, _ = io.WriteString(s.session.Stdin, interrupt) // if it fails, so does the wait
		} else {
			s.session.terminate()
		}
	})()

	var stdout strings.Builder
	sink := io.Writer(&stdout)
	if s.streams.Stdout != nil {
		sink = io.MultiWriter(sink, s.streams.Stdout)
	}
	if n, _ := io.CopyN(sink, s.output, process.MaxOutput+1); n > process.MaxOutput { // wait tells how it ended
		return wire.Failure(process.ErrTooMuchOutput), nil
	}
	exitCode, err := s.session.wait()
	if errors.Is(err, errQuietExit) && ctx.Err() != nil && strings.HasSuffix(stdout.String(), interruptEcho) {
		exitCode, err = 128+int(syscall.SIGINT), nil // the link was whole a moment ago
	}
	stderr, whole := s.stderr.end()
	// su takes its command off the terminal, and passes Ctrl-C on to the first process alone.
	outOfReach := s.attempt != nil && s.attempt.Method == "su" && exitCode != 0
	switch {
	case ctx.Err() != nil && (err != nil || outOfReach):
		return nil, wire.Errorf(wire.Unknown, "the host did not confirm that the call has ended; it may still be running")
	case ctx.Err() != nil && exitCode != 0:
		return nil, wire.Errorf(wire.Stopped, "the call was cancelled, and has ended")
	case err != nil:
		return nil, err
	case !whole:
		return wire.Failure(process.ErrTooMuchOutput), nil
	}
	return wire.ShellResult(exitCode, stdout.String(), stderr), nil
}

// stderrBuffer collects stderr, which may go on arriving after the call has returned.
type stderrBuffer struct {
	mu      sync.Mutex
	live    io.Writer
	kept    strings.Builder
	stopped bool
}

func (o *stderrBuffer) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.kept.Len()+len(data) > process.MaxOutput {
		o.stopped = true
	}
	if !o.stopped {
		o.kept.Write(data)
		if o.live != nil {
			_, _ = o.live.Write(data) // the result has it too
		}
	}
	return len(data), nil
}

// end stops collecting. whole is false if the limit was passed.
func (o *stderrBuffer) end() (text string, whole bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	whole = !o.stopped
	o.stopped = true
	return o.kept.String(), whole
}
