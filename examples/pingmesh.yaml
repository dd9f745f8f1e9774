version: 1
description: A spine loses a third of its paths without raising a counter. Only the probes between podsets notice.
topology:
  clos: {pods: 2, leaves_per_pod: 2, aggs_per_pod: 2, spines: 4, hosts_per_leaf: 4}
workload:
  - pingmesh: {every: 20us, duration: 10ms}
faults:
  - silent_drop: {switch: spine1, share: 33%, of: paths, at: 4ms}
