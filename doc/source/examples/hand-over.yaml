groups:
- rack: r1
  set_lessee: beta
  target: tenant
  vifs:
  - network: green
