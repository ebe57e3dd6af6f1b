# One study, on a cluster that the Dask operator makes for it and then removes. See docs/clusters.md.
# It needs the secret chessdask-tls, a ReadWriteMany claim chessdask-data, and your image in place of the one below.
apiVersion: kubernetes.dask.org/v1
kind: DaskJob
metadata:
  name: chessdask
spec:
  job:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: &user
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      volumes: &volumes
        - {name: tls, secret: {secretName: chessdask-tls, defaultMode: 0440}}
        - {name: data, persistentVolumeClaim: {claimName: chessdask-data}}
        - {name: tmp, emptyDir: {}}
      containers:
        - name: study
          image: &image registry.example.org/chessdask:0.1.0
          args: [chessdask, study, /data/dumps, -o, /data/out, --scheduler, "tls://chessdask-scheduler:8786"]
          env: &patience  # the pods start in any order
            - {name: DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT, value: 300s}
          resources: {requests: {cpu: "1"}, limits: {memory: 8Gi}}
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: &mounts
            - {name: tls, mountPath: /etc/dask, readOnly: true}
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
  cluster:
    spec:
      scheduler:
        spec:
          automountServiceAccountToken: false
          securityContext: *user
          volumes: *volumes
          containers:
            - name: scheduler
              image: *image
              args: [scheduler.sh, 0.0.0.0]
              ports: [{name: tcp-comm, containerPort: 8786, protocol: TCP}]
              resources: {requests: {cpu: "1"}, limits: {memory: 4Gi}}
              securityContext: *confined
              volumeMounts: *mounts
        service:
          type: ClusterIP
          selector: {dask.org/cluster-name: chessdask, dask.org/component: scheduler}
          ports: [{name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP}]
      worker:
        replicas: 4
        spec:
          automountServiceAccountToken: false
          securityContext: *user
          volumes: *volumes
          containers:
            - name: worker
              image: *image
              args: [worker.sh, chessdask-scheduler, --nthreads, "4", --name, $(DASK_WORKER_NAME)]
              env: *patience
              resources: {requests: {cpu: "4"}, limits: {memory: 16Gi}}
              securityContext: *confined
              volumeMounts: *mounts
