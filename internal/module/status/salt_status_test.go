package status

import (
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/moduletest"
)

func TestKernelFiles(t *testing.T) {
	for _, c := range []struct {
		got  any
		want string
	}{
		{loadavg("0.50 1.00 2.25 1/200 99\n"), `{'1-min': 0.5, '5-min': 1.0, '15-min': 2.25}`},
		{meminfo("MemTotal:  16 kB\nHugePages_Total:   0\n"), `{'MemTotal': {'value': '16', 'unit': 'kB'}, 'HugePages_Total': {'value': '0'}}`},
		{vmstats("pgfault 12\n"), `{'pgfault': 12}`},
		{cpuinfo("processor\t: 0\n\nprocessor\t: 1\nflags\t: a b\n"), `{'processor': '1', 'flags': ['a', 'b']}`},
		{cpuCount("cpu  1\ncpu0 1\ncpu1 1\nctxt 5\n"), `2`},
		{netdev("Inter-| Receive\n  eth0:10 2\n"), `{'eth0': {'rx_bytes': 10, 'rx_packets': 2, 'iface': 'eth0'}}`},
		{describeUptime(time.Unix(100000, 0), 93900), `{'seconds': 93900, 'since_iso': '1970-01-01T01:41:40.000000', 'since_t': 6100, 'days': 1, 'time': '2:5'}`},
	} {
		if got := value.Repr(value.From(c.got)); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestDisks(t *testing.T) {
	dir := t.TempDir()
	const df = `#!/bin/sh
echo 'Filesystem 1024-blocks Used Available Capacity Mounted on'
echo '/dev/sda1   100  40  60  40% /'
[ "$1" = -Pkl ] || [ -n "$2" ] || echo '//nas/a share  8  -  -  - /mnt/a b'
exit 1
`
	if err := os.WriteFile(dir+"/df", []byte(df), 0o700); err != nil {
		t.Fatal(err)
	}
	moduletest.Steps(t, statusFunctions(), module.Call{Env: []string{"PATH=" + dir}}, []moduletest.Step{
		{"disk.usage|l", `{'/': {'filesystem': '/dev/sda1', '1K-blocks': '100', 'used': '40', 'available': '60', 'capacity': '40%'}}`},
		{"disk.usage|-x", `failed: Invalid flag`},
		{"disk.inodeusage", `{'/': {'filesystem': '/dev/sda1', 'inodes': '100', 'used': '40', 'free': '60', 'use': '40%'}, ` +
			`'/mnt/a b': {'filesystem': '//nas/a share', 'inodes': '8', 'used': '-', 'free': '-', 'use': '-'}}`},
		{"disk.percent", `{'/': '40%', '/mnt/a b': '-'}`},
		{"disk.percent|/", `'40%'`},
		{"disk.percent|/nosuch", `failed: not a mount point`},
		{"status.diskusage|/tmp", `{'/tmp': {'available': 61440, 'total': 102400}}`},
	})
}

func TestThisHostsStatus(t *testing.T) {
	run := func(words ...string) *value.Dict {
		return moduletest.Function(t, statusFunctions(), &module.Call{}, words...)
	}
	if runtime.GOOS != "linux" {
		moduletest.Expect(t, run("status.uptime"), "failed", true)
		return
	}
	if found := run("status.pid", `status\.test`); !slices.Contains(strings.Split(found.Text("return"), "\n"), strconv.Itoa(os.Getpid())) {
		t.Errorf("this process is not in %s", value.Repr(found))
	}
	for name, key := range map[string]string{"status.uptime": "seconds", "status.meminfo": "MemTotal", "status.loadavg": "15-min", "status.netdev": "lo"} {
		if result := run(name); !result.Dict("return").Has(key) {
			t.Errorf("%s lacks %s: %s", name, key, value.Repr(result))
		}
	}
}
