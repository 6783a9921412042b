package ssh

import (
	"crypto/rsa"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"
)

// minRSASize is the default of RequiredRSASize, and the least that it can be.
const minRSASize = 1024

// algorithms applies a list such as "+a,b", "-a*" or "a,b" to the defaults.
func (o options) algorithms(keyword string, defaults, known []string) ([]string, error) {
	list := o.text(keyword)
	if list == "" {
		return defaults, nil
	}
	var named []string
	for pattern := range strings.SplitSeq(strings.TrimLeft(list, "+-^"), ",") {
		for _, name := range known {
			if wildcardMatch(pattern, name) {
				named = append(named, name)
			}
		}
	}
	others := slices.DeleteFunc(slices.Clone(defaults), func(name string) bool { return slices.Contains(named, name) })
	switch list[0] {
	case '+':
		named = append(others, named...)
	case '^':
		named = append(named, others...)
	case '-':
		named = others
	}
	if len(named) == 0 {
		return nil, needsSystem("the SSH option %s allows only %s", keyword, list)
	}
	return named, nil
}

// allows reports whether such a list has one algorithm.
func (o options) allows(keyword, algorithm string, byDefault bool) bool {
	var defaults []string
	if byDefault {
		defaults = []string{algorithm}
	}
	allowed, _ := o.algorithms(keyword, defaults, []string{algorithm}) // the error says that there is none
	return len(allowed) > 0
}

// plainKey returns the key inside a certificate, or key itself.
func plainKey(key ssh.PublicKey) ssh.PublicKey {
	if certificate, ok := key.(*ssh.Certificate); ok {
		return certificate.Key
	}
	return key
}

// checkKeySize applies RequiredRSASize.
func (o options) checkKeySize(key ssh.PublicKey) error {
	required, _ := strconv.Atoi(o.text("requiredrsasize")) // planning has checked it
	required = max(required, minRSASize)
	if parsed, ok := plainKey(key).(ssh.CryptoPublicKey); ok {
		if rsaKey, ok := parsed.CryptoPublicKey().(*rsa.PublicKey); ok && rsaKey.N.BitLen() < required {
			return fmt.Errorf("it has %d bits, and RequiredRSASize is %d", rsaKey.N.BitLen(), required)
		}
	}
	return nil
}

// restrict returns signer as PubkeyAcceptedAlgorithms and RequiredRSASize allow it to be used.
func (o options) restrict(signer ssh.Signer) (ssh.Signer, error) {
	const keyword = "pubkeyacceptedalgorithms"
	key, err := ssh.ParsePublicKey(signer.PublicKey().Marshal()) // an agent's keys come unparsed
	if err != nil {
		return signer, nil // of a kind that only the agent and the server know
	}
	if err := o.checkKeySize(key); err != nil {
		return nil, err
	}
	forbidden := fmt.Errorf("PubkeyAcceptedAlgorithms does not allow %s", key.Type())
	flexible, isFlexible := signer.(ssh.AlgorithmSigner)
	if plainKey(key).Type() != ssh.KeyAlgoRSA || !isFlexible {
		if !o.allows(keyword, key.Type(), true) {
			return nil, forbidden
		}
		return signer, nil
	}
	var allowed []string
	suffix := strings.TrimPrefix(key.Type(), ssh.KeyAlgoRSA)
	for _, algorithm := range []string{ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSA} {
		if o.allows(keyword, algorithm+suffix, true) {
			allowed = append(allowed, algorithm)
		}
	}
	if len(allowed) == 0 {
		return nil, forbidden
	}
	return ssh.NewSignerWithAlgorithms(flexible, allowed)
}
