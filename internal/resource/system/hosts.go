package system

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// Hosts is a hosts file that is being edited. A line that no edit concerns stays as it is.
type Hosts struct {
	Lines []HostLine
	path  string
}

// HostLine is one line. Address is empty for a comment or a blank.
type HostLine struct {
	Address string
	Names   []string
	Comment string
	// Text is the line as it was read, and empty once it has been edited.
	Text string
}

// ReadHosts reads a hosts file. A missing one is empty.
func ReadHosts(path string) (*Hosts, error) {
	text, _, err := managed.ReadText(path)
	hosts := &Hosts{path: path}
	for _, line := range managed.Lines(text) {
		code, comment, _ := strings.Cut(line, "#")
		parsed := HostLine{Comment: strings.TrimSpace(comment), Text: line}
		if fields := strings.Fields(code); len(fields) > 0 {
			parsed.Address, parsed.Names = fields[0], fields[1:]
		}
		hosts.Lines = append(hosts.Lines, parsed)
	}
	return hosts, err
}

// Names returns all the names of an address.
func (h *Hosts) Names(address string) (names []string) {
	for _, line := range h.Lines {
		if line.Address == address {
			names = append(names, line.Names...)
		}
	}
	return names
}

// Addresses returns all the addresses of a name.
func (h *Hosts) Addresses(name string) (addresses []string) {
	for _, line := range h.Lines {
		if slices.Contains(line.Names, name) && !slices.Contains(addresses, line.Address) {
			addresses = append(addresses, line.Address)
		}
	}
	return addresses
}

// first returns an address's first line, which it adds if there is none.
func (h *Hosts) first(address string) *HostLine {
	at := slices.IndexFunc(h.Lines, func(line HostLine) bool { return line.Address == address })
	if at < 0 {
		at = len(h.Lines)
		h.Lines = append(h.Lines, HostLine{Address: address})
	}
	return &h.Lines[at]
}

// Add gives an address one more name.
func (h *Hosts) Add(address, name string) {
	line := h.first(address)
	line.Names = append(line.Names, name)
	line.Text = ""
}

// Remove takes a name from an address.
func (h *Hosts) Remove(address, name string) {
	for i := range h.Lines {
		if line := &h.Lines[i]; line.Address == address && slices.Contains(line.Names, name) {
			line.Names = slices.DeleteFunc(line.Names, func(other string) bool { return other == name })
			line.Text = ""
		}
	}
}

// Annotate gives an address a comment, and reports whether it had another.
func (h *Hosts) Annotate(address, comment string) bool {
	line := h.first(address)
	if line.Comment == comment {
		return false
	}
	line.Comment, line.Text = comment, ""
	return true
}

// Save writes the file, unless this is a dry run.
func (h *Hosts) Save(ctx context.Context, host resource.Host) error {
	var lines []string
	for _, line := range h.Lines {
		if line.Text != "" || line.Address == "" {
			lines = append(lines, line.Text)
			continue
		}
		if len(line.Names) == 0 {
			continue
		}
		text := line.Address + "\t\t" + strings.Join(line.Names, " ")
		if line.Comment != "" {
			text += "\t\t# " + line.Comment
		}
		if strings.ContainsAny(text, "\r\n") {
			return fmt.Errorf("a line break in %q would begin another line of %s: remove it", text, h.path)
		}
		lines = append(lines, text)
	}
	return managed.WriteText(ctx, host, h.path, managed.JoinLines(lines))
}
