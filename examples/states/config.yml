file_roots:
  base: [salt]
pillar_roots:
  base: [pillar]
