package server

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/sys/statefile"
)

const (
	portsFormat = 1
	// maxAdvertised keeps a join token short on a machine with many interfaces.
	maxAdvertised = 4
)

// ports are those that the system chose for a port of 0. They are used again
// after a restart, since agents and clients have learnt them.
type ports struct {
	Agents int `json:"agents,omitempty"`
	API    int `json:"api,omitempty"`
	Web    int `json:"web,omitempty"`
}

func (s *Server) portsFile() string { return filepath.Join(s.privateDir(), "ports.json") }

// listenAtLastPort calls listen, which returns the address that it bound. For a port of 0 it first tries the port
// of the last start, and then any. It probes no port first, since that might be taken a moment later.
func (s *Server) listenAtLastPort(address string, field func(*ports) *int, listen func(address string) (string, error)) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil || port != "0" {
		_, err := listen(address)
		return err
	}
	var last ports
	if _, err := statefile.Load(s.portsFile(), portsFormat, &last); err != nil {
		return err
	}
	got, err := listen(net.JoinHostPort(host, strconv.Itoa(*field(&last))))
	if err != nil {
		got, err = listen(address)
	}
	if err != nil || portOf(got) == *field(&last) {
		return err
	}
	*field(&last) = portOf(got)
	return statefile.Save(s.portsFile(), portsFormat, last)
}

// bind returns a listener that is closed with the server, even if it is not yet being served.
func (s *Server) bind(address string, field func(*ports) *int) (listener net.Listener, err error) {
	err = s.listenAtLastPort(address, field, func(address string) (string, error) {
		if listener, err = net.Listen("tcp", address); err != nil {
			return "", err
		}
		s.lifetime.atClose(func() { listener.Close() })
		return listener.Addr().String(), nil
	})
	return listener, err
}

func portOf(address string) int {
	_, text, _ := net.SplitHostPort(address) // the broker says what is wrong with it
	port, _ := strconv.Atoi(text)
	return port
}

// ownNames returns those by which others may reach a listener on host.
func ownNames(host string) []string {
	if ip := net.ParseIP(host); host != "" && (ip == nil || !ip.IsUnspecified()) {
		return []string{host}
	}
	var names []string
	if name, err := os.Hostname(); err == nil {
		names = append(names, name)
	}
	addresses, _ := net.InterfaceAddrs() // the name alone may do
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() && len(names) < maxAdvertised {
			names = append(names, network.IP.String())
		}
	}
	return append(names, "127.0.0.1")
}

func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return address
}

func (c *Config) certificateNames() []string {
	names := slices.Concat(ownNames(hostOf(c.API)), ownNames(c.web.Host), ownNames(""), []string{"localhost"})
	for _, address := range c.Advertise {
		names = append(names, hostOf(address))
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// advertised returns where agents are told to connect.
func (c *Config) advertised(port int) []string {
	addresses := slices.Clone(c.Advertise)
	if len(addresses) == 0 {
		addresses = ownNames(hostOf(c.Listen))
	}
	for i, address := range addresses {
		if hostOf(address) == address {
			addresses[i] = net.JoinHostPort(address, strconv.Itoa(port))
		}
	}
	return addresses
}

// listenLocally replaces any socket that a server which was killed has left. The
// socket is open to all, and each request is checked against who sent it.
func listenLocally(dir string) (net.Listener, error) {
	path := filepath.Join(dir, api.SocketName)
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	listener, err := api.AtSocket(dir, func(short string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: short})
	})
	if err != nil {
		return nil, fmt.Errorf("cannot make %s: %w", path, err)
	}
	listener.SetUnlinkOnClose(false) // the short name is gone by then
	return listener, os.Chmod(path, 0o666)
}
