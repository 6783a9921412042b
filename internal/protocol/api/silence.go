package api

import (
	"context"
	"time"

	"example.com/drover/internal/sys/delay"
)

// watchLiveness returns a context that ends if the server freezes, which leaves its
// connections open. A request may rightly take long, so it has no deadline: the
// server is probed with a second, trivial request instead.
func (c *Client) watchLiveness(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	watch := time.AfterFunc(Heartbeat, func() {
		for !c.isSilent(ctx) {
			if delay.Sleep(ctx, Heartbeat) != nil {
				return
			}
		}
		const format = "the server at %s has fallen silent, and may yet carry out the request: see whether it is suspended or overloaded"
		cancel(Errorf(Interrupted, format, c.where))
	})
	return ctx, func() { watch.Stop(); cancel(nil) }
}

// isSilent reports whether a probe times out. A refused connection does not count,
// because a server that is shutting down may still finish the request.
func (c *Client) isSilent(ctx context.Context) bool {
	probe, cancel := context.WithTimeout(ctx, 2*Heartbeat)
	defer cancel()
	began := time.Now()
	response, err := c.sendAs(probe, get(loginPath), "")
	if err == nil {
		response.Body.Close()
	}
	// Over TLS, it is the handshake that times out.
	return err != nil && time.Since(began) >= dialTimeout
}
