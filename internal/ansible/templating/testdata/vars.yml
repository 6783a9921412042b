s: alpha-beta-gamma
n: 7
z: 0
f: 2.5
nul: null
empty: ""
l: [3, 1, 2]
words: [pear, Apple, fig, apple]
d: {zeta: 1, alpha: 2, mid: 3}
clash: {items: 1, keys: 2, update: 3, get: 4, copy: 5, values: 6, pop: 7}
users:
  - {name: ann, uid: 1001, groups: [wheel, dev], admin: true, home: {path: /home/ann}}
  - {name: bob, uid: 1000, groups: [dev], admin: false}
  - {name: Cy, uid: 1002, groups: [], admin: false, shell: /bin/zsh}
own: {x: 1, y: "{{ own.x + 1 }}", size: "{{ own | length }}", got: "{{ own.get('x') }}"}
holed: {good: 1, bad: "{{ nope }}"}
holes: [1, "{{ nope }}"]
faulty: {good: 1, bad: "{{ 1 / 0 }}"}
indirect: "{{ nope }}"
partly: "a{{ nope }}"
alias: "{{ l }}"
ring: "{{ ring2 }}"
ring2: "{{ ring }}"
keyed: {"{{ s }}": 1, plain: 2}
optional: {a: 1, b: "{{ omit }}", c: [1, "{{ omit }}"]}
skipped: "{{ omit }}"
unsafe: !unsafe "{{ 1 + 1 }}"
used: {sum: "{{ nope + 1 }}", choice: "{{ 1 if nope else 2 }}", loop: "{% for x in nope %}{% endfor %}", filtered: "{{ nope | lower }}", text: "{{ nope ~ 'a' }}", listed: "a{{ [nope] }}"}
summed: "{{ nope + 1 }}"
joined: "{{ nope ~ 'a' }}"
chosen: "{% if nope %}a{% endif %}"
