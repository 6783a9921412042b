package server

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/sys/draft"
)

const (
	// roomToResume is more than the longest message of the store.
	roomToResume = 2 << 20
	roomInterval = time.Second

	pausing = "the store cannot be written, so the server pauses until it can: make room on its disk"
)

// Run serves until ctx ends. After one failed write, as on a full disk, JetStream
// takes no other until it is opened again. So the server then stops, and starts
// anew once it can write; agents keep their results meanwhile.
func Run(ctx context.Context, config *Config) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go returnMemory(ctx)
	private := privateDirOf(config)
	for {
		// Opening the store writes to it.
		if err := tryWriting(private); errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
			config.Log.Error(pausing, "dir", config.Dir, "reason", err)
			if !awaitRoom(ctx, private) {
				return nil
			}
		}
		s, err := Start(ctx, config)
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			config.Log.Info("stopping")
			s.Close()
			return nil
		case <-s.node.Expelled():
			s.Close()
			return s.node.RemovedError()
		case reason := <-s.unwritable:
			config.Log.Error(pausing, "dir", config.Dir, "reason", reason)
		}
		s.node.Broker.Load().Store.Close() // writes under way would wait for an answer that never comes
		s.Close()
		if !awaitRoom(ctx, private) {
			return nil
		}
	}
}

// awaitRoom returns false if ctx ends first.
func awaitRoom(ctx context.Context, dir string) bool {
	for delay.Sleep(ctx, roomInterval) == nil {
		if tryWriting(dir) == nil {
			return true
		}
	}
	return false
}

func tryWriting(dir string) error {
	file, err := draft.Create(dir)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil {
		return err
	}
	_, err = file.Write(make([]byte, roomToResume))
	return errors.Join(err, file.Sync())
}
