# shellcheck shell=bash disable=SC2154,SC2034 # run.sh sets and reads the variables
# The items of run.sh that need a server.

start_server() {
  "$drover" server --listen 127.0.0.1:0 2>>"$work/server.log" &
  server=$!
  daemons+=("$server")
  patiently "$drover" keys pin
}

# Gives every host the tree in states/, which writes only in the run's own folder.
write_roots() {
  mkdir -p "$work/roots" "$work/pillar"
  cp -r "$repository"/bench/states/* "$work/roots"
  echo "base: {'*': [shop]}" | tee "$work/roots/top.sls" >"$work/pillar/top.sls"
  echo "shop: {root: $work/shop}" >"$work/pillar/shop.sls"
  echo "{file_roots: {base: [$work/roots]}, pillar_roots: {base: [$work/pillar]}}"
}

# new_server COUNT [SETTINGS] sets $token, with which so many may join.
new_server() {
  export DROVER_DIR=$work/server
  rm -rf "$DROVER_DIR" "${quick:?}"/*
  "$drover" aliases "$work/bin" >/dev/null
  mkdir -m 700 "$DROVER_DIR"
  echo "${2:-}" >"$DROVER_DIR/config.yml"
  start_server
  token=$("$drover" keys token --uses "$1")
}

end_server() { stop_daemons; unset DROVER_DIR; }

connected() { [[ $("$drover" hosts | grep -c ' connected ') == "$1" ]]; }

# kilobytes FIELD PID
kilobytes() { awk -v field="$1:" '$1 == field { print $2 }' "/proc/$2/smaps_rollup"; }

ping_all() {
  case $1 in
    drover) "$work/bin/salt" '*' test.ping ;;
    salt) salt -c "$work/salt" '*' test.ping ;;
    nats) "$rig" nats-ping "$work/nats" "$size" && seq -f '%g True' "$size" ;;
  esac
}
pinged() { timed ping_all "$1" True "$size"; }
all_answer() { [[ $(ping_all "$1" | grep -c True) == "$size" ]]; }

restart() { kill "$server"; wait "$server" || true; start_server; patiently connected "$size"; }
restarted() { local TIMEFORMAT='%R %U %S'; { time restart 2>&3; } 3>&2 2>>"$work/drover.times"; }

start_salt() {
  local i ports
  ports="publish_port: $((LAB_PORT + 2))"$'\n'"user: $(id -un)"
  mkdir -p "$work/salt"
  printf '%s\n' "root_dir: $work/salt" 'interface: 127.0.0.1' "ret_port: $((LAB_PORT + 3))" "$ports" 'auto_accept: true' >"$work/salt/master"
  salt-master -c "$work/salt" 2>/dev/null &
  daemons+=($!)
  for ((i = 1; i <= size; i++)); do
    mkdir -p "$work/minion$i"
    printf '%s\n' "root_dir: $work/minion$i" "id: minion$i" 'master: 127.0.0.1' "master_port: $((LAB_PORT + 3))" "$ports" 'enable_fqdns_grains: false' >"$work/minion$i/minion"
    salt-minion -c "$work/minion$i" 2>/dev/null &
    daemons+=($!)
  done
  pause=5 patiently all_answer salt
}

bench_agents() {
  local i pid agents=()
  size=50
  mapfile -t tools < <(contenders salt)
  new_server "$size" "$(write_roots)"
  for ((i = 1; i <= size; i++)); do
    "$drover-agent" --dir "$work/agent$i" --id "agent$i" --join "$token" 2>/dev/null &
    agents+=($!) daemons+=($!)
  done
  patiently all_answer drover
  [[ ${tools[1]:-} != salt ]] || start_salt
  each_turn pinged
  report "salt '*' test.ping on $size agents" "${tools[@]}"
  for i in Rss Pss; do
    for pid in "${agents[@]}"; do kilobytes $i "$pid"; done | median | awk -v field=$i '{ printf "An idle agent: %.1f MB (%s)\n", $1 / 1000, field }'
  done
  attempt "$work/bin/salt" agent1 state.apply
  sleep 5
  kilobytes Pss "${agents[0]}" | awk '{ printf "An idle agent, after a highstate: %.1f MB (Pss)\n", $1 / 1000 }'
  tools=(drover)
  each_turn restarted
  report "Restarting the server, until $size agents are back" drover
  end_server
}

# simulate COMMAND... runs it with FIRST and COUNT, in as many processes as the limit on descriptors takes.
simulate() {
  local first most=2500
  for ((first = 0; first < size; first += most)); do
    "$@" "$first" $((size - first < most ? size - first : most)) &
    daemons+=($!)
  done
}

# per_connection NAME PID KILOBYTES-BEFORE
per_connection() { echo "$1: $((($(kilobytes Rss "$2") - $3) / size)) KB resident for each connection"; }

bench_fleet() {
  local nats nats_idle idle
  size=${AGENTS:-10000}
  mkdir -p "$work/nats"
  "$rig" nats-server "$work/nats" &
  nats=$! daemons+=($!)
  patiently test -s "$work/nats/address"
  nats_idle=$(kilobytes Rss "$nats")
  simulate "$rig" nats-clients "$work/nats"
  pause=2 patiently all_answer nats
  new_server "$size"
  idle=$(kilobytes Rss "$server")
  simulate "$rig" agents "$quick" "$token"
  pause=2 patiently connected "$size"
  patiently all_answer drover
  tools=(drover nats)
  each_turn pinged
  report "test.ping on $size simulated agents" "${tools[@]}"
  per_connection nats "$nats" "$nats_idle"
  per_connection drover "$server" "$idle"
  sleep 15
  per_connection 'drover, 15 s later' "$server" "$idle"
  tools=(drover)
  pause=2 each_turn restarted
  report "Restarting the server, until $size agents are back" drover
  end_server
}

# The agents are all this machine, so it is a check, in which the tasks that need an earlier change fail.
bench_large_play() {
  size=1000
  new_server "$size"
  simulate "$rig" agents "$quick" "$token"
  pause=1 patiently connected "$size"
  mkdir -p "$work/site" && cp -r "$repository"/bench/site/* "$work/site"
  sed -i 's/^  become: true/  check_mode: true\n  ignore_errors: true/' "$work/site/site.yml"
  attempt env time -o "$work/time" -f '%e s, and at most %M KB resident' "$drover" play -f "$size" "$work/site/site.yml"
  [[ $(grep -c ' unreachable=0 ' "$work/out") == "$size" ]] || die "not every host was reached: $(tail -n 3 "$work/out")"
  printf '\nsite.yml on %d hosts at once: %s\n' "$size" "$(cat "$work/time")"
  end_server
}

# The state that starts a program is left out: a process that holds a thousand agents forks far slower than one agent does.
highstate_all() { "$work/bin/salt" '*' state.apply test=True 'exclude=[{id: shop-count}]' --state-output=terse -t 60; }

# The agents are all this machine, so one applies the tree, and then all make a dry run.
bench_highstates() {
  local run TIMEFORMAT=%R
  size=${AGENTS:-1000}
  new_server "$size" "$(write_roots)"
  simulate "$rig" agents "$quick" "$token"
  pause=1 patiently connected "$size"
  attempt "$work/bin/salt" host0 state.apply
  printf '\nA highstate on %d simulated agents. The idle server: %d KB resident\n' "$size" "$(kilobytes Rss "$server")"
  for run in 'empty caches' 'full caches'; do
    { time highstate_all >"$work/out" 2>&1 || true; } 2>"$work/time"
    [[ $(grep -c '^Failed: *0$' "$work/out") == "$size" ]] || die "not every host succeeded: $(grep -v 'Result: \(Clean\|Differs\)' "$work/out" | cut -c 1-200 | sed 's/[0-9]\+/N/g' | sort | uniq -c | sort -n | head -n 20)"
    awk -v run="$run" -v seconds="$(cat "$work/time")" '$1 == "VmHWM:" { printf "With %s: %s s; the server has had at most %d KB\n", run, seconds, $2 }' "/proc/$server/status"
  done
  end_server
}
