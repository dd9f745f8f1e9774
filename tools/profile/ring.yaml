topology:
  fat_tree: {k: 22}
workload:
  - job: {placement: random, steps: [{collective: all-reduce, size: 32MiB}]}
