package download

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"net/http"
	"strings"
)

// Login is a user and password. Without a user, nothing is sent.
type Login struct {
	User, Password string
	// Eager sends it before the server asks.
	Eager bool
}

// mayFollow reports whether the login is sent after a redirect. It is never sent to another host, or
// from https to http. Unless it is Eager, it is not sent to another port either, as in Python.
func (l Login) mayFollow(from, to *address) bool {
	if to.host != from.host || from.scheme == "https" && to.scheme != "https" {
		return false
	}
	return l.Eager || to.port == from.port || to.endpoint() == from.endpoint()
}

// sendWithLogin sends a request, and again if the server asks for a login that we have.
func (s *session) sendWithLogin(ctx context.Context) (*Response, error) {
	response, err := s.send(ctx, "")
	if err != nil || response.Status != http.StatusUnauthorized || s.Login.User == "" || s.Login.Eager {
		return response, err
	}
	authorization := s.Login.answer(response.Header.Values("WWW-Authenticate"), s.Method, s.target.resource())
	if authorization == "" {
		return response, nil
	}
	response.Body.Close()
	return s.send(ctx, authorization)
}

var basicChallenge = lazyPattern(`(?i)(^|,)\s*basic\b`)

// answer returns the Authorization for some challenges, or "". It prefers Digest, which hides the password.
func (l Login) answer(challenges []string, method, resource string) string {
	var basic string
	for _, challenge := range challenges {
		if strings.HasPrefix(strings.ToLower(challenge), "digest ") {
			if digest := l.digest(challenge, method, resource, rand.Text()); digest != "" {
				return digest
			}
		} else if basicChallenge().MatchString(challenge) {
			basic = l.basic()
		}
	}
	return basic
}

func (l Login) basic() string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(l.User+":"+l.Password))
}

var (
	challengeParameter = lazyPattern(`(\w+)=(?:"((?:[^"\\]|\\.)*)"|([^\s,]*))`)
	digestAlgorithms   = map[string]func() hash.Hash{"MD5": md5.New, "SHA": sha1.New, "SHA-256": sha256.New}
)

// digest answers a challenge as RFC 7616 says, or returns "" if its algorithm is unknown.
func (l Login) digest(challenge, method, resource, clientNonce string) string {
	asked := map[string]string{}
	for _, pair := range challengeParameter().FindAllStringSubmatch(challenge, -1) {
		asked[strings.ToLower(pair[1])] = unquote.Replace(pair[2]) + pair[3]
	}
	algorithm := cmp.Or(strings.ToUpper(asked["algorithm"]), "MD5")
	newHash := digestAlgorithms[algorithm]
	if newHash == nil {
		return ""
	}
	sum := func(parts ...string) string {
		h := newHash()
		_, _ = io.WriteString(h, strings.Join(parts, ":")) // a hash takes every write
		return hex.EncodeToString(h.Sum(nil))
	}
	nonces, protection := asked["nonce"], ""
	if asked["qop"] != "" {
		nonces += ":00000001:" + clientNonce + ":auth"
		protection = fmt.Sprintf(", qop=auth, nc=00000001, cnonce=%q", clientNonce)
	}
	proof := sum(sum(l.User, asked["realm"], l.Password), nonces, sum(method, resource))
	header := fmt.Sprintf("Digest username=%q, realm=%q, nonce=%q, uri=%q, response=%q", l.User, asked["realm"], asked["nonce"], resource, proof)
	if opaque, ok := asked["opaque"]; ok {
		header += fmt.Sprintf(", opaque=%q", opaque)
	}
	return header + fmt.Sprintf(", algorithm=%q", algorithm) + protection
}
