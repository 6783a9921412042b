package httpapi

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/drover/internal/protocol/api"
)

// A client that follows events or a job goes on after Unavailable, and gives up after Internal.
func TestAReadDuringAnElectionMayBeTriedAgain(t *testing.T) {
	a := &API{Log: slog.New(slog.DiscardHandler)}
	electing := &jetstream.APIError{Code: 503, ErrorCode: 10008, Description: "JetStream system temporarily unavailable"}
	for _, c := range []struct {
		method string
		err    error
		want   api.Code
	}{
		{http.MethodGet, electing, api.Unavailable},
		{http.MethodGet, nats.ErrNoResponders, api.Unavailable},
		{http.MethodGet, nats.ErrConnectionClosed, api.Unavailable},
		{http.MethodGet, errors.New("record 7 of the history is damaged"), api.Internal},
		{http.MethodPost, electing, api.Internal},
	} {
		if got := (&Request{api: a, Request: httptest.NewRequestWithContext(t.Context(), c.method, "/", nil)}).explain(c.err); got.Code != c.want {
			t.Errorf("%s with %v: got %s, want %s", c.method, c.err, got.Code, c.want)
		}
	}
}
