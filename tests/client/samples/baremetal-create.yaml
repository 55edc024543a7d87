nodes:
  - name: b-1
    driver: redfish
    driver_info: {redfish_address: "https://bmc.example.com", redfish_password: hunter2}
    traits: [CUSTOM_FAST]
    properties: {cpus: 64, serial: "0123", ratio: 1.5}
    ports:
      - address: 52:54:00:12:34:56
        physical_network: physnet1
        local_link_connection: {switch_id: "00:00:00:00:00:00", switch_info: leaf-a, port_id: 12}
    portgroups:
      - mode: 802.3ad
        ports:
          - {address: "52:54:00:AB:00:02", pxe_enabled: no}
          - {address: "52:54:00:AB:00:03", pxe_enabled: no}
