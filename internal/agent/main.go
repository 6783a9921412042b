package agent

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/salt/conf"
	"example.com/drover/internal/sys/release"
)

// Mode is the first argument that makes drover an agent.
const Mode = "__agent"

// RunIfAgent is an agent until its standard input ends, and exits, if the program was started in Mode.
func RunIfAgent() {
	if len(os.Args) < 2 || os.Args[1] != Mode {
		return
	}
	ctx, orphaned := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // an error ends it too
		orphaned()
	}()
	os.Exit(Main(ctx, os.Args[2:], os.Stdout, os.Stderr))
}

// Main is the daemon's command line. It returns the exit code.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet("drover-agent", flag.ContinueOnError)
	flags.SetOutput(stderr)
	dir := flags.String("dir", cmp.Or(os.Getenv("DROVER_AGENT_DIR"), DefaultDir), "`folder` for the agent's key and jobs")
	id := flags.String("id", "", "the agent's `name` (default: the host's)")
	const joinUsage = "join with this `token` from \"drover keys token\", or several with commas, or those in @FILE"
	join := flags.String("join", "", joinUsage+" (default: the one in the folder's "+TokenFile+", if any)")
	servers := flags.String("server", "", "`addresses` of the server, with commas between; without a token, the key waits to be accepted")
	pin := flags.String("pin", "", "the server's `pin`, from \"drover keys pin\"; --server takes it unless there is a token")
	trustFirst := flags.Bool("trust-first-server", false, "without a pin or a token, pin whichever server answers first")
	file := flags.String("config", "", "configuration `file` (default: config.yml in the folder)")
	version := flags.Bool("version", false, "show the version")
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 1
	case flags.NArg() > 0:
		fmt.Fprintf(stderr, "drover-agent: %q is not an option; see --help\n", flags.Arg(0))
		return 1
	case *version:
		fmt.Fprintln(stdout, "drover-agent", release.Version())
		return 0
	}

	level := new(slog.LevelVar)
	config, err := LoadConfig(*dir, *file, slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: level})))
	if err == nil {
		level.Set(conf.Level(config.LogLevel))
		config.ID = cmp.Or(*id, config.ID)
		if *servers != "" {
			config.Servers = strings.Split(*servers, ",")
		}
		config.Pin = cmp.Or(*pin, config.Pin)
		config.TrustFirst = config.TrustFirst || *trustFirst
		config.Join, err = readToken(*join, *dir)
	}
	if err == nil {
		err = runUntilSignal(ctx, config)
	}
	if err != nil {
		fmt.Fprintln(stderr, "drover-agent:", err)
		return 1
	}
	return 0
}

// TokenFile stands for --join while it is in the agent's folder, so that a service can join without a change to its unit.
const TokenFile = "join-token"

func readToken(given, dir string) (string, error) {
	if given != "" {
		return trust.ReadToken(given)
	}
	token, err := trust.ReadToken("@" + filepath.Join(dir, TokenFile))
	if errors.Is(err, os.ErrNotExist) {
		return "", nil
	}
	return token, err
}

func runUntilSignal(ctx context.Context, config *Config) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	// Caught rather than ignored, since commands would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)
	a, err := Open(ctx, config)
	if err == nil {
		a.Run(ctx)
	}
	return err
}
