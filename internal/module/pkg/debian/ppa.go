package debian

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg/apt"
)

// Where a PPA's description and its key are kept. Tests replace them.
var (
	launchpadAPI    = "https://api.launchpad.net/1.0"
	ubuntuKeyserver = "hkps://keyserver.ubuntu.com"
)

// ppa is one of Launchpad's personal package archives.
type ppa struct{ owner, name, codename string }

// parsePPA returns nil if repo is not of the form ppa:OWNER[/NAME].
func parsePPA(h resource.Host, repo, codename string) (*ppa, error) {
	path, ok := strings.CutPrefix(strings.TrimSpace(repo), "ppa:")
	if !ok {
		return nil, nil
	}
	owner, name, _ := strings.Cut(path, "/")
	p := &ppa{owner, cmp.Or(name, "ppa"), cmp.Or(codename, hostCodename(h))}
	if p.codename == "" {
		return nil, fmt.Errorf("/etc/os-release names no release to take from %s: set codename", repo)
	}
	if owner == "" || strings.ContainsFunc(owner+name+p.codename, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("+-._", r) }) {
		return nil, fmt.Errorf("Invalid repository string: %s", repo)
	}
	return p, nil
}

func hostCodename(h resource.Host) string {
	content, _ := os.ReadFile(h.Root + "/etc/os-release")
	release := apt.Stanza(strings.NewReplacer("=", ":", `"`, "").Replace(string(content)))
	return cmp.Or(release.Field("UBUNTU_CODENAME"), release.Field("VERSION_CODENAME"))
}

// sources returns the archive's line, and then the one that older tools wrote.
func (p *ppa) sources() []string {
	rest := fmt.Sprintf("/%s/%s/ubuntu %s main", p.owner, p.name, p.codename)
	return []string{"deb https://ppa.launchpadcontent.net" + rest, "deb http://ppa.launchpad.net" + rest}
}

// trust installs the key that Launchpad names for the archive.
func (p *ppa) trust(ctx context.Context, h resource.Host, validate bool) error {
	content, err := fetchSmall(ctx, h, fmt.Sprintf("%s/~%s/+archive/%s", launchpadAPI, p.owner, p.name), validate)
	if err != nil {
		return fmt.Errorf("failed to fetch PPA information: %w", err)
	}
	document, _ := value.ParseJSON(string(content))
	description, _ := document.(*value.Dict)
	fingerprint := description.Text("signing_key_fingerprint")
	if fingerprint == "" {
		return fmt.Errorf("Launchpad names no signing key for ppa:%s/%s", p.owner, p.name)
	}
	_, err = runKey(ctx, h, &keyArgs{
		ID: fingerprint, State: "present", Keyserver: ubuntuKeyserver, ValidateCerts: validate,
		Keyring: fmt.Sprintf("%s/etc/apt/trusted.gpg.d/%s.gpg", h.Root, underscored(p.owner+"_ubuntu_"+p.name)),
	})
	return err
}
