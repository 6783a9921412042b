package source

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/moduletest"
)

func sum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

type cachingAgent struct {
	moduletest.Agent
	folder string
}

func (a *cachingAgent) Config() *value.Dict { return value.DictOf("cachedir", a.folder) }

func TestDownloadsAreVerifiedAndCached(t *testing.T) {
	var content atomic.Value
	var sent atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text := content.Load().(string)
		switch etag := `"` + text + `"`; {
		case r.URL.Path == "/SUMS":
			fmt.Fprintf(w, "%s  other\r\n%s *./dir/app\r\n", sum("other"), sum(text))
		case r.URL.Path != "/app":
			http.NotFound(w, r)
		default:
			if r.Header.Get("If-None-Match") != etag {
				sent.Add(1)
			}
			w.Header().Set("ETag", etag)
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
		}
	}))
	defer server.Close()
	app, sums := server.URL+"/app", server.URL+"/SUMS"
	call := &module.Call{Agent: &cachingAgent{folder: t.TempDir()}}
	for i, step := range []struct {
		served    string
		request   Request
		want      string
		downloads int64
	}{
		{"v1", Request{Source: app}, "Unable to verify upstream hash", 0},
		{"v1", Request{Source: app, Hash: "md5=" + sum("v1")}, "format is invalid", 0},
		{"v1", Request{Source: app, Hash: sum("other")}, "does not match actual checksum", 1},
		{"v1", Request{Source: app, Hash: "sha256=" + strings.ToUpper(sum("v1"))}, "v1", 1},
		{"v2", Request{Source: app, Hash: sum("v1")}, "v1", 0},
		{"v2", Request{Source: app, SkipVerify: true}, "v1", 0},
		{"v2", Request{Source: app, UseETag: true}, "v2", 1},
		{"v2", Request{Source: app, UseETag: true}, "v2", 0},
		{"v3", Request{Source: app, Hash: sums, Discard: true}, "v3", 1},
		{"v4", Request{Source: app, SkipVerify: true}, "v4", 1},
		{"v4", Request{Source: app, Hash: sums, HashName: "other"}, "does not match actual checksum", 1},
		{"v4", Request{Source: value.NewList("salt://none", server.URL+"/none", value.DictOf(app, sum("v4")))}, "v4", 0},
		{"v4", Request{Source: value.NewList(app, "/dev/null"), Hash: "salt://none"}, "cannot read the source hash file", 1},
		{"v4", Request{Source: strings.Replace(server.URL, "//", "//me:secret@", 1) + "/none", SkipVerify: true}, "HTTP Error 404", 0},
	} {
		content.Store(step.served)
		sent.Store(0)
		file, err := Find(t.Context(), call, step.request)
		var got string
		if err == nil {
			got, err = file.Text(t.Context())
			file.Close()
		}
		if err != nil {
			got = err.Error()
		}
		isRight := got == step.want || err != nil && len(step.want) > len("v1") && strings.Contains(got, step.want)
		if !isRight || sent.Load() > step.downloads || strings.Contains(got, "secret") {
			t.Errorf("step %d: got %q after %d downloads, want %q after %d", i, got, sent.Load(), step.want, step.downloads)
		}
	}
}

func TestADigestIsFoundByItsName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(rapid.StringMatching(`[g-z][a-z0-9._-]{0,6}`), 1, 5, rapid.ID).Draw(t, "names")
		form := rapid.SampledFrom([]string{"%[1]s  %[2]s\n", "%[1]s *dir/%[2]s\r\n", "SHA256 (%[2]s) = %[1]s\n", "%[2]s\t%[1]s\n"}).Draw(t, "form")
		list := "\ufeff"
		for _, name := range names {
			list += fmt.Sprintf(form, sum(name), name)
		}
		wanted := rapid.SampledFrom(names).Draw(t, "wanted")
		if got := findDigest(list, "", "ABSENT", wanted); got.Sum != sum(wanted) {
			t.Fatalf("got %v for %s in %q", got, wanted, list)
		}
	})
}
