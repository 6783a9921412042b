extra:
  hosts:
    e1: {u: !unsafe "{{ x }}", day: 2020-01-02, n: null, list: [1, {k: "{{ v }}"}]}
    u1:
lone:
  vars: {k: v}
db:
  vars:
    day: 2020-01-02
    long: "a long line of words a long line of words a long line of words a long line of words end"
    lines: "a\nb\n"
  children:
    lone:
    empty:
