seed: {cmd.run: [name: 'printf "# mine\n/dev/sdx1 /mnt/old ext4 defaults 0 0\n" >/etc/fstab; touch /etc/seeded3', creates: /etc/seeded3]}
/mnt/a: {mount.mounted: [device: tmpfs, fstype: tmpfs, mkmnt: true, opts: [size=1m, nosuid]]}
/mnt/b: {mount.mounted: [device: /srv, fstype: none, mkmnt: true, opts: bind, persist: false]}
/mnt/c: {mount.mounted: [device: tmpfs, fstype: tmpfs, mkmnt: true]}
c-more: {mount.mounted: [name: /mnt/c, device: tmpfs, fstype: tmpfs, opts: noexec]}
c-gone: {mount.unmounted: [name: /mnt/c, persist: true]}
/mnt/none: {mount.mounted: [device: tmpfs, fstype: tmpfs]}
/mnt/later: {mount.mounted: [device: /dev/sdx2, fstype: ext4, mount: false, pass_num: 2]}
/mnt/never: mount.unmounted
/dev/sdx3: {mount.fstab_present: [fs_file: /mnt/d, fs_vfstype: xfs, mount: false]}
/dev/sdx4: {mount.fstab_present: [fs_file: /mnt/e, fs_vfstype: xfs, fs_mntops: [ro, noauto], mount: false]}
e-changed: {mount.fstab_present: [name: /dev/sdx4, fs_file: /mnt/e, fs_vfstype: ext4, mount: false]}
/dev/sdx1: {mount.fstab_absent: [fs_file: /mnt/old]}
look: {cmd.run: [name: cat /etc/fstab; grep /mnt/ /proc/mounts | cut -d' ' -f2]}
ask: {module.run: [mount.fstab: [], mount.is_mounted: [/mnt/a]]}
