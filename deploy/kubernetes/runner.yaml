# A Runner listens on no port, so it has no probes. It exits if it cannot serve.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: countersign-runner
spec:
  replicas: 2
  selector:
    matchLabels: {app: countersign-runner}
  template:
    metadata:
      labels: {app: countersign-runner}
    spec:
      # A call may take ten minutes, and a change's answer is waited for a minute more.
      terminationGracePeriodSeconds: 720
      # The pod's first process then reaps those that MCP servers leave behind.
      shareProcessNamespace: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: countersign-runner}
      containers:
        - name: runner
          image: countersign-runner
          env:
            - {name: COUNTERSIGN_URL, value: "http://countersign-api"}
            - {name: COUNTERSIGN_POOL, value: tools}
            - name: COUNTERSIGN_API_KEY
              valueFrom:
                secretKeyRef: {name: countersign-runner, key: api-key}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: countersign-runner
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: countersign-runner}
