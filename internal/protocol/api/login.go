package api

import (
	"context"
	"crypto/tls"
	"os"
	"path/filepath"

	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/sys/statefile"
)

const savedFormat = 1

// Saved is the login that `drover login` keeps for the commands that follow.
type Saved struct {
	// One of Dir and Server says where the token is good.
	Dir    string `json:"dir,omitempty"`
	Server string `json:"server,omitempty"`
	// Token is empty after a logout. Pins stay, by server.
	Token string            `json:"token,omitempty"`
	Pins  map[string]string `json:"pins,omitempty"`
}

func savedFile() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "drover", "login.json"), err
}

// LoadSaved is empty if there has been no login.
func LoadSaved() (saved Saved, err error) {
	if path, pathErr := savedFile(); pathErr == nil {
		_, err = statefile.Load(path, savedFormat, &saved)
	}
	if saved.Pins == nil {
		saved.Pins = map[string]string{}
	}
	return saved, err
}

// Save writes a file that only its user can read.
func (s Saved) Save() error {
	path, err := savedFile()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	return statefile.Save(path, savedFormat, s)
}

// Place returns an address without credentials, in the one spelling under which a login is saved.
func (a Address) Place() Address {
	if a.Server != "" {
		return Address{Server: hostAndPort(a.Server)}
	}
	dir, _ := filepath.Abs(a.folder()) // without a working folder, no login matches
	return Address{Dir: dir}
}

// WithSaved adds the saved login, unless the address has a token or names another server.
func (a Address) WithSaved() Address {
	saved, _ := LoadSaved() // `drover login` says what is wrong with it
	at := Address{Dir: saved.Dir, Server: saved.Server}
	if a.Token == "" && saved.Token != "" && (a.Dir+a.Server == "" || a.Place() == at) {
		a.Dir = at.Dir
		a.Server = at.Server
		a.Token = saved.Token
	}
	return a
}

// OfferedPin returns the pin of whoever answers at a remote address, and sends nothing.
func OfferedPin(ctx context.Context, server string) (pin string, err error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := (&tls.Dialer{Config: trust.Pinned(&pin)}).DialContext(ctx, "tcp", hostAndPort(server))
	if err != nil {
		return "", Errorf(NoServer, "no server answers at %s (%v): it must be the address that the server has as --api", server, rootCause(err))
	}
	return pin, conn.Close()
}

// credential returns the client's token. A client with a password first signs in,
// if it has no token yet or its token is the one that was refused.
func (c *Client) credential(ctx context.Context, refused string) (string, error) {
	c.signing.Lock()
	defer c.signing.Unlock()
	if c.login.User != "" && c.token == refused {
		session, err := c.SignIn(ctx, c.login)
		if err != nil {
			return "", err
		}
		c.token = session.Token
	}
	return c.token, nil
}
