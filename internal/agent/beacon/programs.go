package beacon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/schema"
	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/salt/conf"
	"example.com/drover/internal/sys/process"
)

func readServices(settings *value.Dict) (watcher, error) {
	var s struct {
		Services *value.Dict `arg:"services,required"`
	}
	if err := schema.Decode("service", settings, &s); err != nil {
		return nil, err
	}
	type service struct {
		name string
		onChange
		PIDFile string `arg:"uncleanshutdown"`
	}
	var services []*service
	err := decodeEach("services", s.Services, func(name string) any {
		services = append(services, &service{name: name})
		return services[len(services)-1]
	})
	return polled(func(ctx context.Context, b *beacon) (failures error) {
		for _, s := range services {
			running, err := b.Call(ctx, "service.status", s.name)
			failures = errors.Join(failures, err)
			if err != nil || !s.shouldReport(value.Str(running)) {
				continue
			}
			state := value.DictOf("running", running)
			if s.PIDFile != "" && running == false {
				_, err := os.Stat(s.PIDFile)
				state.Set("uncleanshutdown", err == nil)
			}
			b.raise(s.name, value.DictOf(s.name, state, "service_name", s.name))
		}
		return failures
	}), err
}

func readProcesses(settings *value.Dict) (watcher, error) {
	var s struct {
		Processes *value.Dict `arg:"processes,required"`
	}
	if err := schema.Decode("ps", settings, &s); err != nil {
		return nil, err
	}
	for name, state := range s.Processes.All() {
		if state != "running" && state != "stopped" {
			return nil, fmt.Errorf("processes: %s must be running or stopped", value.Str(name))
		}
	}
	return polled(func(_ context.Context, b *beacon) error {
		running, err := processNames()
		if err != nil {
			return err
		}
		for name, state := range s.Processes.Fields() {
			if running[name] && state == "running" {
				b.raise("", value.DictOf(name, "Running"))
			} else if !running[name] && state == "stopped" {
				b.raise("", value.DictOf(name, "Stopped"))
			}
		}
		return nil
	}), nil
}

func processNames() (map[string]bool, error) {
	const kernelKeeps = 15
	entries, err := os.ReadDir("/proc")
	names := map[string]bool{}
	for _, entry := range entries {
		if _, err := strconv.Atoi(entry.Name()); err != nil {
			continue
		}
		comm, _ := os.ReadFile("/proc/" + entry.Name() + "/comm") // it may have ended since
		name := strings.TrimSuffix(string(comm), "\n")
		names[name] = true
		if len(name) == kernelKeeps {
			line, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
			if program, _, _ := strings.Cut(string(line), "\x00"); strings.HasPrefix(filepath.Base(program), name) {
				names[filepath.Base(program)] = true
			}
		}
	}
	return names, err
}

// maxOutput bounds what a beacon's program prints in one run.
const maxOutput = 1 << 20

// outputLimiter ends a program that prints too much.
type outputLimiter struct {
	printed int
	end     context.CancelCauseFunc
}

func (m *outputLimiter) Write(p []byte) (int, error) {
	m.printed += len(p)
	if m.printed > maxOutput {
		m.end(fmt.Errorf("it printed more than %d MiB", maxOutput>>20))
	}
	return len(p), nil
}

func readCommand(settings *value.Dict) (watcher, error) {
	var s struct {
		Command any `arg:"command,required"`
	}
	if err := schema.Decode("command", settings, &s); err != nil {
		return nil, err
	}
	argv, err := conf.Argv(s.Command)
	if err != nil {
		return nil, fmt.Errorf("command: %w", err)
	}
	return polled(func(ctx context.Context, b *beacon) error {
		if err := runProgram(ctx, b, argv); err != nil {
			return fmt.Errorf("%s: %w", argv[0], err)
		}
		return nil
	}), nil
}

func runProgram(ctx context.Context, b *beacon, argv []string) (failure error) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	output, err := process.Run(ctx, process.Command{Argv: argv, Stdout: &outputLimiter{end: end}, Stderr: &outputLimiter{end: end}})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return err
	}
	for line := range strings.Lines(textfile.TrimBOM(output.Stdout)) {
		parsed, _ := value.ParseJSON(line) // what is not JSON is no dict either
		if data, isDict := parsed.(*value.Dict); isDict {
			detail := data.Text("tag")
			data.Delete("tag")
			b.raise(detail, data)
		} else if strings.TrimSpace(line) != "" {
			failure = fmt.Errorf("each line that it prints must be a JSON object, unlike %.80q", line)
		}
	}
	if output.ExitCode != 0 {
		return fmt.Errorf("it exited with %d: %.200s", output.ExitCode, strings.TrimSpace(output.Stderr))
	}
	return failure
}
