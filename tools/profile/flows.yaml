topology:
  clos: {pods: 4, leaves_per_pod: 4, aggs_per_pod: 4, spines: 8, hosts_per_leaf: 16}
  host_links: {rate: 100Gbps}
  fabric_links: {rate: 400Gbps}
workload:
  - poisson: {load: 50%, sizes: web-search, duration: 4ms}
