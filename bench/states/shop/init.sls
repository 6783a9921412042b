# The reference state tree. It needs no network, and writes only under the pillar's shop:root.
#   salt-call --local --file-root bench/states state.apply shop pillar='{shop: {root: FOLDER}}'
include:
  - .install
  - .config
