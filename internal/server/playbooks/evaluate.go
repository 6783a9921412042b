package playbooks

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"syscall"

	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/process"
)

func evaluate(ctx context.Context, box *sandbox, args []string, playbook string, watch func(json.RawMessage)) (map[string][]string, error) {
	child, err := box.command(ctx, args, playbook)
	if err != nil {
		return nil, err
	}
	stderr := new(process.Tail)
	child.Stderr, child.WaitDelay = stderr, 2*wire.CancelGrace
	child.Cancel = func() error { return child.Process.Signal(syscall.SIGTERM) }
	output, w := io.Pipe()
	defer output.Close()
	child.Stdout = w
	if err := child.Start(); err != nil {
		return nil, fmt.Errorf("cannot start a process that is kept from the server's keys (%w): run the server as root, or allow user namespaces", err)
	}
	ended := make(chan error, 1)
	go func() {
		ended <- child.Wait()
		process.EndTree(child.Process.Pid)
		w.Close()
	}()
	differences, failure := tally(output, watch)
	_, _ = io.Copy(io.Discard, output) // so that it can end
	if err := <-ended; err != nil {
		return differences, fmt.Errorf("%w: %s", err, cmp.Or(failure, stderr.String()))
	}
	return differences, nil
}

// tally reads a play's events. It returns no differences unless the play got to its recap.
func tally(output io.Reader, watch func(json.RawMessage)) (differences map[string][]string, failure string) {
	seen := map[string][]string{}
	for lines := json.NewDecoder(bufio.NewReader(output)); ; {
		var line struct {
			Event, Host string
			Task        struct{ Name string }
			Outcome     event.Outcome
			Ignored     bool
			Result      struct{ Msg any }
			Recap       []event.Tally
		}
		var text json.RawMessage
		if lines.Decode(&text) != nil || json.Unmarshal(text, &line) != nil {
			return differences, failure
		}
		watch(text)
		failed := line.Outcome == event.Failed && !line.Ignored
		if line.Event == "result" && (failed || line.Outcome == event.Changed) && !slices.Contains(seen[line.Host], line.Task.Name) {
			seen[line.Host] = append(seen[line.Host], line.Task.Name)
		}
		if line.Event == "result" && (failed || line.Outcome.Lost()) {
			failure = fmt.Sprintf("%s: %s: %.500v", line.Host, line.Task.Name, line.Result.Msg)
		}
		for _, host := range line.Recap {
			if differences == nil {
				differences = map[string][]string{}
			}
			if host.Unreachable == 0 {
				differences[host.Host] = seen[host.Host]
			}
		}
	}
}
