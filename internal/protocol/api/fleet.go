package api

import (
	"sort"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
)

// Presence is how a host stands with the server.
type Presence string

// The values of Presence.
const (
	Pending   Presence = "pending"
	Connected Presence = "connected"
	Lost      Presence = "lost"
)

// Host is an agent that is accepted, or waits to be.
type Host struct {
	ID          string    `json:"id"`
	State       Presence  `json:"state"`
	Address     string    `json:"address,omitempty"`
	LastContact time.Time `json:"last_contact,omitzero"`
	Version     string    `json:"version,omitempty"`
	PID         int       `json:"pid,omitempty"` // of the agent, while it is connected
	// These are sent on request.
	Groups    []string    `json:"groups,omitempty"`
	Grains    *value.Dict `json:"grains,omitempty"`
	Functions []string    `json:"functions,omitempty"`
}

// Drift is how a host differs from a scheduled playbook.
type Drift struct {
	Host     string `json:"host"`
	Playbook string `json:"playbook"`
	// Tasks are those that would change it, or that failed. Since is when they first did.
	Tasks []string  `json:"tasks"`
	Since time.Time `json:"since"`
}

// HostQuery chooses hosts, and what is said of them.
type HostQuery struct {
	// Target is every host, pending ones too, if it has no expression.
	job.Target
	// Others are the names of hosts without an agent, to be matched as well.
	Others    []string `json:"others,omitempty"`
	Groups    bool     `json:"groups,omitempty"`
	Grains    bool     `json:"grains,omitempty"`
	Functions bool     `json:"functions,omitempty"`
	Page
}

// Page chooses part of a list that is sorted by id: all of it if Limit is 0.
type Page struct {
	After string `json:"after,omitempty"`
	Limit int    `json:"limit,omitempty"`
}

// PageOf returns a page, which never parts the items of one id, and the After of the next if there is one.
func PageOf[T any](all []T, page Page, id func(T) string) (items []T, next string) {
	items = all[sort.Search(len(all), func(i int) bool { return id(all[i]) > page.After }):]
	if page.Limit <= 0 || len(items) <= page.Limit {
		return items, ""
	}
	next = id(items[page.Limit-1])
	if end := sort.Search(len(items), func(i int) bool { return id(items[i]) > next }); end < len(items) {
		return items[:end], next
	}
	return items, ""
}

// Hosts answers a HostQuery. Each list is sorted.
type Hosts struct {
	Hosts []Host `json:"hosts"`
	// Others are those of the query's that match.
	Others []string `json:"others,omitempty"`
	// Missing and Undecided are as in a job.
	Missing   []string `json:"missing,omitempty"`
	Undecided []string `json:"undecided,omitempty"`
	// Total counts the hosts of all pages. Next, unless this is the last, is the After of the next.
	Total int    `json:"total"`
	Next  string `json:"next,omitempty"`
}

// Key is an agent's key. An id has one, and may have denied ones beside it.
type Key struct {
	ID          string        `json:"id"`
	State       link.KeyState `json:"state"`
	Fingerprint string        `json:"fingerprint"`
	Public      string        `json:"public,omitempty"`
	Address     string        `json:"address,omitempty"` // where it first came from
	Since       time.Time     `json:"since"`
}

// KeyAction is a decision about keys.
type KeyAction string

// The actions.
const (
	Accept KeyAction = "accept"
	Reject KeyAction = "reject"
	Delete KeyAction = "delete"
)

// KeyChange names each key by its id and fingerprint, so that a decision is
// about the very key that was looked at.
type KeyChange struct {
	Action KeyAction `json:"action"`
	Keys   []Key     `json:"keys"`
}
