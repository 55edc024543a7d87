groups:
- rack: r1
  set_lessee: alpha
  target: tenant
  vifs:
  - network: blue
  - {network: storage, tagged: true}
