# shellcheck shell=sh disable=SC2154,SC2317,SC3067 # $marker, $preferred and configured() come first; in_each_folder calls by name; every sh in use has test -O
# Fed to a POSIX shell on its stdin, to start the helper there. Each line that
# begins with $marker is for the controller. All is in functions so that the
# shell has read the whole script before anything else reads stdin.

# Enters folder $1 if nobody else can write to it. Checking from inside leaves
# no moment at which it could be swapped. With -n, ls asks no directory service for names.
enter() {
  [ ! -L "$1" ] && cd "$1" 2>/dev/null && [ -O . ] &&
    case $(ls -ldn .) in d????-??-?*) ;; *) false ;; esac
}

# Becomes the program $1 of the current folder. If $loader is set, that interpreter copies it to memory first.
launch() {
  # shellcheck disable=SC2016 # for Perl
  case $loader in
    '') exec "$@" ;;
    perl) exec perl -e '($call, $label) = splice @ARGV, 0, 2; ($fd = syscall $call + 0, $label, 1) >= 0 or die "$!\n";
      open(IN, "<", $ARGV[0]) and open(OUT, ">&=", $fd) or die "$!\n"; binmode IN; binmode OUT;
      syswrite(OUT, $piece) == length $piece or die "$!\n" while sysread IN, $piece, 1 << 16;
      exec {"/proc/self/fd/$fd"} @ARGV; die "$!\n"' "$memfd_create" "$PWD/${1##*/}" "$@" ;;
    *) exec "$loader" -ESc 'import ctypes, os, sys
label = getattr(os, "fsencode", str)(sys.argv[2])
fd = ctypes.CDLL(None).syscall(int(sys.argv[1]), label, 1)
os.write(fd, open(sys.argv[3], "rb").read())
os.execv("/proc/self/fd/%d" % fd, sys.argv[3:])' "$memfd_create" "$PWD/${1##*/}" "$@" ;;
  esac
}

# Sets $loader to an interpreter that can run a program from memory. Few have a name for that system call.
find_loader() {
  case $(uname -sm) in
    'Linux x86_64') memfd_create=319 ;;
    'Linux aarch64' | 'Linux riscv64' | 'Linux loongarch64') memfd_create=279 ;;
    'Linux arm'*) memfd_create=385 ;;
    'Linux i'?86) memfd_create=356 ;;
    'Linux ppc64'*) memfd_create=360 ;;
    'Linux s390x') memfd_create=350 ;;
    *) return 1 ;;
  esac
  for loader in perl python3 /usr/libexec/platform-python python; do
    (cd / && launch /bin/sh -c :) </dev/null >/dev/null 2>&1 && return
  done
  passed_over memory 'needs perl or python, and a kernel that lets a program run from there'
  return 1
}

start() { launch "./$name" __helper serve "$marker" "$origin" "$preferred"; }

cached() { [ -f "$1/$name" ] && { [ -n "$loader" ] || [ -x "$1/$name" ]; } && enter "$1" && start; }

passed_over() { echo "$marker passed $1: $2"; }

# Passes on pieces, each after its size, until a size of 0. It asks for each on descriptor 3, since head may read too far.
receive() {
  while read -r size && [ "$size" != 0 ]; do
    head -c "$size"
    echo "$marker more" >&3
  done
}

download() {
  if command -v gzip >/dev/null; then echo "$marker send gzip"; else echo "$marker send plain"; fi
  read -r form || exit
  # The last cat keeps a failed write from leaving data for the shell to run.
  { receive | { if [ "$form" = gzip ]; then gzip -dc; else cat; fi >"$new" || { cat >/dev/null; false; }; }; } 3>&1
}

install() {
  { mkdir -p "${1%/*}/" && mkdir -m 700 "$1"; } 2>/dev/null
  enter "$1" || { passed_over "$1" 'cannot be made, or is not private'; return; }
  new=./new-$marker # not $$: hosts may share a home
  (echo : >"$new" && chmod 700 "$new") 2>/dev/null ||
    { rm -f "$new"; passed_over "$1" 'is read-only or full'; return; }
  [ -n "$loader" ] || "$new" 2>/dev/null ||
    { rm -f "$new"; noexec=yes; passed_over "$1" 'is mounted noexec'; return; }
  { [ -n "$original" ] && cat "$original" 2>/dev/null >"$new"; } || download ||
    { rm -f "$new"; passed_over "$1" 'is full'; return; }
  why=$(launch "$new" __helper install "$name" 2>&1) && start
  rm -f "$new"
  printf '%s broken %s\n' "$marker" "$(echo "$why" | head -n 1)"
  exit
}

in_each_folder() {
  configured "$1"
  [ -O "$HOME" ] && "$1" "$HOME/.drover"
  "$1" "/var/tmp/drover-$(id -u)"
  "$1" "/tmp/drover-$(id -u)"
}

main() {
  origin=$PWD loader='' noexec=''
  printf '\n%s platform %s\n' "$marker" "$(uname -sm)"
  read -r name original || exit
  in_each_folder cached
  in_each_folder install
  if [ -n "$noexec" ] && find_loader; then
    in_each_folder cached
    in_each_folder install
  fi
  echo "$marker nowhere"
  exit
}
main
