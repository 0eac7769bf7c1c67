# The exchange and Formgrader, each with a disk of its own. See docs/kubernetes.md.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ngshare
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Gi
---
apiVersion: v1
kind: Service
metadata:
  name: ngshare
spec:
  selector:
    app: ngshare
  ports:
    - port: 8080
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ngshare
spec:
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: ngshare
  template:
    metadata:
      labels:
        app: ngshare
        hub.jupyter.org/network-access-hub: "true"
    spec:
      automountServiceAccountToken: false
      securityContext:
        fsGroup: 1000
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: ngshare
      containers:
        - name: ngshare
          image: REGISTRY/statelab-staff:TAG
          command: [python, /opt/statelab/serve_exchange.py]
          workingDir: /srv/statelab
          volumeMounts:
            - {name: data, mountPath: /srv/statelab}
          env:
            - name: JUPYTERHUB_API_TOKEN
              valueFrom:
                secretKeyRef: {name: hub, key: hub.services.ngshare.apiToken}
            - {name: JUPYTERHUB_API_URL, value: "http://hub:8081/hub/api"}
            - {name: JUPYTERHUB_CLIENT_ID, value: service-ngshare}
            - {name: JUPYTERHUB_SERVICE_PREFIX, value: /services/ngshare/}
            - {name: JUPYTERHUB_SERVICE_URL, value: "http://0.0.0.0:8080"}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: formgrader
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Gi
---
apiVersion: v1
kind: Service
metadata:
  name: formgrader
spec:
  selector:
    app: formgrader
  ports:
    - port: 8888
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: formgrader
spec:
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: formgrader
  template:
    metadata:
      labels:
        app: formgrader
        hub.jupyter.org/network-access-hub: "true"
    spec:
      hostUsers: false  # with procMount below, so that the grader can make its namespaces
      automountServiceAccountToken: false
      securityContext:
        fsGroup: 1000
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: formgrader
      containers:
        - name: formgrader
          image: REGISTRY/statelab-staff:TAG
          command: [jupyterhub-singleuser]
          workingDir: /srv/statelab
          volumeMounts:
            - {name: data, mountPath: /srv/statelab}
          securityContext:
            procMount: Unmasked
            seccompProfile: {type: Unconfined}
            appArmorProfile: {type: Unconfined}
          env:
            - name: JUPYTERHUB_API_TOKEN
              valueFrom:
                secretKeyRef: {name: hub, key: hub.services.formgrader.apiToken}
            - {name: JUPYTERHUB_API_URL, value: "http://hub:8081/hub/api"}
            - {name: JUPYTERHUB_CLIENT_ID, value: service-formgrader}
            - {name: JUPYTERHUB_SERVICE_PREFIX, value: /services/formgrader/}
            - {name: JUPYTERHUB_SERVICE_URL, value: "http://0.0.0.0:8888"}
            - {name: JUPYTERHUB_SERVICE_NAME, value: formgrader}
            - {name: JUPYTERHUB_USER, value: formgrader}
            - {name: JUPYTERHUB_BASE_URL, value: /}
            - {name: JUPYTERHUB_OAUTH_CALLBACK_URL, value: /services/formgrader/oauth_callback}
            - name: JUPYTERHUB_OAUTH_ACCESS_SCOPES
              value: '["access:services!service=formgrader"]'
            - {name: STATELAB_COURSE, value: statelab}
            - {name: STATELAB_EXCHANGE, value: "http://ngshare:8080/services/ngshare"}
