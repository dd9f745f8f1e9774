topology:
  rail_optimised: {groups: 2, servers_per_group: 24, rails: 8, spines: 12}
  host_links: {rate: 400Gbps, length: 5m}
workload:
  - job: {placement: random, steps: [{collective: all-reduce, size: 64MiB}]}
