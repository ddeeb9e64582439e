apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: zarrow-worker}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: zarrow-worker}
  minReplicas: 1
  maxReplicas: 32
  metrics:
    - type: External
      external:
        metric: {name: zarrow_waiting_tasks}
        target: {type: AverageValue, averageValue: "16"} # four tasks for each of a worker's cores
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 300
      policies: [{type: Pods, value: 1, periodSeconds: 60}]
