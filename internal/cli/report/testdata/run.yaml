hosts:
- host: web01
  outcome: changed
  seconds: 0.25
  result:
    changed: true
    rc: 0
    stdout: 'up


      and well'
    stderr: ''
- host: web02
  outcome: changed
  seconds: 0.25
  result:
    changed: true
    rc: 0
    stdout: 'up


      and well'
    stderr: ''
- host: web03
  outcome: changed
  seconds: 0.25
  result:
    changed: true
    rc: 0
    stdout: !!binary |
      G1sySmNsZWFyZWT/
    stderr: ''
- host: web04
  outcome: changed
  seconds: 0.25
  result:
    changed: true
    rc: 0
    stdout: 'up


      and well'
    stderr: ''
- host: db1
  outcome: failed
  seconds: 0.25
  result:
    changed: false
    rc: 3
    stdout: half
    stderr: no space
    msg: non-zero return code
- host: db2
  outcome: unreachable
  code: unreachable
  seconds: 0.25
  result:
    changed: false
    unreachable: true
    msg: connection refused
- host: db3
  outcome: unknown
  code: unknown
  seconds: 0.25
  result:
    changed: false
    unreachable: true
    msg: the connection was lost
- host: mail
  outcome: skipped
  seconds: 0.25
  result:
    changed: false
    msg: Command would have run if not in check mode
summary:
  ok: 0
  changed: 4
  skipped: 1
  unreachable: 1
  unknown: 1
  failed: 1
