package api

import (
	"context"
	"time"
)

// whileAlive returns a context that ends if the server freezes, which leaves its
// connections open. A request may rightly take long, so it has no deadline: the
// server is asked something trivial beside it.
func (c *Client) whileAlive(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	watch := time.AfterFunc(Heartbeat, func() {
		for !c.isSilent(ctx) {
			select {
			case <-time.After(Heartbeat):
			case <-ctx.Done():
				return
			}
		}
		cancel(Errorf(Interrupted, "the server at %s has fallen silent, and may yet carry out the request: see whether it is suspended or overloaded", c.where))
	})
	return ctx, func() { watch.Stop(); cancel(nil) }
}

// isSilent takes a refusal for an answer: a server that is shutting down may still finish the request.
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
