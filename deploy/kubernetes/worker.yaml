apiVersion: apps/v1
kind: Deployment
metadata:
  name: countersign-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: countersign-worker}
  template:
    metadata:
      labels: {app: countersign-worker}
    spec:
      # A call that has been sent may take ten minutes.
      terminationGracePeriodSeconds: 660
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
            matchLabels: {app: countersign-worker}
      containers:
        - name: worker
          image: countersign
          args: [serve, --role, worker]
          envFrom:
            - configMapRef: {name: countersign}
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: {name: countersign, key: database-url}
            - name: COUNTERSIGN_MASTER_KEY
              valueFrom:
                secretKeyRef: {name: countersign, key: master-key}
          ports:
            - {name: http, containerPort: 8080}
          # It listens only once it has migrated the database, for which this allows ten minutes.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 300
          # Not /readyz: a restart would not bring the database back.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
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
  name: countersign-worker
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: countersign-worker}
