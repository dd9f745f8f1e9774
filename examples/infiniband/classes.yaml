# sluice plan examples/infiniband/classes.yaml --out qos
version: 1
mtu: 4096
classes:
  - name: messaging       # has latency priority
    share: 10%
  - name: collectives     # the largest, so it gets SL0 and all that is told nothing else
    share: 55%
  - name: storage         # matches Lustre, iSER, NVMe-oF and NFS
    share: 25%
    congestion_control: true
  - name: management
    share: 5%
    match: {qos_classes: 1}
  - name: backup          # takes what is left
    match:
      - rdma_ports: 18515-18520
      - hosts: 0x0002c90000a00151   # or names such as "tape[1-4]", given a topology
