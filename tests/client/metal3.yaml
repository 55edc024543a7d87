apiVersion: v1
kind: Secret
metadata: {name: m-1-bmc}
data: {password: aHVudGVyMg==}
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata: {name: m-1}
spec:
  bootMACAddress: 52:54:00:00:06:01
  bmc: {address: "ipmi://192.0.2.9", credentialsName: m-1-bmc}
---
apiVersion: v1
kind: List
items:
- apiVersion: metal3.io/v1alpha1
  kind: BareMetalHost
  metadata: {name: m-2}
  spec: {bootMACAddress: 52-54-00-00-06-02}
  status:
    hardware:
      nics:
      - {name: eno2, mac: "52:54:00:00:06:03", ip: 192.0.2.3}
      - {name: eno2, mac: "52:54:00:00:06:03", ip: "2001:db8::3"}
      - name: eno1
        mac: "52:54:00:00:06:02"
        lldp: {switchSystemName: leaf-a, portID: Ethernet1/1}
