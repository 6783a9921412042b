# shellcheck shell=bash disable=SC2154 # run.sh, which reads this file, sets the variables
# The item `states` of run.sh. It writes only in the run's own folder.

# apply_as TOOL SLS [WRAPPER...] is a whole salt-call without a server.
apply_as() {
  local program=$work/aliases/salt-call
  [[ $1 == drover ]] || program=${SALT_CALL:-salt-call}
  "${@:3}" "$program" --local -c "$work/$1" --file-root "$work/states" --out=json state.apply "$2" "pillar={shop: {root: $work/$1/shop}}"
}

apply_shop() { apply_as "$1" shop; }
apply_many() { apply_as "$1" many; }

# converged WORK TOOL fails unless the run had nothing to change.
converged() { timed "$1" "$2" '"changes": \{$|"result": (false|null)' 0; }

# peak_memory TOOL SLS prints the largest resident size that the run reached, in MB.
peak_memory() {
  apply_as "$1" "$2" env time -f %M -o "$work/peak" >/dev/null 2>&1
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
  each_turn converged apply_shop
  report "The reference state tree, nothing to change" "${tools[@]}"
  for tool in "${tools[@]}"; do echo "$tool: $(peak_memory "$tool" shop) MB at most"; done

  # Salt is left out, since it takes many minutes.
  tools=(drover)
  attempt apply_many drover
  each_turn converged apply_many
  report "10,000 file.managed states, nothing to change" drover
  echo "drover: $(peak_memory drover many) MB at most"
}
