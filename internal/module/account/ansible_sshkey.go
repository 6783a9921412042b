package account

import (
	"cmp"
	"os"

	"example.com/drover/internal/resource/account"
)

type keyArgs struct {
	GenerateKey   bool    `arg:"generate_ssh_key" doc:"Give the user an SSH key, unless they have it."`
	KeyType       string  `arg:"ssh_key_type" default:"rsa" doc:"The kind of key."`
	KeyBits       int     `arg:"ssh_key_bits" doc:"The size of the key; by default ssh-keygen's."`
	KeyFile       string  `arg:"ssh_key_file,path" doc:"The key's file, which may be relative to the home; by default .ssh/id_TYPE."`
	KeyComment    *string `arg:"ssh_key_comment" doc:"The key's comment; by default it names the host."`
	KeyPassphrase string  `arg:"ssh_key_passphrase,secret" doc:"The key's passphrase."`
}

type keyInfo struct {
	Fingerprint string  `json:"ssh_fingerprint"`
	File        string  `json:"ssh_key_file"`
	PublicKey   *string `json:"ssh_public_key"`
}

func (a *keyArgs) keyGoal(replace bool) account.KeyGoal {
	host, _ := os.Hostname()
	return account.KeyGoal{
		Type: a.KeyType, Bits: a.KeyBits, Path: a.KeyFile, Passphrase: a.KeyPassphrase, Replace: replace,
		Comment: *cmp.Or(a.KeyComment, new("ansible-generated on "+host)),
	}
}

func newKeyInfo(key account.Key) *keyInfo {
	info := &keyInfo{Fingerprint: key.Fingerprint, File: key.Path}
	if key.Public != "" {
		info.PublicKey = &key.Public
	}
	return info
}
