package facts

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

type mount struct {
	Mount   string `json:"mount"`
	Device  string `json:"device"`
	Type    string `json:"fstype"`
	Options string `json:"options"`
	Dump    int64  `json:"dump"`
	PassNo  int64  `json:"passno"`
	UUID    string `json:"uuid"`
	Note    string `json:"note,omitempty"`
}

type usage struct {
	SizeTotal      uint64 `json:"size_total"`
	SizeAvailable  uint64 `json:"size_available"`
	BlockSize      uint64 `json:"block_size"`
	BlockTotal     uint64 `json:"block_total"`
	BlockAvailable uint64 `json:"block_available"`
	BlockUsed      uint64 `json:"block_used"`
	InodeTotal     uint64 `json:"inode_total"`
	InodeAvailable uint64 `json:"inode_available"`
	InodeUsed      uint64 `json:"inode_used"`
}

type measuredMount struct {
	mount
	usage
}

func probeMounts(ctx context.Context, h *host, f *findings) {
	measureMounts(ctx, h.mounts(), f, measure)
}

// measureMounts lists a mount that does not answer without its sizes.
func measureMounts(ctx context.Context, mounts []mount, f *findings, measure func(mount) *usage) {
	listed := make([]any, len(mounts))
	for i, u := range concurrently(ctx, mounts, measure) {
		m := mounts[i]
		if u == nil && ctx.Err() != nil {
			m.Note = "Could not get extra information due to timeout"
			f.warnf("the mounts probe timed out on %s (%s), so its sizes are missing", m.Mount, m.Device)
		}
		listed[i] = m
		if u != nil {
			listed[i] = measuredMount{m, *u}
		}
	}
	f.set("mounts", listed)
}

func measure(m mount) *usage {
	var s unix.Statfs_t
	if unix.Statfs(m.Mount, &s) != nil {
		return nil
	}
	unit := fragmentSize(&s)
	available := unsigned(s.Bavail)
	freeInodes := unsigned(s.Ffree)
	return &usage{
		SizeTotal: unit * s.Blocks, SizeAvailable: unit * available,
		BlockSize: unsigned(s.Bsize), BlockTotal: s.Blocks, BlockAvailable: available, BlockUsed: s.Blocks - available,
		InodeTotal: s.Files, InodeAvailable: freeInodes, InodeUsed: s.Files - freeInodes,
	}
}

// unsigned evens out fields whose type differs from system to system.
func unsigned[T ~int32 | ~uint32 | ~int64 | ~uint64](n T) uint64 { return uint64(max(0, n)) }

// mounts returns the file systems that are on a device or a server.
func (h *host) mounts() (mounts []mount) {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	isBind := map[string]bool{}
	for line := range strings.Lines(h.text("/proc/self/mountinfo")) {
		isBind[field(line, 4)] = field(line, 3) != "/"
	}
	uuids := h.linksIn("/dev/disk/by-uuid")
	for line := range strings.Lines(h.text("/proc/self/mounts")) {
		words := strings.Fields(line)
		if len(words) < 6 {
			continue
		}
		m := mount{
			Device: unescape(words[0]), Mount: unescape(words[1]), Type: words[2], Options: unescape(words[3]),
			Dump: number(words[4]), PassNo: number(words[5]), UUID: "N/A",
		}
		if m.Type == "none" || !strings.ContainsAny(m.Device[:1], `/\`) && !strings.Contains(m.Device, ":/") {
			continue
		}
		if isBind[words[1]] && !slices.Contains(strings.Split(m.Options, ","), "bind") {
			m.Options += ",bind"
		}
		if strings.HasPrefix(m.Device, "/dev/") {
			if found := uuids[cmp.Or(h.linkName(m.Device), filepath.Base(m.Device))]; found != nil {
				m.UUID = found[0]
			}
		}
		mounts = append(mounts, m)
	}
	return mounts
}
