apiVersion: apps/v1
kind: Deployment
metadata:
  name: countersign-api
spec:
  replicas: 2
  selector:
    matchLabels: {app: countersign-api}
  template:
    metadata:
      labels: {app: countersign-api}
    spec:
      terminationGracePeriodSeconds: 60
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
            matchLabels: {app: countersign-api}
      containers:
        - name: api
          image: countersign
          args: [serve, --role, api]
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
          # SIGTERM closes the port at once, so the Service must first stop sending requests here.
          lifecycle:
            preStop:
              exec: {command: [sleep, "10"]}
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
  name: countersign-api
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: countersign-api}
---
apiVersion: v1
kind: Service
metadata:
  name: countersign-api
spec:
  selector: {app: countersign-api}
  ports:
    - {name: http, port: 80, targetPort: http}
