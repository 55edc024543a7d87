CUSTOM_BONDED:
  order: 1
  actions:
    - action: group_and_attach_ports
      filter: port.vendor == 'clover' && network.tags == 'fast'
      min_count: 2
      max_count: 2
CUSTOM_STORAGE:
  order: 2
  actions:
    - action: attach_portgroup
      filter: port.category == 'storage'
    - action: attach_port
      filter: port.category == 'storage' || port.physical_network =~ 'san-'
