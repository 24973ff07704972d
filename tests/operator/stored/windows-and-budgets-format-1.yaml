# Written by commit 93320c3, 30 s into each window or policy, and moved to the year 2100. Never edit this file.
apiVersion: trimtab.dev/v1alpha1
kind: Autoscaler
metadata: {name: down-window}
spec:
  behavior:
    scaleDown: {stabilizationWindowSeconds: 600}
    scaleUp:
      policies:
      - {periodSeconds: 1, type: Pods, value: 1000}
      stabilizationWindowSeconds: 0
  maxReplicas: 10
  metrics:
  - external:
      metric: {name: down-window}
      target: {averageValue: '1', type: AverageValue}
    type: External
  minReplicas: 1
  mode: Active
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: down-window}
status:
  conditions:
  - {lastTransitionTime: '2100-01-01T02:18:31Z', message: external metric down-window at 2 (target 1 per pod) asks for 2; the 600 s scale-down window holds it at
      9, observedGeneration: 1, reason: Autoscaling, status: 'True', type: Ready}
  - {lastTransitionTime: '2100-01-01T02:18:31Z', message: the 600 s scale-down window holds it at 9, observedGeneration: 1, reason: ScaleDownStabilized, status: 'True',
    type: AbleToScale}
  - {lastTransitionTime: '2100-01-01T02:18:31Z', message: external metric down-window at 2 (target 1 per pod) asks for 2, observedGeneration: 1, reason: ValidMetricFound,
    status: 'True', type: ScalingActive}
  - {lastTransitionTime: '2100-01-01T02:18:31Z', message: within the bounds and rate policies, observedGeneration: 1, reason: DesiredWithinRange, status: 'False',
    type: ScalingLimited}
  currentMetrics:
  - external:
      current: {averageValue: 223m}
      metric: {name: down-window}
    type: External
  currentReplicas: 9
  decision:
    steps:
    - {message: 'external metric down-window at 2 (target 1 per pod): 2 / 1 rounds up to 2', replicas: 2, stage: Metric}
    - {message: external metric down-window at 2 (target 1 per pod) asks for 2, replicas: 2, stage: Largest}
    - {message: the 600 s scale-down window holds it at 9, replicas: 9, stage: Stabilize, until: '2100-01-01T02:28:31Z'}
    - {message: no change to limit, replicas: 9, stage: RateLimit}
    - {message: the bounds are minReplicas 1 and maxReplicas 10, replicas: 9, stage: Bounds}
    summary: external metric down-window at 2 (target 1 per pod) asks for 2; the 600 s scale-down window holds it at 9
    time: '2100-01-01T02:19:01Z'
  desiredReplicas: 9
  history:
    acting: true
    cap: {allowance: 10, replicas: 10}
    changes: []
    decidedAt: '2100-01-01T02:19:01.278985Z'
    failures: []
    format: 1
    peaks:
    - {replicas: 9, time: '2100-01-01T02:18:31.283680Z'}
    - {replicas: 2, time: '2100-01-01T02:19:01.278985Z'}
    scaledToZero: false
    targetUid: e085c624-d6ab-4e7d-bdb5-644071c53b91
    troughs:
    - {replicas: 2, time: '2100-01-01T02:19:01.278985Z'}
  observedGeneration: 1
  target: Deployment/down-window
---
apiVersion: trimtab.dev/v1alpha1
kind: Autoscaler
metadata: {name: up-window}
spec:
  behavior:
    scaleDown:
      policies:
      - {periodSeconds: 1, type: Pods, value: 1000}
      stabilizationWindowSeconds: 0
    scaleUp:
      policies:
      - {periodSeconds: 1, type: Pods, value: 100}
      stabilizationWindowSeconds: 600
  maxReplicas: 10
  metrics:
  - external:
      metric: {name: up-window}
      target: {averageValue: '1', type: AverageValue}
    type: External
  minReplicas: 1
  mode: Active
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: up-window}
status:
  conditions:
  - {lastTransitionTime: '2100-01-01T02:18:31Z', message: external metric up-window at 8 (target 1 per pod) asks for 8; the 600 s scale-up window holds it at 3, observedGeneration: 1,
    reason: Autoscaling, status: 'True', type: Ready}
  - {lastTransitionTime: '2100-01-01T02:18:31Z', message: the 600 s scale-up window holds it at 3, observedGeneration: 1, reason: ScaleUpStabilized, status: 'True',
    type: AbleToScale}
  - {lastTransitionTime: '2100-01-01T02:18:31Z', message: external metric up-window at 8 (target 1 per pod) asks for 8, observedGeneration: 1, reason: ValidMetricFound,
    status: 'True', type: ScalingActive}
  - {lastTransitionTime: '2100-01-01T02:18:31Z', message: within the bounds and rate policies, observedGeneration: 1, reason: DesiredWithinRange, status: 'False',
    type: ScalingLimited}
  currentMetrics:
  - external:
      current: {averageValue: 2667m}
      metric: {name: up-window}
    type: External
  currentReplicas: 3
  decision:
    steps:
    - {message: 'external metric up-window at 8 (target 1 per pod): 8 / 1 rounds up to 8', replicas: 8, stage: Metric}
    - {message: external metric up-window at 8 (target 1 per pod) asks for 8, replicas: 8, stage: Largest}
    - {message: the 600 s scale-up window holds it at 3, replicas: 3, stage: Stabilize, until: '2100-01-01T02:28:31Z'}
    - {message: no change to limit, replicas: 3, stage: RateLimit}
    - {message: the bounds are minReplicas 1 and maxReplicas 10, replicas: 3, stage: Bounds}
    summary: external metric up-window at 8 (target 1 per pod) asks for 8; the 600 s scale-up window holds it at 3
    time: '2100-01-01T02:19:01Z'
  desiredReplicas: 3
  history:
    acting: true
    cap: {allowance: 10, replicas: 10}
    changes: []
    decidedAt: '2100-01-01T02:19:01.291931Z'
    failures: []
    format: 1
    peaks:
    - {replicas: 8, time: '2100-01-01T02:19:01.291931Z'}
    scaledToZero: false
    targetUid: c9f566df-9086-4fe4-8635-a3dc8b4e44ef
    troughs:
    - {replicas: 3, time: '2100-01-01T02:18:31.283604Z'}
    - {replicas: 8, time: '2100-01-01T02:19:01.291931Z'}
  observedGeneration: 1
  target: Deployment/up-window
---
apiVersion: trimtab.dev/v1alpha1
kind: Autoscaler
metadata: {name: up-budget}
spec:
  behavior:
    scaleDown:
      policies:
      - {periodSeconds: 1, type: Pods, value: 1000}
      stabilizationWindowSeconds: 0
    scaleUp:
      policies:
      - {periodSeconds: 600, type: Pods, value: 2}
      stabilizationWindowSeconds: 0
  maxReplicas: 10
  metrics:
  - external:
      metric: {name: up-budget}
      target: {averageValue: '1', type: AverageValue}
    type: External
  minReplicas: 1
  mode: Active
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: up-budget}
status:
  conditions:
  - {lastTransitionTime: '2100-01-01T02:18:31Z', message: external metric up-budget at 9 (target 1 per pod) asks for 9; the scale-up policy of 2 pods per 600 s allows
      5, observedGeneration: 1, reason: Autoscaling, status: 'True', type: Ready}
  - {lastTransitionTime: '2100-01-01T02:18:31Z', message: no window holds it, observedGeneration: 1, reason: ReadyForNewScale, status: 'True', type: AbleToScale}
  - {lastTransitionTime: '2100-01-01T02:18:31Z', message: external metric up-budget at 9 (target 1 per pod) asks for 9, observedGeneration: 1, reason: ValidMetricFound,
    status: 'True', type: ScalingActive}
  - {lastTransitionTime: '2100-01-01T02:18:31Z', message: the scale-up policy of 2 pods per 600 s allows 5, observedGeneration: 1, reason: ScaleUpLimit, status: 'True',
    type: ScalingLimited}
  currentMetrics:
  - external:
      current: {averageValue: 1800m}
      metric: {name: up-budget}
    type: External
  currentReplicas: 5
  decision:
    steps:
    - {message: 'external metric up-budget at 9 (target 1 per pod): 9 / 1 rounds up to 9', replicas: 9, stage: Metric}
    - {message: external metric up-budget at 9 (target 1 per pod) asks for 9, replicas: 9, stage: Largest}
    - {message: no window holds it, replicas: 9, stage: Stabilize}
    - {message: the scale-up policy of 2 pods per 600 s allows 5, replicas: 5, stage: RateLimit, until: '2100-01-01T02:28:31Z'}
    - {message: the bounds are minReplicas 1 and maxReplicas 10, replicas: 5, stage: Bounds}
    summary: external metric up-budget at 9 (target 1 per pod) asks for 9; the scale-up policy of 2 pods per 600 s allows 5
    time: '2100-01-01T02:18:31Z'
  desiredReplicas: 5
  history:
    acting: true
    cap: {allowance: 10, replicas: 10}
    changes:
    - {certain: true, delta: 2, fromReplicas: 3, time: '2100-01-01T02:18:31.072787Z'}
    decidedAt: '2100-01-01T02:18:31.283382Z'
    failures: []
    format: 1
    peaks:
    - {replicas: 9, time: '2100-01-01T02:18:31.283382Z'}
    scaledToZero: false
    targetUid: b4331afa-37b7-4432-9642-6a0b3c340026
    troughs:
    - {replicas: 9, time: '2100-01-01T02:18:31.283382Z'}
  lastScaleTime: '2100-01-01T02:18:31Z'
  observedGeneration: 1
  recentChanges:
  - {fromReplicas: 3, message: external metric up-budget at 9 (target 1 per pod) asks for 9; the scale-up policy of 2 pods per 600 s allows 5, time: '2100-01-01T02:18:31.073000Z',
    toReplicas: 5}
  target: Deployment/up-budget
---
apiVersion: trimtab.dev/v1alpha1
kind: Autoscaler
metadata: {name: down-budget}
spec:
  behavior:
    scaleDown:
      policies:
      - {periodSeconds: 600, type: Pods, value: 2}
      stabilizationWindowSeconds: 0
    scaleUp:
      policies:
      - {periodSeconds: 1, type: Pods, value: 1000}
      stabilizationWindowSeconds: 0
  maxReplicas: 10
  metrics:
  - external:
      metric: {name: down-budget}
      target: {averageValue: '1', type: AverageValue}
    type: External
  minReplicas: 1
  mode: Active
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: down-budget}
status:
  conditions:
  - {lastTransitionTime: '2100-01-01T02:18:31Z', message: external metric down-budget at 1 (target 1 per pod) asks for 1; the scale-down policy of 2 pods per 600
      s allows 7, observedGeneration: 1, reason: Autoscaling, status: 'True', type: Ready}
  - {lastTransitionTime: '2100-01-01T02:18:31Z', message: no window holds it, observedGeneration: 1, reason: ReadyForNewScale, status: 'True', type: AbleToScale}
  - {lastTransitionTime: '2100-01-01T02:18:31Z', message: external metric down-budget at 1 (target 1 per pod) asks for 1, observedGeneration: 1, reason: ValidMetricFound,
    status: 'True', type: ScalingActive}
  - {lastTransitionTime: '2100-01-01T02:18:31Z', message: the scale-down policy of 2 pods per 600 s allows 7, observedGeneration: 1, reason: ScaleDownLimit, status: 'True',
    type: ScalingLimited}
  currentMetrics:
  - external:
      current: {averageValue: 143m}
      metric: {name: down-budget}
    type: External
  currentReplicas: 7
  decision:
    steps:
    - {message: 'external metric down-budget at 1 (target 1 per pod): 1 / 1 rounds up to 1', replicas: 1, stage: Metric}
    - {message: external metric down-budget at 1 (target 1 per pod) asks for 1, replicas: 1, stage: Largest}
    - {message: no window holds it, replicas: 1, stage: Stabilize}
    - {message: the scale-down policy of 2 pods per 600 s allows 7, replicas: 7, stage: RateLimit, until: '2100-01-01T02:28:31Z'}
    - {message: the bounds are minReplicas 1 and maxReplicas 10, replicas: 7, stage: Bounds}
    summary: external metric down-budget at 1 (target 1 per pod) asks for 1; the scale-down policy of 2 pods per 600 s allows 7
    time: '2100-01-01T02:18:31Z'
  desiredReplicas: 7
  history:
    acting: true
    cap: {allowance: 10, replicas: 10}
    changes:
    - {certain: true, delta: -2, fromReplicas: 9, time: '2100-01-01T02:18:31.071521Z'}
    decidedAt: '2100-01-01T02:18:31.255244Z'
    failures: []
    format: 1
    peaks:
    - {replicas: 1, time: '2100-01-01T02:18:31.255244Z'}
    scaledToZero: false
    targetUid: 1dc80afc-a735-48b0-9b2d-b0afcdd6f8f0
    troughs:
    - {replicas: 1, time: '2100-01-01T02:18:31.255244Z'}
  lastScaleTime: '2100-01-01T02:18:31Z'
  observedGeneration: 1
  recentChanges:
  - {fromReplicas: 9, message: external metric down-budget at 1 (target 1 per pod) asks for 1; the scale-down policy of 2 pods per 600 s allows 7, time: '2100-01-01T02:18:31.072000Z',
    toReplicas: 7}
  target: Deployment/down-budget
