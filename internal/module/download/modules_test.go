package download

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/moduletest"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func run(t *testing.T, name string, args ...any) *value.Dict {
	return moduletest.Run(t, Modules(), name, append([]any{"use_proxy", false, "use_netrc", false}, args...)...)
}

func expectFailure(t *testing.T, result *value.Dict, text string) {
	t.Helper()
	if !result.Has("failed") || !strings.Contains(result.Text("msg"), text) {
		t.Errorf("want a failure that says %q, got %s", text, value.Repr(result))
	}
}

func TestABadDownloadLeavesTheOldFile(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/cut" {
			w.Header().Set("Content-Length", "100")
		}
		fmt.Fprint(w, "new")
	})
	dest := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(dest, []byte("old"), 0o644); err != nil {
		t.Fatal(err)
	}
	expectFailure(t, run(t, "get_url", "url", address+"/cut", "dest", dest), "unexpected EOF")
	expectFailure(t, run(t, "get_url", "url", address, "dest", dest, "checksum", "sha1:00"), "did not match 00")
	entries, _ := os.ReadDir(filepath.Dir(dest))
	if content, _ := os.ReadFile(dest); string(content) != "old" || len(entries) != 1 {
		t.Errorf("the file holds %q, and the folder %v", content, entries)
	}
}

func TestRedirects(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/loop" {
			http.Redirect(w, r, "/loop", http.StatusFound)
		} else if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		} else {
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, "%s %s %t %s", r.Method, body, r.Header.Get("Authorization") != "", r.Header.Get("X-Token"))
		}
	})
	to := func(target string, more ...any) *value.Dict {
		return run(t, "uri", append([]any{"url", address + "?to=" + url.QueryEscape(target), "return_content", true, "follow_redirects", "all",
			"method", "PUT", "body", "x", "user", "ann", "password", "pw", "force_basic_auth", true, "headers", value.DictOf("X-Token", "t")}, more...)...)
	}
	moduletest.Expect(t, to("/here"), "content", "PUT x true t")
	moduletest.Expect(t, to(strings.Replace(address, "127.0.0.1", "localhost", 1), "unredirected_headers", "x-token"), "content", "PUT x false ")
	expectFailure(t, to("file://"+t.TempDir()), "a redirect to a file URL is not allowed")
	expectFailure(t, to("/loop"), "Status code was 302 and not [200]: HTTP Error 302: Found (stopped after 4 redirects")
}

func TestHeadersCannotDecideTheOutcome(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for _, name := range []string{"Failed", "Changed", "Status", "Ansible-Facts", "X-Fine"} {
			w.Header().Set(name, "yes")
		}
	})
	result := run(t, "uri", "url", address)
	moduletest.Expect(t, result, "changed", false, "status", int64(200), "x_fine", "yes")
	if result.Has("ansible_facts") {
		t.Error("a header set facts")
	}
}

func TestCertificates(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o644); err != nil {
		t.Fatal(err)
	}
	expectFailure(t, run(t, "uri", "url", server.URL), "Status code was -1 and not [200]: Request failed: <urlopen error [SSL: CERTIFICATE_VERIFY_FAILED]")
	moduletest.Expect(t, run(t, "uri", "url", server.URL, "ca_path", authority), "status", int64(200))
	moduletest.Expect(t, run(t, "uri", "url", server.URL, "validate_certs", false), "status", int64(200))
}

func TestMultipartBody(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if file, header, err := r.FormFile("upload"); err == nil {
			content, _ := io.ReadAll(file)
			fmt.Fprintf(w, "%s %s %s", r.FormValue("note"), header.Filename, content)
		}
	})
	body := value.DictOf("note", "hi", "upload", value.DictOf("filename", "dir/a.txt", "content", "text"))
	moduletest.Expect(t, run(t, "uri", "url", address, "method", "POST", "body_format", "form-multipart", "body", body, "return_content", true,
		"headers", value.DictOf("Content-Type", "multipart/form-data")), "content", "hi a.txt text")
}

// The names are those that Ansible gives.
func TestNamesInAFolder(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Disposition", r.Header.Get("X-Name"))
	})
	for _, c := range []struct{ module, path, disposition, want string }{
		{"get_url", "/a%20b%2Bc;v=1?x", "", "a%20b%2Bc;v=1"},
		{"get_url", "/d/", "", "index.html"},
		{"get_url", "/u", "attachment; filename=a b.txt", "a b.txt"},
		{"get_url", "/u", `filename="a;b.txt";`, "a;b.txt"},
		{"get_url", "/u", `attachment; filename="p.txt"; filename*=UTF-8''s.txt`, "p.txt"},
		{"get_url", "/u", "attachment;FileName=../a(1).txt; size", "a(1).txt"},
		{"uri", "/x/a%20b/", "", "a b"},
	} {
		dest := t.TempDir()
		result := run(t, c.module, "url", address+c.path, "dest", dest, "headers", value.DictOf("X-Name", c.disposition))
		if _, err := os.Stat(filepath.Join(dest, c.want)); err != nil {
			t.Errorf("%+v gave %s", c, value.Repr(result))
		}
	}
}

func TestFieldsOfAResult(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Set-Cookie"] = []string{"a=1; Path=/", "n[0]=v", "a=2; Path=/x", "bare"}
		w.Header().Set("Content-Type", `Application/JSON;charset="ISO-8859-1";charset`)
		fmt.Fprint(w, "[\"\xe9\"]")
	})
	moduletest.Expect(t, run(t, "uri", "url", address), "json", value.NewList("é"),
		"cookies_string", "a=1; n[0]=v; bare=None; a=2", "cookies", value.DictOf("a", "2", "n[0]", "v", "bare", nil))
	expectFailure(t, run(t, "uri", "url", address, "headers", value.DictOf("X-Token", nil)), "the header X-Token is of type NoneType")
}

func TestListsOfDigests(t *testing.T) {
	for _, list := range []string{"ab\n", "\ufeffab  app.tgz\r\n", "00  old-app.tgz\nab *app.tgz\n", "ab  ./app.tgz", "SHA256 (x) = 00\nSHA256 (app.tgz) = ab\n"} {
		if got := findDigest(list, "app.tgz"); got != "ab" {
			t.Errorf("%q gives %q", list, got)
		}
	}
}
