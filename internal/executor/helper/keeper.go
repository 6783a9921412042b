package helper

import (
	"context"
	"sync"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/wire"
)

// Keeper is a wire.Handler that keeps a helper running. It starts one when a call needs it,
// and another when that has ended or says that its login is out of date.
type Keeper struct {
	start    func(context.Context) (*wire.Client, error)
	starting chan struct{} // a lock that a cancelled call need not wait for

	mu      sync.Mutex
	current *wire.Client
	// calls counts those under way, for the current helper and any that are retired but busy.
	calls map[*wire.Client]int
}

// Keep returns a keeper that has no helper yet.
func Keep(start func(context.Context) (*wire.Client, error)) *Keeper {
	return &Keeper{start: start, starting: make(chan struct{}, 1), calls: map[*wire.Client]int{}}
}

// Call implements wire.Handler.
func (k *Keeper) Call(ctx context.Context, call *wire.Call, streams wire.Streams) (*value.Dict, error) {
	for {
		client, err := k.acquire(ctx)
		if err != nil {
			return nil, err
		}
		result, err := client.Call(ctx, call, streams)
		isStale := wire.CodeOf(err) == wire.StaleLogin
		k.release(client, isStale)
		if !isStale {
			return result, err
		}
		// The calls of a series are all refused, and must still run in order.
		streams.Turn.AwaitAhead(ctx)
		streams.Turn = nil
	}
}

func (k *Keeper) acquire(ctx context.Context) (*wire.Client, error) {
	leave, err := wire.Enter(ctx, k.starting)
	if err != nil {
		return nil, err
	}
	defer leave()
	if client := k.use(nil); client != nil {
		return client, nil
	}
	k.Retire()
	client, err := k.start(ctx)
	if err != nil {
		return nil, err
	}
	return k.use(client), nil
}

// use counts a call on the current helper and returns it, or returns nil if none is alive. A non-nil
// started becomes the current helper first.
func (k *Keeper) use(started *wire.Client) *wire.Client {
	k.mu.Lock()
	defer k.mu.Unlock()
	if started != nil {
		k.current = started
	} else if k.current == nil || !k.current.Alive() {
		return nil
	}
	k.calls[k.current]++
	return k.current
}

func (k *Keeper) release(client *wire.Client, retire bool) {
	k.mu.Lock()
	k.calls[client]--
	if retire && k.current == client {
		k.current = nil
	}
	k.mu.Unlock()
	k.closeRetired(false)
}

// Retire ends the helper, at once if it is idle and else after its calls. The next call starts another.
func (k *Keeper) Retire() {
	k.mu.Lock()
	k.current = nil
	k.mu.Unlock()
	k.closeRetired(false)
}

// Close ends the helper, and with it every call.
func (k *Keeper) Close() error {
	k.Retire()
	k.closeRetired(true)
	return nil
}

func (k *Keeper) closeRetired(evenBusy bool) {
	var retired []*wire.Client
	k.mu.Lock()
	for client, calls := range k.calls {
		if client != k.current && (calls <= 0 || evenBusy) {
			retired = append(retired, client)
			delete(k.calls, client)
		}
	}
	k.mu.Unlock()
	for _, client := range retired { // outside the lock, since it waits for the process
		client.Close()
	}
}
