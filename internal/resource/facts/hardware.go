package facts

import (
	"cmp"
	"context"
	"runtime"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
)

func hardwareProbes() []probe {
	if runtime.GOOS != "linux" {
		return []probe{{"hardware", probeSysctl}}
	}
	return []probe{
		{"cpu", probeCPU}, {"memory", probeMemory}, {"dmi", probeDMI}, {"uptime", probeUptime},
		{"devices", probeDevices}, {"mounts", probeMounts}, {"lvm", probeLVM},
	}
}

func probeCPU(_ context.Context, h *host, f *findings) {
	var (
		described       []string
		flags           string
		sockets         = map[string]bool{}
		cpus            int64
		cores, siblings int64 = 1, 1
	)
	for line := range strings.Lines(h.cpuinfo()) {
		key, text, _ := strings.Cut(line, ":")
		text = strings.TrimSpace(text)
		switch strings.TrimSpace(key) {
		case "processor":
			cpus++
			fallthrough
		case "vendor_id", "model name", "Processor", "Vendor", "cpu":
			described = append(described, text)
		case "# processors": // s390
			cpus = number(text)
		case "physical id":
			sockets[text] = true
		case "cpu cores":
			cores = max(1, number(text))
		case "siblings":
			siblings = number(text)
		case "flags":
			flags = text
		}
	}
	f.set("processor", described)
	f.set("processor_count", cmp.Or(int64(len(sockets)), cpus))
	f.set("processor_cores", cores)
	f.set("processor_threads_per_core", max(1, (siblings+cores/2)/cores))
	f.set("processor_vcpus", cpus)
	f.set("processor_nproc", runtime.NumCPU())
	if flags != "" {
		f.set("flags", strings.Fields(flags))
	}
}

func probeMemory(_ context.Context, h *host, f *findings) {
	info := pairs(h.text("/proc/meminfo"), ":")
	if len(info) == 0 {
		return
	}
	mb := func(name string) int64 { return number(info[name]) / 1024 }
	total := mb("MemTotal")
	free := mb("MemFree")
	swap := mb("SwapTotal")
	swapFree := mb("SwapFree")
	spare := free + mb("Cached") + mb("Buffers")
	f.set("memtotal_mb", total)
	f.set("memfree_mb", free)
	f.set("swaptotal_mb", swap)
	f.set("swapfree_mb", swapFree)
	f.set("memory_mb", value.DictOf(
		"real", value.DictOf("total", total, "used", total-free, "free", free),
		"nocache", value.DictOf("free", spare, "used", total-spare),
		"swap", value.DictOf("total", swap, "free", swapFree, "used", swap-swapFree, "cached", mb("SwapCached")),
	))
}

func (h *host) dmi(name string) string { return h.text("/sys/devices/virtual/dmi/id/" + name) }

// formFactors names the chassis types of SMBIOS, from 0.
const formFactors = "Unknown,Other,Unknown,Desktop,Low Profile Desktop,Pizza Box,Mini Tower,Tower,Portable,Laptop,Notebook," +
	"Hand Held,Docking Station,All In One,Sub Notebook,Space-saving,Lunch Box,Main Server Chassis,Expansion Chassis," +
	"Sub Chassis,Bus Expansion Chassis,Peripheral Chassis,RAID Chassis,Rack Mount Chassis,Sealed-case PC,Multi-system," +
	"CompactPCI,AdvancedTCA,Blade,Blade Enclosure,Tablet,Convertible,Detachable,IoT Gateway,Embedded PC,Mini PC,Stick PC"

func probeDMI(_ context.Context, h *host, f *findings) {
	for name := range strings.FieldsSeq(`bios_date bios_vendor bios_version board_asset_tag board_name board_serial board_vendor board_version
		chassis_asset_tag chassis_serial chassis_vendor chassis_version product_name product_serial product_uuid product_version`) {
		f.set(name, cmp.Or(h.dmi(name), "NA"))
	}
	f.set("system_vendor", cmp.Or(h.dmi("sys_vendor"), "NA"))
	switch kind, names := h.dmi("chassis_type"), strings.Split(formFactors, ","); {
	case kind == "":
		f.set("form_factor", "NA")
	case uint64(number(kind)) < uint64(len(names)):
		f.set("form_factor", names[number(kind)])
	default:
		f.set("form_factor", "unknown ("+kind+")")
	}
}

func probeUptime(_ context.Context, h *host, f *findings) {
	if uptime := h.text("/proc/uptime"); uptime != "" {
		f.set("uptime_seconds", number(before(uptime, ".")))
	}
}

func probeLoad(ctx context.Context, h *host, f *findings) {
	text := h.text("/proc/loadavg")
	if h.system != "linux" {
		text = strings.Trim(h.output(ctx, "sysctl", "-n", "vm.loadavg"), "{ }")
	}
	load := value.NewDict(3)
	for i, name := range []string{"1m", "5m", "15m"} {
		if average, err := strconv.ParseFloat(field(text, i), 64); err == nil {
			load.Set(name, average)
		}
	}
	f.set("loadavg", load)
}

// probeSysctl gives the basics on macOS and FreeBSD.
func probeSysctl(ctx context.Context, h *host, f *findings) {
	args := []string{"-i", "hw.ncpu", "hw.model", "hw.memsize", "hw.physmem", "hw.physicalcpu", "kern.smp.cores", "machdep.cpu.brand_string"}
	sysctl := pairs(h.output(ctx, "sysctl", args...), ":")
	cpus := number(sysctl["hw.ncpu"])
	if cpus == 0 {
		return
	}
	f.set("memtotal_mb", number(cmp.Or(sysctl["hw.memsize"], sysctl["hw.physmem"]))>>20)
	f.set("processor_vcpus", cpus)
	f.set("processor_nproc", runtime.NumCPU())
	f.set("processor_cores", cmp.Or(number(sysctl["hw.physicalcpu"]), number(sysctl["kern.smp.cores"]), cpus))
	if h.system == "darwin" {
		f.set("processor", sysctl["machdep.cpu.brand_string"])
		f.set("model", sysctl["hw.model"])
		f.set("product_name", sysctl["hw.model"])
		return
	}
	f.set("processor", []string{sysctl["hw.model"]})
	f.set("processor_count", cpus)
}
