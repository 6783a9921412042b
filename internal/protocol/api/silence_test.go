package api

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// sluggish answers each path after its delay.
type sluggish map[string]time.Duration

func (s sluggish) RoundTrip(r *http.Request) (*http.Response, error) {
	select {
	case <-time.After(s[r.URL.Path]):
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("{}"))}, nil
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

func TestASlowServerIsAwaitedAndAFrozenOneIsNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		delays := sluggish{"/v1/hosts/query": time.Hour}
		c := &Client{http: &http.Client{Transport: delays}}
		if _, err := c.Hosts(t.Context(), HostQuery{}); err != nil {
			t.Errorf("slow: %v", err)
		}
		synctest.Wait()
		delays["/v1/login"] = time.Hour
		began := time.Now()
		_, err := c.Hosts(t.Context(), HostQuery{})
		if CodeOf(err) != Interrupted || !strings.Contains(err.Error(), "silent") || time.Since(began) != 3*Heartbeat {
			t.Errorf("frozen: %v after %v", err, time.Since(began))
		}
	})
}
