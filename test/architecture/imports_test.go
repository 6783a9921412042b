// Package architecture holds the imports to one direction.
package architecture

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	module   = "example.com/drover"
	internal = module + "/internal/"
)

func goTool(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH=amd64")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %v: %v", args, err)
	}
	return string(out)
}

func TestProgramsLinkOnlyWhatTheyNeed(t *testing.T) {
	const natsServer, sshClient = "github.com/nats-io/nats-server/v2/server", "golang.org/x/crypto/ssh"
	everything := strings.Fields(goTool(t, "list", "-deps", module+"/cmd/drover"))
	for _, rule := range []struct{ from, banned, why string }{
		{
			module + "/cmd/drover-agent", strings.Join([]string{natsServer, sshClient, internal + "ansible", internal + "server"}, " "),
			"the agent is uploaded to every host",
		},
		{
			module + "/cmd/drover-helper",
			strings.Join([]string{"github.com/nats-io", sshClient, internal + "lang/jinja", internal + "salt", internal + "agent", internal + "ansible", internal + "cli"}, " "),
			"its upload is most of a first run over SSH",
		},
		{module, strings.Join([]string{natsServer, internal + "server", internal + "cli"}, " "), "a program that embeds Drover must not carry a broker"},
		{internal + "lang/...", "net/http os/exec", "the languages touch no network, and start no program"},
	} {
		linked := strings.Fields(goTool(t, "list", "-deps", rule.from))
		for banned := range strings.FieldsSeq(rule.banned) {
			isBanned := func(name string) bool { return covers(banned+"/...", ".", name) }
			if !slices.ContainsFunc(everything, isBanned) {
				t.Errorf("no program links %s, so its ban holds nothing back: has it been renamed?", banned)
			}
			if i := slices.IndexFunc(linked, isBanned); i >= 0 {
				t.Errorf("%s links %s, but %s", rule.from, linked[i], rule.why)
			}
		}
	}
}

func TestWhatHostsAreSentStaysSmall(t *testing.T) {
	for program, limit := range map[string]int64{"drover-helper": 14_000_000, "drover-agent": 20_500_000} {
		path := filepath.Join(t.TempDir(), program)
		goTool(t, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, module+"/cmd/"+program)
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		if info.Size() > limit {
			t.Errorf("%s takes %d bytes, more than %d: every host is sent it", program, info.Size(), limit)
		}
	}
}

func TestThePublicAPIShowsNoInternalType(t *testing.T) {
	documented := goTool(t, "doc", "-all", module)
	for _, imported := range strings.Fields(goTool(t, "list", "-f", `{{join .Imports " "}}`, module)) {
		for line := range strings.Lines(documented) {
			code, _, _ := strings.Cut(line, "//")
			isCode := strings.HasPrefix(code, "func ") || strings.HasPrefix(code, "type ") || strings.HasPrefix(code, "\t")
			if name := filepath.Base(imported); isCode && strings.HasPrefix(imported, internal) && strings.Contains(code, name+".") {
				t.Errorf("package %s shows in: %s", name, line)
			}
		}
	}
}
