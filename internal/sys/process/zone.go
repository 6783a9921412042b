package process

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Zone returns the time zone of a program that is started now with this environment.
// time.Local is the one that this process started with.
func (e Environment) Zone() *time.Location {
	name, isSet := e.Lookup("TZ")
	name = strings.TrimPrefix(name, ":")
	if !isSet {
		name = "/etc/localtime"
	}
	var zone *time.Location
	var err error
	if filepath.IsAbs(name) {
		data, _ := os.ReadFile(name) // no data is an error
		zone, err = time.LoadLocationFromTZData("Local", data)
	} else {
		zone, err = time.LoadLocation(name)
		if err != nil {
			zone, err = time.LoadLocationFromTZData(name, zoneFileFor(name))
		}
	}
	if err != nil {
		return time.UTC
	}
	return zone
}

// zoneFileFor returns a zone file (RFC 8536) that has only a rule, such as "JST-9". Go reads rules nowhere else.
func zoneFileFor(rule string) []byte {
	const counts = "\x00\x00\x00\x01" + "\x00\x00\x00\x04" // of types, and of bytes in their names
	section := "TZif2" + strings.Repeat("\x00", 15+4*4) + counts + "\x00\x00\x00\x00\x00\x00" + "UTC\x00"
	return []byte(section + section + "\n" + rule + "\n")
}
