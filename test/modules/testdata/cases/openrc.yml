# Real OpenRC, as in a container: its services run, though it did not boot the host.
packages: [openrc]
setup: |
  mkdir -p /run/openrc/exclusive; echo default >/run/openrc/softlevel
  for name in idle running bounced early; do
    printf '#!/sbin/openrc-run\nextra_started_commands=reload\n' >/etc/init.d/$name
    for verb in start stop reload; do echo "$verb() { echo $verb >>/srv/$name.log; }"; done >>/etc/init.d/$name
  done
  printf '#!/sbin/openrc-run\ncommand=/bin/sleep command_args=600 command_background=1 pidfile=/run/crashed.pid\n' >/etc/init.d/crashed
  cd /etc/init.d; chmod 755 idle running bounced early crashed
  echo rc_cgroup_mode=none >>/etc/rc.conf
  rc-update add running default
  for name in running bounced crashed; do rc-service $name start </dev/null >/dev/null 2>&1; done
  # OpenRC's start-stop-daemon keeps this record, but Debian builds it with dpkg's.
  mkdir -p /run/openrc/daemons/crashed; printf 'exec=/bin/sleep\npidfile=/run/crashed.pid\n' >/run/openrc/daemons/crashed/001
  pid=$(cat /run/crashed.pid); kill $pid; while [ -e /proc/$pid/exe ]; do sleep 0.05; done
watch: [/srv, /etc/runlevels]
observe: for name in idle running bounced crashed; do echo $name $(rc-service $name status 2>&1); done
cases:
  # In a dry run that finds work, Ansible gives a message in place of the other fields.
  - {name: start and enable, volatile: &dry [msg, name, state, enabled], service: {name: idle, state: started, enabled: true}}
  - {name: stop and disable, volatile: *dry, service: {name: running, state: stopped, enabled: false}}
  - {name: another runlevel, volatile: *dry, service: {name: early, enabled: true, runlevel: boot}}
  - {name: a restart, expect: changed, volatile: *dry, service: {name: bounced, state: restarted}}
  - {name: a reload, expect: changed, volatile: *dry, service: {name: bounced, state: reloaded}}
  - {name: a service that crashed, volatile: *dry, service: {name: crashed, state: started}}
  - {name: an unknown service is stopped, expect: ok, service: {name: unheard-of, state: stopped}}
