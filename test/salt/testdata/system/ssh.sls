{% set k1, k2, k3 = 'AAAAC3NzaC1lZDI1NTE5AAAAIDFKCe3CPXCFsNAEJNRJW/WHxB/YhYAr9CnV5XIge6en', 'AAAAC3NzaC1lZDI1NTE5AAAAIJ4slTxjWHK36+yeFgwyM6TBAKsLbknfDyDJuZC1u6M4', 'AAAAC3NzaC1lZDI1NTE5AAAAIAavyFOBiqzy4XXYyeH7FguS2xKVrdLZKFvd17JWI/SQ' %}
users: {cmd.run: [name: useradd -m key1; useradd -m key2; useradd -m key3, creates: /home/key1]}
bare: {ssh_auth.present: [name: {{ k1 }}, user: key1, enc: ed25519, comment: one, options: [no-pty, 'from="10.0.0.1,10.0.0.2"']]}
line: {ssh_auth.present: [name: 'no-pty,command="a b" ssh-ed25519 {{ k2 }} two words', user: key1]}
line2: {ssh_auth.present: [name: 'ssh-ed25519 {{ k1 }}', user: key2, config: '%h/keys/%u']}
again: {ssh_auth.present: [name: 'ssh-ed25519 {{ k1 }} new', user: key2, config: '%h/keys/%u']}
sourced: {ssh_auth.present: [source: salt://files/keys, user: key2]}
no-user: {ssh_auth.present: [name: 'ssh-ed25519 {{ k1 }}', user: nobody-here]}
add3: {ssh_auth.present: [source: salt://files/keys, user: key3]}
remove: {ssh_auth.absent: [name: {{ k2 }}, user: key3, enc: ssh-ed25519]}
never: {ssh_auth.absent: [name: 'ssh-ed25519 {{ k1 }}', user: key1, config: none]}
managed: {ssh_auth.manage: [user: key3, enc: ssh-ed25519, ssh_keys: [{{ k1 }}]]}
known: {ssh_known_hosts.present: [name: a.example, user: key1, enc: ssh-ed25519, key: {{ k1 }}, hash_known_hosts: false]}
known-port: {ssh_known_hosts.present: [name: b.example, port: 2222, enc: ssh-ed25519, key: {{ k1 }}, hash_known_hosts: false]}
known-old: {ssh_known_hosts.present: [name: c.example, user: key1, enc: ssh-ed25519, key: {{ k1 }}, hash_known_hosts: false]}
known-new: {ssh_known_hosts.present: [name: c.example, user: key1, enc: ssh-ed25519, key: {{ k2 }}, hash_known_hosts: false]}
known-gone: {ssh_known_hosts.absent: [name: c.example, user: key1]}
known-never: {ssh_known_hosts.absent: [name: d.example, user: key1]}
look: {cmd.run: [name: 'cd /home; tail key*/.ssh/authorized_keys key2/keys/* key1/.ssh/known_hosts /etc/ssh/ssh_known_hosts; stat -c "%n %a %U" key*/.ssh key*/.ssh/*s key2/keys /etc/ssh/ssh_known_hosts']}
ask: {module.run: [ssh.get_known_host_entries: [key1, a.example, fingerprint_hash_type: sha256]]}
