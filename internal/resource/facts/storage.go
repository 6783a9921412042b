package facts

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"example.com/drover/internal/lang/value"
)

// deviceLinks holds the other names of block devices, by kernel name.
type deviceLinks struct {
	IDs     map[string][]string `json:"ids"`
	UUIDs   map[string][]string `json:"uuids"`
	Labels  map[string][]string `json:"labels"`
	Masters map[string][]string `json:"masters"`
}

func (l deviceLinks) of(name string) *value.Dict {
	return value.DictOf("ids", l.IDs[name], "uuids", l.UUIDs[name], "labels", l.Labels[name], "masters", l.Masters[name])
}

func (h *host) linksIn(dir string) map[string][]string {
	links := map[string][]string{}
	for _, name := range h.list(dir) {
		target := h.linkName(dir + "/" + name)
		links[target] = append(links[target], name)
	}
	return links
}

func probeDevices(_ context.Context, h *host, f *findings) {
	disks := h.list("/sys/block")
	links := deviceLinks{h.linksIn("/dev/disk/by-id"), h.linksIn("/dev/disk/by-uuid"), h.linksIn("/dev/disk/by-label"), map[string][]string{}}
	for _, disk := range disks {
		for _, part := range h.list("/sys/block/" + disk + "/slaves") {
			links.Masters[part] = append(links.Masters[part], disk)
		}
	}
	devices := value.NewDict(len(disks))
	for _, disk := range disks {
		devices.Set(disk, h.disk(disk, links))
	}
	f.set("devices", devices)
	f.set("device_links", links)
}

// sysfsSector is the unit of sizes in /sys, whatever a disk's own sectors are.
const sysfsSector = 512

func (h *host) disk(name string, links deviceLinks) *value.Dict {
	dir := "/sys/block/" + name
	d := value.DictOf("virtual", 1, "links", links.of(name))
	for _, key := range []string{"vendor", "model", "sas_address", "sas_device_handle"} {
		d.Set(key, h.textOrNil(dir+"/device/"+key))
	}
	if serial := h.text(dir + "/device/serial"); serial != "" {
		d.Set("serial", serial)
	}
	sectorSize := cmp.Or(number(h.text(dir+"/queue/logical_block_size")), sysfsSector)
	partitions := value.NewDict(0)
	for _, entry := range h.list(dir) {
		if strings.HasPrefix(entry, name) {
			partitions.Set(entry, h.partition(dir, entry, sectorSize, links))
		}
	}
	_, scheduler, _ := strings.Cut(h.text(dir+"/queue/scheduler"), "[")
	size := number(h.text(dir+"/size")) * sysfsSector
	d.Update(value.DictOf(
		"removable", h.textOrNil(dir+"/removable"), "support_discard", h.textOrNil(dir+"/queue/discard_granularity"),
		"partitions", partitions, "rotational", h.textOrNil(dir+"/queue/rotational"), "scheduler_mode", before(scheduler, "]"),
		"sectorsize", fmt.Sprint(sectorSize), "sectors", size/sectorSize, "size", humanSize(size), "host", "", "holders", h.holders(dir),
	))
	for _, id := range links.IDs[name] {
		if wwn, ok := strings.CutPrefix(id, "wwn-"); ok {
			d.Set("wwn", wwn)
		}
	}
	return d
}

func (h *host) partition(diskDir, name string, sectorSize int64, links deviceLinks) *value.Dict {
	dir := diskDir + "/" + name
	size := number(h.text(dir+"/size")) * sysfsSector
	var uuid any
	if uuids := links.UUIDs[name]; uuids != nil {
		uuid = uuids[0]
	}
	return value.DictOf("links", links.of(name), "start", h.text(dir+"/start"), "sectorsize", sectorSize,
		"sectors", size/sectorSize, "size", humanSize(size), "uuid", uuid, "holders", h.holders(dir))
}

func (h *host) holders(dir string) []string {
	names := h.list(dir + "/holders")
	for i, name := range names {
		names[i] = cmp.Or(h.text(dir+"/holders/"+name+"/dm/name"), name)
	}
	return names
}

func humanSize(bytes int64) string {
	size, units := float64(bytes), []string{"Bytes", "KB", "MB", "GB", "TB", "PB", "EB"}
	for size >= 1024 {
		size /= 1024
		units = units[1:]
	}
	return fmt.Sprintf("%.2f %s", size, units[0])
}

// probeLVM asks LVM's own program, once: the sizes are not in /sys.
func probeLVM(ctx context.Context, h *host, f *findings) {
	if os.Geteuid() != 0 || h.program("lvm") == "" {
		f.set("lvm", "N/A")
		return
	}
	f.set("lvm", parseLVM(h.output(ctx, "lvm", "fullreport", "--reportformat", "json", "--units", "g", "--nosuffix")))
	if ctx.Err() != nil {
		f.warnf("lvm: %v", context.Cause(ctx))
	}
}

func parseLVM(text string) *value.Dict {
	doc, _ := value.ParseJSON(text)
	lvs := value.NewDict(0)
	vgs := value.NewDict(0)
	pvs := value.NewDict(0)
	for _, report := range dictsIn(doc, "report") {
		group := ""
		for _, vg := range dictsIn(report, "vg") {
			group = vg.Text("vg_name")
			vgs.Set(group, value.DictOf(
				"size_g", vg.Text("vg_size"), "free_g", vg.Text("vg_free"),
				"num_lvs", vg.Text("lv_count"), "num_pvs", vg.Text("pv_count"),
			))
		}
		for _, lv := range dictsIn(report, "lv") {
			if name := lv.Text("lv_name"); !strings.HasPrefix(name, "[") { // brackets mark LVM's own volumes
				lvs.Set(name, value.DictOf("size_g", lv.Text("lv_size"), "vg", group))
			}
		}
		for _, pv := range dictsIn(report, "pv") {
			pvs.Set(pv.Text("pv_name"), value.DictOf("size_g", pv.Text("pv_size"), "free_g", pv.Text("pv_free"), "vg", group))
		}
	}
	return value.DictOf("lvs", lvs, "vgs", vgs, "pvs", pvs)
}

func dictsIn(v any, key string) (dicts []*value.Dict) {
	parent, _ := v.(*value.Dict)
	items, _ := value.Items(parent.Get(key))
	for _, item := range items {
		if dict, ok := item.(*value.Dict); ok {
			dicts = append(dicts, dict)
		}
	}
	return dicts
}

func probeISCSI(_ context.Context, h *host, f *findings) {
	f.set("iscsi_iqn", pairs(h.text("/etc/iscsi/initiatorname.iscsi"), "=")["InitiatorName"])
}

func probeNVMe(_ context.Context, h *host, f *findings) {
	f.set("hostnqn", before(h.text("/etc/nvme/hostnqn"), "\n"))
}

func probeFibreChannel(_ context.Context, h *host, f *findings) {
	ports := h.list("/sys/class/fc_host")
	for i, port := range ports {
		ports[i] = strings.TrimPrefix(h.text("/sys/class/fc_host/"+port+"/port_name"), "0x")
	}
	f.set("fibre_channel_wwn", ports)
}
