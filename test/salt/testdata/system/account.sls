g1: {group.present: [gid: 3001]}
g2: {group.present: [gid: '3002', system: true, members: [deploy]]}
g2-gid: {group.present: [name: g2, gid: 3003, addusers: [ops], delusers: [deploy]]}
g-taken: {group.present: [gid: 3001]}
g3: {group.present: [gid: 3004, members: [ops]]}
g3-empty: {group.present: [name: g3, members: []]}
g3-gone: {group.absent: [name: g3]}
g-never: {group.absent: []}
ann: {user.present: [uid: 3101, gid: g1, groups: [g2], optional_groups: [none-such, users], fullname: Ann A, roomnumber: 12, shell: /bin/bash, password: $6$a$b, date: 100, mindays: 1, maxdays: 90, inactdays: 5, warndays: 6, expire: 30000]}
ann-uid: {user.present: [name: ann, uid: 3105]}
ann-gid: {user.present: [name: ann, gid: 100]}
bob: {user.present: [uid: 3102]}
bob-more: {user.present: [name: bob, groups: [g1, g2], home: /home/robert, shell: /bin/dash, fullname: Bob, workphone: 1, password: $6$c$d, date: 200, maxdays: 10, expire: 30001]}
bob-keep: {user.present: [name: bob, groups: [users], remove_groups: false, password: $6$e$f, enforce_password: false]}
bob-none: {user.present: [name: bob, groups: [], empty_password: true]}
cy: {user.present: [uid: 3103, usergroup: false, createhome: false, system: true, password: clear, hash_password: true, nologinit: true]}
di: {user.present: [uid: 3104, gid: g1, password: $6$g$h]}
di-shut: {user.present: [name: di, password_lock: true]}
di-open: {user.present: [name: di, password_lock: false]}
di-ids: {user.present: [name: di, uid: 3106, gid: 100, allow_uid_change: true, allow_gid_change: true]}
ed: {user.present: [uid: 3107, gid: g1, groups: [g1], empty_password: true]}
no-group: {user.present: [groups: [none-such]]}
no-gid: {user.present: [gid: none-such]}
homeless: {user.present: [name: games, home: /home/games]}
no-home: {user.present: [name: lp]}
fay: {user.present: [uid: 3108, home: /home/f, createhome: false, fullname: "F, Jr"]}
look: {cmd.run: [name: 'grep -E "^(ann|bob|cy|di|ed|g1|g2):" /etc/passwd /etc/group; grep -E "^(ann|di|ed):" /etc/shadow | cut -d: -f1,2,4-; stat -c "%n %a %U" /home/* /var/spool/lpd; getent shadow cy | cut -c1-6']}
info: {module.run: [shadow.info: [ann], 'shadow.info:none': [none-such], shadow.gen_password: [pw, crypt_salt: abc]]}
di-gone: {user.absent: [name: di, purge: true]}
never: {user.absent: []}
