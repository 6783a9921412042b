# shellcheck shell=bash disable=SC2154 # run.sh, which reads this file, sets the variables
# The item `states` of run.sh. It writes only in the run's own folder.

# apply_as TOOL SLS is a whole salt-call without a server.
apply_as() {
  local program=$work/aliases/salt-call
  [[ $1 == drover ]] || program=${SALT_CALL:-salt-call}
  "$program" --local -c "$work/$1" --file-root "$work/states" --out=json state.apply "$2" "pillar={shop: {root: $work/$1/shop}}"
}

apply_shop() { apply_as "$1" shop; }
apply_many() { apply_as "$1" many; }

# unchanged WORK TOOL fails unless the run had nothing to change.
unchanged() { timed "$1" "$2" '"changes": \{$|"result": (false|null)' 0; }

# peak_memory COMMAND... prints the largest resident size that it reached, in MB.
peak_memory() {
  export -f "$1" apply_as
  work=$work command time -f %M -o "$work/peak" bash -c '"$@"' bash "$@" >/dev/null 2>&1
  awk '{ printf "%.0f", $1 / 1000 }' "$work/peak"
}

bench_states() {
  local tool
  mapfile -t tools < <(contenders salt-call)
  "$drover" aliases "$work/aliases" >/dev/null
  cp -r "$repository/bench/states" "$work/states"
  cat >"$work/states/many.sls" <<'SLS'
{% for n in range(10000) %}
{{ pillar.shop.root }}/many/{{ n }}:
  file.managed:
    - contents: setting {{ n }}
    - makedirs: true
{% endfor %}
SLS
  for tool in "${tools[@]}"; do
    mkdir "$work/$tool"
    printf '%s\n' 'id: bench' "root_dir: $work/$tool/var" 'enable_fqdns_grains: false' >"$work/$tool/minion"
    attempt apply_shop "$tool"
  done
  each_turn unchanged apply_shop
  report "The reference state tree, nothing to change" "${tools[@]}"
  for tool in "${tools[@]}"; do echo "$tool: $(peak_memory apply_shop "$tool") MB at most"; done

  # Once is enough, since Salt takes minutes. It finds the files that Drover has written.
  attempt apply_many drover
  for tool in "${tools[@]:1}"; do cp -a "$work/drover/shop/many" "$work/$tool/shop"; done
  rounds=1 each_turn unchanged apply_many
  rounds=1 report "10,000 file.managed states, nothing to change" "${tools[@]}"
  echo "drover: $(peak_memory apply_many drover) MB at most"
}
