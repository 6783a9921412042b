package executor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"example.com/drover/internal/executor/helper"
	"example.com/drover/internal/protocol/wire"
)

// RunIfHelper does the helper's work and exits, if the program was started as
// the helper. It comes first in main, and in TestMain.
func RunIfHelper() { RunIfHelperWith(nil) }

// RunIfHelperWith is RunIfHelper for a program that can also be Executor.Guests.
func RunIfHelperWith(guests wire.Handler) {
	if len(os.Args) < 2 || os.Args[1] != helper.Mode {
		return
	}
	if err := runHelper(os.Args[2:], guests); err != nil {
		fmt.Fprintln(os.Stderr, "Drover's helper:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runHelper(args []string, guests wire.Handler) error {
	if len(args) == 2 && args[0] == "install" {
		return helper.Install(os.Args[0], args[1])
	}
	// Signals are caught, because commands would inherit an ignored one. Catching SIGPIPE leaves time
	// to stop running commands when the connection is lost.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	self := sync.OnceValues(helper.Self)
	switch {
	case len(args) == 1 && args[0] == "job":
		return New(self, "").runJob(ctx, os.Stdin)
	case len(args) == 4 && args[0] == "serve":
		marker, origin, helperDir := args[1], args[2], args[3]
		if _, err := self(); err != nil { // before leaving the folder that a relative path is from
			return err
		}
		if err := helper.Greet(os.Stdout, marker, origin); err != nil {
			return err
		}
		executor := New(self, helperDir)
		executor.Guests = guests
		defer executor.Close()
		return wire.Serve(ctx, os.Stdin, os.Stdout, watchLogin(executor))
	}
	return errors.New("the helper was started by a drover of another release")
}
