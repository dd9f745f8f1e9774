version: 1
description: An all-reduce on InfiniBand beside storage traffic to one server, on lanes that share each link three to one.
topology:
  leaf_spine: {leaves: 4, spines: 4, hosts_per_leaf: 8}
  host_links: {rate: 4xNDR}
infiniband:
  # These are keys of opensm.conf. Try --set workload.1.sl=0, which puts both on one lane.
  opensm:
    qos: TRUE
    qos_vlarb_high: "0:0"
    qos_vlarb_low: 0:195,1:65
workload:
  - job:
      hosts: [h0-h6, h8-h14, h16-h22, h24-h30]
      placement: scattered
      steps: [{collective: all-reduce, size: 32MiB}]
    sl: 0
  - long_running: {from: [h7, h15, h23], to: h31, per_pair: 4, duration: 2ms}
    sl: 1
