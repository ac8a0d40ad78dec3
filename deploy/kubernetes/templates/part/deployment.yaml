# What the gateway, the sweeper and every worker have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: phonebrand
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: phonebrand}
  template:
    metadata:
      labels: {app.kubernetes.io/name: phonebrand}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9100"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # their variables could be taken for PHONEBRAND_* settings
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: phonebrand
          image: phonebrand
          command: [phonebrand]
          envFrom: [{secretRef: {name: phonebrand}}]
          env:
            - name: PHONEBRAND_REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@redis:6379/0
          ports: [{name: metrics, containerPort: 9100}]
          startupProbe:
            tcpSocket: {port: metrics}
            periodSeconds: 2
            failureThreshold: 60
          # Not /readyz: a restart does not help while Redis is away or the weights download.
          livenessProbe:
            httpGet: {port: metrics, path: /metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {port: metrics, path: /readyz}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: tmp, mountPath: /tmp}]
      volumes: [{name: tmp, emptyDir: {}}]
