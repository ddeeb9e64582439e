apiVersion: v1
kind: Service
metadata: {name: zarrow-zookeeper}
spec:
  selector: {app: zarrow-zookeeper}
  ports: [{name: client, port: 2181}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: zarrow-zookeeper}
spec:
  serviceName: zarrow-zookeeper
  replicas: 1
  selector:
    matchLabels: {app: zarrow-zookeeper}
  template:
    metadata:
      labels: {app: zarrow-zookeeper}
    spec:
      containers:
        - name: zookeeper
          image: zookeeper:3.8
          env: [{name: ZOO_DATA_LOG_DIR, value: /data}]
          ports: [{name: client, containerPort: 2181}]
          readinessProbe:
            tcpSocket: {port: client}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
---
# For clients: any coordinator will do.
apiVersion: v1
kind: Service
metadata: {name: zarrow}
spec:
  selector: {app: zarrow-coordinator}
  ports: [{name: postgresql, port: 5433}]
---
# For workers: a name for each coordinator.
apiVersion: v1
kind: Service
metadata: {name: zarrow-coordinator}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: zarrow-coordinator}
  ports: [{name: rpc, port: 7077}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: zarrow-coordinator}
spec:
  serviceName: zarrow-coordinator
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: zarrow-coordinator}
  template:
    metadata:
      labels: {app: zarrow-coordinator}
    spec:
      enableServiceLinks: false # they would add variables that start with ZARROW_
      containers:
        - name: coordinator
          image: zarrow
          args:
            - coordinator
            - --data=/lake
            - --listen=0.0.0.0:5433
            - --http=0.0.0.0:4040
            - --rpc=[$(POD_IP)]:7077
            - --zookeeper=zarrow-zookeeper:2181
            - --memory=512MB
            - --drain-timeout=20s
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
          envFrom: [{secretRef: {name: zarrow}}]
          livenessProbe:
            httpGet: {path: /healthz, port: 4040}
          readinessProbe:
            httpGet: {path: /readyz, port: 4040}
          resources:
            requests: {cpu: "1", memory: 1Gi}
          volumeMounts: [{name: lake, mountPath: /lake, readOnly: true}]
      volumes:
        - name: lake
          persistentVolumeClaim: {claimName: zarrow-lake, readOnly: true}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: zarrow-worker}
spec:
  replicas: 3
  selector:
    matchLabels: {app: zarrow-worker}
  template:
    metadata:
      labels: {app: zarrow-worker}
    spec:
      enableServiceLinks: false
      terminationGracePeriodSeconds: 75 # SIGTERM starts the drain
      containers:
        - name: worker
          image: zarrow
          args:
            - worker
            - --join=zarrow-coordinator-0.zarrow-coordinator:7077,zarrow-coordinator-1.zarrow-coordinator:7077
            - --rpc=[$(POD_IP)]:7078
            - --http=0.0.0.0:4040
            - --cores=4
            - --memory=4GB
            - --scratch=/scratch
            - --drain-timeout=60s
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
          envFrom: [{secretRef: {name: zarrow}}]
          livenessProbe:
            httpGet: {path: /healthz, port: 4040}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: 4040}
            timeoutSeconds: 5
          resources: # the heap can be twice what is reserved
            requests: {cpu: "4", memory: 9Gi}
            limits: {memory: 9Gi}
          volumeMounts:
            - {name: lake, mountPath: /lake, readOnly: true}
            - {name: scratch, mountPath: /scratch}
      volumes:
        - name: lake
          persistentVolumeClaim: {claimName: zarrow-lake, readOnly: true}
        - name: scratch
          emptyDir: {}
