apiVersion: v2
name: copas
description: Online Hearts for four, as a cluster of Ray actors. Needs the KubeRay operator.
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
