package download

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/drover/internal/sys/process"
)

func TestDownloads(t *testing.T) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/missing":
			http.NotFound(w, r)
		case "/silent":
			<-r.Context().Done()
		default:
			_, _ = io.WriteString(w, "got "+r.RequestURI)
		}
	})
	plain, secure := httptest.NewServer(handler), httptest.NewUnstartedServer(handler)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer plain.Close()
	defer secure.Close()
	file := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(file, []byte("on disk"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		Request
		want string
	}{
		{Request{URL: plain.URL + "/a", Limit: 6}, "got /a"},
		{Request{URL: plain.URL + "/a", Limit: 5}, "larger than the limit of 5 bytes"},
		{Request{URL: "file://" + file}, "on disk"},
		{Request{URL: strings.Replace(plain.URL, "//", "//u:secret@", 1) + "/missing"}, "cannot download " + plain.URL + "/missing:"},
		{Request{URL: plain.URL + "/missing"}, "HTTP Error 404: Not Found"},
		{Request{URL: plain.URL + "/silent", Timeout: time.Millisecond}, "timed out"},
		{Request{URL: secure.URL + "/a"}, "certificate"},
		{Request{URL: secure.URL + "/a", Insecure: true}, "got /a"},
		{Request{URL: "http://mirror.invalid/a", Env: process.Environment{"http_proxy=" + plain.URL}}, "got http://mirror.invalid/a"},
	} {
		content, err := Bytes(t.Context(), c.Request)
		got := string(content)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v gave %q, want %q", c.Request, got, c.want)
		}
	}
}
