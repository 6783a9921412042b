seed: {cmd.run: [name: 'printf "# mine\ntop=1\n\n[one]\n; why\na = 1\nb=2\n  indented = 3\n\n[two]\nc = 3\n[three]\nd = 4\n" >/tmp/a.ini; cp /tmp/a.ini /tmp/b.ini; printf "A=1\n# B=2\n" >/tmp/c.ini', creates: /tmp/a.ini]}
set: {ini.options_present: [name: /tmp/a.ini, sections: {top: 2, fresh: x, one: {a: 1, b: 5, n: true}, four: {e: a b}}]}
new: {ini.options_present: [name: /tmp/new.ini, separator: ':', sections: {s: {k: v}}]}
flat: {ini.options_present: [name: /tmp/c.ini, sections: {B: 3}]}
strict: {ini.options_present: [name: /tmp/b.ini, strict: true, sections: {one: {a: 2}}]}
unset: {ini.options_absent: [name: /tmp/a.ini, sections: {two: [c, zz], none: [x]}]}
add: {ini.sections_present: [name: /tmp/a.ini, sections: [one, five]]}
drop: {ini.sections_absent: [name: /tmp/a.ini, sections: [three, six]]}
look: {cmd.run: [name: tail -n 50 /tmp/a.ini /tmp/b.ini /tmp/c.ini /tmp/new.ini]}
ask: {module.run: [ini.get_option: [/tmp/a.ini, one, b], ini.get_section: [/tmp/a.ini, one], ini.get_ini: [/tmp/a.ini]]}
