role: {grains.present: [value: web]}
deep: {grains.present: [name: 'a:b', value: [1]]}
deep-kept: {grains.present: [name: 'a:b', value: 2]}
role-there: {grains.exists: [name: role]}
not-there: grains.exists
roles: {grains.list_present: [value: [x, z]]}
tags: {grains.present: [value: [x, z], force: true]}
tags-less: {grains.list_absent: [name: tags, value: [z, q]]}
no-list: {grains.append: [value: v]}
not-list: {grains.list_present: [name: role, value: v]}
not-list-append: {grains.append: [name: role, value: v]}
converted: {grains.append: [name: role, value: v, convert: true]}
no-list-less: {grains.list_absent: [value: v]}
one: {grains.present: [value: 1]}
one-none: {grains.absent: [name: one]}
one-gone: {grains.absent: [name: one, destructive: true]}
role-kept: {grains.absent: [name: role]}
role-gone: {grains.absent: [name: role, force: true, destructive: true]}
never: grains.absent
A: {environ.setenv: [value: one]}
more: {environ.setenv: [value: {B: two, HOME: false}, false_unsets: true]}
same: {environ.setenv: [name: A, value: one]}
seen: {cmd.run: [name: 'echo $A $B ${HOME-unset}']}
pillar: {test.check_pillar: [present: [nope], integer: other]}
