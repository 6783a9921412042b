package fileargs

import (
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// Diff is the diff of a file's properties.
type Diff struct {
	Before *value.Dict `json:"before,omitempty"`
	After  *value.Dict `json:"after,omitempty"`
}

// Note records that a property goes from one value to another.
func (d *Diff) Note(key string, before, after any) {
	if d.Before == nil {
		d.Before, d.After = value.NewDict(4), value.NewDict(4)
	}
	d.Before.Set(key, value.From(before))
	d.After.Set(key, value.From(after))
}

// NoteAttributes records those changes that the arguments asked for, as Ansible spells them.
func (d *Diff) NoteAttributes(asked Attributes, changes ...resource.Change) {
	for _, c := range changes {
		switch c.Property {
		case managed.OwnerProperty:
			d.Note("owner", c.Old, c.New)
		case managed.GroupProperty:
			d.Note("group", c.Old, c.New)
		case managed.ModeProperty:
			if asked.Mode != nil { // Ansible does not show the bits that a chown drops
				d.Note("mode", managed.Octal(c.Old.(uint32)), managed.Octal(c.New.(uint32)))
			}
		case managed.LabelProperty:
			d.Note("secontext", managed.LabelParts(c.Old.(string)), managed.LabelParts(c.New.(string)))
		case managed.FlagsProperty:
			d.Note("attributes", c.Old, *asked.Flags)
		}
	}
}

// NoteLinkMode records the mode that was requested for a link itself. Ansible shows it in the diff,
// although a link's mode cannot be changed.
func (d *Diff) NoteLinkMode(asked Attributes, now uint32) {
	if asked.Mode == nil {
		return
	}
	mode, err := managed.ParseMode(asked.Mode, now, false)
	if err == nil && mode != now {
		d.Note("mode", managed.Octal(now), managed.Octal(mode))
	}
}
