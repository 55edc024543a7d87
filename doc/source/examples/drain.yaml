groups:
- rack: r1
  set_lessee: null
  target: none
  vifs: []
