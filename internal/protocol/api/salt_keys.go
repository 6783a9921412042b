package api

import (
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/link"
)

var saltSections = map[link.KeyState]string{
	link.Accepted: "minions",
	link.Pending:  "minions_pre",
	link.Rejected: "minions_rejected",
	link.Denied:   "minions_denied",
}

// SaltSection is Salt's name for the keys in a state.
func SaltSection(state link.KeyState) string {
	return saltSections[state]
}

// SaltKeys sorts keys into the sections that have any: each a list of ids, or with detail, a dict by id.
func SaltKeys(keys []Key, detail func(Key) string) *value.Dict {
	sections := value.NewDict(0)
	for _, state := range []link.KeyState{link.Accepted, link.Pending, link.Rejected, link.Denied} {
		byID := value.NewDict(0)
		for _, key := range keys {
			switch {
			case key.State != state:
			case detail == nil:
				byID.Set(key.ID, "")
			default: // an id can have several denied keys
				byID.Set(key.ID, strings.TrimSpace(byID.Text(key.ID)+" "+detail(key)))
			}
		}
		switch {
		case byID.Len() == 0:
		case detail == nil:
			sections.Set(SaltSection(state), value.NewList(byID.Keys()...))
		default:
			sections.Set(SaltSection(state), byID)
		}
	}
	return sections
}
