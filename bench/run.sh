#!/usr/bin/env bash
# Times Drover beside each peer that is installed, on a lab of its own. Needs root.
#
#   bench/run.sh [ITEM]...     all if none is named
#
#   command      `true` on every host, beside clush, Ansible and bare SSH logins
#   first-run    site/site.yml on new hosts, beside Ansible with pipelining, and with Mitogen
#   no-change    the same playbook on hosts that it has set up already, and the floor of SSH, sudo and 35 round trips
#   latency      the round trips that it takes for each task, over a link with 50 ms of delay
#   copy         1,000 small files to one host, beside tar over ssh
#   inventory    listing 50,000 hosts, beside ansible-inventory
#   agents       `salt '*' test.ping` on 50 real agents, beside Salt; an idle one's memory; a restart of the server
#   fleet        the same on AGENTS (10,000) simulated ones, beside bare NATS; the server's memory
#   states       the tree in states/ with nothing to change, and 10,000 states, beside salt-call (SALT_CALL); needs GNU time
#   highstates   the same tree on AGENTS (1,000) simulated agents at once, as a dry run; the server's memory
#   large-play   the memory that site.yml takes for 1,000 simulated hosts, in check mode
#
# HOSTS (20) and ROUNDS (5) size the run. PEERS ("clush ansible mitogen salt salt-call") chooses among the
# peers. ANSIBLE_BIN is the folder of Ansible's programs, and MITOGEN_BIN (/usr/bin) that of
# an Ansible which has Mitogen's strategies. DROVER is the program to time (bin/drover).
#
# The tools take turns, so that a busy machine slows them alike. Every figure is a median.
# CPU is that of the tool and the children it waited for, not of the hosts.
set -euo pipefail
export LC_ALL=C.UTF-8

self=$(readlink -f "$0")
repository=$(dirname "$self")/..
hosts=${HOSTS:-20} rounds=${ROUNDS:-5} peers=${PEERS-clush ansible mitogen salt salt-call}
drover=${DROVER:-$repository/bin/drover} ansible=${ANSIBLE_BIN:+$ANSIBLE_BIN/}ansible
mitogen=${MITOGEN_BIN:-/usr/bin}/ansible
site=$repository/bench/site/site.yml
export LAB_PORT=${LAB_PORT:-2299}
export LAB_DIR=/var/tmp/lab/bench-$LAB_PORT
inventory=$LAB_DIR/inventory.ini

die() { echo "bench: $*" >&2; exit 1; }
lab() { "$repository/test/lab/lab.sh" "$@" >/dev/null; }

installed() {
  case $1 in
    clush) command -v clush ;;
    salt) command -v salt-master && command -v salt-minion ;;
    salt-call) command -v "${SALT_CALL:-salt-call}" ;;
    ansible) command -v "$ansible" ;;
    mitogen) # ansible-doc does not list its strategies
      echo '[{hosts: localhost, gather_facts: false, strategy: mitogen_linear, tasks: [debug: ]}]' >"$work/probe.yml"
      "$mitogen-playbook" "$work/probe.yml" </dev/null ;;
  esac >/dev/null 2>&1
}

# Prints drover, and those of the given peers that are chosen and installed.
contenders() {
  local peer
  echo drover
  for peer; do
    [[ " $peers " == *" $peer "* ]] || continue
    if installed "$peer"; then echo "$peer"; else echo "bench: $peer is not installed" >&2; fi
  done
}

# The work, as each tool does it: WORK TOOL.

floor() {
  local addresses
  mapfile -t addresses < <(seq -f "127.77.0.%g:$LAB_PORT" "$hosts")
  "$rig" floor "$LAB_DIR" "$1" "${addresses[@]}"
}

one_command() {
  case $1 in
    drover) "$drover" run all -i "$inventory" -a true ;;
    clush) clush -S -f "$hosts" -o "-F $LAB_DIR/ssh_config" -w "host[1-$hosts]" true ;;
    ansible) "$ansible" all -i "$inventory" -a true ;;
    floor) floor 0 ;;
  esac
}

play() {
  case $1 in
    drover) "$drover" play -i "$inventory" "$site" ;;
    ansible) "$ansible-playbook" -i "$inventory" "$site" ;;
    mitogen) ANSIBLE_STRATEGY=mitogen_linear "$mitogen-playbook" -i "$inventory" "$site" ;;
    floor) floor 35 ;;
  esac
}

list() {
  case $1 in
    drover) "$drover" inventory -i "$work/large.ini" --list ;;
    ansible) "$ansible-inventory" -i "$work/large.ini" --list ;;
  esac
}

# attempt WORK TOOL leaves the output in $work/out. A tool that fails gets no figure.
attempt() {
  "$@" </dev/null >"$work/out" 2>&1 || die "$2 failed:"$'\n'"$(tail -n 20 "$work/out")"
}

# timed WORK TOOL [PATTERN COUNT] keeps the time, unless the lines that match are not COUNT.
timed() {
  local TIMEFORMAT='%R %U %S'
  { time attempt "$1" "$2" 2>&3; } 3>&2 2>"$work/time"
  [[ $# == 2 || $(grep -cE "$3" "$work/out") == "$4" ]] && cat "$work/time" >>"$work/$2.times"
}

median() { sort -n | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'; }

# report TITLE TOOL... prints the times that have been taken, and forgets them.
report() {
  local tool
  printf '\n%s (median of %d)\n%-10s %9s %9s %12s\n' "$1" "$rounds" '' seconds CPU 'vs drover'
  for tool in "${@:2}"; do
    echo "$tool $(median <"$work/$tool.times") $(awk '{ print $2 + $3 }' "$work/$tool.times" | median)"
  done | awk 'NR == 1 { ours = $2 } { printf "%-10s %9.3f %9.3f %11.1fx\n", $1, $2, $3, $2 / ours }'
  rm "$work"/*.times
}

# each_turn COMMAND... runs it with each of $tools as its last argument, $rounds times over.
each_turn() {
  local round tool
  for ((round = 0; round < rounds; round++)); do
    for tool in "${tools[@]}"; do "$@" "$tool" || die "$tool did not do the work:"$'\n'"$(tail "$work/out")"; done
  done
}

bench_command() {
  local tool
  mapfile -t tools < <(contenders clush ansible; echo floor)
  lab up "$hosts"
  # Afterwards Drover's helper is cached, and Ansible's connections stay open.
  for tool in "${tools[@]}"; do attempt one_command "$tool"; done
  each_turn timed one_command
  report "One command on $hosts hosts" "${tools[@]}"
}

on_new_hosts() { lab up "$hosts" && timed play "$1" ' changed=[1-9].* failed=0' "$hosts"; }

bench_first_run() {
  mapfile -t tools < <(contenders ansible mitogen)
  each_turn on_new_hosts
  report "site.yml on $hosts new hosts" "${tools[@]}"
}

# Releases of Ansible differ on an empty template, so a tool may first have to undo another's run.
unchanged() {
  [[ $1 != floor ]] || { timed play floor; return; }
  for _ in 1 2; do timed play "$1" ' changed=0 .* failed=0' "$hosts" && return; done
}

bench_no_change() {
  mapfile -t tools < <(contenders ansible mitogen; echo floor)
  lab up "$hosts"
  attempt play drover
  each_turn unchanged
  report "site.yml with nothing to change on $hosts hosts" "${tools[@]}"
}

# seconds COMMAND... prints how long that took.
seconds() { local TIMEFORMAT=%R; { time attempt "$@" 2>&3; } 3>&2 2>&1; }

# over PORT PLAYBOOK runs it on the first host, through that port.
over() { "$drover" play -i "$inventory" -l host1 -e "ansible_port=$1" "$2"; }

# What the delay adds to a playbook, less what it adds to one of a single task, is that of the other tasks.
bench_latency() {
  local round run slow=$((LAB_PORT + 1)) tasks
  echo '[{hosts: all, become: true, gather_facts: false, tasks: [ping: ]}]' >"$work/one.yml"
  for ((round = 0; round < rounds; round++)); do
    lab up 2
    sed -i "/^\[127.77.0.1\]/{p;s/:$LAB_PORT/:$slow/}" "$LAB_DIR/known_hosts"
    "$rig" delay "127.77.0.1:$slow" "127.77.0.1:$LAB_PORT" 50ms &
    daemons=($!)
    attempt "$drover" play -i "$inventory" "$work/one.yml"
    # The second host shows what a first run takes without the delay.
    echo "$(seconds over "$slow" "$site") $(seconds "$drover" play -i "$inventory" -l host2 "$site")" >>"$work/first.pairs"
    grep -cE '^(TASK|RUNNING HANDLER)' "$work/out" >"$work/first.tasks"
    echo "$(seconds over "$slow" "$site") $(seconds over "$LAB_PORT" "$site")" >>"$work/unchanged.pairs"
    grep -cE '^(TASK|RUNNING HANDLER)' "$work/out" >"$work/unchanged.tasks"
    echo "$(seconds over "$slow" "$work/one.yml") $(seconds over "$LAB_PORT" "$work/one.yml")" >>"$work/one.pairs"
    stop_daemons
  done
  trips() { awk '{ print ($1 - $2) / 0.05 }' "$work/$1.pairs" | median; }
  printf '\nsite.yml over a link with 50 ms of delay (median of %d)\n' "$rounds"
  awk -v one="$(trips one)" 'BEGIN { printf "connecting %5.1f round trips\n", one - 1 }'
  for run in first unchanged; do
    tasks=$(cat "$work/$run.tasks")
    awk -v run=$run -v all="$(trips $run)" -v one="$(trips one)" -v tasks="$tasks" \
      'BEGIN { printf "%-10s %5.1f round trips for %d tasks: %.2f each\n", run, all - one + 1, tasks, (all - one + 1) / tasks }'
  done
}

on_first_host() { ssh -F "$LAB_DIR/ssh_config" host1 "$@"; }

copy_tree() {
  case $1 in
    drover | again) "$drover" run host1 -i "$inventory" -m copy -a "src=$work/tree dest=copied/" ;;
    tar) tar -C "$work" -c tree | on_first_host 'mkdir -p copied && tar -C copied -x && sync -f copied' ;;
  esac
}

copied() {
  [[ $1 == again ]] || on_first_host 'rm -rf copied; sync' </dev/null
  timed copy_tree "$1" && [[ $(on_first_host 'cat copied/tree/*/* | cksum' </dev/null) == "$(cat "$work"/tree/*/* | cksum)" ]]
}

bench_copy() {
  local i
  for ((i = 0; i < 1000; i++)); do
    mkdir -p "$work/tree/$((i % 20))"
    head -c $((500 + i * 3)) /dev/urandom >"$work/tree/$((i % 20))/$i"
  done
  lab up 1
  attempt one_command drover
  tools=(drover again tar)
  each_turn copied
  report "Copying 1,000 small files, and again with none changed" "${tools[@]}"
}

listed() { timed list "$1" '"ansible_host": ' 50000; }

bench_inventory() {
  mapfile -t tools < <(contenders ansible)
  awk 'BEGIN { for (i = 0; i < 50000; i++) {
    if (i % 100 == 0) printf "[rack%d]\n", i / 100
    printf "host%d ansible_host=10.0.%d.%d slot=%d\n", i, i / 250, i % 250, i % 100
  } }' >"$work/large.ini"
  each_turn listed
  report "Listing 50,000 hosts" "${tools[@]}"
}

patiently() {
  local deadline=$((SECONDS + 300))
  until "$@" >"$work/out" 2>&1; do
    ((SECONDS < deadline)) || die "$* did not work: $(tail -n 3 "$work/out")"
    sleep "${pause:-0.1}"
  done
}

daemons=()
stop_daemons() {
  ((${#daemons[@]} > 0)) || return 0
  kill "${daemons[@]}" 2>/dev/null || true
  wait "${daemons[@]}" 2>/dev/null || true
  daemons=()
}

# shellcheck source=bench/fleets.sh
. "$repository/bench/fleets.sh"
# shellcheck source=bench/states.sh
. "$repository/bench/states.sh"

(($# > 0)) || set -- command first-run no-change latency copy inventory agents fleet states highstates large-play
for item; do
  declare -F "bench_${item//-/_}" >/dev/null || { sed -n '2,/^set/s/^# \?//p' "$self" >&2; exit 2; }
done
[[ $hosts$rounds =~ ^[0-9]+$ && $hosts -gt 0 && $rounds -gt 0 ]] || die "HOSTS and ROUNDS are numbers above 0"
[[ -x $drover ]] || die "$drover is missing: run make"

work=$(mktemp -d) quick=$(mktemp -d -p /dev/shm)
trap 'stop_daemons; lab down; rm -rf "$work" "$quick"' EXIT
rig=$work/rig
CGO_ENABLED=0 go build -C "$repository" -trimpath -o "$rig" ./bench/rig
# Ansible as it would be tuned for speed, with none of this machine's settings.
export ANSIBLE_CONFIG=$work/ansible.cfg XDG_STATE_HOME=$work/state
printf '%s\n' '[defaults]' "forks = $hosts" 'timeout = 60' \
  '[ssh_connection]' 'pipelining = true' "control_path_dir = $work/control" >"$ANSIBLE_CONFIG"

echo "$(nproc) cores,$(sed -n '/^model name/{s/.*://p;q}' /proc/cpuinfo); load $(cut -d ' ' -f 1 /proc/loadavg)"
for item; do "bench_${item//-/_}"; done
