package download

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/sys/process"
)

const okAnswer = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// script serves each answer on one connection. It returns its host and port, and the requests' heads.
func script(t *testing.T, answers ...string) (string, <-chan string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	heads := make(chan string, len(answers))
	go func() {
		for _, answer := range answers {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			data := make([]byte, bufferSize)
			n, _ := conn.Read(data) // a small request comes in one piece
			heads <- string(data[:n])
			_, _ = io.WriteString(conn, answer)
			conn.Close()
		}
	}()
	return listener.Addr().String(), heads
}

func redirect(status, location string, fields ...string) string {
	return "HTTP/1.1 " + status + "\r\nLocation: " + strings.Join(append([]string{location}, fields...), "\r\n") + "\r\n\r\n"
}

func body(text string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
}

// Each want is the last request that Ansible sends, with ~ for a line's end and short names for the usual fields.
func TestRequestsGoOutAsAnsibleSendsThem(t *testing.T) {
	const challenge = "HTTP/1.1 401 U\r\nWWW-Authenticate: Basic realm=\"x\"\r\n\r\n"
	netrc := filepath.Join(t.TempDir(), ".netrc")
	must(t, os.WriteFile(netrc, []byte("macdef x\nmachine 127.0.0.1 login no password no\n\n# c\nmachine 127.0.0.1 account z login a password \"b c\\\"#\"\nmacdef y\npassword zz\n"), 0o600))
	for name, c := range map[string]struct {
		Request
		before []string
		want   string
	}{
		"odd path":   {Request{URL: "http://HOST/a%2Fb|[x]^\\/%zz/../;p?q=%&a|b#f"}, nil, "GET /a%2Fb|[x]^\\/%zz/../;p?q=%&a|b~AE~H~UA~CC~~"},
		"only query": {Request{URL: " http://HOST?a#b#c\n"}, nil, "GET /?a#b~AE~H~UA~CC~~"},
		"password":   {Request{URL: "http://b%40b:p^w%zz%41:x@HOST", Login: Login{Eager: true}}, nil, "GET /~AE~H~UA~Authorization: Basic YkBiOnBedyV6ekE6eA==~CC~~"},
		"names": {
			Request{URL: "http://HOST", Header: Header{{"x-api_key", "é"}, {"SOAPAction", ""}, {"host", "h"}, {"connection", "keep-alive"}}}, nil,
			"GET /~AE~UA~X-Api_Key: \xe9~Soapaction: ~Host: h~CC~~",
		},
		"empty POST": {Request{URL: "http://HOST", Method: "POST"}, nil, "POST /~AE~Content-Length: 0~H~UA~CC~~"},
		"body":       {Request{URL: "http://HOST", Body: body("x")}, nil, "GET /~AE~Content-Type: application/x-www-form-urlencoded~Content-Length: 1~H~UA~CC~~x"},
		"proxy": {
			Request{URL: "http://x.invalid:81/a|b", Env: process.Environment{`Http_Proxy=http://corp\bob:p^/w@HOST/`}}, nil,
			"GET http://x.invalid:81/a|b~AE~Host: x.invalid:81~UA~Proxy-Authorization: Basic Y29ycFxib2I6cF4vdw==~CC~~",
		},
		"netrc":        {Request{URL: "http://HOST", Env: process.Environment{"HOME=" + filepath.Dir(netrc)}}, nil, "GET /~AE~H~UA~Authorization: Basic YTpiIGMiIw==~CC~~"},
		"challenge":    {Request{URL: "http://a:b@HOST"}, []string{challenge}, "GET /~AE~H~Authorization: Basic YTpi~UA~CC~~"},
		"unredirected": {Request{URL: "http://a:b@HOST", Login: Login{Eager: true}, Unredirected: []string{"authorization"}}, []string{redirect("302 F", "/b")}, "GET /b~AE~H~UA~CC~~"},
		"odd redirect": {Request{URL: "http://HOST/a//b"}, []string{redirect("302 F", "../c d/%2F|é%zz?x=a b#f")}, "GET /c%20d/%2F|%C3%A9%zz?x=a%20b~AE~H~UA~CC~~"},
		"moved DELETE": {Request{URL: "http://HOST", Method: "DELETE", Redirects: FollowAll}, []string{redirect("301 M", "/b")}, "DELETE /b~AE~H~UA~CC~~"},
		"moved POST":   {Request{URL: "http://HOST", Method: "POST", Body: body("x"), Header: Header{{"Content-Type", "a/b"}}}, []string{redirect("301 M", "/b")}, "GET /b~AE~H~UA~CC~~"},
		"cookies": {
			Request{URL: "http://HOST/p/q"},
			[]string{redirect("302 F", "/p/r", "Set-Cookie: z=1; Path=/", `Set-Cookie: j={"a":1}`, "Set-Cookie: bare", "Set-Cookie: s=1; Secure", "Set-Cookie: o=1; Path=/pp",
				"Set-Cookie: far=1; Domain=example.com", "Set-Cookie: old=1", "Set-Cookie: old=; expires=Thu, 01-Jan-1970 00:00:01 GMT")},
			`GET /p/r~AE~H~Cookie: j={"a":1}; bare; z=1~UA~CC~~`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			host, heads := script(t, append(c.before, okAnswer)...)
			c.URL = strings.Replace(c.URL, "HOST", host, 1)
			c.NoNetrc = c.Env == nil
			for i := range c.Env {
				c.Env[i] = strings.Replace(c.Env[i], "HOST", host, 1)
			}
			_, err := Bytes(t.Context(), c.Request)
			must(t, err)
			for range c.before {
				<-heads
			}
			got := strings.NewReplacer(" HTTP/1.1", "", "\r\n", "~", "Accept-Encoding: identity", "AE", "Host: "+host, "H", "User-Agent: "+DefaultAgent, "UA", "Connection: close", "CC").Replace(<-heads)
			if got != c.want {
				t.Errorf("got  %q\nwant %q", got, c.want)
			}
		})
	}
}

func TestLooseAnswersAreReadAndBrokenOnesRefused(t *testing.T) {
	const status, chunked = "HTTP/1.1 200 OK\r\n", "HTTP/1.1 200 OK\r\nTransfer-Encoding: Chunked\r\nContent-Length: 9\r\n\r\n"
	for _, c := range []struct{ answer, problem string }{
		{status + "Transfer-Encoding: identity\r\n\r\nok", ""},
		{status + " A: 1\r\nno colon\r\nB : 2\r\nContent-Length: 2\r\n\r\nok!", ""},
		{"HTTP/1.0  200\nA: \x01\n\nok", ""},
		{status + "Content-Length: 2\r\nContent-Length: 3\r\n\r\nok!", ""},
		{status + "Content-Length: 2, 2\r\n\r\nok", ""},
		{"HTTP/1.1 100 Continue\r\n\r\n" + okAnswer, ""},
		{chunked + "1 ;a=b\no\n0x1\r\nk\r\n0\r\n", ""},
		{chunked + "2\r\nok\r\n", "unexpected EOF"},
		{chunked + "1\r\nok\r\n0\r\n\r\n", "longer than it claims"},
		{status + "Content-Length: 3\r\n\r\nok", "unexpected EOF"},
		{status + "Content-Encoding: gzip\r\n\r\nnot packed at all", "not in gzip"},
		{"SSH-2.0-OpenSSH\r\n", "is not HTTP"},
		{"", "closed connection without response"},
		{status + strings.Repeat("A: 1\r\n", maxHeadLines), "past the limit"},
		{status + strings.Repeat("A", bufferSize), "past the limit"},
	} {
		host, _ := script(t, c.answer)
		content, err := Bytes(t.Context(), Request{URL: "http://" + host})
		if c.problem == "" && (err != nil || string(content) != "ok") || c.problem != "" && (err == nil || !strings.Contains(err.Error(), c.problem)) {
			t.Errorf("%.80q gave %q and %v", c.answer, content, err)
		}
	}
}

func TestBadRequestsAreRefusedWithoutShowingSecrets(t *testing.T) {
	host, _ := script(t)
	for want, r := range map[string]Request{
		"Invalid header value for X": {URL: "http://" + host, Header: Header{{"X", "secret\r\nY: 1"}}},
		"Invalid header name":        {URL: "http://" + host, Header: Header{{"X:\nY", "secret"}}},
		"control character":          {URL: "http://" + host + "/secret\r\nY: 1"},
		"its port is not a number":   {URL: "http://bob:secret/1@" + host},
		"http_proxy must begin":      {URL: "http://" + host, Env: process.Environment{"http_proxy=socks5://a:secret@" + host}},
	} {
		if _, err := Bytes(t.Context(), r); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestALoginIsNotOfferedToAnotherPort(t *testing.T) {
	other, _ := script(t, "HTTP/1.1 401 U\r\nWWW-Authenticate: Basic realm=x\r\n\r\n", okAnswer)
	host, _ := script(t, redirect("302 F", "http://"+other))
	if _, err := Bytes(t.Context(), Request{URL: "http://a:b@" + host, NoNetrc: true}); err == nil || !strings.Contains(err.Error(), "HTTP Error 401") {
		t.Errorf("got %v", err)
	}
}

func TestAnEndedContextEndsTheWait(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		conn, err := listener.Accept()
		if err == nil {
			defer conn.Close()
			_, _ = conn.Read(make([]byte, 1))
			cancel()
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	if _, err := Do(ctx, Request{URL: "http://" + listener.Addr().String()}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// The numbers are the example in RFC 2617.
func TestDigestLogin(t *testing.T) {
	who := Login{User: "Mufasa", Password: "Circle Of Life"}
	got := who.digest(`Digest realm="testrealm@host.com", qop="auth,auth-int", nonce="dcd98b7102dd2f0e8b11d0f600bfb0c093"`, "GET", "/dir/index.html", "0a4f113b")
	if !strings.Contains(got, `response="6629fae49393a05397450978507c4ef1"`) {
		t.Errorf("got %s", got)
	}
}

func TestAnAnswerReadsBackWholeOrNotAtAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content := rapid.SliceOfN(rapid.Byte(), 1, 100).Draw(t, "content")
		sent := &http.Response{StatusCode: http.StatusOK, ProtoMajor: 1, ProtoMinor: 1, ContentLength: int64(len(content)), Body: io.NopCloser(bytes.NewReader(content))}
		if rapid.Bool().Draw(t, "chunked") {
			sent.ContentLength, sent.TransferEncoding = -1, []string{"chunked"}
		}
		var wire bytes.Buffer
		_ = sent.Write(&wire) // a buffer takes every write
		headEnd := bytes.Index(wire.Bytes(), []byte("\r\n\r\n"))
		kept := rapid.IntRange(headEnd, wire.Len()).Draw(t, "kept")
		in := bufio.NewReader(bytes.NewReader(wire.Bytes()[:kept]))
		response, err := readHead(in)
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(contentOf(response, "GET", in))
		if err == nil && !bytes.Equal(got, content) || err != nil && kept == wire.Len() {
			t.Fatalf("got %q and %v", got, err)
		}
	})
}

func TestParsersTakeAnyText(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"/", "..", ":", "@", "%", "%2F", "?", "#", "[", "]", "\\", "\"", "=", ";", " ", "\n", "a", "\xff", "machine ", "macdef "}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(pieces.Draw(t, "pieces"), "")
		parseNetrc(text)
		target, err := parseAddress("http://h/" + text)
		if err != nil {
			return
		}
		new(jar).take(target, Header{{"Set-Cookie", text}})
		if target.host != "h" || strings.ContainsAny(target.resource(), " \n\ufffd") || !strings.HasPrefix(target.resolve("./"+text), "http://h/") {
			t.Fatalf("%+v", target)
		}
	})
}
