package app

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/report"
)

// fallbackWidth is for a terminal that does not know its size.
const fallbackWidth = 80

// Configure reads the settings, which are the defaults of the flags. What is
// wrong with them waits for start, so that help and completion still work.
func (a *App) Configure() {
	a.Terminal = sync.OnceValue(a.openTerminal)
	if a.AsSalt { // nothing of Ansible's concerns Salt's programs
		a.Config = new(config.Config)
		a.Console = report.NewConsole(report.Streams{Out: a.Stdio.Out, Err: a.Stdio.Err})
		return
	}
	dir, _ := os.Getwd() // without one there is no ansible.cfg in it either
	cfg, warnings, err := config.Load(os.Getenv, dir)
	if err != nil {
		cfg = config.Defaults()
	}
	a.Config = cfg
	streams := report.Streams{Out: a.Stdio.Out, Err: a.Stdio.Err, OutColor: a.Colored(a.Stdio.Out), ErrColor: a.Colored(a.Stdio.Err)}
	if IsTerminal(a.Stdio.Out) && os.Getenv("TERM") != "dumb" {
		streams.Width = func() int {
			width, _, _ := term.GetSize(descriptor(a.Stdio.Out)) // 0 on failure
			return cmp.Or(max(width, 0), fallbackWidth)
		}
	}
	log := &logFile{}
	if cfg.LogPath != "" {
		streams.Log = log.write
	}
	a.Console = report.NewConsole(streams)
	a.start = sync.OnceValue(func() error {
		if err != nil {
			return a.BadOptions("%w", err)
		}
		if err := log.open(cfg.LogPath); err != nil {
			warnings = append(warnings, "nothing is logged: "+err.Error())
		}
		for _, warning := range warnings {
			a.Console.Warn(warning)
		}
		return nil
	})
}

// Colored reports whether output to stream should have colour.
func (a *App) Colored(stream any) bool {
	if a.Config.ForceColor {
		return true
	}
	return !a.Config.NoColor && cmdline.ShowsColor(stream)
}

// IsTerminal reports whether stream is a terminal.
func IsTerminal(stream any) bool { return term.IsTerminal(descriptor(stream)) }

// descriptor returns -1 for a stream that is not a file.
func descriptor(stream any) int {
	if file, ok := stream.(*os.File); ok {
		return int(file.Fd())
	}
	return -1
}

// logFile is log_path, in Ansible's layout. It stays open until the process ends.
type logFile struct {
	file *os.File
	user string
}

func (l *logFile) open(path string) (err error) {
	if path == "" {
		return nil
	}
	if current, err := user.Current(); err == nil {
		l.user = current.Username
	}
	l.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, PrivateMode)
	return err
}

func (l *logFile) write(message string) {
	if l.file != nil {
		now := strings.Replace(time.Now().Format("2006-01-02 15:04:05.000"), ".", ",", 1)
		fmt.Fprintf(l.file, "%s p=%d u=%s n=ansible INFO| %s\n", now, os.Getpid(), l.user, message)
	}
}
