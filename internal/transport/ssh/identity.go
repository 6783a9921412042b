package ssh

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"golang.org/x/crypto/ssh"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/transport"
)

const passphraseTries = 3

// keyFile is a private key on disk.
type keyFile struct {
	path   string
	public ssh.PublicKey // nil if it cannot be known without the passphrase
	err    error
	locked []byte // the file, if it is encrypted

	mu        sync.Mutex
	signer    ssh.Signer
	unlockErr error
}

func readKeyFile(path string) *keyFile {
	k := &keyFile{path: path}
	data, err := os.ReadFile(path)
	data = []byte(textfile.Decode(data))
	if err == nil {
		k.signer, err = ssh.ParsePrivateKey(data)
	}
	if missing, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok {
		k.locked, k.public = data, missing.PublicKey
	} else if err != nil {
		k.err = err
	} else {
		k.public = k.signer.PublicKey()
	}
	// The private half may be in an agent alone, with the public one named here.
	for _, candidate := range []string{path + ".pub", path} {
		if k.public == nil {
			k.public = readPublicKey(candidate)
		}
	}
	return k
}

func readPublicKey(path string) ssh.PublicKey {
	data, _ := os.ReadFile(path) // most are optional
	key, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(textfile.Decode(data)))
	return key
}

// unlock asks for the passphrase, once for all hosts.
func (k *keyFile) unlock(ctx context.Context, prompter transport.Prompter) (ssh.Signer, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for try := 1; k.signer == nil && k.unlockErr == nil; try++ {
		passphrase, err := prompter.Ask(ctx, "Passphrase for "+k.path+": ", true)
		if err == nil {
			k.signer, err = ssh.ParsePrivateKeyWithPassphrase(k.locked, []byte(passphrase))
		}
		if err != nil && (passphrase == "" || try == passphraseTries) {
			k.unlockErr = refused("the key %s could not be unlocked: %w", k.path, err)
		}
	}
	return k.signer, k.unlockErr
}

// lockedSigner puts off the passphrase until a server has said it would take the key.
type lockedSigner struct {
	public ssh.PublicKey
	unlock func() (ssh.Signer, error)
}

func (s lockedSigner) PublicKey() ssh.PublicKey { return s.public }

func (s lockedSigner) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	return s.SignWithAlgorithm(random, data, "")
}

func (s lockedSigner) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (*ssh.Signature, error) {
	signer, err := s.unlock()
	if err != nil {
		return nil, err
	}
	return signer.(ssh.AlgorithmSigner).SignWithAlgorithm(random, data, algorithm)
}

// identities are the keys that one hop may log in with.
type identities struct {
	signers []ssh.Signer
	// skipped says why keys were left out.
	skipped []string
	// unsupported is a key that only the system's ssh can use, such as one on a token.
	unsupported string
}

// identitiesOf lists keys in OpenSSH's order, except that a key the operator
// named comes before the agent's others: servers allow only a few attempts.
func (d *Dialer) identitiesOf(h *hop, unlock func(*keyFile) (ssh.Signer, error)) *identities {
	var inAgent []ssh.Signer
	if socket := h.agentSocket(); socket != "" {
		inAgent = d.agents.read(socket, dialAgent).signers()
	}
	ids := &identities{}
	named := h.options["identityfile"] != nil
	if !named && !h.on("identitiesonly") {
		ids.add(inAgent...)
	}
	for _, path := range h.paths("identityfile") {
		file := d.keyFiles.read(path, readKeyFile)
		if !named && errors.Is(file.err, fs.ErrNotExist) {
			continue
		}
		if signer := ids.signerFor(file, inAgent, unlock); signer != nil {
			ids.addWithCertificates(signer, append(h.paths("certificatefile"), path+"-cert.pub"))
		}
	}
	if !h.on("identitiesonly") {
		for _, signer := range inAgent {
			ids.addWithCertificates(signer, h.paths("certificatefile"))
		}
	}
	ids.restrict(h.options)
	return ids
}

func (ids *identities) restrict(o options) {
	var allowed []ssh.Signer
	for _, signer := range ids.signers {
		restricted, err := o.restrict(signer)
		if err != nil {
			ids.skipped = append(ids.skipped, fmt.Sprintf("%s is left out: %v", ssh.FingerprintSHA256(signer.PublicKey()), err))
			continue
		}
		allowed = append(allowed, restricted)
	}
	ids.signers = allowed
}

func (ids *identities) signerFor(file *keyFile, inAgent []ssh.Signer, unlock func(*keyFile) (ssh.Signer, error)) ssh.Signer {
	switch i := indexOfKey(inAgent, file.public); {
	case file.err == nil && file.locked == nil:
		return file.signer
	case i >= 0:
		return inAgent[i]
	case file.err != nil:
		ids.skipped = append(ids.skipped, fmt.Sprintf("%s cannot be used (%v)", file.path, file.err))
		if file.public != nil && !errors.Is(file.err, fs.ErrNotExist) {
			ids.unsupported = file.path
		}
	case unlock == nil:
		ids.skipped = append(ids.skipped, file.path+" is encrypted and there is no terminal to ask on: add it to ssh-agent")
	case file.public != nil:
		return lockedSigner{file.public, func() (ssh.Signer, error) { return unlock(file) }}
	default:
		signer, err := unlock(file)
		if err != nil {
			ids.skipped = append(ids.skipped, err.Error())
		}
		return signer
	}
	return nil
}

func (ids *identities) addWithCertificates(signer ssh.Signer, certificatePaths []string) {
	for _, path := range certificatePaths {
		if certificate, ok := readPublicKey(path).(*ssh.Certificate); ok {
			if certified, err := ssh.NewCertSigner(certificate, signer); err == nil { // else it is another key's
				ids.add(certified)
			}
		}
	}
	ids.add(signer)
}

func (ids *identities) add(signers ...ssh.Signer) {
	for _, signer := range signers {
		if indexOfKey(ids.signers, signer.PublicKey()) < 0 {
			ids.signers = append(ids.signers, signer)
		}
	}
}

func indexOfKey(signers []ssh.Signer, key ssh.PublicKey) int {
	return slices.IndexFunc(signers, func(signer ssh.Signer) bool {
		return key != nil && bytes.Equal(signer.PublicKey().Marshal(), key.Marshal())
	})
}
