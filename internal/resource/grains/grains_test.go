package grains

import (
	"net/netip"
	"os"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/resource/facts"
)

func TestSystems(t *testing.T) {
	for given, want := range map[string]string{
		"Debian|debian|Debian GNU/Linux|12|bookworm|": "Debian|Debian|12|[12]|12|bookworm|Debian-12|amd64",
		"Debian|ubuntu|Ubuntu|22.04|jammy|":           "Ubuntu|Debian|22.04|[22, 4]|22|jammy|Ubuntu-22.04|amd64",
		"RedHat|rocky|Rocky Linux|9.3||9 (Blue Onyx)": "Rocky|RedHat|9.3|[9, 3]|9|Blue Onyx|Rocky Linux-9|x86_64",
		"RedHat|centos|CentOS Stream|9||9":            "CentOS Stream|RedHat|9|[9]|9||CentOS Stream-9|x86_64",
		"Suse|opensuse-leap|openSUSE Leap|15.5||":     "SUSE|Suse|15.5|[15, 5]|15||Leap-15|x86_64",
		"Archlinux|arch|Arch Linux|||":                "Arch|Arch||[]|None||Arch Linux|x86_64",
		"Unheard Linux|unheard|Unheard Linux|1.rc2||": "Unheard|Unheard|1.rc2|[1, 'rc2']|1||Unheard Linux-1|x86_64",
	} {
		f := strings.Split(given, "|")
		g := system(value.DictOf("ansible_os_family", f[0], "ansible_machine", "x86_64", "ansible_distribution_version", "NA"),
			map[string]string{"ID": f[1], "NAME": f[2], "VERSION_ID": f[3], "VERSION_CODENAME": f[4], "VERSION": f[5]})
		var got []string
		for name := range strings.FieldsSeq("os os_family osrelease osrelease_info osmajorrelease oscodename osfinger osarch") {
			got = append(got, value.Str(g.Get(name)))
		}
		if strings.Join(got, "|") != want {
			t.Errorf("got %s, want %s", strings.Join(got, "|"), want)
		}
	}
}

func TestShapes(t *testing.T) {
	at := func(text string) facts.Address { return facts.Address{Prefix: netip.MustParsePrefix(text)} }
	addressed := network([]facts.Interface{{Name: "eth0", MAC: "aa", Addresses: []facts.Address{at("::2/64"), at("10.0.0.10/8"), at("10.0.0.9/8")}}})
	guest := func(kind, role string) any {
		return virtual(value.DictOf("ansible_virtualization_type", kind, "ansible_virtualization_role", role))
	}
	for _, c := range []struct {
		got  any
		want string
	}{
		{addressed.Get("ipv4"), `['10.0.0.9', '10.0.0.10']`},
		{addressed.Get("ip_interfaces"), `{'eth0': ['10.0.0.10', '10.0.0.9', '::2']}`},
		{guest("kvm", "host"), `{'virtual': 'physical'}`},
		{guest("docker", "guest"), `{'virtual': 'container', 'virtual_subtype': 'Docker'}`},
		{fullName("web1", "localhost.localdomain"), `'web1'`},
		{fullName("web1", "web1.example.com"), `'web1.example.com'`},
		{cpuModel(value.NewList("0", "1")), `'Unknown'`},
		{localeInfo("en_US.utf8@euro").Get("defaultencoding"), `'UTF-8'`},
		{localeInfo("C").Get("defaultlanguage"), `None`},
		{resolver(value.DictOf("nameservers", []string{"::1", "192.0.2.1"}, "options", value.DictOf("ndots", "2", "rotate", true))).Get("dns"),
			`{'nameservers': ['::1', '192.0.2.1'], 'ip4_nameservers': ['192.0.2.1'], 'ip6_nameservers': ['::1'], 'sortlist': [], 'domain': '', 'search': [], 'options': ['ndots:2', 'rotate']}`},
	} {
		if got := value.Repr(c.got); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestCollectDescribesThisHost(t *testing.T) {
	all := Collect(t.Context())
	for name := range strings.FieldsSeq("os os_family kernel kernelrelease cpuarch num_cpus mem_total host fqdn ipv4 virtual init shell saltversion") {
		if !value.Truthy(all.Get(name)) {
			t.Errorf("%s is %s", name, value.Repr(all.Get(name)))
		}
	}
	if name, _ := os.Hostname(); all.Text("nodename") != name {
		t.Errorf("nodename is %q, want %q", all.Text("nodename"), name)
	}
}

func BenchmarkCollect(b *testing.B) {
	for b.Loop() {
		Collect(b.Context())
	}
}
