package ssh

import (
	"errors"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/transport"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line may choose another

// anyDirective returns a directive, and one of the ways to write it.
func anyDirective(t *rapid.T) (directive, string) {
	keyword := rapid.SampledFrom([]string{"User", "HostName", "IdentityFile", "sendenv", "PORT"}).Draw(t, "keyword")
	arguments := rapid.SliceOfN(rapid.StringMatching(`[a-z/][a-z0-9 #='.]{0,6}`), 1, 3).Draw(t, "arguments")
	line := keyword + rapid.SampledFrom([]string{" ", "\t", "=", " = ", "= ", " ="}).Draw(t, "separator")
	for _, argument := range arguments {
		if strings.ContainsAny(argument, " '") || rapid.Bool().Draw(t, "quoted") {
			argument = `"` + argument + `"`
		}
		line += argument + " "
	}
	return directive{strings.ToLower(keyword), arguments}, line + rapid.SampledFrom([]string{"", "\t", `# it's a "note`}).Draw(t, "end")
}

func sameOptions(a, b options) bool { return maps.EqualFunc(a, b, slices.Equal) }

func TestFileAndCommandLineReadAlikeHoweverWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	rapid.Check(t, func(rt *rapid.T) {
		want, text := options{}, rapid.SampledFrom([]string{"", "\ufeff"}).Draw(rt, "start")
		lineEnd := rapid.SampledFrom([]string{"\n", "\r\n", "\n\n  # note\n\t"}).Draw(rt, "line end")
		var args []string
		for range rapid.IntRange(0, 6).Draw(rt, "lines") {
			meant, line := anyDirective(rt)
			want.add(meant.keyword, meant.arguments...)
			text += line + lineEnd
			args = append(args, rapid.SampledFrom([][]string{{"-o", line}, {"-o" + line}}).Draw(rt, "flag")...)
		}
		write(t, path, text+"Host other"+lineEnd+"HostKeyAlias theirs")
		got := options{}
		if _, err := new(Dialer).applyConfig(t.Context(), got, "web", path); err != nil || !sameOptions(got, want) {
			rt.Fatalf("the file gives %q, %v; want %q", got, err, want)
		}
		split := must(commandLine(transport.Endpoint{SSHArgs: words.Join(args)}))
		if got, _, err := parseCommandLine(split); err != nil || !sameOptions(got, want) {
			rt.Fatalf("the command line gives %q, %v; want %q", got, err, want)
		}
	})
}

func TestAnyConfigurationIsPlannedHandedOverOrRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{
		"Host ", "Match ", "Port ", "ProxyJump ", "IdentityFile ", "IdentityAgent ", "Ciphers ", "-o ", "-J ", "-p", "-A ", "-",
		"\n", " ", "=", `"`, "'", `\`, "#", "*", "!", ",", "@", ":", "[", "%", "~", "${", "22", "-1", "web", "none", "\xff",
	}), 0, 10)
	rapid.Check(t, func(rt *rapid.T) {
		write(t, path, strings.Join(pieces.Draw(rt, "file"), ""))
		args := "-F " + path + " " + strings.Join(pieces.Draw(rt, "arguments"), "")
		h, err := new(Dialer).plan(t.Context(), transport.Endpoint{Address: "web", SSHArgs: args})
		if _, handedOver := errors.AsType[needsSystemError](err); err != nil && !handedOver && !errors.Is(err, transport.ErrRefused) {
			rt.Fatalf("the error %v would be retried", err)
		}
		if err == nil && (h.host == "" || h.port < 1 || h.port > 65535) {
			rt.Fatalf("the plan is for %s", h.address())
		}
	})
}

func TestWildcardsAgreeWithRegularExpressions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern, text := rapid.StringMatching(`[ab*?]{0,6}`).Draw(t, "pattern"), rapid.StringMatching(`[ab]{0,6}`).Draw(t, "text")
		want := regexp.MustCompile("^" + strings.NewReplacer("*", ".*", "?", ".").Replace(pattern) + "$").MatchString(text)
		if wildcardMatch(pattern, text) != want {
			t.Fatalf("want %v", want)
		}
	})
}

// The expected values are those that `ssh -G` prints.
func TestPlan(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/included.conf", "Port 2200\n")
	write(t, dir+"/config", `
Host web? !web2
  User first
  HostName %h.Example.com
Host inner
  ProxyJump ops@gate:2022,web1
Host loop
  ProxyJump loop
Host db
  Include `+dir+`/*.conf
Host web1
  User second
Host staged
  HostName Stage.example.com
Match final host *.example.com !originalhost web*
  User final
  HostName too.late
Host stage.example.com
  Port 2201
Match tagged blue,green
  User tagged
Match host probe-* exec "test %h = probe-yes"
  Port 2202
Host * !staged
  User last`)
	for _, c := range []struct{ address, args, route, err string }{
		{address: "web1", route: "first@web1.example.com:22"},
		{address: "web2", route: "last@web2:22"},
		{address: "web", route: "last@web:22"},
		{address: "db", route: "last@db:2200"},
		{address: "me@db", args: "-p 1 -o Port=2", route: "me@db:1"},
		{address: "db", args: "-4Cp 23", route: "last@db:23"},
		{address: "inner", route: "ops@gate:2022,first@web1.example.com:22,last@inner:22"},
		{address: "inner", args: "-J none", route: "last@inner:22"},
		{address: "db", args: `-o 'User CORP\alice'`, route: `CORP\alice@db:2200`},
		{address: "staged", route: "final@stage.example.com:2201"},
		{address: "db", args: "-P blue", route: "tagged@db:2200"},
		{address: "probe-yes", route: "last@probe-yes:2202"},
		{address: "probe-no", route: "last@probe-no:22"},
		{address: "probe-$(true)", err: "would act on"},
		{address: "loop", err: "more than 8 hosts"},
		{address: "db", args: "-p", err: "-p needs a value"},
		{address: "db", args: "-p 65536", err: "65536"},
		{address: "db", args: "-p 0", err: "from 1 to 65535"},
		{address: "db", args: "-o StrictHostKeyChecking=noo", err: `cannot be "noo"`},
		{address: "db", args: "-o ProxyCommand=nc", err: "needs the system's ssh"},
	} {
		t.Run(c.address+" "+c.args, func(t *testing.T) {
			h, err := new(Dialer).plan(t.Context(), transport.Endpoint{Address: c.address, SSHArgs: "-F " + dir + "/config " + c.args})
			wantError(t, err, c.err)
			if err == nil && h.route() != c.route {
				t.Errorf("got %s, want %s", h.route(), c.route)
			}
		})
	}
}

func TestAFileThatOthersCanWriteIsLeftToOpenSSH(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/included", "Port 2200\n")
	write(t, dir+"/config", "Include "+dir+"/included\n")
	for mode, want := range map[os.FileMode]string{0o644: "", 0o664: "others may be able to write", 0o646: "others may be able to write"} {
		if err := os.Chmod(dir+"/included", mode); err != nil {
			t.Fatal(err)
		}
		_, err := new(Dialer).plan(t.Context(), transport.Endpoint{Address: "db", SSHArgs: "-F " + dir + "/config"})
		wantError(t, err, want)
	}
}
