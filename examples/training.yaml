version: 1
description: A training job and a sweep of all-reduces share a rail-optimised fabric with storage traffic.
topology:
  rail_optimised: {groups: 2, servers_per_group: 3, rails: 4, spines: 3}
  host_links: {rate: 400Gbps, length: 5m}
  fabric_links: {length: 50m}
routing: {balance: adaptive}
nic: {out_of_order: true}
workload:
  - job:
      name: model
      ranks: 16
      placement: scattered
      parallel: {tensor: 4, pipeline: 2}
      iterations: 3
      steps:
        - pipeline:
            micro_batches: 4
            size: 1MiB
            forward: [{compute: 50us, collective: all-reduce, group: tensor, size: 4MiB}]
            backward: [{compute: 100us, collective: all-reduce, group: tensor, size: 4MiB}]
        - {collective: all-reduce, group: data, size: 16MiB}
  - job:
      name: sweep
      steps: [{collective: all-reduce, size: 64KiB, up_to: 64MiB, factor: 4, repeat: 2}]
  - poisson: {load: 2%, sizes: storage, duration: 3ms}
