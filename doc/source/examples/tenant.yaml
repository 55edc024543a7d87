networks:
- name: private
  project: blue
  cidr: 10.0.0.0/24
  gateway: 10.0.0.1
  routes: [{destination: 10.1.0.0/16, nexthop: 10.0.0.2}]
- {name: storage, project: blue, cidr: 10.9.0.0/24}
groups:
- nodes: ["lab-*"]
  set_lessee: blue
  target: tenant
  vifs:
  - network: private
  - {network: storage, tagged: true}
