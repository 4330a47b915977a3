# Counterfoil on Kubernetes 1.30 or later. Set the image and the first two variables, and create the Secret as
# docs/guides/operations.md describes. PostgreSQL, the mail relay and an Ingress with TLS are yours to provide.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: counterfoil
spec:
  replicas: 2
  # Nodes of two releases must not run together, so every old pod stops before a new pod starts and migrates.
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/name: counterfoil }
  template:
    metadata:
      labels: { app.kubernetes.io/name: counterfoil }
    spec:
      # This is the preStop pause, and then the 35 s in which a node finishes its requests and the mails in flight.
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        fsGroup: 65534
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: counterfoil
          image: registry.example.com/counterfoil:VERSION # built from deploy/Dockerfile
          env:
            - { name: COUNTERFOIL_PUBLIC_URL, value: "https://verify.example.com" }
            - { name: COUNTERFOIL_MAIL_FROM, value: verify@example.com }
            - { name: COUNTERFOIL_DATABASE_URL_FILE, value: /etc/counterfoil/database-url }
            - { name: COUNTERFOIL_SECRET_KEYS_FILE, value: /etc/counterfoil/secret-keys }
            - { name: COUNTERFOIL_SMTP_URL_FILE, value: /etc/counterfoil/smtp-url }
            - { name: COUNTERFOIL_METRICS_LISTEN, value: ":9090" }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: metrics, containerPort: 9090 }
          # A node listens only once it has migrated, and a migration first waits for any long query or dump.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 300
          # /healthz does not ask the database, so an outage there restarts no pod.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 6
          # Requests still arrive for a moment after a pod is told to stop, until the Ingress has noticed.
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: secrets, mountPath: /etc/counterfoil, readOnly: true }
      volumes:
        - name: secrets
          secret:
            secretName: counterfoil
            defaultMode: 0440
---
apiVersion: v1
kind: Service
metadata:
  name: counterfoil
spec:
  selector: { app.kubernetes.io/name: counterfoil }
  ports:
    - { name: http, port: 80, targetPort: http }
