//go:build lab

package ssh

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/transport"
)

// opensshOptions returns what `ssh -G` prints.
func opensshOptions(t rapid.TB, path, alias string) options {
	output, err := exec.Command("ssh", "-G", "-T", "-F", path, alias).CombinedOutput()
	if err != nil {
		t.Fatalf("ssh -G: %v: %s", err, output)
	}
	printed := options{}
	for line := range strings.Lines(string(output)) {
		keyword, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if !slices.Contains(printed[keyword], rest) {
			printed[keyword] = append(printed[keyword], rest)
		}
	}
	return printed
}

// agreesWithOpenSSH compares every option that the file sets, and those that it should have.
func agreesWithOpenSSH(t rapid.TB, path, alias string) {
	got, want := options{}, opensshOptions(t, path, alias)
	host, err := new(Dialer).applyConfig(context.Background(), got, alias, path)
	if err != nil {
		t.Fatal(err)
	}
	got["hostname"] = []string{host}
	got.add("user", localUser())
	got.add("port", "22")
	got.add("connectionattempts", "1")
	defaults := opensshOptions(t, "none", alias)
	for keyword := range want {
		if got[keyword] == nil && want.text(keyword) != defaults.text(keyword) {
			t.Errorf("%s is not set, want %q", keyword, want[keyword])
		}
	}
	for keyword := range got {
		text := got.text(keyword)
		if added, isRelative := strings.CutPrefix(text, "^"); isRelative && strings.HasPrefix(want.text(keyword), added) {
			continue
		}
		if text != want.text(keyword) && (!got.on(keyword) || !want.on(keyword)) {
			t.Errorf("%s is %q, want %q", keyword, got[keyword], want[keyword])
		}
	}
}

func TestStockConfigurationsReadAsInOpenSSH(t *testing.T) {
	for system, handedOver := range map[string]string{
		"debian": "", "ubuntu": "", "redhat8": "", "fedora": "", "macos": "",
		"freeipa": "knownhostscommand, which needs", "freeipa-proxy": "proxycommand, which needs",
	} {
		t.Run(system, func(t *testing.T) {
			dir, stock := t.TempDir(), os.DirFS("testdata/stock/"+system)
			for _, name := range slices.Concat(must(fs.Glob(stock, "*conf*")), must(fs.Glob(stock, "*/*"))) {
				if content, err := fs.ReadFile(stock, name); err == nil {
					write(t, dir+"/"+name, strings.ReplaceAll(string(content), systemConfigDir, dir))
				}
			}
			path := write(t, dir+"/user", "Host web\nHostName Web.example.com\nHost *.example.com\nPort 2200\nHost *\nInclude "+dir+"/ssh_config\n")
			agreesWithOpenSSH(t, path, "web")
			_, err := new(Dialer).plan(t.Context(), transport.Endpoint{Address: "web", SSHArgs: "-F " + path})
			wantError(t, err, handedOver)
		})
	}
}

func oneOf(t *rapid.T, choices ...string) string {
	return rapid.SampledFrom(choices).Draw(t, "choice")
}

func anyPatterns(t *rapid.T, separator string) string {
	patterns := rapid.SampledFrom([]string{"*", "web", "Web", "web*", "!web", "db?", "*.lan", "!*.lan", "10.*", "::1"})
	return strings.Join(rapid.SliceOfN(patterns, 1, 3).Draw(t, "patterns"), separator)
}

func anyMatch(t *rapid.T) string {
	line := "Match"
	for range rapid.IntRange(1, 3).Draw(t, "criteria") {
		line += " " + oneOf(t, "", "", "!") + oneOf(t,
			"final", "canonical", "host "+anyPatterns(t, ","), "Host="+anyPatterns(t, ","), "originalhost "+anyPatterns(t, ","),
			"user ann,b*", "user !ann,*", "localuser "+localUser(), "localuser ann",
			"exec true", `exec "test %h = web.lan"`, `exec "test %n:%p = web:22"`, `exec "test '%r' = ann"`)
	}
	return oneOf(t, line, line, line, "Match all", "Match final all", "Match canonical all", "Match !all")
}

func anyConfig(t *rapid.T, extra ...string) string {
	var text strings.Builder
	for i := range rapid.IntRange(1, 14).Draw(t, "lines") {
		setting := oneOf(t,
			"User ann", "User=bob", `User CORP\ann`, `User "CORP\\ann"`, `User 'a\b' # note`, "User a#b",
			"HostName %h.lan", "HostName WEB.lan", "HostName db1", "HostName 10.0.0.1", "HostName 0:0::1",
			fmt.Sprint("Port ", 2200+i), fmt.Sprint("ConnectionAttempts = ", 2+i), fmt.Sprint("HostKeyAlias alias", i),
			fmt.Sprint("IdentityFile /key", i%3), `IdentityFile /a\ key`, `CertificateFile "/a b\c"`,
			"SendEnv A B_*", "SendEnv -B*", fmt.Sprint("SetEnv N=", i), fmt.Sprint("ProxyJump gate", i), "ProxyCommand nc %h %p")
		text.WriteString(oneOf(t, append([]string{setting, setting, setting, "Host " + anyPatterns(t, " "), anyMatch(t)}, extra...)...) + "\n")
	}
	return text.String()
}

func TestGeneratedConfigurationsReadAsInOpenSSH(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(rt *rapid.T) {
		included, text := anyConfig(rt), anyConfig(rt, "Include "+dir+"/incl*")
		rt.Logf("the file:\n%s\nthe included one:\n%s", text, included)
		write(t, dir+"/included", included)
		agreesWithOpenSSH(rt, write(t, dir+"/config", text), oneOf(rt, "web", "Web", "db1", "web.lan"))
	})
}
