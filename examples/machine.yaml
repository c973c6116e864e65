# A machine that belongs to no cluster brings its own provider settings and user data.
apiVersion: v1
kind: Secret
metadata:
  name: greeting
stringData:
  value: |
    #!/bin/sh
    echo "hello from $(hostname)"
---
apiVersion: slipway.dev/v1alpha1
kind: Machine
metadata:
  name: alone
spec:
  provider:
    local: {}
  bootstrap:
    dataSecretName: greeting
