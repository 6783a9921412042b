package server

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/salt/conf"
	"example.com/drover/internal/server/access"
	"example.com/drover/internal/server/httpapi"
	"example.com/drover/internal/server/saltapi"
	"example.com/drover/internal/server/signin"
)

// WebSettings are those under rest_cherrypy: a second address of the API, for clients that know nothing of pins.
type WebSettings struct {
	Host     string `arg:"host"`
	Port     *int   `arg:"port"`
	Cert     string `arg:"ssl_crt"`
	Key      string `arg:"ssl_key"`
	Plain    bool   `arg:"disable_ssl"`
	OpenHook bool   `arg:"webhook_disable_auth"`
}

var webRules = conf.Rules{Tuning: []string{"thread_pool", "socket_queue_size", "debug", "collect_stats", "expire_responses", "max_request_body_size"}}

// readAccess takes the settings that say who may come in, and how.
func (c *Config) readAccess(raw *value.Dict) (err error) {
	c.policy, err = access.Read(raw, c.matchOptions())
	if err != nil {
		return err
	}
	if !(c.TokenExpire > 0) || c.APIRate < 1 {
		return fmt.Errorf("%s: token_expire and api_rate must be more than 0", c.File)
	}
	c.gate.Recheck = job.Seconds(c.TokenRecheck).Duration()
	if c.gate.Recheck < time.Second || c.gate.Recheck > signin.MaxRecheck {
		return raw.PositionOf("token_recheck").Errorf("token_recheck must be from 1 to %g seconds", signin.MaxRecheck.Seconds())
	}
	c.logins = httpapi.Logins{Life: job.Seconds(c.TokenExpire), Anyone: c.LongerTokens == true, Users: map[string][]string{}}
	for backend, users := range raw.Dict("token_expire_user_override").Fields() {
		names, _ := value.Items(users) // anything else names nobody
		for _, name := range names {
			c.logins.Users[backend] = append(c.logins.Users[backend], value.Str(name))
		}
	}
	for _, client := range c.SaltClients {
		if !slices.Contains(saltapi.Clients, client) && client != "ssh" {
			return raw.PositionOf("netapi_enable_clients").Errorf("there is no client %q: use %s", client, strings.Join(saltapi.Clients, ", "))
		}
	}
	c.web, err = conf.Decode[WebSettings](c.Web, webRules, c.Log)
	if err != nil {
		return err
	}
	switch w, at := c.web, raw.PositionOf("rest_cherrypy"); {
	case w.Port == nil && (w.Host+w.Cert+w.Key != "" || w.Plain):
		return at.Errorf("rest_cherrypy needs a port")
	case w.Plain && !httpapi.IsLoopback(w.Host):
		return at.Errorf("disable_ssl would send passwords in the clear, so it takes `host: 127.0.0.1`, behind a proxy that has TLS")
	case (w.Cert == "") != (w.Key == ""):
		return at.Errorf("ssl_crt and ssl_key go together")
	}
	return nil
}

// secretFiles are those outside the private folder that neither a playbook nor a host may read.
func (c *Config) secretFiles() (paths []string) {
	for _, name := range []string{filepath.Base(c.File), c.web.Key, c.ExternalAuth.Dict("file").Text("^filename")} {
		if name != "" {
			paths = append(paths, conf.Beside(c.File, name))
		}
	}
	return paths
}

// listenForWeb opens the address of rest_cherrypy, and returns its URL.
func (s *Server) listenForWeb(front *http.Server) (string, error) {
	w := s.config.web
	scheme := "https://"
	config := s.node.Authority.TLS()
	if w.Plain {
		scheme, config = "http://", nil
	} else if w.Cert != "" {
		own := &certificate{file: conf.Beside(s.config.File, w.Cert), keyFile: conf.Beside(s.config.File, w.Key)}
		if _, err := own.current(nil); err != nil {
			return "", err
		}
		config = &tls.Config{MinVersion: tls.VersionTLS13, GetCertificate: own.current}
	}
	listener, err := s.bind(net.JoinHostPort(w.Host, strconv.Itoa(*w.Port)), func(p *ports) *int { return &p.Web })
	if err != nil {
		return "", err
	}
	return scheme + s.serveTCP(front, listener, config), nil
}

// certificate is the operator's own. It is read again now and then, so a renewal needs no restart.
type certificate struct {
	file, keyFile string

	mu     sync.Mutex
	loaded *tls.Certificate
	at     time.Time
}

func (c *certificate) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.at) < time.Minute {
		return c.loaded, nil
	}
	pair, err := tls.LoadX509KeyPair(c.file, c.keyFile)
	if err == nil {
		c.loaded = &pair
	} else if c.loaded == nil { // otherwise it may be half way through a renewal
		return nil, fmt.Errorf("ssl_crt and ssl_key: %w", err)
	}
	c.at = time.Now()
	return c.loaded, nil
}
