# Goes with either deployment.yaml or statefulset.yaml.
apiVersion: v1
kind: Service
metadata:
  name: snowflake
spec:
  selector: {app.kubernetes.io/name: snowflake}
  ports:
    - {name: http, port: 7609, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: snowflake
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: snowflake}
