package link

import (
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/wire"
)

// IndexAsk asks how an environment of file_roots stands now. An IndexHead comes back, on one line.
// Unless its digest is Have, the list of Indexed follows, sorted by name.
type IndexAsk struct {
	Env  string `json:"env,omitempty"`
	Have string `json:"have,omitempty"`
}

// IndexHead is what a run of states needs to know before it reads any file.
type IndexHead struct {
	// Digest is the SHA-256 of the list as it is sent.
	Digest       string   `json:"digest"`
	Environments []string `json:"environments"`
	// Settings are those of the server that states go by.
	Settings *value.Dict `json:"settings,omitempty"`
}

// Indexed is an entry of an index.
type Indexed struct {
	wire.File
	// SHA256 is empty for a file that is larger than MaxIndexed, or could not be read. Ask for its Digest.
	SHA256 string `json:"sha256,omitempty"`
	// Modified, in nanoseconds since 1970, is set for such a file instead.
	Modified int64 `json:"modified,omitempty"`
	// Unlisted marks a folder whose content is not in the index.
	Unlisted bool `json:"unlisted,omitempty"`
}

// HasContent reports whether the entry is a regular file, or a link to one.
func (i *Indexed) HasContent() bool { return i.SHA256 != "" || i.Modified != 0 }

// BundleAsk asks for several small files at once. Each comes back as its length, in four bytes, and its content.
// One that can no longer be read, or has outgrown MaxIndexed, comes back empty.
type BundleAsk struct {
	Env   string   `json:"env,omitempty"`
	Paths []string `json:"paths"`
}

const (
	// MaxIndexed is the size of the largest file that is hashed before a host asks for it, and that a bundle holds.
	MaxIndexed = 1 << 20
	// MaxBundle is how many files a bundle may have.
	MaxBundle = 500
)
