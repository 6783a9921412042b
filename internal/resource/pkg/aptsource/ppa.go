package aptsource

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg/apt"
	"example.com/drover/internal/resource/pkg/pgp"
)

// Where a PPA's description and its key are kept. Tests replace them.
var (
	LaunchpadAPI    = "https://api.launchpad.net/1.0"
	UbuntuKeyserver = "hkps://keyserver.ubuntu.com"
)

// PPA is one of Launchpad's personal package archives.
type PPA struct{ Owner, Name, Codename string }

// ParsePPA returns nil if repo is not of the form ppa:OWNER[/NAME].
func ParsePPA(h resource.Host, repo, codename string) (*PPA, error) {
	path, ok := strings.CutPrefix(strings.TrimSpace(repo), "ppa:")
	if !ok {
		return nil, nil
	}
	owner, name, _ := strings.Cut(path, "/")
	p := &PPA{owner, cmp.Or(name, "ppa"), cmp.Or(codename, hostCodename(h))}
	if p.Codename == "" {
		return nil, fmt.Errorf("/etc/os-release names no release to take from %s: set codename", repo)
	}
	if owner == "" || strings.ContainsFunc(owner+name+p.Codename, func(r rune) bool { return !IsAlphanumeric(r) && !strings.ContainsRune("+-._", r) }) {
		return nil, fmt.Errorf("Invalid repository string: %s", repo)
	}
	return p, nil
}

func readRelease(h resource.Host) apt.Stanza {
	content, _ := os.ReadFile(h.Root + "/etc/os-release")
	return apt.Stanza(strings.NewReplacer("=", ":", `"`, "").Replace(string(content)))
}

func hostCodename(h resource.Host) string {
	release := readRelease(h)
	return cmp.Or(release.Field("UBUNTU_CODENAME"), release.Field("VERSION_CODENAME"))
}

// Sources returns the archive's line, and then the one that older tools wrote.
func (p *PPA) Sources() []string {
	rest := fmt.Sprintf("/%s/%s/ubuntu %s main", p.Owner, p.Name, p.Codename)
	return []string{"deb https://ppa.launchpadcontent.net" + rest, "deb http://ppa.launchpad.net" + rest}
}

// Trust installs the key that Launchpad names for the archive.
func (p *PPA) Trust(ctx context.Context, h resource.Host, validate bool) error {
	content, err := FetchSmall(ctx, h, fmt.Sprintf("%s/~%s/+archive/%s", LaunchpadAPI, p.Owner, p.Name), validate)
	if err != nil {
		return fmt.Errorf("failed to fetch PPA information: %w", err)
	}
	document, _ := value.ParseJSON(string(content))
	description, _ := document.(*value.Dict)
	fingerprint := description.Text("signing_key_fingerprint")
	if fingerprint == "" {
		return fmt.Errorf("Launchpad names no signing key for ppa:%s/%s", p.Owner, p.Name)
	}
	id, ok := pgp.ParseID(fingerprint)
	if !ok {
		return fmt.Errorf("Launchpad names the key %q for ppa:%s/%s, which is no fingerprint", fingerprint, p.Owner, p.Name)
	}
	path := fmt.Sprintf("%s/etc/apt/trusted.gpg.d/%s.gpg", h.Root, Underscored(p.Owner+"_ubuntu_"+p.Name))
	return Receive(ctx, h, path, UbuntuKeyserver, id, validate)
}

// IsUbuntu reports whether the host is Ubuntu or derives from it, and so can use a PPA.
func IsUbuntu(h resource.Host) bool { return readRelease(h).Field("UBUNTU_CODENAME") != "" }
