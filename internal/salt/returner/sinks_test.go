package returner

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
)

func configure(text string) (map[string]Sink, error) {
	sinks, _, err := Configure(must(yaml.Parse(text, "config.yml")).(*value.Dict), "config.yml", Kinds())
	return sinks, err
}

func TestMistakesInTheConfiguration(t *testing.T) {
	for text, want := range map[string]string{
		"returners: {redis: {}}":                    "its type must be one of rawfile_json, syslog, webhook",
		"returners: {webhook: {}}":                  "missing required arguments: url",
		"returners: {webhook: {url: 'ftp://x'}}":    "must begin with http",
		"returners: {x: {type: syslog, colour: 1}}": "colour",
		"returners: {syslog: [a]}":                  "are a list",
		"id: x\nsyslog.level: LOUD":                 "config.yml:2",
		"syslog.address: somewhere":                 "udp://HOST:PORT",
		"returner.pgjsonb.host: db":                 "only the server",
	} {
		if _, err := configure(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestSyslogKeepsLongResultsValid(t *testing.T) {
	daemon := must(net.ListenPacket("udp", "127.0.0.1:0"))
	defer daemon.Close()
	sink := must(configure("syslog.facility: LOG_LOCAL0\nsyslog.tag: fleet\nsyslog.address: udp://" + daemon.LocalAddr().String()))["syslog"]
	must(sink.Send(t.Context(), nil, []*value.Dict{value.DictOf("return", "a\nb"), value.DictOf("return", strings.Repeat("x", 1<<20))}))
	must(0, daemon.SetDeadline(time.Now().Add(time.Minute)))
	for _, want := range []string{`"a\\nb"`, `"\(too long for syslog\)"`} {
		message := make([]byte, 8<<10)
		size, _, err := daemon.ReadFrom(message)
		if !regexp.MustCompile(`^<134>.{15} \S+ fleet: \{"return": ?` + want + `\}\n$`).Match(message[:size]) {
			t.Errorf("got %q, %v", message[:size], err)
		}
	}
}

func TestWebhookAnswers(t *testing.T) {
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		record := new(value.Dict)
		if record.UnmarshalJSON(must(io.ReadAll(r.Body))) != nil || r.Header.Get("Authorization") != "Bearer x" {
			t.Errorf("got %v with %v", record, r.Header)
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(must(strconv.Atoi(record.Text("status"))))
	}))
	sink := must(configure("returners: {webhook: {url: '" + hook.URL + "/s3cret', headers: {Authorization: Bearer x}}}"))["webhook"]
	defer sink.Close()
	for status, rejected := range map[string]bool{"302": false, "401": false, "503": false, "413": true} {
		sent, err := sink.Send(t.Context(), nil, []*value.Dict{value.DictOf("status", "204"), value.DictOf("status", status)})
		if sent != 1 || err == nil || errors.Is(err, ErrRejected) != rejected {
			t.Errorf("status %s: sent %d, %v", status, sent, err)
		}
	}
	hook.Close()
	if _, err := sink.Send(t.Context(), nil, []*value.Dict{value.NewDict(0)}); err == nil || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("once it is gone: %v", err)
	}
}
