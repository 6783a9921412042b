package grains

import (
	"crypto/sha256"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/process"
)

// ServerID is the number that Salt derives from an id. Replication in MySQL depends on it staying the same.
func ServerID(id string) int64 {
	sum := sha256.Sum256([]byte(id))
	return int64(binary.BigEndian.Uint32(sum[len(sum)-4:]) % (1 << 31))
}

// disks leaves out virtual devices, such as loop0.
func disks() *value.Dict {
	var all, solid []string
	devices, _ := filepath.Glob("/sys/block/*") // the pattern is valid
	for _, device := range devices {
		rotates, err := os.ReadFile(device + "/queue/rotational")
		if target, _ := os.Readlink(device); err != nil || strings.Contains(target, "/virtual/") {
			continue
		}
		all = append(all, filepath.Base(device))
		if strings.TrimSpace(string(rotates)) == "0" {
			solid = append(solid, filepath.Base(device))
		}
	}
	return value.DictOf("disks", all, "ssds", solid)
}

// python describes the interpreter that SaltVersion ships with, since formulas choose between python- and python3- packages
// by its version. The executable is the host's own, if it has one.
func python() *value.Dict {
	g := value.DictOf("pythonversion", value.NewList(int64(3), int64(10), int64(11), "final", int64(0)))
	if path, err := process.Inherit(nil).LookPath("python3"); err == nil {
		g.Set("pythonexecutable", path)
	}
	return g
}
