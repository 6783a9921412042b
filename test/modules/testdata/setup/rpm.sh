# Makes a host one of Red Hat's family, with a repository of tiny packages at /var/repo.
mkdir -p /etc/rpm /etc/yum.repos.d /var/repo /var/files /tmp/specs
printf 'ID=rocky\nNAME="Rocky Linux"\nVERSION_ID=9.4\n' >/etc/os-release
echo 'Rocky Linux release 9.4' >/etc/redhat-release
rm /etc/debian_version
printf '%s\n' '%_dbpath /var/lib/rpm' '%_binary_payload w0.ufdio' '%__os_install_post %nil' '%__check_files %nil' >/etc/rpm/macros
echo 9 >/etc/dnf/vars/releasever
printf '[main]\nmodule_platform_id=platform:el9\nbest=True\ngpgcheck=True\nplugins=False\ninstallonlypkgs=multi\n' >/etc/dnf/dnf.conf
printf '[lab]\nname=Lab\nbaseurl=file:///var/repo\ngpgcheck=0\n' >/etc/yum.repos.d/lab.repo

# pack NAME[.ARCH] [EPOCH:]VERSION [TAG]... describes a package, which owns /opt/NAME.
# One spec holds many packages, but each name once, since rpmbuild is slow to start.
pack() {
  name=${1%.i686} arch=noarch version=$2 n=0
  name=${name%.x86_64}
  [ "$name" = "$1" ] || arch=${1##*.}
  shift 2
  while grep -qsx "%package -n $name" "/tmp/specs/$n.$arch"; do n=$((n + 1)); done
  spec=/tmp/specs/$n.$arch
  [ -e "$spec" ] || printf 'Name: all\nVersion: 1\nRelease: 1\nSummary: x\nLicense: x\nAutoReqProv: no\n%%description\n' >"$spec"
  case $version in *:*) set -- "Epoch: ${version%:*}" "$@" ;; esac
  printf '%s\n' "%package -n $name" "Version: ${version#*:}" 'Summary: x' 'AutoReqProv: no' "$@" \
    "%description -n $name" "%files -n $name" "%ghost %attr(644,root,root) /opt/$name" >>"$spec"
}

# build FOLDER builds all that was described.
build() {
  for spec in /tmp/specs/*; do
    rpmbuild --quiet -bb --target "${spec##*.}" -D "_rpmdir $1" -D '_rpmfilename %%{NAME}-%%{VERSION}.%%{ARCH}.rpm' "$spec" >/dev/null
    rm "$spec"
  done
}

# have NAME-VERSION... installs packages of the repository.
have() {
  for name; do echo "/var/repo/$name".*rpm; done | xargs rpm --force-debian --install --oldpackage
}
