package facts

import (
	"fmt"
	"slices"
	"strings"
)

// subset is a name in gather_subset.
type subset struct {
	name    string
	minimal bool   // gathered unless excluded
	aliases string // each asks for the whole subset
	needs   string // other subsets, which come with it even if excluded
	probes  []probe
}

func subsets() []subset {
	return []subset{
		{"platform", true, "system kernel kernel_version machine python_version architecture machine_id", "",
			[]probe{{"platform", probePlatform}, {"fqdn", probeFQDN}, {"python version", probePythonVersion}}},
		{"distribution", true, "distribution_version distribution_release distribution_major_version os_family", "",
			[]probe{{"distribution", probeDistribution}}},
		{"apparmor", true, "", "", []probe{{"apparmor", probeAppArmor}}},
		{"caps", true, "system_capabilities system_capabilities_enforced", "", []probe{{"capabilities", probeCapabilities}}},
		{"cmdline", true, "", "", []probe{{"cmdline", probeCmdline}}},
		{"date_time", true, "", "", []probe{{"date_time", probeDateTime}}},
		{"dns", true, "", "", []probe{{"dns", probeDNS}}},
		{"env", true, "", "", []probe{{"env", probeEnv}}},
		{"fips", true, "", "", []probe{{"fips", probeFIPS}}},
		{"local", true, "", "", []probe{{"local", probeLocal}}},
		{"lsb", true, "", "", []probe{{"lsb", probeLSB}}},
		{"pkg_mgr", true, "", "distribution", []probe{{"pkg_mgr", probePackageManager}}},
		{"python", true, "", "", []probe{{"python", probePython}}},
		{"selinux", true, "", "", []probe{{"selinux", probeSELinux}}},
		{"service_mgr", true, "", "platform distribution", []probe{{"service_mgr", probeServiceManager}}},
		{"ssh_pub_keys", true,
			"ssh_host_pub_keys ssh_host_key_dsa_public ssh_host_key_rsa_public ssh_host_key_ecdsa_public ssh_host_key_ed25519_public", "",
			[]probe{{"ssh host keys", probeHostKeys}}},
		{"user", true, "user_id user_uid user_gid user_gecos user_dir user_shell real_user_id effective_user_id effective_group_ids", "",
			[]probe{{"user", probeUser}}},
		{"hardware", false, "processor processor_cores processor_count mounts devices", "platform", hardwareProbes()},
		{"network", false, "interfaces default_ipv4 default_ipv6 all_ipv4_addresses all_ipv6_addresses", "platform distribution",
			[]probe{{"network", probeNetwork}}},
		{"virtual", false, "virtualization_type virtualization_role virtualization_tech_guest virtualization_tech_host", "",
			[]probe{{"virtual", probeVirtual}}},
		{"chroot", false, "is_chroot", "", []probe{{"chroot", probeChroot}}},
		{"systemd", false, "", "", []probe{{"systemd", probeSystemd}}},
		{"loadavg", false, "", "", []probe{{"loadavg", probeLoad}}},
		{"iscsi", false, "", "", []probe{{"iscsi", probeISCSI}}},
		{"nvme", false, "", "", []probe{{"nvme", probeNVMe}}},
		{"fibre_channel_wwn", false, "", "", []probe{{"fibre channel", probeFibreChannel}}},
		{"facter", false, "", "", []probe{{"facter", externalProbe("facter", "--json")}}},
		{"ohai", false, "", "", []probe{{"ohai", externalProbe("ohai")}}},
	}
}

func (s subset) names() []string { return append(strings.Fields(s.aliases), s.name) }

// request is a parsed gather_subset.
type request struct {
	named, excluded map[string]bool
}

// wants follows Ansible: a name given outright beats any exclusion, and "all"
// stands for aliases too, so that "all,!mounts" still has the hardware.
func (r request) wants(s subset) bool {
	return slices.ContainsFunc(s.names(), func(name string) bool {
		isMinimal := s.minimal && name == s.name
		switch {
		case r.named[name]:
			return true
		case r.excluded[name] || r.excluded[s.name]:
			return false
		case isMinimal:
			return !r.excluded["min"]
		}
		return r.named["all"] && !r.excluded["all"]
	})
}

func chooseProbes(terms []string) ([]probe, error) {
	table := subsets()
	known := []string{"all", "min"}
	for _, s := range table {
		known = append(known, s.names()...)
	}
	r := request{map[string]bool{}, map[string]bool{}}
	for _, term := range terms {
		switch name, isExcluded := strings.CutPrefix(strings.TrimSpace(term), "!"); {
		case isExcluded:
			r.excluded[name] = true
		case slices.Contains(known, name):
			r.named[name] = true
		default:
			slices.Sort(known)
			return nil, fmt.Errorf("Bad subset '%s': gather_subset takes %s", term, strings.Join(known, ", "))
		}
	}
	chosen := map[string]bool{}
	for _, s := range table {
		if r.wants(s) {
			for _, name := range append(strings.Fields(s.needs), s.name) {
				chosen[name] = true
			}
		}
	}
	var probes []probe
	for _, s := range table {
		if chosen[s.name] {
			probes = append(probes, s.probes...)
		}
	}
	return probes, nil
}
