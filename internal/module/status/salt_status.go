package status

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/pytime"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

func statusFunctions() []*module.Module {
	return append(diskFunctions(),
		module.Function("status.uptime", "Return how long the host has been up.", uptime),
		module.Function("status.pid sig", "Return the pids whose command line matches a regular expression, one a line.", pids),
		module.Function("status.time format", "Return the host's local time.", localTime),
		fromProc("status.loadavg", "Return the load averages.", "loadavg", loadavg),
		fromProc("status.meminfo", "Return the kernel's figures on memory.", "meminfo", meminfo),
		fromProc("status.vmstats", "Return the kernel's counters of virtual memory.", "vmstat", vmstats),
		fromProc("status.cpuinfo", "Describe the last CPU.", "cpuinfo", cpuinfo),
		fromProc("status.nproc", "Return the number of CPUs.", "stat", cpuCount),
		fromProc("status.netdev", "Return the counters of each network interface.", "net/dev", netdev),
		fromProc("status.version", "Return the kernel's version line.", "version", func(text string) any { return strings.TrimSpace(text) }),
	)
}

type timeArgs struct {
	Format string `arg:"format" default:"%A, %d. %B %Y %I:%M%p" doc:"The format, as for strftime."`
}

func localTime(_ context.Context, call *module.Call, args *timeArgs) (any, error) {
	return pytime.Strftime(args.Format, time.Now().In(call.Env.Zone())), pytime.CheckFormat(args.Format)
}

func readProc(name string) (string, error) {
	if runtime.GOOS != "linux" {
		return "", fmt.Errorf("this function reads /proc/%s, which only Linux has", name)
	}
	content, err := os.ReadFile("/proc/" + name)
	return string(content), err
}

func fromProc(name, summary, file string, parse func(string) any) *module.Module {
	return module.Function(name, summary, func(context.Context, *module.Call, *struct{}) (any, error) {
		text, err := readProc(file)
		return parse(text), err
	})
}

// number parses an integer or a float, and returns any other text as it is.
func number(text string) any {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil {
		return f
	}
	return text
}

// labelled pairs each name with the number at the same position.
func labelled(names, numbers string) *value.Dict {
	d := value.NewDict(0)
	fields := strings.Fields(numbers)
	for i, name := range strings.Fields(names) {
		if i < len(fields) {
			d.Set(name, number(fields[i]))
		}
	}
	return d
}

// byLine makes a dict of lines that hold a key, the separator, and a value.
func byLine(text, separator string, convert func(key, text string) any) *value.Dict {
	d := value.NewDict(0)
	for line := range strings.Lines(text) {
		if key, rest, ok := strings.Cut(line, separator); ok {
			key = strings.TrimSpace(key)
			d.Set(key, value.From(convert(key, strings.TrimSpace(rest))))
		}
	}
	return d
}

func loadavg(text string) any { return labelled("1-min 5-min 15-min", text) }

func vmstats(text string) any {
	return byLine(text, " ", func(_, text string) any { return number(text) })
}

func meminfo(text string) any {
	return byLine(text, ":", func(_, text string) any {
		if amount, unit, ok := strings.Cut(text, " "); ok {
			return value.DictOf("value", amount, "unit", unit)
		}
		return value.DictOf("value", text)
	})
}

func cpuinfo(text string) any {
	return byLine(text, ":", func(key, text string) any {
		if key == "flags" {
			return strings.Fields(text)
		}
		return text
	})
}

// cpuCount counts the lines for single CPUs, which follow the one for all.
func cpuCount(stat string) any { return strings.Count(stat, "\ncpu") }

func netdev(text string) any {
	return byLine(text, ":", func(name, text string) any {
		counters := labelled(`rx_bytes rx_packets rx_errs rx_drop rx_fifo rx_frame rx_compressed rx_multicast
			tx_bytes tx_packets tx_errs tx_drop tx_fifo tx_colls tx_carrier tx_compressed`, text)
		counters.Set("iface", name)
		return counters
	})
}

func uptime(ctx context.Context, call *module.Call, _ *struct{}) (any, error) {
	text, err := readProc("uptime")
	if err != nil {
		return nil, err
	}
	seconds, err := value.ToFloat(labelled("up", text).Get("up"))
	if err != nil {
		return nil, fmt.Errorf("/proc/uptime: %w", err)
	}
	described := describeUptime(time.Now(), int64(seconds))
	if who, err := call.RunTool(ctx, "who"); err == nil {
		described.Set("users", int64(strings.Count(who.Stdout, "\n")))
	}
	return described, nil
}

func describeUptime(now time.Time, seconds int64) *value.Dict {
	boot := now.Add(-time.Duration(seconds) * time.Second).UTC()
	return value.DictOf("seconds", seconds, "since_iso", boot.Format("2006-01-02T15:04:05.000000"), "since_t", boot.Unix(),
		"days", seconds/86400, "time", fmt.Sprintf("%d:%d", seconds%86400/3600, seconds%3600/60))
}

type pidArgs struct {
	Pattern string `arg:"sig,required" doc:"The regular expression."`
}

func pids(_ context.Context, _ *module.Call, args *pidArgs) (any, error) {
	pattern, err := pyre.Compile(args.Pattern, 0)
	if err != nil {
		return nil, fmt.Errorf("sig: %w", err)
	}
	if _, err := readProc("self/cmdline"); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var found []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		line, _ := readProc(entry.Name() + "/cmdline") // it may have ended since
		line = strings.TrimSpace(strings.ReplaceAll(line, "\x00", " "))
		if line == "" || strings.Contains(line, " status.pid ") { // the command that asks would always match
			continue
		}
		match, err := pattern.Search(line)
		if err != nil {
			return nil, err
		}
		if match != nil {
			found = append(found, pid)
		}
	}
	slices.Sort(found)
	lines := make([]string, len(found))
	for i, pid := range found {
		lines[i] = strconv.Itoa(pid)
	}
	return strings.Join(lines, "\n"), nil
}
