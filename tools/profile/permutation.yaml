topology:
  fat_tree: {k: 16}
workload:
  - permutation: {size: 6MB}
