# Generated from the Helm chart by `make generate`. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: trimtab-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "trimtab"
  namespace: "trimtab-system"
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
    trimtab.dev/shard: default
spec:
  # Neither a lone replica nor a broken one blocks a drain.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/instance: trimtab
      app.kubernetes.io/name: trimtab
      trimtab.dev/shard: default
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "trimtab"
  namespace: "trimtab-system"
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
automountServiceAccountToken: false
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
  name: autoscalerpolicies.trimtab.dev
spec:
  group: trimtab.dev
  scope: Cluster
  names:
    kind: AutoscalerPolicy
    listKind: AutoscalerPolicyList
    plural: autoscalerpolicies
    singular: autoscalerpolicy
    shortNames:
    - ttap
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Max
      type: integer
      jsonPath: .spec.maxReplicas
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        type: object
        description: Defaults and limits for the Autoscalers and JobScalers of the namespaces that it selects.
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: trimtab.dev/v1alpha1
          kind:
            type: string
            description: AutoscalerPolicy
          metadata:
            type: object
          spec:
            description: Defaults and limits for each Autoscaler and JobScaler in some namespaces.
            properties:
              namespaceSelector:
                description: The labels of those namespaces. {} selects all.
                properties:
                  matchLabels:
                    maxProperties: 64
                    type: object
                    description: Labels that must have exactly these values.
                    additionalProperties:
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                      type: string
                  matchExpressions:
                    items:
                      description: A requirement on one label.
                      properties:
                        key:
                          description: The label's key.
                          maxLength: 317
                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          type: string
                        operator:
                          description: How the label relates to values.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          items:
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                            type: string
                          maxItems: 256
                          type: array
                          description: The values for In and NotIn.
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .values
                        message: must have entries for In and NotIn, and none for Exists and DoesNotExist
                        rule: (self.operator == 'In' || self.operator == 'NotIn') == (has(self.values) && size(self.values)
                          > 0)
                    maxItems: 64
                    type: array
                    description: Further requirements, all of which must hold.
                type: object
                x-kubernetes-validations:
                - fieldPath: .matchLabels
                  message: each key must be a label key, such as queue or example.com/queue
                  rule: '!has(self.matchLabels) || self.matchLabels.all(key, key.matches(''^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$''))'
              behavior:
                description: The default for each field of behavior that an Autoscaler leaves out.
                properties:
                  scaleUp:
                    description: The rules for adding replicas.
                    properties:
                      stabilizationWindowSeconds:
                        maximum: 604800
                        minimum: 0
                        type: integer
                        description: 'How long the metrics must have asked for a change before it is made. Default: 0 up,
                          300 down.'
                      selectPolicy:
                        enum:
                        - Max
                        - Min
                        - Disabled
                        type: string
                        description: Max (the default) follows the policy that allows the most change, Min the least. Disabled
                          allows none.
                      policies:
                        items:
                          description: A limit on the change within a period.
                          properties:
                            type:
                              description: Whether value is a number of pods, or a percentage of the count at the start of
                                the period.
                              enum:
                              - Pods
                              - Percent
                              type: string
                            value:
                              description: The largest change allowed.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            periodSeconds:
                              description: The period that the limit covers.
                              maximum: 1800
                              minimum: 1
                              type: integer
                          required:
                          - type
                          - value
                          - periodSeconds
                          type: object
                        maxItems: 32
                        minItems: 1
                        type: array
                        description: 'Rate limits. Default up: 4 pods or 100% per 15 s. Default down: 100% per 15 s.'
                      tolerance:
                        maxItems: 0
                        maxLength: 64
                        maxProperties: 0
                        minItems: 1
                        minProperties: 1
                        minimum: 0
                        not:
                          enum:
                          - true
                          - false
                        pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                        x-kubernetes-preserve-unknown-fields: true
                        description: How far a metric may be from its target before the count changes. The default, 0.1, means
                          10%.
                    type: object
                  scaleDown:
                    description: The rules for removing replicas.
                    properties:
                      stabilizationWindowSeconds:
                        maximum: 604800
                        minimum: 0
                        type: integer
                        description: 'How long the metrics must have asked for a change before it is made. Default: 0 up,
                          300 down.'
                      selectPolicy:
                        enum:
                        - Max
                        - Min
                        - Disabled
                        type: string
                        description: Max (the default) follows the policy that allows the most change, Min the least. Disabled
                          allows none.
                      policies:
                        items:
                          description: A limit on the change within a period.
                          properties:
                            type:
                              description: Whether value is a number of pods, or a percentage of the count at the start of
                                the period.
                              enum:
                              - Pods
                              - Percent
                              type: string
                            value:
                              description: The largest change allowed.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            periodSeconds:
                              description: The period that the limit covers.
                              maximum: 1800
                              minimum: 1
                              type: integer
                          required:
                          - type
                          - value
                          - periodSeconds
                          type: object
                        maxItems: 32
                        minItems: 1
                        type: array
                        description: 'Rate limits. Default up: 4 pods or 100% per 15 s. Default down: 100% per 15 s.'
                      tolerance:
                        maxItems: 0
                        maxLength: 64
                        maxProperties: 0
                        minItems: 1
                        minProperties: 1
                        minimum: 0
                        not:
                          enum:
                          - true
                          - false
                        pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                        x-kubernetes-preserve-unknown-fields: true
                        description: How far a metric may be from its target before the count changes. The default, 0.1, means
                          10%.
                    type: object
                type: object
              minSyncPeriodSeconds:
                maximum: 3600
                minimum: 1
                type: integer
                description: The least time between decisions, whatever a scaler asks for.
              maxReplicas:
                maximum: 2147483647
                minimum: 1
                type: integer
                description: The most replicas of any one scaler. It also binds schedules and pins.
              schedules:
                items:
                  description: A floor, a cap or both, in a recurring window (start, end) or a one-off window (from, until).
                  properties:
                    name:
                      description: The schedule's name in status and events.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    timeZone:
                      maxLength: 64
                      pattern: ^[A-Za-z][-+_A-Za-z0-9/]*$
                      type: string
                      description: 'The IANA zone of start and end, such as Europe/Berlin. Default: UTC.'
                    start:
                      maxLength: 256
                      pattern: ^\s*\S+(\s+\S+){4}\s*$
                      type: string
                      description: When the window opens, as a five-field cron expression.
                    end:
                      maxLength: 256
                      pattern: ^\s*\S+(\s+\S+){4}\s*$
                      type: string
                      description: When the window closes, as a five-field cron expression.
                    from:
                      format: date-time
                      type: string
                      description: When a one-off window opens, such as 2027-03-01T09:00:00Z.
                    until:
                      format: date-time
                      type: string
                      description: When a one-off window closes.
                    minReplicas:
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                      description: The floor while the window is open. To go above the spec's maxReplicas, set maxReplicas
                        here too.
                    maxReplicas:
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                      description: The cap while the window is open, in place of the spec's. To go below the spec's minReplicas,
                        set minReplicas here too.
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .start
                    message: set either start and end, or from and until
                    rule: has(self.start) == has(self.end) && has(self.from) == has(self.until) && has(self.start) != has(self.from)
                  - fieldPath: .end
                    message: must differ from start
                    rule: '!has(self.start) || !has(self.end) || self.start != self.end'
                  - fieldPath: .until
                    message: must be later than from
                    rule: '!has(self.from) || !has(self.until) || self.from < self.until'
                  - fieldPath: .timeZone
                    message: applies to start and end only; from and until carry their own offset
                    rule: '!has(self.timeZone) || !has(self.from)'
                  - fieldPath: .minReplicas
                    message: set minReplicas, maxReplicas or both
                    rule: has(self.minReplicas) || has(self.maxReplicas)
                  - fieldPath: .maxReplicas
                    message: must not be less than minReplicas
                    rule: '!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas <= self.maxReplicas'
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
                description: Floors and caps at certain times. A cap here beats a scaler's own floor, and never raises its
                  own cap.
            required:
            - namespaceSelector
            type: object
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
  name: autoscalers.trimtab.dev
spec:
  group: trimtab.dev
  scope: Namespaced
  names:
    kind: Autoscaler
    listKind: AutoscalerList
    plural: autoscalers
    singular: autoscaler
    shortNames:
    - tta
    categories:
    - trimtab
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Target
      type: string
      jsonPath: .status.target
    - name: Min
      type: integer
      jsonPath: .spec.minReplicas
    - name: Max
      type: integer
      jsonPath: .spec.maxReplicas
    - name: Current
      type: integer
      jsonPath: .status.currentReplicas
    - name: Desired
      type: integer
      jsonPath: .status.desiredReplicas
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        description: Scales a workload to follow its metrics and schedules.
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: trimtab.dev/v1alpha1
          kind:
            type: string
            description: Autoscaler
          metadata:
            type: object
          spec:
            description: What to scale, on which metrics, and within which limits. An autoscaling/v2 HPA's spec is valid here.
            properties:
              scaleTargetRef:
                description: 'The workload to scale: anything with a scale subresource, in this namespace.'
                properties:
                  apiVersion:
                    maxLength: 317
                    pattern: ^[^/]*(/[^/]*)?$
                    type: string
                    description: The object's API group and version. Only the group matters.
                  kind:
                    description: The object's kind.
                    maxLength: 1024
                    pattern: ^([^/%.][^/%]*|[.][^/%.][^/%]*|[.][.][^/%]+)$
                    type: string
                  name:
                    description: The workload's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - kind
                - name
                type: object
                x-kubernetes-validations:
                - fieldPath: .apiVersion
                  message: must name the target's API group, such as apps/v1
                  rule: self.kind == 'ReplicationController' || (has(self.apiVersion) && self.apiVersion.indexOf('/') > 0)
              minReplicas:
                default: 1
                description: The fewest replicas. 0 needs a whole-workload metric or a schedule that can wake the workload.
                maximum: 2147483647
                minimum: 0
                type: integer
              maxReplicas:
                description: The most replicas.
                maximum: 2147483647
                minimum: 1
                type: integer
              minActiveReplicas:
                maximum: 2147483647
                minimum: 1
                type: integer
                description: 'With minReplicas 0 or idle: the fewest replicas while there is work. Default: 1.'
              idle:
                description: Sleep and wake by whether there is work. Without it, minReplicas is reached under behavior like
                  any count.
                properties:
                  afterSeconds:
                    default: 300
                    description: It sleeps once no whole-workload metric has been above its activation threshold for this
                      long.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  initialDelaySeconds:
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                    description: In place of afterSeconds, for a new Autoscaler that has yet to see work.
                  syncPeriodSeconds:
                    maximum: 3600
                    minimum: 1
                    type: integer
                    description: 'The time between readings while it sleeps. Default: the same as while it is awake.'
                  sleeps:
                    default: true
                    description: False keeps a workload that is awake from going to sleep.
                    type: boolean
                  wakes:
                    default: true
                    description: False keeps a workload that sleeps from waking.
                    type: boolean
                  alwaysActive:
                    default: false
                    description: True counts as work, whatever the metrics say.
                    type: boolean
                type: object
              whenSetToZero:
                enum:
                - Stay
                - Resume
                type: string
                description: 'If someone else sets the target to 0 and minReplicas is above 0: Stay there (the default), or
                  Resume scaling.'
              metrics:
                items:
                  description: One metric. Set type, and the block of that name.
                  properties:
                    type:
                      description: Which block is set.
                      enum:
                      - Resource
                      - ContainerResource
                      - Pods
                      - Object
                      - External
                      - Formula
                      - Cron
                      - PodCount
                      - AzurePipelines
                      - AzureQueue
                      - AzureServiceBus
                      - CloudWatch
                      - Datadog
                      - ExternalScaler
                      - GitHubRunner
                      - HTTP
                      - Kafka
                      - MongoDB
                      - NATSJetStream
                      - PodScrape
                      - Prometheus
                      - PrometheusPods
                      - PubSub
                      - RabbitMQ
                      - Redis
                      - SeleniumGrid
                      - SQL
                      - SQS
                      - Temporal
                      type: string
                    name:
                      maxLength: 63
                      pattern: ^[A-Za-z][-_A-Za-z0-9]*$
                      type: string
                      description: Stands for the metric in status, events, labels and formulas.
                    resource:
                      description: A resource that pods use, from metrics.k8s.io.
                      properties:
                        target:
                          description: The value to hold the metric at.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        name:
                          description: 'The resource: cpu or memory.'
                          maxLength: 317
                          minLength: 1
                          type: string
                      required:
                      - target
                      - name
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: set exactly one of averageUtilization and averageValue
                        rule: has(self.target.averageUtilization) != has(dyn(self.target).averageValue)
                    containerResource:
                      description: A resource that one container of each pod uses, from metrics.k8s.io.
                      properties:
                        target:
                          description: The value to hold the metric at.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        name:
                          description: 'The resource: cpu or memory.'
                          maxLength: 317
                          minLength: 1
                          type: string
                        container:
                          description: The container or sidecar.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                      required:
                      - target
                      - name
                      - container
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: set exactly one of averageUtilization and averageValue
                        rule: has(self.target.averageUtilization) != has(dyn(self.target).averageValue)
                    pods:
                      description: A value per pod, from custom.metrics.k8s.io.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        metric:
                          description: The metric.
                          properties:
                            name:
                              description: The metric's name. As with the HPA, an External metric is asked for in lower case.
                              maxLength: 1024
                              pattern: ^([^/%.][^/%]*|[.][^/%.][^/%]*|[.][.][^/%]+)$
                              type: string
                            selector:
                              description: Narrows the metric to some of its series.
                              properties:
                                matchLabels:
                                  maxProperties: 64
                                  type: object
                                  description: Labels that must have exactly these values.
                                  additionalProperties:
                                    maxLength: 63
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                    type: string
                                matchExpressions:
                                  items:
                                    description: A requirement on one label.
                                    properties:
                                      key:
                                        description: The label's key.
                                        maxLength: 317
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                        type: string
                                      operator:
                                        description: How the label relates to values.
                                        enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                        type: string
                                      values:
                                        items:
                                          maxLength: 63
                                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                          type: string
                                        maxItems: 256
                                        type: array
                                        description: The values for In and NotIn.
                                    required:
                                    - key
                                    - operator
                                    type: object
                                    x-kubernetes-validations:
                                    - fieldPath: .values
                                      message: must have entries for In and NotIn, and none for Exists and DoesNotExist
                                      rule: (self.operator == 'In' || self.operator == 'NotIn') == (has(self.values) && size(self.values)
                                        > 0)
                                  maxItems: 64
                                  type: array
                                  description: Further requirements, all of which must hold.
                              type: object
                              x-kubernetes-validations:
                              - fieldPath: .matchLabels
                                message: each key must be a label key, such as queue or example.com/queue
                                rule: '!has(self.matchLabels) || self.matchLabels.all(key, key.matches(''^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$''))'
                          required:
                          - name
                          type: object
                      required:
                      - metric
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: averageValue is required
                        rule: '!has(self.target) || has(dyn(self.target).averageValue)'
                    object:
                      description: A value that describes one object, from custom.metrics.k8s.io.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        describedObject:
                          description: The object.
                          properties:
                            apiVersion:
                              maxLength: 317
                              pattern: ^[^/]*(/[^/]*)?$
                              type: string
                              description: The object's API group and version. Only the group matters.
                            kind:
                              description: The object's kind.
                              maxLength: 1024
                              pattern: ^([^/%.][^/%]*|[.][^/%.][^/%]*|[.][.][^/%]+)$
                              type: string
                            name:
                              description: The object's name.
                              maxLength: 1024
                              pattern: ^([^/%.][^/%]*|[.][^/%.][^/%]*|[.][.][^/%]+)$
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        metric:
                          description: The metric.
                          properties:
                            name:
                              description: The metric's name. As with the HPA, an External metric is asked for in lower case.
                              maxLength: 1024
                              pattern: ^([^/%.][^/%]*|[.][^/%.][^/%]*|[.][.][^/%]+)$
                              type: string
                            selector:
                              description: Narrows the metric to some of its series.
                              properties:
                                matchLabels:
                                  maxProperties: 64
                                  type: object
                                  description: Labels that must have exactly these values.
                                  additionalProperties:
                                    maxLength: 63
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                    type: string
                                matchExpressions:
                                  items:
                                    description: A requirement on one label.
                                    properties:
                                      key:
                                        description: The label's key.
                                        maxLength: 317
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                        type: string
                                      operator:
                                        description: How the label relates to values.
                                        enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                        type: string
                                      values:
                                        items:
                                          maxLength: 63
                                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                          type: string
                                        maxItems: 256
                                        type: array
                                        description: The values for In and NotIn.
                                    required:
                                    - key
                                    - operator
                                    type: object
                                    x-kubernetes-validations:
                                    - fieldPath: .values
                                      message: must have entries for In and NotIn, and none for Exists and DoesNotExist
                                      rule: (self.operator == 'In' || self.operator == 'NotIn') == (has(self.values) && size(self.values)
                                        > 0)
                                  maxItems: 64
                                  type: array
                                  description: Further requirements, all of which must hold.
                              type: object
                              x-kubernetes-validations:
                              - fieldPath: .matchLabels
                                message: each key must be a label key, such as queue or example.com/queue
                                rule: '!has(self.matchLabels) || self.matchLabels.all(key, key.matches(''^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$''))'
                          required:
                          - name
                          type: object
                      required:
                      - describedObject
                      - metric
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                    external:
                      description: The sum of a metric's series, from external.metrics.k8s.io.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        metric:
                          description: The metric.
                          properties:
                            name:
                              description: The metric's name. As with the HPA, an External metric is asked for in lower case.
                              maxLength: 1024
                              pattern: ^([^/%.][^/%]*|[.][^/%.][^/%]*|[.][.][^/%]+)$
                              type: string
                            selector:
                              description: Narrows the metric to some of its series.
                              properties:
                                matchLabels:
                                  maxProperties: 64
                                  type: object
                                  description: Labels that must have exactly these values.
                                  additionalProperties:
                                    maxLength: 63
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                    type: string
                                matchExpressions:
                                  items:
                                    description: A requirement on one label.
                                    properties:
                                      key:
                                        description: The label's key.
                                        maxLength: 317
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                        type: string
                                      operator:
                                        description: How the label relates to values.
                                        enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                        type: string
                                      values:
                                        items:
                                          maxLength: 63
                                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                          type: string
                                        maxItems: 256
                                        type: array
                                        description: The values for In and NotIn.
                                    required:
                                    - key
                                    - operator
                                    type: object
                                    x-kubernetes-validations:
                                    - fieldPath: .values
                                      message: must have entries for In and NotIn, and none for Exists and DoesNotExist
                                      rule: (self.operator == 'In' || self.operator == 'NotIn') == (has(self.values) && size(self.values)
                                        > 0)
                                  maxItems: 64
                                  type: array
                                  description: Further requirements, all of which must hold.
                              type: object
                              x-kubernetes-validations:
                              - fieldPath: .matchLabels
                                message: each key must be a label key, such as queue or example.com/queue
                                rule: '!has(self.matchLabels) || self.matchLabels.all(key, key.matches(''^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$''))'
                          required:
                          - name
                          type: object
                      required:
                      - metric
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    formula:
                      description: A value that is computed from this spec's named metrics.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        expression:
                          description: Arithmetic in CEL, such as max(queue, backup.orValue(0)) / 2. It fails when a metric
                            in it fails, unless orValue gives that metric a default.
                          maxLength: 1024
                          pattern: ^[-+*/()<>=!&|?:,._A-Za-z0-9 \t\r\n]+$
                          type: string
                        defaultsAfterSeconds:
                          maximum: 604800
                          minimum: 0
                          type: integer
                          description: 'How long a metric must have failed before orValue gives its default. Until then the
                            formula fails. Default: 0.'
                      required:
                      - expression
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: is required
                        rule: has(self.target)
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    cron:
                      description: A value that follows the clock. Unlike a schedule's floor it obeys behavior, and can feed
                        a formula.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        windows:
                          description: The value is the largest of those that are open, or else 0.
                          items:
                            description: A value that applies whenever the next end comes no later than the next start.
                            properties:
                              timeZone:
                                maxLength: 64
                                pattern: ^[A-Za-z][-+_A-Za-z0-9/]*$
                                type: string
                                description: 'The IANA zone of start and end, such as Europe/Berlin. Default: UTC.'
                              start:
                                description: When the window opens, as a five-field cron expression.
                                maxLength: 256
                                pattern: ^\s*\S+(\s+\S+){4}\s*$
                                type: string
                              end:
                                description: When the window closes, as a five-field cron expression.
                                maxLength: 256
                                pattern: ^\s*\S+(\s+\S+){4}\s*$
                                type: string
                              value:
                                description: The value while it is open.
                                maximum: 2147483647
                                minimum: 1
                                type: integer
                            required:
                            - start
                            - end
                            - value
                            type: object
                          maxItems: 96
                          minItems: 1
                          type: array
                      required:
                      - windows
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    podCount:
                      description: How many pods of this namespace have some labels. Those that have succeeded or failed do
                        not count.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        selector:
                          description: The pods. Leave the target's own out, or each replica asks for more.
                          properties:
                            matchLabels:
                              maxProperties: 64
                              type: object
                              description: Labels that must have exactly these values.
                              additionalProperties:
                                maxLength: 63
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                type: string
                            matchExpressions:
                              items:
                                description: A requirement on one label.
                                properties:
                                  key:
                                    description: The label's key.
                                    maxLength: 317
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                    type: string
                                  operator:
                                    description: How the label relates to values.
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    items:
                                      maxLength: 63
                                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                      type: string
                                    maxItems: 256
                                    type: array
                                    description: The values for In and NotIn.
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-validations:
                                - fieldPath: .values
                                  message: must have entries for In and NotIn, and none for Exists and DoesNotExist
                                  rule: (self.operator == 'In' || self.operator == 'NotIn') == (has(self.values) && size(self.values)
                                    > 0)
                              maxItems: 64
                              type: array
                              description: Further requirements, all of which must hold.
                          type: object
                          x-kubernetes-validations:
                          - fieldPath: .matchLabels
                            message: each key must be a label key, such as queue or example.com/queue
                            rule: '!has(self.matchLabels) || self.matchLabels.all(key, key.matches(''^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$''))'
                        count:
                          default: Pods
                          description: Nodes counts the nodes that have at least one of the pods.
                          enum:
                          - Pods
                          - Nodes
                          type: string
                      required:
                      - selector
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    azurePipelines:
                      description: The unfinished jobs of an agent pool in Azure Pipelines. Set pool or poolId.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        pool:
                          maxLength: 256
                          minLength: 1
                          type: string
                          description: The pool's name.
                        poolId:
                          maximum: 2147483647
                          minimum: 1
                          type: integer
                          description: The pool's ID in the organization.
                        includeRunning:
                          default: true
                          description: Whether jobs count that an agent has received, so that busy agents stay.
                          type: boolean
                        parent:
                          maxLength: 256
                          minLength: 1
                          type: string
                          description: Count only the jobs that this agent of the pool could run. It may be offline.
                        demands:
                          items:
                            maxLength: 256
                            minLength: 1
                            type: string
                          maxItems: 100
                          type: array
                          description: Count only the jobs whose demands match these, such as maven or "os -equals linux".
                            Agent.Version is ignored.
                        demandsMatch:
                          default: Within
                          description: A job's demands must be within those, exactly those, or at least those.
                          enum:
                          - Within
                          - Exactly
                          - AtLeast
                          type: string
                        ignoreCase:
                          default: false
                          description: Whether demands match in any case.
                          type: boolean
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .pool
                        message: set exactly one of pool and poolId
                        rule: has(self.pool) != has(self.poolId)
                      - fieldPath: .demands
                        message: cannot be set with parent
                        rule: '!has(self.demands) || !has(self.parent)'
                    azureQueue:
                      description: The messages in an Azure Storage queue.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        queue:
                          description: The queue's name.
                          maxLength: 63
                          minLength: 3
                          pattern: ^[a-z0-9]+(-[a-z0-9]+)*$
                          type: string
                        includeInFlight:
                          default: true
                          description: Whether to count messages that workers hold, or that are not yet visible. Azure shows
                            at most 32 visible messages, so from 32 on every message counts.
                          type: boolean
                      required:
                      - sourceRef
                      - queue
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    azureServiceBus:
                      description: The active messages of a Service Bus queue or subscription. Set queue, or topic and subscription.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        queue:
                          maxLength: 260
                          pattern: ^[A-Za-z0-9_][-A-Za-z0-9._~]*(/[A-Za-z0-9_][-A-Za-z0-9._~]*)*$
                          type: string
                          description: The queue's name.
                        topic:
                          maxLength: 260
                          pattern: ^[A-Za-z0-9_][-A-Za-z0-9._~]*(/[A-Za-z0-9_][-A-Za-z0-9._~]*)*$
                          type: string
                          description: The topic's name.
                        subscription:
                          maxLength: 50
                          pattern: ^[A-Za-z0-9_][-A-Za-z0-9._~]*$
                          type: string
                          description: A subscription to the topic.
                        queues:
                          description: 'In place of queue or subscription: every queue, or subscription to the topic, whose
                            whole name matches.'
                          properties:
                            regex:
                              description: A regular expression.
                              maxLength: 512
                              minLength: 1
                              type: string
                            operation:
                              default: Sum
                              description: How their figures are combined. An average of messages is rounded down.
                              enum:
                              - Sum
                              - Average
                              - Max
                              type: string
                            whenEmpty:
                              default: Fail
                              description: What it means if no name matches. Fail holds the replicas; Zero reads it as 0.
                              enum:
                              - Fail
                              - Zero
                              type: string
                          required:
                          - regex
                          type: object
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .queue
                        message: set either queue, or topic and subscription; queues can stand for queue or subscription
                        rule: 'has(self.queues) ? !has(self.queue) && !has(self.subscription) : has(self.topic) == has(self.subscription)
                          && has(self.queue) != has(self.topic)'
                    cloudWatch:
                      description: The latest point of a metric or an expression in CloudWatch. Set metric or expression.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        metric:
                          description: One metric.
                          properties:
                            namespace:
                              description: Such as AWS/ApplicationELB.
                              maxLength: 255
                              minLength: 1
                              type: string
                            name:
                              description: Such as RequestCount.
                              maxLength: 255
                              minLength: 1
                              type: string
                            dimensions:
                              maxProperties: 30
                              type: object
                              description: All of the metric's dimensions, by name.
                              additionalProperties:
                                maxLength: 1024
                                type: string
                            statistic:
                              default: Average
                              description: Such as Sum, Maximum or p99.
                              maxLength: 255
                              minLength: 1
                              type: string
                            unit:
                              maxLength: 32
                              pattern: ^[A-Za-z]+(/Second)?$
                              type: string
                              description: 'Only points with this unit count. Default: any.'
                          required:
                          - namespace
                          - name
                          type: object
                        expression:
                          maxLength: 2048
                          minLength: 1
                          type: string
                          description: A Metrics Insights query or a metric math expression. Of several series, the first
                            counts.
                        account:
                          pattern: ^[0-9]{12}$
                          type: string
                          description: 'The ID of a linked account that has the metric. Default: the login''s.'
                        resolutionSeconds:
                          default: 60
                          description: The time that one point covers, which CloudWatch calls the period. Only points that
                            are complete count.
                          maximum: 86400
                          minimum: 1
                          type: integer
                        windowSeconds:
                          default: 300
                          description: How far back to look for a point.
                          maximum: 1209600
                          minimum: 1
                          type: integer
                        delaySeconds:
                          default: 0
                          description: End the window this long ago, for a metric whose latest points are still filling up.
                          maximum: 1209600
                          minimum: 0
                          type: integer
                        valueWhenEmpty:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'The value while the window has no point. Default: the metric fails, which holds the
                            replicas.'
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .metric
                        message: set exactly one of metric and expression
                        rule: has(self.metric) != has(self.expression)
                      - fieldPath: .resolutionSeconds
                        message: must be 1, 5, 10, 20, 30 or a multiple of 60, and no more than windowSeconds
                        rule: (self.resolutionSeconds in [1, 5, 10, 20, 30] || self.resolutionSeconds % 60 == 0) && self.resolutionSeconds
                          <= self.windowSeconds
                    datadog:
                      description: The latest point of a query in Datadog. Set query, or datadogMetric for the Cluster Agent.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        query:
                          maxLength: 4096
                          minLength: 1
                          type: string
                          description: Such as sum:nginx.net.request_per_s{service:web}.
                        datadogMetric:
                          maxLength: 317
                          pattern: ^[a-z0-9][-a-z0-9]*/[a-z0-9][-.a-z0-9]*$
                          type: string
                          description: A DatadogMetric object, as namespace/name.
                        combine:
                          enum:
                          - Max
                          - Average
                          type: string
                          description: 'How the query''s series are combined. Default: more than one is a failure.'
                        windowSeconds:
                          default: 90
                          description: How far back the query looks.
                          maximum: 604800
                          minimum: 0
                          type: integer
                        delaySeconds:
                          default: 0
                          description: End the window this long ago.
                          maximum: 604800
                          minimum: 0
                          type: integer
                        skipPoints:
                          default: 0
                          description: Pass over this many of the latest points, which may still be filling up.
                          maximum: 1000
                          minimum: 0
                          type: integer
                        valueWhenEmpty:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'The value while there is no point. Default: the metric fails, which holds the replicas.'
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .query
                        message: set exactly one of query and datadogMetric
                        rule: has(self.query) != has(self.datadogMetric)
                    externalScaler:
                      description: What an external scaler reports.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        scaledObjectName:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                          description: 'The name that the scaler is told. Default: the Autoscaler''s. The namespace is always
                            the Autoscaler''s.'
                        metadata:
                          maxProperties: 64
                          type: object
                          description: The scaler's own settings, as in a KEDA trigger's metadata.
                          additionalProperties:
                            maxLength: 16384
                            type: string
                        metricName:
                          maxLength: 253
                          minLength: 1
                          type: string
                          description: 'Which of the scaler''s metrics to read. Default: all, and the highest counts.'
                        value:
                          default: Relative
                          description: Relative divides the value by the scaler's own target, so that a target of 1 gives
                            KEDA's count. Raw takes the value as it is.
                          enum:
                          - Relative
                          - Raw
                          type: string
                        push:
                          default: false
                          description: Listen to the scaler's stream, and decide at once when it says that there is work.
                          type: boolean
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    githubRunner:
                      description: The queued and running jobs of GitHub Actions that a pool of runners can take.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        repositories:
                          items:
                            maxLength: 100
                            pattern: ^[.]*[-_A-Za-z0-9][-._A-Za-z0-9]*$
                            type: string
                          maxItems: 2000
                          minItems: 1
                          type: array
                          description: 'Their names, without the owner''s. Default: all of the owner''s.'
                        labels:
                          items:
                            maxLength: 256
                            type: string
                          maxItems: 100
                          type: array
                          description: The runners' labels. A job counts if they have each label that it asks for.
                        defaultLabels:
                          default: true
                          description: Whether the runners also have the labels self-hosted, linux and x64.
                          type: boolean
                        includeUnlabeled:
                          default: true
                          description: Whether a job counts that asks for no label, as one does that names only a group of
                            runners.
                          type: boolean
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    http:
                      description: A number on a page. Set json or series.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        path:
                          maxLength: 2048
                          pattern: ^[/?]([-A-Za-z0-9._~!$&'()*+,;=:@/?]|%[0-9A-Fa-f]{2})*$
                          type: string
                          description: What to add to the source's url, percent-encoded, such as /stats?queue=jobs.
                        json:
                          maxLength: 512
                          pattern: ^(?:#\(((?:[^.\\#*?|@(){}\[\]=!<>~%]|\\.)+)==("[^"\\]*"|-?[0-9]+|true|false)\)|(#)|((?:[^.\\#*?|@(){}\[\]=!<>~%]|\\.)+))([.](?:#\(((?:[^.\\#*?|@(){}\[\]=!<>~%]|\\.)+)==("[^"\\]*"|-?[0-9]+|true|false)\)|(#)|((?:[^.\\#*?|@(){}\[\]=!<>~%]|\\.)+)))*$
                          type: string
                          description: Where the number is in JSON, such as stats.backlog, queues.0.length, jobs.# or queues.#(name=="mail").length.
                        series:
                          maxLength: 1024
                          pattern: ^[A-Za-z_:][A-Za-z0-9_:]*( *[{] *([A-Za-z_][A-Za-z0-9_]* *= *"([^"\\]|\\[\\"n])*"( *, *[A-Za-z_][A-Za-z0-9_]*
                            *= *"([^"\\]|\\[\\"n])*")* *,? *)?[}])?$
                          type: string
                          description: The one series to take from Prometheus text, such as jobs_waiting{queue="mail"}.
                        whenEmpty:
                          default: Fail
                          description: What it means if the page lacks the number. Fail holds the replicas; Zero reads it
                            as 0.
                          enum:
                          - Fail
                          - Zero
                          type: string
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .json
                        message: set exactly one of json and series
                        rule: has(self.json) != has(self.series)
                      - fieldPath: .path
                        message: must stay under the source's url, so it cannot have .. or %25
                        rule: '!has(self.path) || !self.path.matches(''^[^?]*(([.]|%2[eE]){2}|%25)'')'
                    kafka:
                      description: 'A Kafka consumer group''s lag: the sum, over a topic''s partitions, of the end offset
                        less the committed one.'
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        startWithinSeconds:
                          maximum: 86400
                          minimum: 10
                          type: integer
                          description: How long a job may wait. The metric then asks for the fewest pods that start jobs in
                            time, and never for more than its target would. Set target.averageValue to the jobs that one pod
                            runs at once.
                        topic:
                          maxLength: 249
                          pattern: ^[-._A-Za-z0-9]+$
                          type: string
                          description: 'The topic. Default: every topic in which the group has an offset.'
                        topics:
                          items:
                            maxLength: 249
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                          maxItems: 64
                          minItems: 1
                          type: array
                          description: Several topics, in place of topic.
                        partitions:
                          maxLength: 2048
                          pattern: ^[0-9]{1,9}(-[0-9]{1,9})?(,[0-9]{1,9}(-[0-9]{1,9})?)*$
                          type: string
                          description: 'The only partitions that count in each topic, such as 0-3,8. Default: all.'
                        group:
                          description: The consumer group.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        offsetReset:
                          default: Earliest
                          description: The consumers' auto.offset.reset, for a partition whose committed offset is missing
                            or past its log. Earliest counts all that it holds. Latest counts none of it, but keeps the lag
                            at 1 or more.
                          enum:
                          - Earliest
                          - Latest
                          type: string
                        allowMissingGroup:
                          default: false
                          description: A new group, or one whose offsets have expired, has no offset in the topic. If true,
                            offsetReset decides its lag. If false, the metric fails.
                          type: boolean
                        limitToPartitions:
                          default: true
                          description: Ask for no more replicas than the topic has partitions, since further consumers would
                            be idle.
                          type: boolean
                        limitToPartitionsWithLag:
                          type: boolean
                          description: 'Ask for no more replicas than there are partitions with lag. Default: false.'
                        evenPartitions:
                          type: boolean
                          description: 'Round the lag up until it asks for a count that divides the partitions evenly. Default:
                            false.'
                        excludePersistentLag:
                          type: boolean
                          description: 'Leave out a partition whose offset has been stuck for 30 s. It still counts as work,
                            which keeps one replica. Default: false.'
                        excludeUncommitted:
                          type: boolean
                          description: 'Leave out a partition with no committed offset, whose messages then wake no consumer.
                            Default: false.'
                      required:
                      - sourceRef
                      - group
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .startWithinSeconds
                        message: 'needs a target with averageValue: the jobs that one pod runs at once'
                        rule: '!has(self.startWithinSeconds) || (has(self.target) && has(dyn(self.target).averageValue))'
                      - fieldPath: .topics
                        message: cannot be set with topic
                        rule: '!has(self.topic) || !has(self.topics)'
                      - fieldPath: .evenPartitions
                        message: needs a target, and cannot be set with limitToPartitionsWithLag or startWithinSeconds
                        rule: '!has(self.evenPartitions) || !self.evenPartitions || (has(self.target) && !has(self.startWithinSeconds)
                          && !(has(self.limitToPartitionsWithLag) && self.limitToPartitionsWithLag))'
                    mongodb:
                      description: How many documents of a collection match a query.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        collection:
                          description: The collection or view.
                          maxLength: 255
                          pattern: ^[^\x00]+$
                          type: string
                        query:
                          description: 'The filter, in Extended JSON, such as {"state": "queued"}. It cannot run JavaScript.'
                          maxLength: 16384
                          minLength: 1
                          type: string
                        whenMissing:
                          default: Fail
                          description: What it means if the collection does not exist. Fail holds the replicas; Zero reads
                            it as 0.
                          enum:
                          - Fail
                          - Zero
                          type: string
                      required:
                      - sourceRef
                      - collection
                      - query
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    natsJetStream:
                      description: The messages that a JetStream consumer has yet to be given, or to acknowledge.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        stream:
                          description: The stream.
                          maxLength: 255
                          minLength: 1
                          type: string
                        consumer:
                          description: The consumer. It must be durable, so that it exists while the workload has no pods.
                          maxLength: 255
                          minLength: 1
                          type: string
                      required:
                      - sourceRef
                      - stream
                      - consumer
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    podScrape:
                      description: A gauge per pod, scraped from the target's own pods over HTTP. Set port or portName.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        port:
                          maximum: 65535
                          minimum: 1
                          type: integer
                          description: The port's number.
                        portName:
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                          description: The name of one of the pod's container ports.
                        path:
                          default: /metrics
                          description: The page with the metrics.
                          maxLength: 256
                          pattern: ^/[-A-Za-z0-9._~/]*$
                          type: string
                        gauge:
                          description: The gauge's name, such as vllm:num_requests_waiting. A pod's value is the sum of its
                            series.
                          maxLength: 256
                          pattern: ^[A-Za-z_:][A-Za-z0-9_:]*$
                          type: string
                        matchLabels:
                          maxProperties: 16
                          type: object
                          description: Count only the series that have these labels.
                          additionalProperties:
                            maxLength: 1024
                            type: string
                        reportedBy:
                          default: AllPods
                          description: 'SomePods is for workloads in which only leaders report: a ready pod without the port
                            or the gauge counts as 0, as long as another pod has it.'
                          enum:
                          - AllPods
                          - SomePods
                          type: string
                      required:
                      - gauge
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: averageValue is required
                        rule: '!has(self.target) || has(dyn(self.target).averageValue)'
                      - fieldPath: .port
                        message: set exactly one of port and portName
                        rule: has(self.port) != has(self.portName)
                    prometheus:
                      description: The result of a PromQL query.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        query:
                          description: An instant query that gives a scalar or a single series.
                          maxLength: 16384
                          minLength: 1
                          type: string
                        whenEmpty:
                          default: Fail
                          description: What a result with no series means. Fail holds the replicas; Zero reads it as 0.
                          enum:
                          - Fail
                          - Zero
                          type: string
                      required:
                      - sourceRef
                      - query
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    prometheusPods:
                      description: A value per pod, from a PromQL query. Its MetricSource has the type Prometheus.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        query:
                          description: An instant query that gives one series for each pod. Series of pods that are not the
                            target's are ignored.
                          maxLength: 16384
                          minLength: 1
                          type: string
                        podLabel:
                          default: pod
                          description: The label that holds the pod's name.
                          maxLength: 128
                          pattern: ^[A-Za-z_][A-Za-z0-9_.]*$
                          type: string
                      required:
                      - sourceRef
                      - query
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: averageValue is required
                        rule: '!has(self.target) || has(dyn(self.target).averageValue)'
                    pubSub:
                      description: The backlog of a Pub/Sub subscription.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        subscription:
                          description: Its name, alone or as projects/PROJECT/subscriptions/NAME.
                          maxLength: 380
                          pattern: ^(projects/[a-z0-9][-a-z0-9.:]{0,99}/subscriptions/)?[A-Za-z][-A-Za-z0-9._~+%]*$
                          type: string
                        measure:
                          default: UndeliveredMessages
                          description: The number of messages that are not acknowledged, or the age of the oldest in seconds.
                          enum:
                          - UndeliveredMessages
                          - OldestUnackedMessageAge
                          type: string
                        whenEmpty:
                          default: Fail
                          description: What it means if Cloud Monitoring has no recent sample. Fail holds the replicas; Zero
                            reads it as 0.
                          enum:
                          - Fail
                          - Zero
                          type: string
                      required:
                      - sourceRef
                      - subscription
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    rabbitmq:
                      description: The messages in a RabbitMQ queue. Set queue or queues.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        startWithinSeconds:
                          maximum: 86400
                          minimum: 10
                          type: integer
                          description: How long a job may wait. The metric then asks for the fewest pods that start jobs in
                            time, and never for more than its target would. Set target.averageValue to the jobs that one pod
                            runs at once.
                        queue:
                          maxLength: 255
                          pattern: ^([^.]|[.][^.]|[.][.][\s\S])
                          type: string
                          description: The queue's name, in the source's virtual host.
                        queues:
                          description: Every queue whose name has a match for a regular expression, whatever its case. It
                            needs the management API.
                          properties:
                            regex:
                              description: A regular expression.
                              maxLength: 512
                              minLength: 1
                              type: string
                            operation:
                              default: Sum
                              description: How their figures are combined. An average of messages is rounded down.
                              enum:
                              - Sum
                              - Average
                              - Max
                              type: string
                            whenEmpty:
                              default: Fail
                              description: What it means if no name matches. Fail holds the replicas; Zero reads it as 0.
                              enum:
                              - Fail
                              - Zero
                              type: string
                          required:
                          - regex
                          type: object
                        includeUnacknowledged:
                          default: true
                          description: Whether messages that workers hold count, so that busy workers stay. Over AMQP, only
                            Celery's are seen.
                          type: boolean
                        framework:
                          enum:
                          - Celery
                          - None
                          type: string
                          description: 'Celery also counts the tasks that its workers are running. Default: Celery, if its
                            exchanges are found.'
                        measure:
                          enum:
                          - Messages
                          - PublishRate
                          - DeliverRate
                          - PublishToDeliverRatio
                          - ConsumptionTime
                          type: string
                          description: Messages, the default; the messages a second that enter or leave the queue; the first
                            of those rates over the second; or the seconds that delivering the messages would take. All but
                            Messages need the management API.
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .startWithinSeconds
                        message: 'needs a target with averageValue: the jobs that one pod runs at once'
                        rule: '!has(self.startWithinSeconds) || (has(self.target) && has(dyn(self.target).averageValue))'
                      - fieldPath: .queue
                        message: set exactly one of queue and queues
                        rule: has(self.queue) != has(self.queues)
                      - fieldPath: .queues
                        message: 'cannot be set with startWithinSeconds or framework: Celery, which need one queue'
                        rule: '!has(self.queues) || !(has(self.startWithinSeconds) || (has(self.framework) && self.framework
                          == ''Celery''))'
                      - fieldPath: .startWithinSeconds
                        message: needs a count of messages that includes the unacknowledged ones
                        rule: '!has(self.startWithinSeconds) || (self.includeUnacknowledged && (!has(self.measure) || self.measure
                          == ''Messages''))'
                    redis:
                      description: The work in Redis lists, in a framework's queues, or in a stream. Set list, lists or stream.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        startWithinSeconds:
                          maximum: 86400
                          minimum: 10
                          type: integer
                          description: How long a job may wait. The metric then asks for the fewest pods that start jobs in
                            time, and never for more than its target would. Set target.averageValue to the jobs that one pod
                            runs at once.
                        list:
                          maxLength: 1024
                          minLength: 1
                          type: string
                          description: The key of a list, set, sorted set or hash. The value is its size, and 0 if there is
                            no such key. For a framework's queue, the value is its waiting, running and due jobs.
                        lists:
                          items:
                            maxLength: 1024
                            minLength: 1
                            type: string
                          maxItems: 32
                          minItems: 1
                          type: array
                          description: Several such keys. The value is their sum.
                        framework:
                          enum:
                          - Celery
                          - BullMQ
                          - Sidekiq
                          - RQ
                          - None
                          type: string
                          description: The job framework that uses these lists, so that its running and due jobs count too.
                            None counts only the lists. By default it is recognised from its keys in Redis.
                        stream:
                          maxLength: 1024
                          minLength: 1
                          type: string
                          description: A stream's key. Without group, the value is its length.
                        group:
                          maxLength: 1024
                          minLength: 1
                          type: string
                          description: A consumer group of the stream. The value is the entries that it has not read, or not
                            acknowledged.
                        whenMissing:
                          enum:
                          - Fail
                          - Zero
                          type: string
                          description: What a stream that does not exist means. Fail, the default, holds the replicas. Zero
                            reads it as empty, and counts the whole stream for a group that does not exist.
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .startWithinSeconds
                        message: 'needs a target with averageValue: the jobs that one pod runs at once'
                        rule: '!has(self.startWithinSeconds) || (has(self.target) && has(dyn(self.target).averageValue))'
                      - fieldPath: .list
                        message: set exactly one of list, lists and stream
                        rule: '[has(self.list), has(self.lists), has(self.stream)].exists_one(given, given)'
                      - fieldPath: .group
                        message: needs stream
                        rule: '!has(self.group) || has(self.stream)'
                      - fieldPath: .startWithinSeconds
                        message: needs a framework's queue, or a stream with group
                        rule: '!has(self.startWithinSeconds) || has(self.group) || (!has(self.stream) && (!has(self.framework)
                          || self.framework != ''None''))'
                      - fieldPath: .whenMissing
                        message: needs stream
                        rule: '!has(self.whenMissing) || has(self.stream)'
                      - fieldPath: .framework
                        message: needs list or lists
                        rule: '!has(self.framework) || !has(self.stream)'
                    seleniumGrid:
                      description: The sessions on one kind of node, plus the nodes that it would take to start those that
                        wait for one.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        browserName:
                          default: ''
                          description: The browser that requests ask for, such as chrome.
                          maxLength: 128
                          type: string
                        sessionBrowserName:
                          maxLength: 128
                          type: string
                          description: The nodes' name for it, where that differs, such as msedge for MicrosoftEdge.
                        browserVersion:
                          default: ''
                          description: 'The nodes'' version. Default: only the requests and the nodes that name none count.'
                          maxLength: 128
                          type: string
                        platformName:
                          default: ''
                          description: 'The nodes'' platform, such as linux. Default: only the requests and the nodes that
                            name none count.'
                          maxLength: 128
                          type: string
                        capabilities:
                          maxLength: 4096
                          pattern: ^\s*[{][\s\S]*[}]\s*$
                          type: string
                          description: More capabilities that a request and a node must have, as a JSON object.
                        managedDownloads:
                          default: true
                          description: Whether the nodes can serve requests with se:downloadsEnabled.
                          type: boolean
                        sessionsPerNode:
                          default: 1
                          description: The sessions that a new node runs at once.
                          maximum: 10000
                          minimum: 1
                          type: integer
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    sql:
                      description: The number that a SELECT gives.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        query:
                          description: One SELECT that gives one row with one number.
                          maxLength: 16384
                          minLength: 1
                          type: string
                        whenEmpty:
                          default: Fail
                          description: What NULL or no row means. Fail holds the replicas; Zero reads it as 0.
                          enum:
                          - Fail
                          - Zero
                          type: string
                      required:
                      - sourceRef
                      - query
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    sqs:
                      description: The messages in an Amazon SQS queue.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        startWithinSeconds:
                          maximum: 86400
                          minimum: 10
                          type: integer
                          description: How long a job may wait. The metric then asks for the fewest pods that start jobs in
                            time, and never for more than its target would. Set target.averageValue to the jobs that one pod
                            runs at once.
                        queue:
                          description: The queue's name, not its URL.
                          maxLength: 80
                          pattern: ^[-_A-Za-z0-9]+([.]fifo)?$
                          type: string
                        includeInFlight:
                          default: true
                          description: Whether messages that workers have received and not deleted count, so that busy workers
                            stay.
                          type: boolean
                        includeDelayed:
                          default: false
                          description: Whether messages count whose delay has not passed.
                          type: boolean
                      required:
                      - sourceRef
                      - queue
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .startWithinSeconds
                        message: 'needs a target with averageValue: the jobs that one pod runs at once'
                        rule: '!has(self.startWithinSeconds) || (has(self.target) && has(dyn(self.target).averageValue))'
                      - fieldPath: .startWithinSeconds
                        message: needs includeInFlight, and cannot be set with includeDelayed
                        rule: '!has(self.startWithinSeconds) || (self.includeInFlight && !self.includeDelayed)'
                    temporal:
                      description: The tasks of a Temporal task queue that wait or run.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        taskQueue:
                          description: The task queue.
                          maxLength: 1000
                          minLength: 1
                          type: string
                        taskTypes:
                          items:
                            enum:
                            - Workflow
                            - Activity
                            - Nexus
                            type: string
                          maxItems: 3
                          minItems: 1
                          type: array
                          description: 'The types of task to count. Default: all.'
                        includeRunning:
                          default: true
                          description: Add the tasks that workers report in their heartbeats. It has no effect with legacyVersions.
                          type: boolean
                        version:
                          description: Count only this version's tasks.
                          properties:
                            deploymentName:
                              description: The Worker Deployment.
                              maxLength: 1000
                              minLength: 1
                              type: string
                            buildId:
                              description: The version's build ID.
                              maxLength: 1000
                              minLength: 1
                              type: string
                          required:
                          - deploymentName
                          - buildId
                          type: object
                        legacyVersions:
                          description: Count only these versions' waiting tasks.
                          properties:
                            buildId:
                              maxLength: 1000
                              minLength: 1
                              type: string
                              description: One build ID.
                            unversioned:
                              default: false
                              description: The tasks that have no version.
                              type: boolean
                            allActive:
                              default: false
                              description: Every version that has had tasks or workers lately.
                              type: boolean
                          type: object
                      required:
                      - sourceRef
                      - taskQueue
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .version
                        message: cannot be set with legacyVersions
                        rule: '!has(self.version) || !has(self.legacyVersions)'
                  required:
                  - type
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .resource
                    message: must be set when type is Resource, and only then
                    rule: (self.type == 'Resource') == has(self.resource)
                  - fieldPath: .containerResource
                    message: must be set when type is ContainerResource, and only then
                    rule: (self.type == 'ContainerResource') == has(self.containerResource)
                  - fieldPath: .pods
                    message: must be set when type is Pods, and only then
                    rule: (self.type == 'Pods') == has(self.pods)
                  - fieldPath: .object
                    message: must be set when type is Object, and only then
                    rule: (self.type == 'Object') == has(self.object)
                  - fieldPath: .external
                    message: must be set when type is External, and only then
                    rule: (self.type == 'External') == has(self.external)
                  - fieldPath: .formula
                    message: must be set when type is Formula, and only then
                    rule: (self.type == 'Formula') == has(self.formula)
                  - fieldPath: .cron
                    message: must be set when type is Cron, and only then
                    rule: (self.type == 'Cron') == has(self.cron)
                  - fieldPath: .podCount
                    message: must be set when type is PodCount, and only then
                    rule: (self.type == 'PodCount') == has(self.podCount)
                  - fieldPath: .azurePipelines
                    message: must be set when type is AzurePipelines, and only then
                    rule: (self.type == 'AzurePipelines') == has(self.azurePipelines)
                  - fieldPath: .azureQueue
                    message: must be set when type is AzureQueue, and only then
                    rule: (self.type == 'AzureQueue') == has(self.azureQueue)
                  - fieldPath: .azureServiceBus
                    message: must be set when type is AzureServiceBus, and only then
                    rule: (self.type == 'AzureServiceBus') == has(self.azureServiceBus)
                  - fieldPath: .cloudWatch
                    message: must be set when type is CloudWatch, and only then
                    rule: (self.type == 'CloudWatch') == has(self.cloudWatch)
                  - fieldPath: .datadog
                    message: must be set when type is Datadog, and only then
                    rule: (self.type == 'Datadog') == has(self.datadog)
                  - fieldPath: .externalScaler
                    message: must be set when type is ExternalScaler, and only then
                    rule: (self.type == 'ExternalScaler') == has(self.externalScaler)
                  - fieldPath: .githubRunner
                    message: must be set when type is GitHubRunner, and only then
                    rule: (self.type == 'GitHubRunner') == has(self.githubRunner)
                  - fieldPath: .http
                    message: must be set when type is HTTP, and only then
                    rule: (self.type == 'HTTP') == has(self.http)
                  - fieldPath: .kafka
                    message: must be set when type is Kafka, and only then
                    rule: (self.type == 'Kafka') == has(self.kafka)
                  - fieldPath: .mongodb
                    message: must be set when type is MongoDB, and only then
                    rule: (self.type == 'MongoDB') == has(self.mongodb)
                  - fieldPath: .natsJetStream
                    message: must be set when type is NATSJetStream, and only then
                    rule: (self.type == 'NATSJetStream') == has(self.natsJetStream)
                  - fieldPath: .podScrape
                    message: must be set when type is PodScrape, and only then
                    rule: (self.type == 'PodScrape') == has(self.podScrape)
                  - fieldPath: .prometheus
                    message: must be set when type is Prometheus, and only then
                    rule: (self.type == 'Prometheus') == has(self.prometheus)
                  - fieldPath: .prometheusPods
                    message: must be set when type is PrometheusPods, and only then
                    rule: (self.type == 'PrometheusPods') == has(self.prometheusPods)
                  - fieldPath: .pubSub
                    message: must be set when type is PubSub, and only then
                    rule: (self.type == 'PubSub') == has(self.pubSub)
                  - fieldPath: .rabbitmq
                    message: must be set when type is RabbitMQ, and only then
                    rule: (self.type == 'RabbitMQ') == has(self.rabbitmq)
                  - fieldPath: .redis
                    message: must be set when type is Redis, and only then
                    rule: (self.type == 'Redis') == has(self.redis)
                  - fieldPath: .seleniumGrid
                    message: must be set when type is SeleniumGrid, and only then
                    rule: (self.type == 'SeleniumGrid') == has(self.seleniumGrid)
                  - fieldPath: .sql
                    message: must be set when type is SQL, and only then
                    rule: (self.type == 'SQL') == has(self.sql)
                  - fieldPath: .sqs
                    message: must be set when type is SQS, and only then
                    rule: (self.type == 'SQS') == has(self.sqs)
                  - fieldPath: .temporal
                    message: must be set when type is Temporal, and only then
                    rule: (self.type == 'Temporal') == has(self.temporal)
                  - fieldPath: .pods.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.pods) || has(self.pods.target)
                  - fieldPath: .object.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.object) || has(self.object.target)
                  - fieldPath: .external.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.external) || has(self.external.target)
                  - fieldPath: .cron.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.cron) || has(self.cron.target)
                  - fieldPath: .podCount.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.podCount) || has(self.podCount.target)
                  - fieldPath: .azurePipelines.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.azurePipelines) || has(self.azurePipelines.target)
                  - fieldPath: .azureQueue.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.azureQueue) || has(self.azureQueue.target)
                  - fieldPath: .azureServiceBus.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.azureServiceBus) || has(self.azureServiceBus.target)
                  - fieldPath: .cloudWatch.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.cloudWatch) || has(self.cloudWatch.target)
                  - fieldPath: .datadog.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.datadog) || has(self.datadog.target)
                  - fieldPath: .externalScaler.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.externalScaler) || has(self.externalScaler.target)
                  - fieldPath: .githubRunner.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.githubRunner) || has(self.githubRunner.target)
                  - fieldPath: .http.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.http) || has(self.http.target)
                  - fieldPath: .kafka.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.kafka) || has(self.kafka.target)
                  - fieldPath: .mongodb.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.mongodb) || has(self.mongodb.target)
                  - fieldPath: .natsJetStream.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.natsJetStream) || has(self.natsJetStream.target)
                  - fieldPath: .podScrape.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.podScrape) || has(self.podScrape.target)
                  - fieldPath: .prometheus.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.prometheus) || has(self.prometheus.target)
                  - fieldPath: .prometheusPods.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.prometheusPods) || has(self.prometheusPods.target)
                  - fieldPath: .pubSub.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.pubSub) || has(self.pubSub.target)
                  - fieldPath: .rabbitmq.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.rabbitmq) || has(self.rabbitmq.target)
                  - fieldPath: .redis.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.redis) || has(self.redis.target)
                  - fieldPath: .seleniumGrid.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.seleniumGrid) || has(self.seleniumGrid.target)
                  - fieldPath: .sql.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.sql) || has(self.sql.target)
                  - fieldPath: .sqs.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.sqs) || has(self.sqs.target)
                  - fieldPath: .temporal.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.temporal) || has(self.temporal.target)
                maxItems: 32
                type: array
                description: 'Each metric proposes a count, and the largest wins. Default: CPU at 80%, unless there are schedules.'
              behavior:
                description: Stabilization, rate limits and tolerance, per direction.
                properties:
                  scaleUp:
                    description: The rules for adding replicas.
                    properties:
                      stabilizationWindowSeconds:
                        maximum: 604800
                        minimum: 0
                        type: integer
                        description: 'How long the metrics must have asked for a change before it is made. Default: 0 up,
                          300 down.'
                      selectPolicy:
                        enum:
                        - Max
                        - Min
                        - Disabled
                        type: string
                        description: Max (the default) follows the policy that allows the most change, Min the least. Disabled
                          allows none.
                      policies:
                        items:
                          description: A limit on the change within a period.
                          properties:
                            type:
                              description: Whether value is a number of pods, or a percentage of the count at the start of
                                the period.
                              enum:
                              - Pods
                              - Percent
                              type: string
                            value:
                              description: The largest change allowed.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            periodSeconds:
                              description: The period that the limit covers.
                              maximum: 1800
                              minimum: 1
                              type: integer
                          required:
                          - type
                          - value
                          - periodSeconds
                          type: object
                        maxItems: 32
                        minItems: 1
                        type: array
                        description: 'Rate limits. Default up: 4 pods or 100% per 15 s. Default down: 100% per 15 s.'
                      tolerance:
                        maxItems: 0
                        maxLength: 64
                        maxProperties: 0
                        minItems: 1
                        minProperties: 1
                        minimum: 0
                        not:
                          enum:
                          - true
                          - false
                        pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                        x-kubernetes-preserve-unknown-fields: true
                        description: How far a metric may be from its target before the count changes. The default, 0.1, means
                          10%.
                    type: object
                  scaleDown:
                    description: The rules for removing replicas.
                    properties:
                      stabilizationWindowSeconds:
                        maximum: 604800
                        minimum: 0
                        type: integer
                        description: 'How long the metrics must have asked for a change before it is made. Default: 0 up,
                          300 down.'
                      selectPolicy:
                        enum:
                        - Max
                        - Min
                        - Disabled
                        type: string
                        description: Max (the default) follows the policy that allows the most change, Min the least. Disabled
                          allows none.
                      policies:
                        items:
                          description: A limit on the change within a period.
                          properties:
                            type:
                              description: Whether value is a number of pods, or a percentage of the count at the start of
                                the period.
                              enum:
                              - Pods
                              - Percent
                              type: string
                            value:
                              description: The largest change allowed.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            periodSeconds:
                              description: The period that the limit covers.
                              maximum: 1800
                              minimum: 1
                              type: integer
                          required:
                          - type
                          - value
                          - periodSeconds
                          type: object
                        maxItems: 32
                        minItems: 1
                        type: array
                        description: 'Rate limits. Default up: 4 pods or 100% per 15 s. Default down: 100% per 15 s.'
                      tolerance:
                        maxItems: 0
                        maxLength: 64
                        maxProperties: 0
                        minItems: 1
                        minProperties: 1
                        minimum: 0
                        not:
                          enum:
                          - true
                          - false
                        pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                        x-kubernetes-preserve-unknown-fields: true
                        description: How far a metric may be from its target before the count changes. The default, 0.1, means
                          10%.
                    type: object
                type: object
              risesToPeak:
                type: boolean
                description: Go on rising to the highest proposal in the scale-down window, as an HPA that has no behavior
                  does.
              busyPods:
                description: How a scale-down treats pods that have work in hand.
                properties:
                  maxWaitSeconds:
                    default: 21600
                    description: How long a scale-down waits for a pod that stays busy, and how long a pod may drain. With
                      0, it does neither.
                    maximum: 2592000
                    minimum: 0
                    type: integer
                  drain:
                    default: WhereSafe
                    description: 'Which busy pods get SIGTERM, and maxWaitSeconds to finish their work. WhereSafe: those of
                      Celery and RQ; and jobs that are seen to be short hold no pod. Always: any. Never: a scale-down waits
                      until a pod is idle.'
                    enum:
                    - WhereSafe
                    - Always
                    - Never
                    type: string
                  metric:
                    maxLength: 63
                    minLength: 1
                    type: string
                    description: The name of a per-pod entry in metrics. A pod is busy while its value is above threshold,
                      or missing.
                  threshold:
                    maxItems: 0
                    maxLength: 64
                    maxProperties: 0
                    minItems: 1
                    minProperties: 1
                    minimum: 0
                    not:
                      enum:
                      - true
                      - false
                    pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                    x-kubernetes-preserve-unknown-fields: true
                    description: 'The highest value of metric at which a pod is idle. Default: 0. With minReplicas 0, it is
                      also the highest total of a per-pod gauge at which the last pod may go. Default: anything below 1.'
                type: object
              mode:
                default: Active
                description: Active scales the target. Shadow decides and never writes. Paused does neither.
                enum:
                - Active
                - Shadow
                - Paused
                type: string
              pinnedReplicas:
                maximum: 2147483647
                minimum: 0
                type: integer
                description: While Active, hold exactly this many replicas, whatever the metrics and bounds say.
              syncPeriodSeconds:
                maximum: 3600
                minimum: 1
                type: integer
                description: 'The time between decisions. Default: the controller''s setting, 5.'
              schedules:
                items:
                  description: A floor, a cap or both, in a recurring window (start, end) or a one-off window (from, until).
                  properties:
                    name:
                      description: The schedule's name in status and events.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    timeZone:
                      maxLength: 64
                      pattern: ^[A-Za-z][-+_A-Za-z0-9/]*$
                      type: string
                      description: 'The IANA zone of start and end, such as Europe/Berlin. Default: UTC.'
                    start:
                      maxLength: 256
                      pattern: ^\s*\S+(\s+\S+){4}\s*$
                      type: string
                      description: When the window opens, as a five-field cron expression.
                    end:
                      maxLength: 256
                      pattern: ^\s*\S+(\s+\S+){4}\s*$
                      type: string
                      description: When the window closes, as a five-field cron expression.
                    from:
                      format: date-time
                      type: string
                      description: When a one-off window opens, such as 2027-03-01T09:00:00Z.
                    until:
                      format: date-time
                      type: string
                      description: When a one-off window closes.
                    minReplicas:
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                      description: The floor while the window is open. To go above the spec's maxReplicas, set maxReplicas
                        here too.
                    maxReplicas:
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                      description: The cap while the window is open, in place of the spec's. To go below the spec's minReplicas,
                        set minReplicas here too.
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .start
                    message: set either start and end, or from and until
                    rule: has(self.start) == has(self.end) && has(self.from) == has(self.until) && has(self.start) != has(self.from)
                  - fieldPath: .end
                    message: must differ from start
                    rule: '!has(self.start) || !has(self.end) || self.start != self.end'
                  - fieldPath: .until
                    message: must be later than from
                    rule: '!has(self.from) || !has(self.until) || self.from < self.until'
                  - fieldPath: .timeZone
                    message: applies to start and end only; from and until carry their own offset
                    rule: '!has(self.timeZone) || !has(self.from)'
                  - fieldPath: .minReplicas
                    message: set minReplicas, maxReplicas or both
                    rule: has(self.minReplicas) || has(self.maxReplicas)
                  - fieldPath: .maxReplicas
                    message: must not be less than minReplicas
                    rule: '!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas <= self.maxReplicas'
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
                description: Floors and caps that apply at certain times.
              forecast:
                description: Have capacity ready for the demand that is expected. It only ever adds replicas.
                properties:
                  leadSeconds:
                    maximum: 3600
                    minimum: 1
                    type: integer
                    description: 'How far to look ahead. Default: the time that the newest pods took to start, plus the scale-up
                      window.'
                  timeZone:
                    maxLength: 64
                    pattern: ^[A-Za-z][-+_A-Za-z0-9/]*$
                    type: string
                    description: 'The IANA zone whose clock the load follows, such as Europe/Berlin. Default: UTC.'
                  learnFrom:
                    format: date-time
                    type: string
                    description: Demand before this time, such as 2027-03-01T09:00:00Z, is not learned from. Set it to start
                      afresh.
                type: object
            required:
            - scaleTargetRef
            - maxReplicas
            type: object
            x-kubernetes-validations:
            - fieldPath: .maxReplicas
              message: must not be less than minReplicas
              rule: self.minReplicas <= self.maxReplicas
            - fieldPath: .minActiveReplicas
              message: needs minReplicas 0 or idle, and must not be more than maxReplicas
              rule: '!has(self.minActiveReplicas) || ((self.minReplicas == 0 || has(self.idle)) && self.minActiveReplicas
                <= self.maxReplicas)'
            - fieldPath: .idle
              message: needs a metric that is not per pod, to tell whether there is work
              rule: '!has(self.idle) || (has(self.metrics) && self.metrics.exists(m, !(m.type in [''Resource'', ''ContainerResource'',
                ''Pods'', ''PodScrape'', ''PrometheusPods''])))'
            - fieldPath: .minReplicas
              message: '0 needs something that can wake the workload: a metric that is not per pod, or a schedule with a floor'
              rule: self.minReplicas > 0 || (has(self.metrics) && self.metrics.exists(m, !(m.type in ['Resource', 'ContainerResource',
                'Pods', 'PodScrape', 'PrometheusPods', 'Formula']))) || (has(self.schedules) && self.schedules.exists(s, has(s.minReplicas)
                && s.minReplicas > 0))
            - fieldPath: .metrics
              message: no two may have the same name
              rule: '!has(self.metrics) || self.metrics.all(m, !has(m.name) || self.metrics.exists_one(other, has(other.name)
                && other.name == m.name))'
            - fieldPath: .metrics
              message: a metric with no target must be named in a formula
              rule: '!has(self.metrics) || self.metrics.all(m, !has(m.name) || !((has(m.pods) && !has(m.pods.target)) || (has(m.object)
                && !has(m.object.target)) || (has(m.external) && !has(m.external.target)) || (has(m.cron) && !has(m.cron.target))
                || (has(m.podCount) && !has(m.podCount.target)) || (has(m.azurePipelines) && !has(m.azurePipelines.target))
                || (has(m.azureQueue) && !has(m.azureQueue.target)) || (has(m.azureServiceBus) && !has(m.azureServiceBus.target))
                || (has(m.cloudWatch) && !has(m.cloudWatch.target)) || (has(m.datadog) && !has(m.datadog.target)) || (has(m.externalScaler)
                && !has(m.externalScaler.target)) || (has(m.githubRunner) && !has(m.githubRunner.target)) || (has(m.http)
                && !has(m.http.target)) || (has(m.kafka) && !has(m.kafka.target)) || (has(m.mongodb) && !has(m.mongodb.target))
                || (has(m.natsJetStream) && !has(m.natsJetStream.target)) || (has(m.podScrape) && !has(m.podScrape.target))
                || (has(m.prometheus) && !has(m.prometheus.target)) || (has(m.prometheusPods) && !has(m.prometheusPods.target))
                || (has(m.pubSub) && !has(m.pubSub.target)) || (has(m.rabbitmq) && !has(m.rabbitmq.target)) || (has(m.redis)
                && !has(m.redis.target)) || (has(m.seleniumGrid) && !has(m.seleniumGrid.target)) || (has(m.sql) && !has(m.sql.target))
                || (has(m.sqs) && !has(m.sqs.target)) || (has(m.temporal) && !has(m.temporal.target))) || self.metrics.exists(f,
                has(f.formula) && f.formula.expression.indexOf(m.name) >= 0))'
            - fieldPath: .busyPods
              message: its metric must be the name of a per-pod entry in metrics that has a target
              rule: '!has(self.busyPods) || !has(self.busyPods.metric) || (has(self.metrics) && self.metrics.exists(m, has(m.name)
                && m.name == self.busyPods.metric && m.type in [''Resource'', ''ContainerResource'', ''Pods'', ''PodScrape'',
                ''PrometheusPods'', ''Formula''] && !((has(m.pods) && !has(m.pods.target)) || (has(m.object) && !has(m.object.target))
                || (has(m.external) && !has(m.external.target)) || (has(m.cron) && !has(m.cron.target)) || (has(m.podCount)
                && !has(m.podCount.target)) || (has(m.azurePipelines) && !has(m.azurePipelines.target)) || (has(m.azureQueue)
                && !has(m.azureQueue.target)) || (has(m.azureServiceBus) && !has(m.azureServiceBus.target)) || (has(m.cloudWatch)
                && !has(m.cloudWatch.target)) || (has(m.datadog) && !has(m.datadog.target)) || (has(m.externalScaler) && !has(m.externalScaler.target))
                || (has(m.githubRunner) && !has(m.githubRunner.target)) || (has(m.http) && !has(m.http.target)) || (has(m.kafka)
                && !has(m.kafka.target)) || (has(m.mongodb) && !has(m.mongodb.target)) || (has(m.natsJetStream) && !has(m.natsJetStream.target))
                || (has(m.podScrape) && !has(m.podScrape.target)) || (has(m.prometheus) && !has(m.prometheus.target)) || (has(m.prometheusPods)
                && !has(m.prometheusPods.target)) || (has(m.pubSub) && !has(m.pubSub.target)) || (has(m.rabbitmq) && !has(m.rabbitmq.target))
                || (has(m.redis) && !has(m.redis.target)) || (has(m.seleniumGrid) && !has(m.seleniumGrid.target)) || (has(m.sql)
                && !has(m.sql.target)) || (has(m.sqs) && !has(m.sqs.target)) || (has(m.temporal) && !has(m.temporal.target)))))'
          status:
            description: What the controller saw, decided and did.
            properties:
              observedGeneration:
                default: -1
                description: The generation of the spec that this status is about.
                type: integer
              target:
                type: string
                description: The target, as Kind/name.
              currentReplicas:
                maximum: 2147483647
                minimum: 0
                type: integer
                description: The target's spec.replicas when the decision was made.
              desiredReplicas:
                maximum: 2147483647
                minimum: 0
                type: integer
                description: The count that was decided on.
              pods:
                description: Present only while the pods have not followed the count.
                properties:
                  wanted:
                    description: The target's spec.replicas.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  existing:
                    description: Its pods, less those that are terminating or finished.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  ready:
                    description: Those of them that are ready.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  since:
                    description: When the cause began.
                    format: date-time
                    type: string
                required:
                - wanted
                - existing
                - ready
                - since
                type: object
                x-kubernetes-map-type: atomic
              draining:
                description: Present only while pods are draining.
                properties:
                  count:
                    description: How many.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  examples:
                    description: The names of the first few.
                    items:
                      type: string
                    type: array
                  until:
                    description: When the last of them is killed, if it has not finished by then.
                    format: date-time
                    type: string
                required:
                - count
                - examples
                - until
                type: object
                x-kubernetes-map-type: atomic
              lastScaleTime:
                format: date-time
                type: string
                description: When Trimtab last changed the count.
              currentMetrics:
                items:
                  description: The latest value of one metric. A metric that failed has only its type.
                  properties:
                    type:
                      description: The metric's type, which names the block that is set.
                      type: string
                    name:
                      type: string
                      description: The metric's name, if the spec gives it one.
                    note:
                      type: string
                      description: What the source says of the value, such as a part of the work that it cannot see.
                    resource:
                      description: A metric of type Resource.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    containerResource:
                      description: A metric of type ContainerResource.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    pods:
                      description: A metric of type Pods.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    object:
                      description: A metric of type Object.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    external:
                      description: A metric of type External.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    formula:
                      description: A metric of type Formula.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    cron:
                      description: A metric of type Cron.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    podCount:
                      description: A metric of type PodCount.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    azurePipelines:
                      description: A metric of type AzurePipelines.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    azureQueue:
                      description: A metric of type AzureQueue.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    azureServiceBus:
                      description: A metric of type AzureServiceBus.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    cloudWatch:
                      description: A metric of type CloudWatch.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    datadog:
                      description: A metric of type Datadog.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    externalScaler:
                      description: A metric of type ExternalScaler.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    githubRunner:
                      description: A metric of type GitHubRunner.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    http:
                      description: A metric of type HTTP.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    kafka:
                      description: A metric of type Kafka.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    mongodb:
                      description: A metric of type MongoDB.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    natsJetStream:
                      description: A metric of type NATSJetStream.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    podScrape:
                      description: A metric of type PodScrape.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    prometheus:
                      description: A metric of type Prometheus.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    prometheusPods:
                      description: A metric of type PrometheusPods.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    pubSub:
                      description: A metric of type PubSub.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    rabbitmq:
                      description: A metric of type RabbitMQ.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    redis:
                      description: A metric of type Redis.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    seleniumGrid:
                      description: A metric of type SeleniumGrid.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    sql:
                      description: A metric of type SQL.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    sqs:
                      description: A metric of type SQS.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                    temporal:
                      description: A metric of type Temporal.
                      properties:
                        name:
                          type: string
                          description: The resource.
                        container:
                          type: string
                          description: The container.
                        metric:
                          type: object
                          description: The metric's name and selector.
                          x-kubernetes-preserve-unknown-fields: true
                        describedObject:
                          type: object
                          description: The object that the metric describes.
                          x-kubernetes-preserve-unknown-fields: true
                        current:
                          description: The value.
                          properties:
                            value:
                              type: string
                              description: The value as a whole.
                            averageValue:
                              type: string
                              description: The value per pod.
                            averageUtilization:
                              type: integer
                              description: The usage as a percentage of the requests.
                          type: object
                      required:
                      - current
                      type: object
                  required:
                  - type
                  type: object
                type: array
                description: The latest value of each metric, in the spec's order.
              conditions:
                items:
                  description: One aspect of the resource's state.
                  properties:
                    type:
                      description: The aspect.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: Why, in one CamelCase word.
                      type: string
                    message:
                      description: Why, and what to do about it.
                      type: string
                    lastTransitionTime:
                      description: When status last flipped.
                      format: date-time
                      type: string
                    observedGeneration:
                      type: integer
                      description: The generation of the spec that this is about.
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                description: Ready, the HPA's AbleToScale, ScalingActive and ScalingLimited, and others while they apply.
              decision:
                description: The latest decision, step by step.
                properties:
                  time:
                    description: When it was made. Later decisions with the same outcome are not all written down.
                    format: date-time
                    type: string
                  summary:
                    description: The cause of the count, in one line.
                    type: string
                  steps:
                    description: The steps, in order.
                    items:
                      description: One step of a decision.
                      properties:
                        stage:
                          description: The stage. There is one Metric step per metric, in the spec's order.
                          enum:
                          - Mode
                          - Metric
                          - Forecast
                          - Largest
                          - Stabilize
                          - RateLimit
                          - Bounds
                          - BusyPods
                          type: string
                        replicas:
                          type: integer
                          description: The count after this step. Absent when a metric proposes none.
                        hasWork:
                          type: boolean
                          description: 'Of a whole-workload metric: whether it is above its activation threshold, or its fallback
                            applies.'
                        message:
                          description: The step's arithmetic or rule, in words.
                          type: string
                        failure:
                          type: string
                          description: Why the metric cannot be read. It is the same for all metrics that one outage affects.
                        until:
                          format: date-time
                          type: string
                          description: When the window, policy or schedule that is holding the count next allows a change.
                        leftOut:
                          items:
                            description: Pods whose samples were not used, for one reason.
                            properties:
                              why:
                                description: The reason.
                                type: string
                              count:
                                description: How many pods.
                                type: integer
                              examples:
                                description: The names of the first few.
                                items:
                                  type: string
                                type: array
                            required:
                            - why
                            - count
                            - examples
                            type: object
                          type: array
                          description: Pods that match the selector and whose samples were not used.
                      required:
                      - stage
                      - message
                      type: object
                    type: array
                required:
                - time
                - summary
                - steps
                type: object
                x-kubernetes-map-type: atomic
              forecast:
                description: Whether the forecast acts or abstains, and why.
                properties:
                  state:
                    description: Acting proposes a count. Abstaining leaves the count to the metrics.
                    enum:
                    - Acting
                    - Abstaining
                    type: string
                  reason:
                    description: Why, in one CamelCase word.
                    type: string
                  message:
                    description: Why, in words.
                    type: string
                  replicas:
                    type: integer
                    description: The count that it proposes.
                  storageError:
                    type: string
                    description: Why the DemandHistory cannot be read or written, if so. What is learned meanwhile is lost
                      at a restart.
                  backfillError:
                    type: string
                    description: Why a Prometheus metric's past could not be fetched, if so.
                required:
                - state
                - reason
                - message
                type: object
                x-kubernetes-map-type: atomic
              recentChanges:
                items:
                  description: A change that Trimtab made.
                  properties:
                    time:
                      description: When.
                      format: date-time
                      type: string
                    fromReplicas:
                      description: The count before.
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    toReplicas:
                      description: The count after.
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    message:
                      description: Why.
                      type: string
                  required:
                  - time
                  - fromReplicas
                  - toReplicas
                  - message
                  type: object
                type: array
                description: The last few changes, oldest first.
              day:
                description: The last day, packed.
                properties:
                  format:
                    description: The version of this layout.
                    type: integer
                  spans:
                    description: A JSON list of spans, compressed with zlib, in base64.
                    type: string
                required:
                - format
                - spans
                type: object
                x-kubernetes-map-type: atomic
              shadow:
                description: In Shadow mode, the comparison with the HPA that scales the same target.
                properties:
                  hpa:
                    description: The name of the HPA, or of the ScaledJob.
                    type: string
                  since:
                    description: When the comparison began.
                    format: date-time
                    type: string
                  comparedSeconds:
                    default: 0
                    description: For how long both were deciding.
                    type: integer
                  agreedSeconds:
                    default: 0
                    description: For how much of that time they agreed.
                    type: integer
                  hpaChanges:
                    default: 0
                    description: The changes of the count in that time.
                    type: integer
                  agreedChanges:
                    default: 0
                    description: Those that Trimtab would have made too.
                    type: integer
                  disagreements:
                    description: The last few disagreements, oldest first.
                    items:
                      description: A time when Trimtab would have had another count than the HPA.
                      properties:
                        since:
                          description: When it began.
                          format: date-time
                          type: string
                        until:
                          format: date-time
                          type: string
                          description: When it ended. Absent while it lasts; equal to since for one change that Trimtab would
                            not have made.
                        hpaReplicas:
                          description: The count under the HPA.
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        trimtabReplicas:
                          description: The count that Trimtab asked for.
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        message:
                          description: What each of them did, and why.
                          type: string
                      required:
                      - since
                      - hpaReplicas
                      - trimtabReplicas
                      - message
                      type: object
                    type: array
                  seen:
                    description: The kinds of change that have been compared. Wake and Sleep are the steps from and to having
                      no work.
                    items:
                      enum:
                      - Wake
                      - Rise
                      - Fall
                      - Sleep
                      type: string
                    type: array
                required:
                - hpa
                - since
                type: object
                x-kubernetes-map-type: atomic
              lease:
                type: string
                description: The Lease of the controller that wrote this, as namespace/name.
              digest:
                type: string
                description: A hash of the status, by which a new leader sees that it need not write it again.
              history:
                description: What a successor needs in order to keep the windows and rate limits.
                properties:
                  format:
                    description: The version of this structure.
                    type: integer
                  targetUid:
                    description: The workload that this is about.
                    type: string
                  acting:
                    description: Whether the metrics were in charge of the count.
                    type: boolean
                  scaledToZero:
                    default: false
                    description: Whether the count of 0 is one that Trimtab wrote.
                    type: boolean
                  afterOverride:
                    type: boolean
                    description: Whether a freeze or a pin left the count where it is, so that behavior brings it back within
                      the bounds.
                  decidedAt:
                    description: The time of the latest decision in this record. Unobserved time after it does not count toward
                      a window.
                    format: date-time
                    type: string
                  peaks:
                    description: The highest proposals in the scale-down window, rounded up. The last one stands until it
                      is rewritten.
                    items:
                      description: A proposal that is still inside a stabilization window.
                      properties:
                        replicas:
                          description: The count that was proposed.
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        time:
                          description: When it starts to age.
                          format: date-time
                          type: string
                      required:
                      - replicas
                      - time
                      type: object
                    maxItems: 64
                    type: array
                  troughs:
                    description: The lowest proposals in the scale-up window, rounded down. The last one stands until it is
                      rewritten.
                    items:
                      description: A proposal that is still inside a stabilization window.
                      properties:
                        replicas:
                          description: The count that was proposed.
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        time:
                          description: When it starts to age.
                          format: date-time
                          type: string
                      required:
                      - replicas
                      - time
                      type: object
                    maxItems: 64
                    type: array
                  changes:
                    description: Recent changes, oldest first.
                    items:
                      description: A change that counts against the rate policies.
                      properties:
                        time:
                          description: When it was made.
                          format: date-time
                          type: string
                        fromReplicas:
                          description: The count before.
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        delta:
                          description: The replicas added, or removed if negative.
                          type: integer
                        certain:
                          description: False when the write's fate is unknown. Such a change counts only where it tightens
                            a limit.
                          type: boolean
                      required:
                      - time
                      - fromReplicas
                      - delta
                      - certain
                      type: object
                    maxItems: 256
                    type: array
                  failures:
                    description: Metrics with a fallback that are failing.
                    items:
                      description: A metric with a fallback that is failing.
                      properties:
                        metric:
                          description: A digest of what the metric measures.
                          type: string
                        since:
                          description: When the unbroken run of failures began.
                          format: date-time
                          type: string
                      required:
                      - metric
                      - since
                      type: object
                    maxItems: 64
                    type: array
                  knownQueues:
                    items:
                      type: string
                    maxItems: 64
                    type: array
                    description: Digests of the metrics whose workers have been seen. If such a metric shows none, every pod
                      may be busy.
                  followsIdle:
                    type: boolean
                    description: Whether the spec had idle.
                  idleSince:
                    format: date-time
                    type: string
                    description: 'With idle: since when there has been no work.'
                  hasLongJobs:
                    type: boolean
                    description: Whether a job has lately been seen to take more than a third of the pods' grace period.
                  cap:
                    description: The upper bound.
                    properties:
                      replicas:
                        description: The cap that applied.
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      allowance:
                        description: The count that may remain while behavior brings it down to the cap.
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                    required:
                    - replicas
                    - allowance
                    type: object
                required:
                - format
                - targetUid
                - acting
                - decidedAt
                - cap
                type: object
                x-kubernetes-map-type: atomic
            type: object
            default:
              observedGeneration: -1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
  name: demandhistories.trimtab.dev
spec:
  group: trimtab.dev
  scope: Namespaced
  names:
    kind: DemandHistory
    listKind: DemandHistoryList
    plural: demandhistories
    singular: demandhistory
    shortNames:
    - ttdh
    categories:
    - trimtab
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Since
      type: date
      jsonPath: .spec.series[0].start
    schema:
      openAPIV3Schema:
        type: object
        description: The demand that the forecast of the Autoscaler of the same name has seen.
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: trimtab.dev/v1alpha1
          kind:
            type: string
            description: DemandHistory
          metadata:
            type: object
          spec:
            description: Written by the controller, about once an hour.
            properties:
              format:
                description: The version of the encoding. A controller leaves alone a history whose format is newer than its
                  own.
                type: integer
              autoscalerUid:
                description: The Autoscaler that wrote it last. A later one of the same name carries on with it.
                maxLength: 64
                type: string
              series:
                description: One per metric that measures load.
                items:
                  description: One metric's total demand, minute by minute.
                  properties:
                    key:
                      description: A digest of what the metric measures. The series is used only for a metric with the same
                        digest.
                      maxLength: 64
                      type: string
                    metric:
                      description: The metric, in words.
                      maxLength: 256
                      type: string
                    start:
                      description: The first minute.
                      format: date-time
                      type: string
                    minutes:
                      description: The demand of each minute, encoded as format says.
                      maxLength: 131072
                      type: string
                  required:
                  - key
                  - metric
                  - start
                  - minutes
                  type: object
                maxItems: 4
                type: array
              formerSeries:
                items:
                  description: One metric's total demand, minute by minute.
                  properties:
                    key:
                      description: A digest of what the metric measures. The series is used only for a metric with the same
                        digest.
                      maxLength: 64
                      type: string
                    metric:
                      description: The metric, in words.
                      maxLength: 256
                      type: string
                    start:
                      description: The first minute.
                      format: date-time
                      type: string
                    minutes:
                      description: The demand of each minute, encoded as format says.
                      maxLength: 131072
                      type: string
                  required:
                  - key
                  - metric
                  - start
                  - minutes
                  type: object
                maxItems: 4
                type: array
                description: The series of metrics that have left the spec, kept in case they come back.
            required:
            - format
            - autoscalerUid
            - series
            type: object
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
  name: jobscalers.trimtab.dev
spec:
  group: trimtab.dev
  scope: Namespaced
  names:
    kind: JobScaler
    listKind: JobScalerList
    plural: jobscalers
    singular: jobscaler
    shortNames:
    - ttjs
    categories:
    - trimtab
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Min
      type: integer
      jsonPath: .spec.minReplicas
    - name: Max
      type: integer
      jsonPath: .spec.maxReplicas
    - name: Unfinished
      type: integer
      jsonPath: .status.currentReplicas
    - name: Starting
      type: integer
      jsonPath: .status.startingJobs
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        description: Starts a Job for each piece of work.
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: trimtab.dev/v1alpha1
          kind:
            type: string
            description: JobScaler
          metadata:
            type: object
          spec:
            description: Which Job to start, for which work, and how many at once.
            properties:
              jobTemplate:
                description: The Job to create. A change applies to new Jobs only.
                properties:
                  metadata:
                    description: Metadata for each Job.
                    properties:
                      labels:
                        type: object
                        description: Its labels.
                        additionalProperties:
                          type: string
                      annotations:
                        type: object
                        description: Its annotations.
                        additionalProperties:
                          type: string
                    type: object
                  spec:
                    description: A batch/v1 JobSpec. The API server checks it, and the JobScaler's status names any field
                      that it refuses.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - spec
                type: object
              metrics:
                items:
                  description: One metric. Set type, and the block of that name.
                  properties:
                    type:
                      description: Which block is set.
                      enum:
                      - Resource
                      - ContainerResource
                      - Pods
                      - Object
                      - External
                      - Formula
                      - Cron
                      - PodCount
                      - AzurePipelines
                      - AzureQueue
                      - AzureServiceBus
                      - CloudWatch
                      - Datadog
                      - ExternalScaler
                      - GitHubRunner
                      - HTTP
                      - Kafka
                      - MongoDB
                      - NATSJetStream
                      - PodScrape
                      - Prometheus
                      - PrometheusPods
                      - PubSub
                      - RabbitMQ
                      - Redis
                      - SeleniumGrid
                      - SQL
                      - SQS
                      - Temporal
                      type: string
                    name:
                      maxLength: 63
                      pattern: ^[A-Za-z][-_A-Za-z0-9]*$
                      type: string
                      description: Stands for the metric in status, events, labels and formulas.
                    resource:
                      description: A resource that pods use, from metrics.k8s.io.
                      properties:
                        target:
                          description: The value to hold the metric at.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        name:
                          description: 'The resource: cpu or memory.'
                          maxLength: 317
                          minLength: 1
                          type: string
                      required:
                      - target
                      - name
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: set exactly one of averageUtilization and averageValue
                        rule: has(self.target.averageUtilization) != has(dyn(self.target).averageValue)
                    containerResource:
                      description: A resource that one container of each pod uses, from metrics.k8s.io.
                      properties:
                        target:
                          description: The value to hold the metric at.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        name:
                          description: 'The resource: cpu or memory.'
                          maxLength: 317
                          minLength: 1
                          type: string
                        container:
                          description: The container or sidecar.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                      required:
                      - target
                      - name
                      - container
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: set exactly one of averageUtilization and averageValue
                        rule: has(self.target.averageUtilization) != has(dyn(self.target).averageValue)
                    pods:
                      description: A value per pod, from custom.metrics.k8s.io.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        metric:
                          description: The metric.
                          properties:
                            name:
                              description: The metric's name. As with the HPA, an External metric is asked for in lower case.
                              maxLength: 1024
                              pattern: ^([^/%.][^/%]*|[.][^/%.][^/%]*|[.][.][^/%]+)$
                              type: string
                            selector:
                              description: Narrows the metric to some of its series.
                              properties:
                                matchLabels:
                                  maxProperties: 64
                                  type: object
                                  description: Labels that must have exactly these values.
                                  additionalProperties:
                                    maxLength: 63
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                    type: string
                                matchExpressions:
                                  items:
                                    description: A requirement on one label.
                                    properties:
                                      key:
                                        description: The label's key.
                                        maxLength: 317
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                        type: string
                                      operator:
                                        description: How the label relates to values.
                                        enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                        type: string
                                      values:
                                        items:
                                          maxLength: 63
                                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                          type: string
                                        maxItems: 256
                                        type: array
                                        description: The values for In and NotIn.
                                    required:
                                    - key
                                    - operator
                                    type: object
                                    x-kubernetes-validations:
                                    - fieldPath: .values
                                      message: must have entries for In and NotIn, and none for Exists and DoesNotExist
                                      rule: (self.operator == 'In' || self.operator == 'NotIn') == (has(self.values) && size(self.values)
                                        > 0)
                                  maxItems: 64
                                  type: array
                                  description: Further requirements, all of which must hold.
                              type: object
                              x-kubernetes-validations:
                              - fieldPath: .matchLabels
                                message: each key must be a label key, such as queue or example.com/queue
                                rule: '!has(self.matchLabels) || self.matchLabels.all(key, key.matches(''^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$''))'
                          required:
                          - name
                          type: object
                      required:
                      - metric
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: averageValue is required
                        rule: '!has(self.target) || has(dyn(self.target).averageValue)'
                    object:
                      description: A value that describes one object, from custom.metrics.k8s.io.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        describedObject:
                          description: The object.
                          properties:
                            apiVersion:
                              maxLength: 317
                              pattern: ^[^/]*(/[^/]*)?$
                              type: string
                              description: The object's API group and version. Only the group matters.
                            kind:
                              description: The object's kind.
                              maxLength: 1024
                              pattern: ^([^/%.][^/%]*|[.][^/%.][^/%]*|[.][.][^/%]+)$
                              type: string
                            name:
                              description: The object's name.
                              maxLength: 1024
                              pattern: ^([^/%.][^/%]*|[.][^/%.][^/%]*|[.][.][^/%]+)$
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        metric:
                          description: The metric.
                          properties:
                            name:
                              description: The metric's name. As with the HPA, an External metric is asked for in lower case.
                              maxLength: 1024
                              pattern: ^([^/%.][^/%]*|[.][^/%.][^/%]*|[.][.][^/%]+)$
                              type: string
                            selector:
                              description: Narrows the metric to some of its series.
                              properties:
                                matchLabels:
                                  maxProperties: 64
                                  type: object
                                  description: Labels that must have exactly these values.
                                  additionalProperties:
                                    maxLength: 63
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                    type: string
                                matchExpressions:
                                  items:
                                    description: A requirement on one label.
                                    properties:
                                      key:
                                        description: The label's key.
                                        maxLength: 317
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                        type: string
                                      operator:
                                        description: How the label relates to values.
                                        enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                        type: string
                                      values:
                                        items:
                                          maxLength: 63
                                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                          type: string
                                        maxItems: 256
                                        type: array
                                        description: The values for In and NotIn.
                                    required:
                                    - key
                                    - operator
                                    type: object
                                    x-kubernetes-validations:
                                    - fieldPath: .values
                                      message: must have entries for In and NotIn, and none for Exists and DoesNotExist
                                      rule: (self.operator == 'In' || self.operator == 'NotIn') == (has(self.values) && size(self.values)
                                        > 0)
                                  maxItems: 64
                                  type: array
                                  description: Further requirements, all of which must hold.
                              type: object
                              x-kubernetes-validations:
                              - fieldPath: .matchLabels
                                message: each key must be a label key, such as queue or example.com/queue
                                rule: '!has(self.matchLabels) || self.matchLabels.all(key, key.matches(''^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$''))'
                          required:
                          - name
                          type: object
                      required:
                      - describedObject
                      - metric
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                    external:
                      description: The sum of a metric's series, from external.metrics.k8s.io.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        metric:
                          description: The metric.
                          properties:
                            name:
                              description: The metric's name. As with the HPA, an External metric is asked for in lower case.
                              maxLength: 1024
                              pattern: ^([^/%.][^/%]*|[.][^/%.][^/%]*|[.][.][^/%]+)$
                              type: string
                            selector:
                              description: Narrows the metric to some of its series.
                              properties:
                                matchLabels:
                                  maxProperties: 64
                                  type: object
                                  description: Labels that must have exactly these values.
                                  additionalProperties:
                                    maxLength: 63
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                    type: string
                                matchExpressions:
                                  items:
                                    description: A requirement on one label.
                                    properties:
                                      key:
                                        description: The label's key.
                                        maxLength: 317
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                        type: string
                                      operator:
                                        description: How the label relates to values.
                                        enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                        type: string
                                      values:
                                        items:
                                          maxLength: 63
                                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                          type: string
                                        maxItems: 256
                                        type: array
                                        description: The values for In and NotIn.
                                    required:
                                    - key
                                    - operator
                                    type: object
                                    x-kubernetes-validations:
                                    - fieldPath: .values
                                      message: must have entries for In and NotIn, and none for Exists and DoesNotExist
                                      rule: (self.operator == 'In' || self.operator == 'NotIn') == (has(self.values) && size(self.values)
                                        > 0)
                                  maxItems: 64
                                  type: array
                                  description: Further requirements, all of which must hold.
                              type: object
                              x-kubernetes-validations:
                              - fieldPath: .matchLabels
                                message: each key must be a label key, such as queue or example.com/queue
                                rule: '!has(self.matchLabels) || self.matchLabels.all(key, key.matches(''^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$''))'
                          required:
                          - name
                          type: object
                      required:
                      - metric
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    formula:
                      description: A value that is computed from this spec's named metrics.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        expression:
                          description: Arithmetic in CEL, such as max(queue, backup.orValue(0)) / 2. It fails when a metric
                            in it fails, unless orValue gives that metric a default.
                          maxLength: 1024
                          pattern: ^[-+*/()<>=!&|?:,._A-Za-z0-9 \t\r\n]+$
                          type: string
                        defaultsAfterSeconds:
                          maximum: 604800
                          minimum: 0
                          type: integer
                          description: 'How long a metric must have failed before orValue gives its default. Until then the
                            formula fails. Default: 0.'
                      required:
                      - expression
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: is required
                        rule: has(self.target)
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    cron:
                      description: A value that follows the clock. Unlike a schedule's floor it obeys behavior, and can feed
                        a formula.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        windows:
                          description: The value is the largest of those that are open, or else 0.
                          items:
                            description: A value that applies whenever the next end comes no later than the next start.
                            properties:
                              timeZone:
                                maxLength: 64
                                pattern: ^[A-Za-z][-+_A-Za-z0-9/]*$
                                type: string
                                description: 'The IANA zone of start and end, such as Europe/Berlin. Default: UTC.'
                              start:
                                description: When the window opens, as a five-field cron expression.
                                maxLength: 256
                                pattern: ^\s*\S+(\s+\S+){4}\s*$
                                type: string
                              end:
                                description: When the window closes, as a five-field cron expression.
                                maxLength: 256
                                pattern: ^\s*\S+(\s+\S+){4}\s*$
                                type: string
                              value:
                                description: The value while it is open.
                                maximum: 2147483647
                                minimum: 1
                                type: integer
                            required:
                            - start
                            - end
                            - value
                            type: object
                          maxItems: 96
                          minItems: 1
                          type: array
                      required:
                      - windows
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    podCount:
                      description: How many pods of this namespace have some labels. Those that have succeeded or failed do
                        not count.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        selector:
                          description: The pods. Leave the target's own out, or each replica asks for more.
                          properties:
                            matchLabels:
                              maxProperties: 64
                              type: object
                              description: Labels that must have exactly these values.
                              additionalProperties:
                                maxLength: 63
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                type: string
                            matchExpressions:
                              items:
                                description: A requirement on one label.
                                properties:
                                  key:
                                    description: The label's key.
                                    maxLength: 317
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                    type: string
                                  operator:
                                    description: How the label relates to values.
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    items:
                                      maxLength: 63
                                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                      type: string
                                    maxItems: 256
                                    type: array
                                    description: The values for In and NotIn.
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-validations:
                                - fieldPath: .values
                                  message: must have entries for In and NotIn, and none for Exists and DoesNotExist
                                  rule: (self.operator == 'In' || self.operator == 'NotIn') == (has(self.values) && size(self.values)
                                    > 0)
                              maxItems: 64
                              type: array
                              description: Further requirements, all of which must hold.
                          type: object
                          x-kubernetes-validations:
                          - fieldPath: .matchLabels
                            message: each key must be a label key, such as queue or example.com/queue
                            rule: '!has(self.matchLabels) || self.matchLabels.all(key, key.matches(''^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$''))'
                        count:
                          default: Pods
                          description: Nodes counts the nodes that have at least one of the pods.
                          enum:
                          - Pods
                          - Nodes
                          type: string
                      required:
                      - selector
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    azurePipelines:
                      description: The unfinished jobs of an agent pool in Azure Pipelines. Set pool or poolId.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        pool:
                          maxLength: 256
                          minLength: 1
                          type: string
                          description: The pool's name.
                        poolId:
                          maximum: 2147483647
                          minimum: 1
                          type: integer
                          description: The pool's ID in the organization.
                        includeRunning:
                          default: true
                          description: Whether jobs count that an agent has received, so that busy agents stay.
                          type: boolean
                        parent:
                          maxLength: 256
                          minLength: 1
                          type: string
                          description: Count only the jobs that this agent of the pool could run. It may be offline.
                        demands:
                          items:
                            maxLength: 256
                            minLength: 1
                            type: string
                          maxItems: 100
                          type: array
                          description: Count only the jobs whose demands match these, such as maven or "os -equals linux".
                            Agent.Version is ignored.
                        demandsMatch:
                          default: Within
                          description: A job's demands must be within those, exactly those, or at least those.
                          enum:
                          - Within
                          - Exactly
                          - AtLeast
                          type: string
                        ignoreCase:
                          default: false
                          description: Whether demands match in any case.
                          type: boolean
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .pool
                        message: set exactly one of pool and poolId
                        rule: has(self.pool) != has(self.poolId)
                      - fieldPath: .demands
                        message: cannot be set with parent
                        rule: '!has(self.demands) || !has(self.parent)'
                    azureQueue:
                      description: The messages in an Azure Storage queue.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        queue:
                          description: The queue's name.
                          maxLength: 63
                          minLength: 3
                          pattern: ^[a-z0-9]+(-[a-z0-9]+)*$
                          type: string
                        includeInFlight:
                          default: true
                          description: Whether to count messages that workers hold, or that are not yet visible. Azure shows
                            at most 32 visible messages, so from 32 on every message counts.
                          type: boolean
                      required:
                      - sourceRef
                      - queue
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    azureServiceBus:
                      description: The active messages of a Service Bus queue or subscription. Set queue, or topic and subscription.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        queue:
                          maxLength: 260
                          pattern: ^[A-Za-z0-9_][-A-Za-z0-9._~]*(/[A-Za-z0-9_][-A-Za-z0-9._~]*)*$
                          type: string
                          description: The queue's name.
                        topic:
                          maxLength: 260
                          pattern: ^[A-Za-z0-9_][-A-Za-z0-9._~]*(/[A-Za-z0-9_][-A-Za-z0-9._~]*)*$
                          type: string
                          description: The topic's name.
                        subscription:
                          maxLength: 50
                          pattern: ^[A-Za-z0-9_][-A-Za-z0-9._~]*$
                          type: string
                          description: A subscription to the topic.
                        queues:
                          description: 'In place of queue or subscription: every queue, or subscription to the topic, whose
                            whole name matches.'
                          properties:
                            regex:
                              description: A regular expression.
                              maxLength: 512
                              minLength: 1
                              type: string
                            operation:
                              default: Sum
                              description: How their figures are combined. An average of messages is rounded down.
                              enum:
                              - Sum
                              - Average
                              - Max
                              type: string
                            whenEmpty:
                              default: Fail
                              description: What it means if no name matches. Fail holds the replicas; Zero reads it as 0.
                              enum:
                              - Fail
                              - Zero
                              type: string
                          required:
                          - regex
                          type: object
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .queue
                        message: set either queue, or topic and subscription; queues can stand for queue or subscription
                        rule: 'has(self.queues) ? !has(self.queue) && !has(self.subscription) : has(self.topic) == has(self.subscription)
                          && has(self.queue) != has(self.topic)'
                    cloudWatch:
                      description: The latest point of a metric or an expression in CloudWatch. Set metric or expression.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        metric:
                          description: One metric.
                          properties:
                            namespace:
                              description: Such as AWS/ApplicationELB.
                              maxLength: 255
                              minLength: 1
                              type: string
                            name:
                              description: Such as RequestCount.
                              maxLength: 255
                              minLength: 1
                              type: string
                            dimensions:
                              maxProperties: 30
                              type: object
                              description: All of the metric's dimensions, by name.
                              additionalProperties:
                                maxLength: 1024
                                type: string
                            statistic:
                              default: Average
                              description: Such as Sum, Maximum or p99.
                              maxLength: 255
                              minLength: 1
                              type: string
                            unit:
                              maxLength: 32
                              pattern: ^[A-Za-z]+(/Second)?$
                              type: string
                              description: 'Only points with this unit count. Default: any.'
                          required:
                          - namespace
                          - name
                          type: object
                        expression:
                          maxLength: 2048
                          minLength: 1
                          type: string
                          description: A Metrics Insights query or a metric math expression. Of several series, the first
                            counts.
                        account:
                          pattern: ^[0-9]{12}$
                          type: string
                          description: 'The ID of a linked account that has the metric. Default: the login''s.'
                        resolutionSeconds:
                          default: 60
                          description: The time that one point covers, which CloudWatch calls the period. Only points that
                            are complete count.
                          maximum: 86400
                          minimum: 1
                          type: integer
                        windowSeconds:
                          default: 300
                          description: How far back to look for a point.
                          maximum: 1209600
                          minimum: 1
                          type: integer
                        delaySeconds:
                          default: 0
                          description: End the window this long ago, for a metric whose latest points are still filling up.
                          maximum: 1209600
                          minimum: 0
                          type: integer
                        valueWhenEmpty:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'The value while the window has no point. Default: the metric fails, which holds the
                            replicas.'
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .metric
                        message: set exactly one of metric and expression
                        rule: has(self.metric) != has(self.expression)
                      - fieldPath: .resolutionSeconds
                        message: must be 1, 5, 10, 20, 30 or a multiple of 60, and no more than windowSeconds
                        rule: (self.resolutionSeconds in [1, 5, 10, 20, 30] || self.resolutionSeconds % 60 == 0) && self.resolutionSeconds
                          <= self.windowSeconds
                    datadog:
                      description: The latest point of a query in Datadog. Set query, or datadogMetric for the Cluster Agent.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        query:
                          maxLength: 4096
                          minLength: 1
                          type: string
                          description: Such as sum:nginx.net.request_per_s{service:web}.
                        datadogMetric:
                          maxLength: 317
                          pattern: ^[a-z0-9][-a-z0-9]*/[a-z0-9][-.a-z0-9]*$
                          type: string
                          description: A DatadogMetric object, as namespace/name.
                        combine:
                          enum:
                          - Max
                          - Average
                          type: string
                          description: 'How the query''s series are combined. Default: more than one is a failure.'
                        windowSeconds:
                          default: 90
                          description: How far back the query looks.
                          maximum: 604800
                          minimum: 0
                          type: integer
                        delaySeconds:
                          default: 0
                          description: End the window this long ago.
                          maximum: 604800
                          minimum: 0
                          type: integer
                        skipPoints:
                          default: 0
                          description: Pass over this many of the latest points, which may still be filling up.
                          maximum: 1000
                          minimum: 0
                          type: integer
                        valueWhenEmpty:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'The value while there is no point. Default: the metric fails, which holds the replicas.'
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .query
                        message: set exactly one of query and datadogMetric
                        rule: has(self.query) != has(self.datadogMetric)
                    externalScaler:
                      description: What an external scaler reports.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        scaledObjectName:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                          description: 'The name that the scaler is told. Default: the Autoscaler''s. The namespace is always
                            the Autoscaler''s.'
                        metadata:
                          maxProperties: 64
                          type: object
                          description: The scaler's own settings, as in a KEDA trigger's metadata.
                          additionalProperties:
                            maxLength: 16384
                            type: string
                        metricName:
                          maxLength: 253
                          minLength: 1
                          type: string
                          description: 'Which of the scaler''s metrics to read. Default: all, and the highest counts.'
                        value:
                          default: Relative
                          description: Relative divides the value by the scaler's own target, so that a target of 1 gives
                            KEDA's count. Raw takes the value as it is.
                          enum:
                          - Relative
                          - Raw
                          type: string
                        push:
                          default: false
                          description: Listen to the scaler's stream, and decide at once when it says that there is work.
                          type: boolean
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    githubRunner:
                      description: The queued and running jobs of GitHub Actions that a pool of runners can take.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        repositories:
                          items:
                            maxLength: 100
                            pattern: ^[.]*[-_A-Za-z0-9][-._A-Za-z0-9]*$
                            type: string
                          maxItems: 2000
                          minItems: 1
                          type: array
                          description: 'Their names, without the owner''s. Default: all of the owner''s.'
                        labels:
                          items:
                            maxLength: 256
                            type: string
                          maxItems: 100
                          type: array
                          description: The runners' labels. A job counts if they have each label that it asks for.
                        defaultLabels:
                          default: true
                          description: Whether the runners also have the labels self-hosted, linux and x64.
                          type: boolean
                        includeUnlabeled:
                          default: true
                          description: Whether a job counts that asks for no label, as one does that names only a group of
                            runners.
                          type: boolean
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    http:
                      description: A number on a page. Set json or series.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        path:
                          maxLength: 2048
                          pattern: ^[/?]([-A-Za-z0-9._~!$&'()*+,;=:@/?]|%[0-9A-Fa-f]{2})*$
                          type: string
                          description: What to add to the source's url, percent-encoded, such as /stats?queue=jobs.
                        json:
                          maxLength: 512
                          pattern: ^(?:#\(((?:[^.\\#*?|@(){}\[\]=!<>~%]|\\.)+)==("[^"\\]*"|-?[0-9]+|true|false)\)|(#)|((?:[^.\\#*?|@(){}\[\]=!<>~%]|\\.)+))([.](?:#\(((?:[^.\\#*?|@(){}\[\]=!<>~%]|\\.)+)==("[^"\\]*"|-?[0-9]+|true|false)\)|(#)|((?:[^.\\#*?|@(){}\[\]=!<>~%]|\\.)+)))*$
                          type: string
                          description: Where the number is in JSON, such as stats.backlog, queues.0.length, jobs.# or queues.#(name=="mail").length.
                        series:
                          maxLength: 1024
                          pattern: ^[A-Za-z_:][A-Za-z0-9_:]*( *[{] *([A-Za-z_][A-Za-z0-9_]* *= *"([^"\\]|\\[\\"n])*"( *, *[A-Za-z_][A-Za-z0-9_]*
                            *= *"([^"\\]|\\[\\"n])*")* *,? *)?[}])?$
                          type: string
                          description: The one series to take from Prometheus text, such as jobs_waiting{queue="mail"}.
                        whenEmpty:
                          default: Fail
                          description: What it means if the page lacks the number. Fail holds the replicas; Zero reads it
                            as 0.
                          enum:
                          - Fail
                          - Zero
                          type: string
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .json
                        message: set exactly one of json and series
                        rule: has(self.json) != has(self.series)
                      - fieldPath: .path
                        message: must stay under the source's url, so it cannot have .. or %25
                        rule: '!has(self.path) || !self.path.matches(''^[^?]*(([.]|%2[eE]){2}|%25)'')'
                    kafka:
                      description: 'A Kafka consumer group''s lag: the sum, over a topic''s partitions, of the end offset
                        less the committed one.'
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        startWithinSeconds:
                          maximum: 86400
                          minimum: 10
                          type: integer
                          description: How long a job may wait. The metric then asks for the fewest pods that start jobs in
                            time, and never for more than its target would. Set target.averageValue to the jobs that one pod
                            runs at once.
                        topic:
                          maxLength: 249
                          pattern: ^[-._A-Za-z0-9]+$
                          type: string
                          description: 'The topic. Default: every topic in which the group has an offset.'
                        topics:
                          items:
                            maxLength: 249
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                          maxItems: 64
                          minItems: 1
                          type: array
                          description: Several topics, in place of topic.
                        partitions:
                          maxLength: 2048
                          pattern: ^[0-9]{1,9}(-[0-9]{1,9})?(,[0-9]{1,9}(-[0-9]{1,9})?)*$
                          type: string
                          description: 'The only partitions that count in each topic, such as 0-3,8. Default: all.'
                        group:
                          description: The consumer group.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        offsetReset:
                          default: Earliest
                          description: The consumers' auto.offset.reset, for a partition whose committed offset is missing
                            or past its log. Earliest counts all that it holds. Latest counts none of it, but keeps the lag
                            at 1 or more.
                          enum:
                          - Earliest
                          - Latest
                          type: string
                        allowMissingGroup:
                          default: false
                          description: A new group, or one whose offsets have expired, has no offset in the topic. If true,
                            offsetReset decides its lag. If false, the metric fails.
                          type: boolean
                        limitToPartitions:
                          default: true
                          description: Ask for no more replicas than the topic has partitions, since further consumers would
                            be idle.
                          type: boolean
                        limitToPartitionsWithLag:
                          type: boolean
                          description: 'Ask for no more replicas than there are partitions with lag. Default: false.'
                        evenPartitions:
                          type: boolean
                          description: 'Round the lag up until it asks for a count that divides the partitions evenly. Default:
                            false.'
                        excludePersistentLag:
                          type: boolean
                          description: 'Leave out a partition whose offset has been stuck for 30 s. It still counts as work,
                            which keeps one replica. Default: false.'
                        excludeUncommitted:
                          type: boolean
                          description: 'Leave out a partition with no committed offset, whose messages then wake no consumer.
                            Default: false.'
                      required:
                      - sourceRef
                      - group
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .startWithinSeconds
                        message: 'needs a target with averageValue: the jobs that one pod runs at once'
                        rule: '!has(self.startWithinSeconds) || (has(self.target) && has(dyn(self.target).averageValue))'
                      - fieldPath: .topics
                        message: cannot be set with topic
                        rule: '!has(self.topic) || !has(self.topics)'
                      - fieldPath: .evenPartitions
                        message: needs a target, and cannot be set with limitToPartitionsWithLag or startWithinSeconds
                        rule: '!has(self.evenPartitions) || !self.evenPartitions || (has(self.target) && !has(self.startWithinSeconds)
                          && !(has(self.limitToPartitionsWithLag) && self.limitToPartitionsWithLag))'
                    mongodb:
                      description: How many documents of a collection match a query.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        collection:
                          description: The collection or view.
                          maxLength: 255
                          pattern: ^[^\x00]+$
                          type: string
                        query:
                          description: 'The filter, in Extended JSON, such as {"state": "queued"}. It cannot run JavaScript.'
                          maxLength: 16384
                          minLength: 1
                          type: string
                        whenMissing:
                          default: Fail
                          description: What it means if the collection does not exist. Fail holds the replicas; Zero reads
                            it as 0.
                          enum:
                          - Fail
                          - Zero
                          type: string
                      required:
                      - sourceRef
                      - collection
                      - query
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    natsJetStream:
                      description: The messages that a JetStream consumer has yet to be given, or to acknowledge.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        stream:
                          description: The stream.
                          maxLength: 255
                          minLength: 1
                          type: string
                        consumer:
                          description: The consumer. It must be durable, so that it exists while the workload has no pods.
                          maxLength: 255
                          minLength: 1
                          type: string
                      required:
                      - sourceRef
                      - stream
                      - consumer
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    podScrape:
                      description: A gauge per pod, scraped from the target's own pods over HTTP. Set port or portName.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        port:
                          maximum: 65535
                          minimum: 1
                          type: integer
                          description: The port's number.
                        portName:
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                          description: The name of one of the pod's container ports.
                        path:
                          default: /metrics
                          description: The page with the metrics.
                          maxLength: 256
                          pattern: ^/[-A-Za-z0-9._~/]*$
                          type: string
                        gauge:
                          description: The gauge's name, such as vllm:num_requests_waiting. A pod's value is the sum of its
                            series.
                          maxLength: 256
                          pattern: ^[A-Za-z_:][A-Za-z0-9_:]*$
                          type: string
                        matchLabels:
                          maxProperties: 16
                          type: object
                          description: Count only the series that have these labels.
                          additionalProperties:
                            maxLength: 1024
                            type: string
                        reportedBy:
                          default: AllPods
                          description: 'SomePods is for workloads in which only leaders report: a ready pod without the port
                            or the gauge counts as 0, as long as another pod has it.'
                          enum:
                          - AllPods
                          - SomePods
                          type: string
                      required:
                      - gauge
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: averageValue is required
                        rule: '!has(self.target) || has(dyn(self.target).averageValue)'
                      - fieldPath: .port
                        message: set exactly one of port and portName
                        rule: has(self.port) != has(self.portName)
                    prometheus:
                      description: The result of a PromQL query.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        query:
                          description: An instant query that gives a scalar or a single series.
                          maxLength: 16384
                          minLength: 1
                          type: string
                        whenEmpty:
                          default: Fail
                          description: What a result with no series means. Fail holds the replicas; Zero reads it as 0.
                          enum:
                          - Fail
                          - Zero
                          type: string
                      required:
                      - sourceRef
                      - query
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    prometheusPods:
                      description: A value per pod, from a PromQL query. Its MetricSource has the type Prometheus.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        query:
                          description: An instant query that gives one series for each pod. Series of pods that are not the
                            target's are ignored.
                          maxLength: 16384
                          minLength: 1
                          type: string
                        podLabel:
                          default: pod
                          description: The label that holds the pod's name.
                          maxLength: 128
                          pattern: ^[A-Za-z_][A-Za-z0-9_.]*$
                          type: string
                      required:
                      - sourceRef
                      - query
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: averageValue is required
                        rule: '!has(self.target) || has(dyn(self.target).averageValue)'
                    pubSub:
                      description: The backlog of a Pub/Sub subscription.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        subscription:
                          description: Its name, alone or as projects/PROJECT/subscriptions/NAME.
                          maxLength: 380
                          pattern: ^(projects/[a-z0-9][-a-z0-9.:]{0,99}/subscriptions/)?[A-Za-z][-A-Za-z0-9._~+%]*$
                          type: string
                        measure:
                          default: UndeliveredMessages
                          description: The number of messages that are not acknowledged, or the age of the oldest in seconds.
                          enum:
                          - UndeliveredMessages
                          - OldestUnackedMessageAge
                          type: string
                        whenEmpty:
                          default: Fail
                          description: What it means if Cloud Monitoring has no recent sample. Fail holds the replicas; Zero
                            reads it as 0.
                          enum:
                          - Fail
                          - Zero
                          type: string
                      required:
                      - sourceRef
                      - subscription
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    rabbitmq:
                      description: The messages in a RabbitMQ queue. Set queue or queues.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        startWithinSeconds:
                          maximum: 86400
                          minimum: 10
                          type: integer
                          description: How long a job may wait. The metric then asks for the fewest pods that start jobs in
                            time, and never for more than its target would. Set target.averageValue to the jobs that one pod
                            runs at once.
                        queue:
                          maxLength: 255
                          pattern: ^([^.]|[.][^.]|[.][.][\s\S])
                          type: string
                          description: The queue's name, in the source's virtual host.
                        queues:
                          description: Every queue whose name has a match for a regular expression, whatever its case. It
                            needs the management API.
                          properties:
                            regex:
                              description: A regular expression.
                              maxLength: 512
                              minLength: 1
                              type: string
                            operation:
                              default: Sum
                              description: How their figures are combined. An average of messages is rounded down.
                              enum:
                              - Sum
                              - Average
                              - Max
                              type: string
                            whenEmpty:
                              default: Fail
                              description: What it means if no name matches. Fail holds the replicas; Zero reads it as 0.
                              enum:
                              - Fail
                              - Zero
                              type: string
                          required:
                          - regex
                          type: object
                        includeUnacknowledged:
                          default: true
                          description: Whether messages that workers hold count, so that busy workers stay. Over AMQP, only
                            Celery's are seen.
                          type: boolean
                        framework:
                          enum:
                          - Celery
                          - None
                          type: string
                          description: 'Celery also counts the tasks that its workers are running. Default: Celery, if its
                            exchanges are found.'
                        measure:
                          enum:
                          - Messages
                          - PublishRate
                          - DeliverRate
                          - PublishToDeliverRatio
                          - ConsumptionTime
                          type: string
                          description: Messages, the default; the messages a second that enter or leave the queue; the first
                            of those rates over the second; or the seconds that delivering the messages would take. All but
                            Messages need the management API.
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .startWithinSeconds
                        message: 'needs a target with averageValue: the jobs that one pod runs at once'
                        rule: '!has(self.startWithinSeconds) || (has(self.target) && has(dyn(self.target).averageValue))'
                      - fieldPath: .queue
                        message: set exactly one of queue and queues
                        rule: has(self.queue) != has(self.queues)
                      - fieldPath: .queues
                        message: 'cannot be set with startWithinSeconds or framework: Celery, which need one queue'
                        rule: '!has(self.queues) || !(has(self.startWithinSeconds) || (has(self.framework) && self.framework
                          == ''Celery''))'
                      - fieldPath: .startWithinSeconds
                        message: needs a count of messages that includes the unacknowledged ones
                        rule: '!has(self.startWithinSeconds) || (self.includeUnacknowledged && (!has(self.measure) || self.measure
                          == ''Messages''))'
                    redis:
                      description: The work in Redis lists, in a framework's queues, or in a stream. Set list, lists or stream.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        startWithinSeconds:
                          maximum: 86400
                          minimum: 10
                          type: integer
                          description: How long a job may wait. The metric then asks for the fewest pods that start jobs in
                            time, and never for more than its target would. Set target.averageValue to the jobs that one pod
                            runs at once.
                        list:
                          maxLength: 1024
                          minLength: 1
                          type: string
                          description: The key of a list, set, sorted set or hash. The value is its size, and 0 if there is
                            no such key. For a framework's queue, the value is its waiting, running and due jobs.
                        lists:
                          items:
                            maxLength: 1024
                            minLength: 1
                            type: string
                          maxItems: 32
                          minItems: 1
                          type: array
                          description: Several such keys. The value is their sum.
                        framework:
                          enum:
                          - Celery
                          - BullMQ
                          - Sidekiq
                          - RQ
                          - None
                          type: string
                          description: The job framework that uses these lists, so that its running and due jobs count too.
                            None counts only the lists. By default it is recognised from its keys in Redis.
                        stream:
                          maxLength: 1024
                          minLength: 1
                          type: string
                          description: A stream's key. Without group, the value is its length.
                        group:
                          maxLength: 1024
                          minLength: 1
                          type: string
                          description: A consumer group of the stream. The value is the entries that it has not read, or not
                            acknowledged.
                        whenMissing:
                          enum:
                          - Fail
                          - Zero
                          type: string
                          description: What a stream that does not exist means. Fail, the default, holds the replicas. Zero
                            reads it as empty, and counts the whole stream for a group that does not exist.
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .startWithinSeconds
                        message: 'needs a target with averageValue: the jobs that one pod runs at once'
                        rule: '!has(self.startWithinSeconds) || (has(self.target) && has(dyn(self.target).averageValue))'
                      - fieldPath: .list
                        message: set exactly one of list, lists and stream
                        rule: '[has(self.list), has(self.lists), has(self.stream)].exists_one(given, given)'
                      - fieldPath: .group
                        message: needs stream
                        rule: '!has(self.group) || has(self.stream)'
                      - fieldPath: .startWithinSeconds
                        message: needs a framework's queue, or a stream with group
                        rule: '!has(self.startWithinSeconds) || has(self.group) || (!has(self.stream) && (!has(self.framework)
                          || self.framework != ''None''))'
                      - fieldPath: .whenMissing
                        message: needs stream
                        rule: '!has(self.whenMissing) || has(self.stream)'
                      - fieldPath: .framework
                        message: needs list or lists
                        rule: '!has(self.framework) || !has(self.stream)'
                    seleniumGrid:
                      description: The sessions on one kind of node, plus the nodes that it would take to start those that
                        wait for one.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        browserName:
                          default: ''
                          description: The browser that requests ask for, such as chrome.
                          maxLength: 128
                          type: string
                        sessionBrowserName:
                          maxLength: 128
                          type: string
                          description: The nodes' name for it, where that differs, such as msedge for MicrosoftEdge.
                        browserVersion:
                          default: ''
                          description: 'The nodes'' version. Default: only the requests and the nodes that name none count.'
                          maxLength: 128
                          type: string
                        platformName:
                          default: ''
                          description: 'The nodes'' platform, such as linux. Default: only the requests and the nodes that
                            name none count.'
                          maxLength: 128
                          type: string
                        capabilities:
                          maxLength: 4096
                          pattern: ^\s*[{][\s\S]*[}]\s*$
                          type: string
                          description: More capabilities that a request and a node must have, as a JSON object.
                        managedDownloads:
                          default: true
                          description: Whether the nodes can serve requests with se:downloadsEnabled.
                          type: boolean
                        sessionsPerNode:
                          default: 1
                          description: The sessions that a new node runs at once.
                          maximum: 10000
                          minimum: 1
                          type: integer
                      required:
                      - sourceRef
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    sql:
                      description: The number that a SELECT gives.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        query:
                          description: One SELECT that gives one row with one number.
                          maxLength: 16384
                          minLength: 1
                          type: string
                        whenEmpty:
                          default: Fail
                          description: What NULL or no row means. Fail holds the replicas; Zero reads it as 0.
                          enum:
                          - Fail
                          - Zero
                          type: string
                      required:
                      - sourceRef
                      - query
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                    sqs:
                      description: The messages in an Amazon SQS queue.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        startWithinSeconds:
                          maximum: 86400
                          minimum: 10
                          type: integer
                          description: How long a job may wait. The metric then asks for the fewest pods that start jobs in
                            time, and never for more than its target would. Set target.averageValue to the jobs that one pod
                            runs at once.
                        queue:
                          description: The queue's name, not its URL.
                          maxLength: 80
                          pattern: ^[-_A-Za-z0-9]+([.]fifo)?$
                          type: string
                        includeInFlight:
                          default: true
                          description: Whether messages that workers have received and not deleted count, so that busy workers
                            stay.
                          type: boolean
                        includeDelayed:
                          default: false
                          description: Whether messages count whose delay has not passed.
                          type: boolean
                      required:
                      - sourceRef
                      - queue
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .startWithinSeconds
                        message: 'needs a target with averageValue: the jobs that one pod runs at once'
                        rule: '!has(self.startWithinSeconds) || (has(self.target) && has(dyn(self.target).averageValue))'
                      - fieldPath: .startWithinSeconds
                        message: needs includeInFlight, and cannot be set with includeDelayed
                        rule: '!has(self.startWithinSeconds) || (self.includeInFlight && !self.includeDelayed)'
                    temporal:
                      description: The tasks of a Temporal task queue that wait or run.
                      properties:
                        target:
                          description: The value to hold the metric at. Leave it out of a named metric that only feeds a formula.
                          properties:
                            type:
                              description: Which of the three fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target for the metric as a whole, as a quantity such as 100 or 250m.
                            averageValue:
                              exclusiveMinimum: true
                              maxItems: 0
                              maxLength: 64
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^ *[+]?(0*[1-9][0-9]*([.][0-9]*)?|0*[.]0*[1-9][0-9]*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?
                                *$
                              x-kubernetes-preserve-unknown-fields: true
                              description: The target per pod, as a quantity such as 100 or 250m.
                            averageUtilization:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The target per pod, as a percentage of the pods' resource requests.
                          required:
                          - type
                          type: object
                        activationThreshold:
                          maxItems: 0
                          maxLength: 64
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                          x-kubernetes-preserve-unknown-fields: true
                          description: 'Only a value above this is work, which wakes a workload and keeps it from sleeping.
                            Default: 0.'
                        fallback:
                          description: A count to ask for while this metric keeps failing.
                          properties:
                            replicas:
                              description: The count. It can add replicas, and never removes any.
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            failureDurationSeconds:
                              default: 180
                              description: How long the metric must have failed without a break.
                              maximum: 604800
                              minimum: 0
                              type: integer
                          required:
                          - replicas
                          type: object
                        sourceRef:
                          description: The MetricSource to ask.
                          properties:
                            name:
                              description: The MetricSource's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: 'Its namespace. Default: the Autoscaler''s.'
                          required:
                          - name
                          type: object
                        cacheSeconds:
                          maximum: 3600
                          minimum: 1
                          type: integer
                          description: 'Use each value for this long before the source is asked again. Default: ask at every
                            decision.'
                        taskQueue:
                          description: The task queue.
                          maxLength: 1000
                          minLength: 1
                          type: string
                        taskTypes:
                          items:
                            enum:
                            - Workflow
                            - Activity
                            - Nexus
                            type: string
                          maxItems: 3
                          minItems: 1
                          type: array
                          description: 'The types of task to count. Default: all.'
                        includeRunning:
                          default: true
                          description: Add the tasks that workers report in their heartbeats. It has no effect with legacyVersions.
                          type: boolean
                        version:
                          description: Count only this version's tasks.
                          properties:
                            deploymentName:
                              description: The Worker Deployment.
                              maxLength: 1000
                              minLength: 1
                              type: string
                            buildId:
                              description: The version's build ID.
                              maxLength: 1000
                              minLength: 1
                              type: string
                          required:
                          - deploymentName
                          - buildId
                          type: object
                        legacyVersions:
                          description: Count only these versions' waiting tasks.
                          properties:
                            buildId:
                              maxLength: 1000
                              minLength: 1
                              type: string
                              description: One build ID.
                            unversioned:
                              default: false
                              description: The tasks that have no version.
                              type: boolean
                            allActive:
                              default: false
                              description: Every version that has had tasks or workers lately.
                              type: boolean
                          type: object
                      required:
                      - sourceRef
                      - taskQueue
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .target
                        message: type must be Value with value set, or AverageValue with averageValue set
                        rule: '!has(self.target) || (self.target.type == ''Value'' && has(dyn(self.target).value)) || (self.target.type
                          == ''AverageValue'' && has(dyn(self.target).averageValue))'
                      - fieldPath: .target
                        message: set exactly one of value and averageValue
                        rule: '!has(self.target) || has(dyn(self.target).value) != has(dyn(self.target).averageValue)'
                      - fieldPath: .version
                        message: cannot be set with legacyVersions
                        rule: '!has(self.version) || !has(self.legacyVersions)'
                  required:
                  - type
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .resource
                    message: must be set when type is Resource, and only then
                    rule: (self.type == 'Resource') == has(self.resource)
                  - fieldPath: .containerResource
                    message: must be set when type is ContainerResource, and only then
                    rule: (self.type == 'ContainerResource') == has(self.containerResource)
                  - fieldPath: .pods
                    message: must be set when type is Pods, and only then
                    rule: (self.type == 'Pods') == has(self.pods)
                  - fieldPath: .object
                    message: must be set when type is Object, and only then
                    rule: (self.type == 'Object') == has(self.object)
                  - fieldPath: .external
                    message: must be set when type is External, and only then
                    rule: (self.type == 'External') == has(self.external)
                  - fieldPath: .formula
                    message: must be set when type is Formula, and only then
                    rule: (self.type == 'Formula') == has(self.formula)
                  - fieldPath: .cron
                    message: must be set when type is Cron, and only then
                    rule: (self.type == 'Cron') == has(self.cron)
                  - fieldPath: .podCount
                    message: must be set when type is PodCount, and only then
                    rule: (self.type == 'PodCount') == has(self.podCount)
                  - fieldPath: .azurePipelines
                    message: must be set when type is AzurePipelines, and only then
                    rule: (self.type == 'AzurePipelines') == has(self.azurePipelines)
                  - fieldPath: .azureQueue
                    message: must be set when type is AzureQueue, and only then
                    rule: (self.type == 'AzureQueue') == has(self.azureQueue)
                  - fieldPath: .azureServiceBus
                    message: must be set when type is AzureServiceBus, and only then
                    rule: (self.type == 'AzureServiceBus') == has(self.azureServiceBus)
                  - fieldPath: .cloudWatch
                    message: must be set when type is CloudWatch, and only then
                    rule: (self.type == 'CloudWatch') == has(self.cloudWatch)
                  - fieldPath: .datadog
                    message: must be set when type is Datadog, and only then
                    rule: (self.type == 'Datadog') == has(self.datadog)
                  - fieldPath: .externalScaler
                    message: must be set when type is ExternalScaler, and only then
                    rule: (self.type == 'ExternalScaler') == has(self.externalScaler)
                  - fieldPath: .githubRunner
                    message: must be set when type is GitHubRunner, and only then
                    rule: (self.type == 'GitHubRunner') == has(self.githubRunner)
                  - fieldPath: .http
                    message: must be set when type is HTTP, and only then
                    rule: (self.type == 'HTTP') == has(self.http)
                  - fieldPath: .kafka
                    message: must be set when type is Kafka, and only then
                    rule: (self.type == 'Kafka') == has(self.kafka)
                  - fieldPath: .mongodb
                    message: must be set when type is MongoDB, and only then
                    rule: (self.type == 'MongoDB') == has(self.mongodb)
                  - fieldPath: .natsJetStream
                    message: must be set when type is NATSJetStream, and only then
                    rule: (self.type == 'NATSJetStream') == has(self.natsJetStream)
                  - fieldPath: .podScrape
                    message: must be set when type is PodScrape, and only then
                    rule: (self.type == 'PodScrape') == has(self.podScrape)
                  - fieldPath: .prometheus
                    message: must be set when type is Prometheus, and only then
                    rule: (self.type == 'Prometheus') == has(self.prometheus)
                  - fieldPath: .prometheusPods
                    message: must be set when type is PrometheusPods, and only then
                    rule: (self.type == 'PrometheusPods') == has(self.prometheusPods)
                  - fieldPath: .pubSub
                    message: must be set when type is PubSub, and only then
                    rule: (self.type == 'PubSub') == has(self.pubSub)
                  - fieldPath: .rabbitmq
                    message: must be set when type is RabbitMQ, and only then
                    rule: (self.type == 'RabbitMQ') == has(self.rabbitmq)
                  - fieldPath: .redis
                    message: must be set when type is Redis, and only then
                    rule: (self.type == 'Redis') == has(self.redis)
                  - fieldPath: .seleniumGrid
                    message: must be set when type is SeleniumGrid, and only then
                    rule: (self.type == 'SeleniumGrid') == has(self.seleniumGrid)
                  - fieldPath: .sql
                    message: must be set when type is SQL, and only then
                    rule: (self.type == 'SQL') == has(self.sql)
                  - fieldPath: .sqs
                    message: must be set when type is SQS, and only then
                    rule: (self.type == 'SQS') == has(self.sqs)
                  - fieldPath: .temporal
                    message: must be set when type is Temporal, and only then
                    rule: (self.type == 'Temporal') == has(self.temporal)
                  - fieldPath: .pods.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.pods) || has(self.pods.target)
                  - fieldPath: .object.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.object) || has(self.object.target)
                  - fieldPath: .external.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.external) || has(self.external.target)
                  - fieldPath: .cron.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.cron) || has(self.cron.target)
                  - fieldPath: .podCount.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.podCount) || has(self.podCount.target)
                  - fieldPath: .azurePipelines.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.azurePipelines) || has(self.azurePipelines.target)
                  - fieldPath: .azureQueue.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.azureQueue) || has(self.azureQueue.target)
                  - fieldPath: .azureServiceBus.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.azureServiceBus) || has(self.azureServiceBus.target)
                  - fieldPath: .cloudWatch.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.cloudWatch) || has(self.cloudWatch.target)
                  - fieldPath: .datadog.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.datadog) || has(self.datadog.target)
                  - fieldPath: .externalScaler.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.externalScaler) || has(self.externalScaler.target)
                  - fieldPath: .githubRunner.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.githubRunner) || has(self.githubRunner.target)
                  - fieldPath: .http.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.http) || has(self.http.target)
                  - fieldPath: .kafka.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.kafka) || has(self.kafka.target)
                  - fieldPath: .mongodb.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.mongodb) || has(self.mongodb.target)
                  - fieldPath: .natsJetStream.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.natsJetStream) || has(self.natsJetStream.target)
                  - fieldPath: .podScrape.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.podScrape) || has(self.podScrape.target)
                  - fieldPath: .prometheus.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.prometheus) || has(self.prometheus.target)
                  - fieldPath: .prometheusPods.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.prometheusPods) || has(self.prometheusPods.target)
                  - fieldPath: .pubSub.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.pubSub) || has(self.pubSub.target)
                  - fieldPath: .rabbitmq.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.rabbitmq) || has(self.rabbitmq.target)
                  - fieldPath: .redis.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.redis) || has(self.redis.target)
                  - fieldPath: .seleniumGrid.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.seleniumGrid) || has(self.seleniumGrid.target)
                  - fieldPath: .sql.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.sql) || has(self.sql.target)
                  - fieldPath: .sqs.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.sqs) || has(self.sqs.target)
                  - fieldPath: .temporal.target
                    message: is required, unless the metric has a name and only feeds a formula
                    rule: has(self.name) || !has(self.temporal) || has(self.temporal.target)
                maxItems: 16
                type: array
                description: The work. Each target's averageValue is the items that one Job takes. The metric that asks for
                  most wins.
              minReplicas:
                default: 0
                description: The Jobs to keep warm, even when there is no work.
                maximum: 10000
                minimum: 0
                type: integer
              maxReplicas:
                description: The most unfinished Jobs at once.
                maximum: 10000
                minimum: 1
                type: integer
              strategy:
                description: 'A fixed formula for the Jobs to start. Default: one for each item that no Job has or will take.'
                properties:
                  type:
                    default: Default
                    description: 'What is subtracted from the Jobs that the metrics need. Default: the unfinished Jobs. Accurate:
                      the pending ones. Eager: none, but pending Jobs count twice against maxReplicas. Custom: deduction and
                      unfinishedShare.'
                    enum:
                    - Default
                    - Accurate
                    - Eager
                    - Custom
                    type: string
                  combine:
                    default: Max
                    description: How the metrics that have work are combined. Max and Min follow the one with the most or
                      the fewest items.
                    enum:
                    - Max
                    - Min
                    - Sum
                    - Average
                    type: string
                  spareJobs:
                    default: 0
                    description: The Jobs to keep warm on top of those that the work needs.
                    maximum: 10000
                    minimum: 0
                    type: integer
                  maxNeeded:
                    maximum: 10000
                    minimum: 0
                    type: integer
                    description: 'The most Jobs that the metrics may need, before anything is subtracted. Default: maxReplicas
                      less spareJobs.'
                  deduction:
                    maximum: 10000
                    minimum: -10000
                    type: integer
                    description: 'For Custom: a number of Jobs to subtract.'
                  unfinishedShare:
                    maxItems: 0
                    maxLength: 64
                    maxProperties: 0
                    minItems: 1
                    minProperties: 1
                    minimum: 0
                    not:
                      enum:
                      - true
                      - false
                    pattern: ^ *[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)? *$
                    x-kubernetes-preserve-unknown-fields: true
                    description: 'For Custom: the share of the unfinished Jobs to subtract, such as 0.5.'
                  pendingPodConditions:
                    items:
                      maxLength: 316
                      type: string
                    maxItems: 32
                    type: array
                    description: 'A Job is pending until one of its pods has all these conditions. Default: until one of them
                      runs.'
                type: object
              workInHand:
                enum:
                - Included
                - Excluded
                type: string
                description: Whether a query's value includes the items that Jobs are working on. Queues need no such hint.
              metricDelaySeconds:
                default: 30
                description: How far a query's value can be behind, such as Prometheus's scrape interval. It does not apply
                  to queues.
                maximum: 300
                minimum: 0
                type: integer
              pickUpSeconds:
                default: 10
                description: How long a Job takes to pick up its item, once its pod is ready.
                maximum: 300
                minimum: 0
                type: integer
              schedules:
                items:
                  description: A floor, a cap or both, in a recurring window (start, end) or a one-off window (from, until).
                  properties:
                    name:
                      description: The schedule's name in status and events.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    timeZone:
                      maxLength: 64
                      pattern: ^[A-Za-z][-+_A-Za-z0-9/]*$
                      type: string
                      description: 'The IANA zone of start and end, such as Europe/Berlin. Default: UTC.'
                    start:
                      maxLength: 256
                      pattern: ^\s*\S+(\s+\S+){4}\s*$
                      type: string
                      description: When the window opens, as a five-field cron expression.
                    end:
                      maxLength: 256
                      pattern: ^\s*\S+(\s+\S+){4}\s*$
                      type: string
                      description: When the window closes, as a five-field cron expression.
                    from:
                      format: date-time
                      type: string
                      description: When a one-off window opens, such as 2027-03-01T09:00:00Z.
                    until:
                      format: date-time
                      type: string
                      description: When a one-off window closes.
                    minReplicas:
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                      description: The floor while the window is open. To go above the spec's maxReplicas, set maxReplicas
                        here too.
                    maxReplicas:
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                      description: The cap while the window is open, in place of the spec's. To go below the spec's minReplicas,
                        set minReplicas here too.
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .start
                    message: set either start and end, or from and until
                    rule: has(self.start) == has(self.end) && has(self.from) == has(self.until) && has(self.start) != has(self.from)
                  - fieldPath: .end
                    message: must differ from start
                    rule: '!has(self.start) || !has(self.end) || self.start != self.end'
                  - fieldPath: .until
                    message: must be later than from
                    rule: '!has(self.from) || !has(self.until) || self.from < self.until'
                  - fieldPath: .timeZone
                    message: applies to start and end only; from and until carry their own offset
                    rule: '!has(self.timeZone) || !has(self.from)'
                  - fieldPath: .minReplicas
                    message: set minReplicas, maxReplicas or both
                    rule: has(self.minReplicas) || has(self.maxReplicas)
                  - fieldPath: .maxReplicas
                    message: must not be less than minReplicas
                    rule: '!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas <= self.maxReplicas'
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
                description: Other values of minReplicas and maxReplicas at certain times.
              mode:
                default: Active
                description: Active starts Jobs. Shadow decides and starts none. Paused does neither. Running Jobs are always
                  left alone.
                enum:
                - Active
                - Shadow
                - Paused
                type: string
              drainUntil:
                format: date-time
                type: string
                description: Winds it down. No Job starts, and the warm ones are deleted once the metrics show that they have
                  no work in hand, or else at this time.
              syncPeriodSeconds:
                maximum: 3600
                minimum: 1
                type: integer
                description: 'The time between decisions. Default: the controller''s setting, 5.'
              successfulJobsHistoryLimit:
                default: 100
                description: How many completed Jobs to keep.
                maximum: 10000
                minimum: 0
                type: integer
              failedJobsHistoryLimit:
                default: 100
                description: How many failed Jobs to keep.
                maximum: 10000
                minimum: 0
                type: integer
            required:
            - jobTemplate
            - maxReplicas
            type: object
            x-kubernetes-validations:
            - fieldPath: .maxReplicas
              message: must not be less than minReplicas
              rule: self.minReplicas <= self.maxReplicas
            - fieldPath: .metrics
              message: must count work for the whole workload, not per pod
              rule: '!has(self.metrics) || self.metrics.all(m, !(m.type in [''Resource'', ''ContainerResource'', ''Pods'',
                ''PodScrape'', ''PrometheusPods'']))'
            - fieldPath: .metrics
              message: 'a target must be an AverageValue: the items that one Job takes'
              rule: '!has(self.metrics) || !self.metrics.exists(m, (has(m.object) && has(m.object.target) && !has(dyn(m.object.target).averageValue))
                || (has(m.external) && has(m.external.target) && !has(dyn(m.external.target).averageValue)) || (has(m.formula)
                && has(m.formula.target) && !has(dyn(m.formula.target).averageValue)) || (has(m.cron) && has(m.cron.target)
                && !has(dyn(m.cron.target).averageValue)) || (has(m.podCount) && has(m.podCount.target) && !has(dyn(m.podCount.target).averageValue))
                || (has(m.azurePipelines) && has(m.azurePipelines.target) && !has(dyn(m.azurePipelines.target).averageValue))
                || (has(m.azureQueue) && has(m.azureQueue.target) && !has(dyn(m.azureQueue.target).averageValue)) || (has(m.azureServiceBus)
                && has(m.azureServiceBus.target) && !has(dyn(m.azureServiceBus.target).averageValue)) || (has(m.cloudWatch)
                && has(m.cloudWatch.target) && !has(dyn(m.cloudWatch.target).averageValue)) || (has(m.datadog) && has(m.datadog.target)
                && !has(dyn(m.datadog.target).averageValue)) || (has(m.externalScaler) && has(m.externalScaler.target) &&
                !has(dyn(m.externalScaler.target).averageValue)) || (has(m.githubRunner) && has(m.githubRunner.target) &&
                !has(dyn(m.githubRunner.target).averageValue)) || (has(m.http) && has(m.http.target) && !has(dyn(m.http.target).averageValue))
                || (has(m.kafka) && has(m.kafka.target) && !has(dyn(m.kafka.target).averageValue)) || (has(m.mongodb) && has(m.mongodb.target)
                && !has(dyn(m.mongodb.target).averageValue)) || (has(m.natsJetStream) && has(m.natsJetStream.target) && !has(dyn(m.natsJetStream.target).averageValue))
                || (has(m.prometheus) && has(m.prometheus.target) && !has(dyn(m.prometheus.target).averageValue)) || (has(m.pubSub)
                && has(m.pubSub.target) && !has(dyn(m.pubSub.target).averageValue)) || (has(m.rabbitmq) && has(m.rabbitmq.target)
                && !has(dyn(m.rabbitmq.target).averageValue)) || (has(m.redis) && has(m.redis.target) && !has(dyn(m.redis.target).averageValue))
                || (has(m.seleniumGrid) && has(m.seleniumGrid.target) && !has(dyn(m.seleniumGrid.target).averageValue)) ||
                (has(m.sql) && has(m.sql.target) && !has(dyn(m.sql.target).averageValue)) || (has(m.sqs) && has(m.sqs.target)
                && !has(dyn(m.sqs.target).averageValue)) || (has(m.temporal) && has(m.temporal.target) && !has(dyn(m.temporal.target).averageValue)))'
            - fieldPath: .metrics
              message: 'a fallback is not allowed: a metric that fails starts no Job'
              rule: '!has(self.metrics) || !self.metrics.exists(m, (has(m.object) && has(m.object.fallback)) || (has(m.external)
                && has(m.external.fallback)) || (has(m.formula) && has(m.formula.fallback)) || (has(m.cron) && has(m.cron.fallback))
                || (has(m.podCount) && has(m.podCount.fallback)) || (has(m.azurePipelines) && has(m.azurePipelines.fallback))
                || (has(m.azureQueue) && has(m.azureQueue.fallback)) || (has(m.azureServiceBus) && has(m.azureServiceBus.fallback))
                || (has(m.cloudWatch) && has(m.cloudWatch.fallback)) || (has(m.datadog) && has(m.datadog.fallback)) || (has(m.externalScaler)
                && has(m.externalScaler.fallback)) || (has(m.githubRunner) && has(m.githubRunner.fallback)) || (has(m.http)
                && has(m.http.fallback)) || (has(m.kafka) && has(m.kafka.fallback)) || (has(m.mongodb) && has(m.mongodb.fallback))
                || (has(m.natsJetStream) && has(m.natsJetStream.fallback)) || (has(m.prometheus) && has(m.prometheus.fallback))
                || (has(m.pubSub) && has(m.pubSub.fallback)) || (has(m.rabbitmq) && has(m.rabbitmq.fallback)) || (has(m.redis)
                && has(m.redis.fallback)) || (has(m.seleniumGrid) && has(m.seleniumGrid.fallback)) || (has(m.sql) && has(m.sql.fallback))
                || (has(m.sqs) && has(m.sqs.fallback)) || (has(m.temporal) && has(m.temporal.fallback)))'
            - fieldPath: .metrics
              message: 'startWithinSeconds is not allowed: each item gets its Job at once'
              rule: '!has(self.metrics) || !self.metrics.exists(m, (has(m.kafka) && has(m.kafka.startWithinSeconds)) || (has(m.rabbitmq)
                && has(m.rabbitmq.startWithinSeconds)) || (has(m.redis) && has(m.redis.startWithinSeconds)) || (has(m.sqs)
                && has(m.sqs.startWithinSeconds)))'
            - fieldPath: .metrics
              message: no two may have the same name
              rule: '!has(self.metrics) || self.metrics.all(m, !has(m.name) || self.metrics.exists_one(other, has(other.name)
                && other.name == m.name))'
            - fieldPath: .metrics
              message: a metric with no target must be named in a formula
              rule: '!has(self.metrics) || self.metrics.all(m, !has(m.name) || !((has(m.pods) && !has(m.pods.target)) || (has(m.object)
                && !has(m.object.target)) || (has(m.external) && !has(m.external.target)) || (has(m.cron) && !has(m.cron.target))
                || (has(m.podCount) && !has(m.podCount.target)) || (has(m.azurePipelines) && !has(m.azurePipelines.target))
                || (has(m.azureQueue) && !has(m.azureQueue.target)) || (has(m.azureServiceBus) && !has(m.azureServiceBus.target))
                || (has(m.cloudWatch) && !has(m.cloudWatch.target)) || (has(m.datadog) && !has(m.datadog.target)) || (has(m.externalScaler)
                && !has(m.externalScaler.target)) || (has(m.githubRunner) && !has(m.githubRunner.target)) || (has(m.http)
                && !has(m.http.target)) || (has(m.kafka) && !has(m.kafka.target)) || (has(m.mongodb) && !has(m.mongodb.target))
                || (has(m.natsJetStream) && !has(m.natsJetStream.target)) || (has(m.podScrape) && !has(m.podScrape.target))
                || (has(m.prometheus) && !has(m.prometheus.target)) || (has(m.prometheusPods) && !has(m.prometheusPods.target))
                || (has(m.pubSub) && !has(m.pubSub.target)) || (has(m.rabbitmq) && !has(m.rabbitmq.target)) || (has(m.redis)
                && !has(m.redis.target)) || (has(m.seleniumGrid) && !has(m.seleniumGrid.target)) || (has(m.sql) && !has(m.sql.target))
                || (has(m.sqs) && !has(m.sqs.target)) || (has(m.temporal) && !has(m.temporal.target))) || self.metrics.exists(f,
                has(f.formula) && f.formula.expression.indexOf(m.name) >= 0))'
          status:
            description: What the controller saw, decided and did.
            properties:
              observedGeneration:
                default: -1
                description: The generation of the spec that this status is about.
                type: integer
              lease:
                type: string
                description: The Lease of the controller that wrote this, as namespace/name.
              currentReplicas:
                maximum: 2147483647
                minimum: 0
                type: integer
                description: The unfinished Jobs when the decision was made.
              desiredReplicas:
                maximum: 2147483647
                minimum: 0
                type: integer
                description: That number, plus the Jobs that it decided to start.
              startingJobs:
                maximum: 2147483647
                minimum: 0
                type: integer
                description: The unfinished Jobs whose pods are not ready yet.
              frozenReplicas:
                maximum: 2147483647
                minimum: 0
                type: integer
                description: 'During a freeze: the unfinished Jobs when it began, which is the most that there may be.'
              lastScaleTime:
                format: date-time
                type: string
                description: When Trimtab last started Jobs.
              lastJobNumber:
                maximum: 2147483647
                minimum: 0
                type: integer
                description: The number in the name of the latest Job.
              conditions:
                items:
                  description: One aspect of the resource's state.
                  properties:
                    type:
                      description: The aspect.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: Why, in one CamelCase word.
                      type: string
                    message:
                      description: Why, and what to do about it.
                      type: string
                    lastTransitionTime:
                      description: When status last flipped.
                      format: date-time
                      type: string
                    observedGeneration:
                      type: integer
                      description: The generation of the spec that this is about.
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                description: Ready and ScalingLimited, and Stalled while it applies.
              decision:
                description: The latest decision, step by step.
                properties:
                  time:
                    description: When it was made. Later decisions with the same outcome are not all written down.
                    format: date-time
                    type: string
                  summary:
                    description: The cause of the count, in one line.
                    type: string
                  steps:
                    description: The steps, in order.
                    items:
                      description: One step of a decision.
                      properties:
                        stage:
                          description: The stage. There is one Metric step per metric, in the spec's order.
                          enum:
                          - Mode
                          - Metric
                          - Forecast
                          - Largest
                          - Stabilize
                          - RateLimit
                          - Bounds
                          - BusyPods
                          type: string
                        replicas:
                          type: integer
                          description: The count after this step. Absent when a metric proposes none.
                        hasWork:
                          type: boolean
                          description: 'Of a whole-workload metric: whether it is above its activation threshold, or its fallback
                            applies.'
                        message:
                          description: The step's arithmetic or rule, in words.
                          type: string
                        failure:
                          type: string
                          description: Why the metric cannot be read. It is the same for all metrics that one outage affects.
                        until:
                          format: date-time
                          type: string
                          description: When the window, policy or schedule that is holding the count next allows a change.
                        leftOut:
                          items:
                            description: Pods whose samples were not used, for one reason.
                            properties:
                              why:
                                description: The reason.
                                type: string
                              count:
                                description: How many pods.
                                type: integer
                              examples:
                                description: The names of the first few.
                                items:
                                  type: string
                                type: array
                            required:
                            - why
                            - count
                            - examples
                            type: object
                          type: array
                          description: Pods that match the selector and whose samples were not used.
                      required:
                      - stage
                      - message
                      type: object
                    type: array
                required:
                - time
                - summary
                - steps
                type: object
                x-kubernetes-map-type: atomic
              recentChanges:
                items:
                  description: A change that Trimtab made.
                  properties:
                    time:
                      description: When.
                      format: date-time
                      type: string
                    fromReplicas:
                      description: The count before.
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    toReplicas:
                      description: The count after.
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    message:
                      description: Why.
                      type: string
                  required:
                  - time
                  - fromReplicas
                  - toReplicas
                  - message
                  type: object
                type: array
                description: The last few times that Jobs were started, oldest first.
              shadow:
                description: 'In Shadow mode: the comparison with the ScaledJob that the template''s label scaledjob.keda.sh/name
                  names.'
                properties:
                  hpa:
                    description: The name of the HPA, or of the ScaledJob.
                    type: string
                  since:
                    description: When the comparison began.
                    format: date-time
                    type: string
                  comparedSeconds:
                    default: 0
                    description: For how long both were deciding.
                    type: integer
                  agreedSeconds:
                    default: 0
                    description: For how much of that time they agreed.
                    type: integer
                  hpaChanges:
                    default: 0
                    description: The changes of the count in that time.
                    type: integer
                  agreedChanges:
                    default: 0
                    description: Those that Trimtab would have made too.
                    type: integer
                  disagreements:
                    description: The last few disagreements, oldest first.
                    items:
                      description: A time when Trimtab would have had another count than the HPA.
                      properties:
                        since:
                          description: When it began.
                          format: date-time
                          type: string
                        until:
                          format: date-time
                          type: string
                          description: When it ended. Absent while it lasts; equal to since for one change that Trimtab would
                            not have made.
                        hpaReplicas:
                          description: The count under the HPA.
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        trimtabReplicas:
                          description: The count that Trimtab asked for.
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        message:
                          description: What each of them did, and why.
                          type: string
                      required:
                      - since
                      - hpaReplicas
                      - trimtabReplicas
                      - message
                      type: object
                    type: array
                  seen:
                    description: The kinds of change that have been compared. Wake and Sleep are the steps from and to having
                      no work.
                    items:
                      enum:
                      - Wake
                      - Rise
                      - Fall
                      - Sleep
                      type: string
                    type: array
                required:
                - hpa
                - since
                type: object
                x-kubernetes-map-type: atomic
            type: object
            default:
              observedGeneration: -1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
  name: metricsources.trimtab.dev
spec:
  group: trimtab.dev
  scope: Namespaced
  names:
    kind: MetricSource
    listKind: MetricSourceList
    plural: metricsources
    singular: metricsource
    shortNames:
    - ttms
    categories:
    - trimtab
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Type
      type: string
      jsonPath: .spec.type
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        description: Where a system that has metrics is, how to log in, and which namespaces may query it.
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: trimtab.dev/v1alpha1
          kind:
            type: string
            description: MetricSource
          metadata:
            type: object
          spec:
            description: Where a system is, how to log in, and who may query it. Set type, and the block of that name.
            properties:
              type:
                description: Which block is set.
                enum:
                - AzurePipelines
                - AzureQueue
                - AzureServiceBus
                - CloudWatch
                - Datadog
                - ExternalScaler
                - GitHubRunner
                - HTTP
                - Kafka
                - MongoDB
                - NATSJetStream
                - Prometheus
                - PubSub
                - RabbitMQ
                - Redis
                - SeleniumGrid
                - SQL
                - SQS
                - Temporal
                type: string
              allowedNamespaces:
                items:
                  maxLength: 63
                  pattern: ^[*]$|^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 10000
                type: array
                description: The namespaces whose Autoscalers may use this source, besides its own. "*" stands for all of
                  them.
              allowedAddresses:
                items:
                  maxLength: 260
                  pattern: ^[-*._:/A-Za-z0-9]+$
                  type: string
                maxItems: 256
                minItems: 1
                type: array
                description: 'The only addresses that it may call, whatever its Secrets or its servers say. Each is HOST,
                  HOST:PORT, *.DOMAIN or a network such as 10.96.0.0/12. Default: any.'
              maxConcurrentRequests:
                maximum: 1024
                minimum: 1
                type: integer
                description: 'The most requests under way at once, of which one namespace gets half. Default: 256 for Prometheus,
                  and 32 for most other types.'
              timeoutSeconds:
                maximum: 300
                minimum: 1
                type: integer
                description: 'How long a reading may take. Default: the controller''s --metric-timeout, 10 s.'
              azurePipelines:
                description: One organization of Azure DevOps. Set token or azureIdentity. Either needs to read agent pools.
                properties:
                  periodSeconds:
                    default: 15
                    description: How long each answer is used, by all who read it, before the service is asked again.
                    maximum: 300
                    minimum: 1
                    type: integer
                  url:
                    maxLength: 2048
                    type: string
                    description: Such as https://dev.azure.com/shop, or the address of a collection on Azure DevOps Server.
                      Required, here or in valuesFrom.
                  token:
                    description: A personal access token.
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  azureIdentity:
                    description: Log in as the controller. Only for a MetricSource in the controller's namespace.
                    properties:
                      clientId:
                        maxLength: 36
                        pattern: ^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$
                        type: string
                        description: 'An identity that is federated with the controller''s ServiceAccount. Default: the one
                          in its annotation.'
                      tenantId:
                        maxLength: 36
                        pattern: ^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$
                        type: string
                        description: 'That identity''s tenant. Default: the controller''s.'
                    type: object
                  tls:
                    description: A private authority, a client certificate, or both.
                    properties:
                      ca:
                        description: The authorities to trust, in place of the system's.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keepSystemAuthorities:
                        type: boolean
                        description: 'Trust the system''s authorities as well as those in ca. Default: false.'
                      cert:
                        description: The client certificate, for mutual TLS.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      key:
                        description: The client certificate's private key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keyPassword:
                        description: The password of an encrypted key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      insecureSkipVerify:
                        type: boolean
                        description: 'Accept any certificate, so that whoever can intercept the connection gets the login
                          and chooses the values. The source then has the condition Insecure. Default: false.'
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .key
                      message: set both cert and key, or neither
                      rule: has(self.cert) == has(self.key)
                    - fieldPath: .keyPassword
                      message: needs key
                      rule: '!has(self.keyPassword) || has(self.key)'
                    - fieldPath: .insecureSkipVerify
                      message: cannot be set with ca
                      rule: '!has(self.insecureSkipVerify) || !self.insecureSkipVerify || !has(self.ca)'
                  valuesFrom:
                    items:
                      description: One setting of this block, from Secrets or ConfigMaps.
                      properties:
                        field:
                          description: The setting, such as url. A list is written with commas between its items.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                          type: string
                        keys:
                          description: Where its text is.
                          items:
                            description: 'One key of a Secret or ConfigMap in the MetricSource''s namespace, labelled trimtab.dev/credentials:
                              "true".'
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                        format:
                          default: '{}'
                          description: The setting, with one {} for each key, in order, as in redis://{}:{}.
                          maxLength: 2048
                          type: string
                      required:
                      - field
                      - keys
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .format
                        message: needs one {} for each of keys
                        rule: size(self.format.split('{}')) == size(self.keys) + 1
                    maxItems: 16
                    type: array
                    description: Settings of this block that come from Secrets or ConfigMaps.
                type: object
                x-kubernetes-validations:
                - fieldPath: .url
                  message: is required, here or in valuesFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url)([.]|$)'))) || has(self.url)
                - fieldPath: .url
                  message: must be http:// or https:// and then host[:port][/path], with no user, password, query or fragment;
                    credentials go in a Secret
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url)([.]|$)'))) || !has(self.url)
                    || (self.url.matches(r'^(http|https)://([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|\[[0-9A-Fa-f:.]+\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[-A-Za-z0-9._~%+=:,/]*)?$'))
                - fieldPath: .tls
                  message: needs a url that starts with https://
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(tls|url)([.]|$)'))) || !has(self.url)
                    || (!has(self.tls) || self.url.startsWith('https://'))
                - fieldPath: .token
                  message: set exactly one of token and azureIdentity
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(azureIdentity|token)([.]|$)')))
                    || (has(self.token) != has(self.azureIdentity))
                - fieldPath: .tls
                  message: cannot have insecureSkipVerify with the controller's identity
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(azureIdentity|tls)([.]|$)')))
                    || (!(has(self.tls) && has(self.tls.insecureSkipVerify) && self.tls.insecureSkipVerify) || !(has(self.azureIdentity)))
              azureQueue:
                description: The queues of one Azure storage account. Set connectionString, or host and azureIdentity.
                properties:
                  connectionString:
                    description: The account's connection string, with an account key or a shared access signature.
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  host:
                    maxLength: 128
                    pattern: ^[a-z0-9]{3,24}[.]queue[.]core[.](windows[.]net|usgovcloudapi[.]net|chinacloudapi[.]cn)$
                    type: string
                    description: Such as shopstore.queue.core.windows.net.
                  azureIdentity:
                    description: Log in as the controller. Only for a MetricSource in the controller's namespace.
                    properties:
                      clientId:
                        maxLength: 36
                        pattern: ^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$
                        type: string
                        description: 'An identity that is federated with the controller''s ServiceAccount. Default: the one
                          in its annotation.'
                      tenantId:
                        maxLength: 36
                        pattern: ^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$
                        type: string
                        description: 'That identity''s tenant. Default: the controller''s.'
                    type: object
                  valuesFrom:
                    items:
                      description: One setting of this block, from Secrets or ConfigMaps.
                      properties:
                        field:
                          description: The setting, such as url. A list is written with commas between its items.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                          type: string
                        keys:
                          description: Where its text is.
                          items:
                            description: 'One key of a Secret or ConfigMap in the MetricSource''s namespace, labelled trimtab.dev/credentials:
                              "true".'
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                        format:
                          default: '{}'
                          description: The setting, with one {} for each key, in order, as in redis://{}:{}.
                          maxLength: 2048
                          type: string
                      required:
                      - field
                      - keys
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .format
                        message: needs one {} for each of keys
                        rule: size(self.format.split('{}')) == size(self.keys) + 1
                    maxItems: 16
                    type: array
                    description: Settings of this block that come from Secrets or ConfigMaps.
                type: object
                x-kubernetes-validations:
                - fieldPath: .connectionString
                  message: set either connectionString, or host and azureIdentity
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(azureIdentity|connectionString|host)([.]|$)')))
                    || (has(self.host) == has(self.azureIdentity) && has(self.host) != has(self.connectionString))
              azureServiceBus:
                description: One Azure Service Bus namespace. Set connectionString, or host and azureIdentity.
                properties:
                  periodSeconds:
                    default: 15
                    description: How long each answer is used, by all who read it, before the service is asked again.
                    maximum: 300
                    minimum: 1
                    type: integer
                  connectionString:
                    description: The connection string of a policy that has the Manage right.
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  host:
                    maxLength: 128
                    pattern: ^[-A-Za-z0-9]{1,50}[.]servicebus[.](windows[.]net|usgovcloudapi[.]net|chinacloudapi[.]cn)$
                    type: string
                    description: Such as shop-bus.servicebus.windows.net.
                  azureIdentity:
                    description: Log in as the controller. Only for a MetricSource in the controller's namespace.
                    properties:
                      clientId:
                        maxLength: 36
                        pattern: ^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$
                        type: string
                        description: 'An identity that is federated with the controller''s ServiceAccount. Default: the one
                          in its annotation.'
                      tenantId:
                        maxLength: 36
                        pattern: ^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$
                        type: string
                        description: 'That identity''s tenant. Default: the controller''s.'
                    type: object
                  valuesFrom:
                    items:
                      description: One setting of this block, from Secrets or ConfigMaps.
                      properties:
                        field:
                          description: The setting, such as url. A list is written with commas between its items.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                          type: string
                        keys:
                          description: Where its text is.
                          items:
                            description: 'One key of a Secret or ConfigMap in the MetricSource''s namespace, labelled trimtab.dev/credentials:
                              "true".'
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                        format:
                          default: '{}'
                          description: The setting, with one {} for each key, in order, as in redis://{}:{}.
                          maxLength: 2048
                          type: string
                      required:
                      - field
                      - keys
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .format
                        message: needs one {} for each of keys
                        rule: size(self.format.split('{}')) == size(self.keys) + 1
                    maxItems: 16
                    type: array
                    description: Settings of this block that come from Secrets or ConfigMaps.
                type: object
                x-kubernetes-validations:
                - fieldPath: .connectionString
                  message: set either connectionString, or host and azureIdentity
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(azureIdentity|connectionString|host)([.]|$)')))
                    || (has(self.host) == has(self.azureIdentity) && has(self.host) != has(self.connectionString))
              cloudWatch:
                description: Amazon CloudWatch in one region. Set accessKey or useControllerIdentity.
                properties:
                  region:
                    maxLength: 32
                    pattern: ^([a-z]{2}|eusc)(-[a-z]+){1,2}-[0-9]{1,2}$
                    type: string
                    description: The region, such as eu-west-1. Required, here or in valuesFrom.
                  accessKey:
                    description: The key to log in with.
                    properties:
                      id:
                        description: The access key ID.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      secret:
                        description: The secret access key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      sessionToken:
                        description: The session token of a temporary key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                    required:
                    - id
                    - secret
                    type: object
                  useControllerIdentity:
                    default: false
                    description: Log in as the controller's own pod. Only for a MetricSource in the controller's namespace,
                      and only at AWS's own addresses.
                    type: boolean
                  roleArn:
                    maxLength: 2048
                    pattern: ^arn:aws[-a-z]*:iam::[0-9]{12}:role/[-A-Za-z0-9_+=,.@/]+$
                    type: string
                    description: A role to assume with that login.
                  externalId:
                    maxLength: 1224
                    pattern: ^[-A-Za-z0-9_+=,.@:/]{2,}$
                    type: string
                    description: The external ID that the role's trust policy asks for.
                  webIdentity:
                    type: boolean
                    description: 'Assume roleArn directly, with the token that EKS gives the controller''s ServiceAccount.
                      Default: false.'
                  periodSeconds:
                    default: 30
                    description: How long each answer is used, by all who read it, before the service is asked again.
                    maximum: 300
                    minimum: 1
                    type: integer
                  url:
                    maxLength: 2048
                    type: string
                    description: The address of a server with CloudWatch's API, in place of the region's own.
                  valuesFrom:
                    items:
                      description: One setting of this block, from Secrets or ConfigMaps.
                      properties:
                        field:
                          description: The setting, such as url. A list is written with commas between its items.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                          type: string
                        keys:
                          description: Where its text is.
                          items:
                            description: 'One key of a Secret or ConfigMap in the MetricSource''s namespace, labelled trimtab.dev/credentials:
                              "true".'
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                        format:
                          default: '{}'
                          description: The setting, with one {} for each key, in order, as in redis://{}:{}.
                          maxLength: 2048
                          type: string
                      required:
                      - field
                      - keys
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .format
                        message: needs one {} for each of keys
                        rule: size(self.format.split('{}')) == size(self.keys) + 1
                    maxItems: 16
                    type: array
                    description: Settings of this block that come from Secrets or ConfigMaps.
                type: object
                x-kubernetes-validations:
                - fieldPath: .region
                  message: is required, here or in valuesFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(region)([.]|$)'))) || has(self.region)
                - fieldPath: .accessKey
                  message: 'set exactly one of accessKey and useControllerIdentity: true'
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(accessKey|useControllerIdentity)([.]|$)')))
                    || (has(self.accessKey) != self.useControllerIdentity)
                - fieldPath: .webIdentity
                  message: 'needs useControllerIdentity: true, and no externalId'
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(externalId|useControllerIdentity|webIdentity)([.]|$)')))
                    || (!has(self.webIdentity) || !self.webIdentity || (self.useControllerIdentity && !has(self.externalId)))
                - fieldPath: .url
                  message: must be http:// or https:// and then host[:port][/path], with no user, password, query or fragment;
                    credentials go in a Secret
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url)([.]|$)'))) || (!has(self.url)
                    || self.url.matches(r'^(http|https)://([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|\[[0-9A-Fa-f:.]+\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[-A-Za-z0-9._~%+=:,/]*)?$'))
                - fieldPath: .url
                  message: cannot be set with useControllerIdentity, which is used toward AWS's own endpoints alone
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url|useControllerIdentity)([.]|$)')))
                    || (!has(self.url) || !self.useControllerIdentity)
              datadog:
                description: Datadog's API, with apiKey and appKey; or without them, the metrics API of its Cluster Agent.
                properties:
                  periodSeconds:
                    default: 30
                    description: How long each answer is used, by all who read it, before the service is asked again.
                    maximum: 300
                    minimum: 1
                    type: integer
                  url:
                    maxLength: 2048
                    type: string
                    description: The address of your site's API, such as https://api.datadoghq.com, or of the Cluster Agent's
                      metrics Service. Required, here or in valuesFrom.
                  apiKey:
                    description: The organization's API key.
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  appKey:
                    description: An application key with the scope timeseries_query.
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  bearerToken:
                    description: 'For the Cluster Agent: the token of a ServiceAccount that may read external metrics.'
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  tls:
                    description: A private authority, a client certificate, or both.
                    properties:
                      ca:
                        description: The authorities to trust, in place of the system's.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keepSystemAuthorities:
                        type: boolean
                        description: 'Trust the system''s authorities as well as those in ca. Default: false.'
                      cert:
                        description: The client certificate, for mutual TLS.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      key:
                        description: The client certificate's private key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keyPassword:
                        description: The password of an encrypted key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      insecureSkipVerify:
                        type: boolean
                        description: 'Accept any certificate, so that whoever can intercept the connection gets the login
                          and chooses the values. The source then has the condition Insecure. Default: false.'
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .key
                      message: set both cert and key, or neither
                      rule: has(self.cert) == has(self.key)
                    - fieldPath: .keyPassword
                      message: needs key
                      rule: '!has(self.keyPassword) || has(self.key)'
                    - fieldPath: .insecureSkipVerify
                      message: cannot be set with ca
                      rule: '!has(self.insecureSkipVerify) || !self.insecureSkipVerify || !has(self.ca)'
                  valuesFrom:
                    items:
                      description: One setting of this block, from Secrets or ConfigMaps.
                      properties:
                        field:
                          description: The setting, such as url. A list is written with commas between its items.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                          type: string
                        keys:
                          description: Where its text is.
                          items:
                            description: 'One key of a Secret or ConfigMap in the MetricSource''s namespace, labelled trimtab.dev/credentials:
                              "true".'
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                        format:
                          default: '{}'
                          description: The setting, with one {} for each key, in order, as in redis://{}:{}.
                          maxLength: 2048
                          type: string
                      required:
                      - field
                      - keys
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .format
                        message: needs one {} for each of keys
                        rule: size(self.format.split('{}')) == size(self.keys) + 1
                    maxItems: 16
                    type: array
                    description: Settings of this block that come from Secrets or ConfigMaps.
                type: object
                x-kubernetes-validations:
                - fieldPath: .url
                  message: is required, here or in valuesFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url)([.]|$)'))) || has(self.url)
                - fieldPath: .url
                  message: must be http:// or https:// and then host[:port][/path], with no user, password, query or fragment;
                    credentials go in a Secret
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url)([.]|$)'))) || !has(self.url)
                    || (self.url.matches(r'^(http|https)://([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|\[[0-9A-Fa-f:.]+\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[-A-Za-z0-9._~%+=:,/]*)?$'))
                - fieldPath: .tls
                  message: needs a url that starts with https://
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(tls|url)([.]|$)'))) || !has(self.url)
                    || (!has(self.tls) || self.url.startsWith('https://'))
                - fieldPath: .appKey
                  message: set both apiKey and appKey, or for the Cluster Agent neither; bearerToken is only for the Cluster
                    Agent
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(apiKey|appKey|bearerToken)([.]|$)')))
                    || (has(self.apiKey) == has(self.appKey) && !(has(self.apiKey) && has(self.bearerToken)))
              externalScaler:
                description: An external scaler that was written for KEDA.
                properties:
                  address:
                    maxLength: 260
                    pattern: ^([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|\[[0-9A-Fa-f:.]+\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))$
                    type: string
                    description: The scaler's host:port. Required, here or in valuesFrom.
                  metadata:
                    items:
                      description: One entry of a scaler's metadata. Set value or valueFrom.
                      properties:
                        name:
                          description: The key.
                          maxLength: 253
                          minLength: 1
                          type: string
                        value:
                          maxLength: 16384
                          type: string
                          description: The value.
                        valueFrom:
                          description: The value, from a Secret.
                          properties:
                            kind:
                              enum:
                              - Secret
                              - ConfigMap
                              type: string
                              description: 'Default: Secret.'
                            name:
                              description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                "true".'
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            key:
                              description: The key in its data.
                              maxLength: 253
                              pattern: ^[-._A-Za-z0-9]+$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .value
                        message: set exactly one of value and valueFrom
                        rule: has(self.value) != has(self.valueFrom)
                    maxItems: 64
                    type: array
                    description: Metadata to send with each call. It overrides a metric's.
                  tls:
                    description: Turns TLS on, even when it is empty. The scaler's certificate is verified.
                    properties:
                      ca:
                        description: The authorities to trust, in place of the system's.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keepSystemAuthorities:
                        type: boolean
                        description: 'Trust the system''s authorities as well as those in ca. Default: false.'
                      cert:
                        description: The client certificate, for mutual TLS.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      key:
                        description: The client certificate's private key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keyPassword:
                        description: The password of an encrypted key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      insecureSkipVerify:
                        type: boolean
                        description: 'Accept any certificate, so that whoever can intercept the connection gets the login
                          and chooses the values. The source then has the condition Insecure. Default: false.'
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .key
                      message: set both cert and key, or neither
                      rule: has(self.cert) == has(self.key)
                    - fieldPath: .keyPassword
                      message: needs key
                      rule: '!has(self.keyPassword) || has(self.key)'
                    - fieldPath: .insecureSkipVerify
                      message: cannot be set with ca
                      rule: '!has(self.insecureSkipVerify) || !self.insecureSkipVerify || !has(self.ca)'
                  valuesFrom:
                    items:
                      description: One setting of this block, from Secrets or ConfigMaps.
                      properties:
                        field:
                          description: The setting, such as url. A list is written with commas between its items.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                          type: string
                        keys:
                          description: Where its text is.
                          items:
                            description: 'One key of a Secret or ConfigMap in the MetricSource''s namespace, labelled trimtab.dev/credentials:
                              "true".'
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                        format:
                          default: '{}'
                          description: The setting, with one {} for each key, in order, as in redis://{}:{}.
                          maxLength: 2048
                          type: string
                      required:
                      - field
                      - keys
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .format
                        message: needs one {} for each of keys
                        rule: size(self.format.split('{}')) == size(self.keys) + 1
                    maxItems: 16
                    type: array
                    description: Settings of this block that come from Secrets or ConfigMaps.
                type: object
                x-kubernetes-validations:
                - fieldPath: .address
                  message: is required, here or in valuesFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(address)([.]|$)'))) || has(self.address)
                - fieldPath: .tls
                  message: cannot have insecureSkipVerify, which gRPC lacks
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(tls)([.]|$)'))) || (!(has(self.tls)
                    && has(self.tls.insecureSkipVerify) && self.tls.insecureSkipVerify))
              githubRunner:
                description: The repositories of one owner on GitHub. Set token or app. Either needs to read Actions and metadata.
                properties:
                  periodSeconds:
                    default: 15
                    description: How long each answer is used, by all who read it, before the service is asked again.
                    maximum: 300
                    minimum: 1
                    type: integer
                  url:
                    default: https://api.github.com
                    description: The API's address. GitHub Enterprise Server's ends in /api/v3.
                    maxLength: 2048
                    type: string
                  owner:
                    maxLength: 100
                    pattern: ^[.]*[-_A-Za-z0-9][-._A-Za-z0-9]*$
                    type: string
                    description: The organization or the user. Required, here or in valuesFrom.
                  ownerType:
                    default: Organization
                    description: Which of the two it is. GitHub lists only a user's public repositories, so name the others
                      in the metric.
                    enum:
                    - Organization
                    - User
                    type: string
                  token:
                    description: A personal access token.
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  app:
                    description: Log in as a GitHub App.
                    properties:
                      id:
                        maxLength: 64
                        pattern: ^[.A-Za-z0-9]+$
                        type: string
                        description: The App's ID, or its client ID. Required, here or in valuesFrom.
                      installationId:
                        pattern: ^[0-9]{1,19}$
                        type: string
                        description: The installation's ID. Required, here or in valuesFrom.
                      privateKey:
                        description: The App's private key, in PEM.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                    required:
                    - privateKey
                    type: object
                  tls:
                    description: A private authority, a client certificate, or both.
                    properties:
                      ca:
                        description: The authorities to trust, in place of the system's.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keepSystemAuthorities:
                        type: boolean
                        description: 'Trust the system''s authorities as well as those in ca. Default: false.'
                      cert:
                        description: The client certificate, for mutual TLS.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      key:
                        description: The client certificate's private key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keyPassword:
                        description: The password of an encrypted key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      insecureSkipVerify:
                        type: boolean
                        description: 'Accept any certificate, so that whoever can intercept the connection gets the login
                          and chooses the values. The source then has the condition Insecure. Default: false.'
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .key
                      message: set both cert and key, or neither
                      rule: has(self.cert) == has(self.key)
                    - fieldPath: .keyPassword
                      message: needs key
                      rule: '!has(self.keyPassword) || has(self.key)'
                    - fieldPath: .insecureSkipVerify
                      message: cannot be set with ca
                      rule: '!has(self.insecureSkipVerify) || !self.insecureSkipVerify || !has(self.ca)'
                  valuesFrom:
                    items:
                      description: One setting of this block, from Secrets or ConfigMaps.
                      properties:
                        field:
                          description: The setting, such as url. A list is written with commas between its items.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                          type: string
                        keys:
                          description: Where its text is.
                          items:
                            description: 'One key of a Secret or ConfigMap in the MetricSource''s namespace, labelled trimtab.dev/credentials:
                              "true".'
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                        format:
                          default: '{}'
                          description: The setting, with one {} for each key, in order, as in redis://{}:{}.
                          maxLength: 2048
                          type: string
                      required:
                      - field
                      - keys
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .format
                        message: needs one {} for each of keys
                        rule: size(self.format.split('{}')) == size(self.keys) + 1
                    maxItems: 16
                    type: array
                    description: Settings of this block that come from Secrets or ConfigMaps.
                type: object
                x-kubernetes-validations:
                - fieldPath: .owner
                  message: is required, here or in valuesFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(owner)([.]|$)'))) || has(self.owner)
                - fieldPath: .app.id
                  message: is required, here or in valuesFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(app.id)([.]|$)'))) || !has(self.app)
                    || has(self.app.id)
                - fieldPath: .app.installationId
                  message: is required, here or in valuesFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(app.installationId)([.]|$)')))
                    || !has(self.app) || has(self.app.installationId)
                - fieldPath: .url
                  message: must be http:// or https:// and then host[:port][/path], with no user, password, query or fragment;
                    credentials go in a Secret
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url)([.]|$)'))) || (self.url.matches(r'^(http|https)://([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|\[[0-9A-Fa-f:.]+\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[-A-Za-z0-9._~%+=:,/]*)?$'))
                - fieldPath: .tls
                  message: needs a url that starts with https://
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(tls|url)([.]|$)'))) || (!has(self.tls)
                    || self.url.startsWith('https://'))
                - fieldPath: .token
                  message: set exactly one of token and app
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(app|token)([.]|$)'))) || (has(self.token)
                    != has(self.app))
              http:
                description: A service that answers GET with JSON or Prometheus text.
                properties:
                  url:
                    maxLength: 2048
                    type: string
                    description: The address. Autoscalers can ask for it, and for any path under it. Required, here or in
                      valuesFrom.
                  headers:
                    items:
                      description: An HTTP header. Set value or valueFrom.
                      properties:
                        name:
                          description: The header's name, such as X-Scope-OrgID.
                          maxLength: 128
                          pattern: ^[-_.A-Za-z0-9]+$
                          type: string
                        value:
                          maxLength: 4096
                          pattern: ^[ -~]*$
                          type: string
                          description: The value, in printable ASCII.
                        valueFrom:
                          description: The value, from a Secret.
                          properties:
                            kind:
                              enum:
                              - Secret
                              - ConfigMap
                              type: string
                              description: 'Default: Secret.'
                            name:
                              description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                "true".'
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            key:
                              description: The key in its data.
                              maxLength: 253
                              pattern: ^[-._A-Za-z0-9]+$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .value
                        message: set exactly one of value and valueFrom
                        rule: has(self.value) != has(self.valueFrom)
                      - fieldPath: .name
                        message: this header is set by Trimtab
                        rule: '!(self.name.lowerAscii() in [''accept-encoding'', ''connection'', ''content-length'', ''content-type'',
                          ''transfer-encoding''])'
                      - fieldPath: .value
                        message: this header is a credential, so use valueFrom
                        rule: '!has(self.value) || !(self.name.lowerAscii() in [''authorization'', ''cookie'', ''proxy-authorization''])'
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                    description: Headers to send with each request, such as a tenant's.
                  secretHeader:
                    description: One more header, whose name and value both come from Secrets.
                    properties:
                      name:
                        description: The header's name.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      value:
                        description: Its value.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                    required:
                    - name
                    - value
                    type: object
                  queryParameters:
                    items:
                      description: A parameter of a URL. Servers and proxies log URLs, so a credential is safer in a header.
                      properties:
                        name:
                          maxLength: 128
                          minLength: 1
                          type: string
                          description: The parameter's name. It may be given more than once.
                        nameFrom:
                          description: The name, from a Secret.
                          properties:
                            kind:
                              enum:
                              - Secret
                              - ConfigMap
                              type: string
                              description: 'Default: Secret.'
                            name:
                              description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                "true".'
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            key:
                              description: The key in its data.
                              maxLength: 253
                              pattern: ^[-._A-Za-z0-9]+$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                        value:
                          maxLength: 1024
                          type: string
                          description: The value, not percent-encoded.
                        valueFrom:
                          description: The value, from a Secret.
                          properties:
                            kind:
                              enum:
                              - Secret
                              - ConfigMap
                              type: string
                              description: 'Default: Secret.'
                            name:
                              description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                "true".'
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            key:
                              description: The key in its data.
                              maxLength: 253
                              pattern: ^[-._A-Za-z0-9]+$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .name
                        message: set exactly one of name and nameFrom
                        rule: has(self.name) != has(self.nameFrom)
                      - fieldPath: .value
                        message: set exactly one of value and valueFrom
                        rule: has(self.value) != has(self.valueFrom)
                    maxItems: 16
                    type: array
                    description: Parameters to add to the URL of each request, such as namespace.
                  bearerToken:
                    description: 'A token to send as Authorization: Bearer.'
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  basicAuth:
                    description: 'A user name and a password to send as Authorization: Basic.'
                    properties:
                      username:
                        description: The user name.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      password:
                        description: 'The password. Default: an empty one.'
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                    required:
                    - username
                    type: object
                  tls:
                    description: A private authority, a client certificate, or both.
                    properties:
                      ca:
                        description: The authorities to trust, in place of the system's.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keepSystemAuthorities:
                        type: boolean
                        description: 'Trust the system''s authorities as well as those in ca. Default: false.'
                      cert:
                        description: The client certificate, for mutual TLS.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      key:
                        description: The client certificate's private key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keyPassword:
                        description: The password of an encrypted key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      insecureSkipVerify:
                        type: boolean
                        description: 'Accept any certificate, so that whoever can intercept the connection gets the login
                          and chooses the values. The source then has the condition Insecure. Default: false.'
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .key
                      message: set both cert and key, or neither
                      rule: has(self.cert) == has(self.key)
                    - fieldPath: .keyPassword
                      message: needs key
                      rule: '!has(self.keyPassword) || has(self.key)'
                    - fieldPath: .insecureSkipVerify
                      message: cannot be set with ca
                      rule: '!has(self.insecureSkipVerify) || !self.insecureSkipVerify || !has(self.ca)'
                  oauth2:
                    description: Log in with OAuth2 client credentials.
                    properties:
                      tokenUrl:
                        maxLength: 2048
                        pattern: ^https?://[!$-?A-~]+$
                        type: string
                        description: The token endpoint. Required, here or in valuesFrom.
                      clientId:
                        maxLength: 1024
                        minLength: 1
                        type: string
                        description: The client's ID. Required, here or in valuesFrom.
                      clientSecret:
                        description: The client's secret.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      scopes:
                        items:
                          maxLength: 1024
                          type: string
                        maxItems: 32
                        type: array
                        description: The scopes to ask for.
                      parameters:
                        maxProperties: 16
                        type: object
                        description: More parameters of the token request, such as audience.
                        additionalProperties:
                          maxLength: 1024
                          type: string
                      tls:
                        description: 'For the token endpoint: a private authority, a client certificate, or both.'
                        properties:
                          ca:
                            description: The authorities to trust, in place of the system's.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          keepSystemAuthorities:
                            type: boolean
                            description: 'Trust the system''s authorities as well as those in ca. Default: false.'
                          cert:
                            description: The client certificate, for mutual TLS.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          key:
                            description: The client certificate's private key.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          keyPassword:
                            description: The password of an encrypted key.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          insecureSkipVerify:
                            type: boolean
                            description: 'Accept any certificate, so that whoever can intercept the connection gets the login
                              and chooses the values. The source then has the condition Insecure. Default: false.'
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .key
                          message: set both cert and key, or neither
                          rule: has(self.cert) == has(self.key)
                        - fieldPath: .keyPassword
                          message: needs key
                          rule: '!has(self.keyPassword) || has(self.key)'
                        - fieldPath: .insecureSkipVerify
                          message: cannot be set with ca
                          rule: '!has(self.insecureSkipVerify) || !self.insecureSkipVerify || !has(self.ca)'
                    required:
                    - clientSecret
                    type: object
                  valuesFrom:
                    items:
                      description: One setting of this block, from Secrets or ConfigMaps.
                      properties:
                        field:
                          description: The setting, such as url. A list is written with commas between its items.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                          type: string
                        keys:
                          description: Where its text is.
                          items:
                            description: 'One key of a Secret or ConfigMap in the MetricSource''s namespace, labelled trimtab.dev/credentials:
                              "true".'
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                        format:
                          default: '{}'
                          description: The setting, with one {} for each key, in order, as in redis://{}:{}.
                          maxLength: 2048
                          type: string
                      required:
                      - field
                      - keys
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .format
                        message: needs one {} for each of keys
                        rule: size(self.format.split('{}')) == size(self.keys) + 1
                    maxItems: 16
                    type: array
                    description: Settings of this block that come from Secrets or ConfigMaps.
                type: object
                x-kubernetes-validations:
                - fieldPath: .url
                  message: is required, here or in valuesFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url)([.]|$)'))) || has(self.url)
                - fieldPath: .url
                  message: must be http:// or https:// and then host[:port][/path], with no user, password, query or fragment;
                    credentials go in a Secret
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url)([.]|$)'))) || !has(self.url)
                    || (self.url.matches(r'^(http|https)://([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|\[[0-9A-Fa-f:.]+\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[-A-Za-z0-9._~%+=:,/]*)?$'))
                - fieldPath: .tls
                  message: needs a url that starts with https://
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(tls|url)([.]|$)'))) || !has(self.url)
                    || (!has(self.tls) || self.url.startsWith('https://'))
                - fieldPath: .bearerToken
                  message: set at most one of bearerToken, basicAuth and an Authorization header
                  rule: '(has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches(''^(basicAuth|bearerToken|headers)([.]|$)'')))
                    || ((has(self.bearerToken) ? 1 : 0) + (has(self.basicAuth) ? 1 : 0) + (has(self.headers) && self.headers.exists(h,
                    h.name.lowerAscii() == ''authorization'') ? 1 : 0) <= 1)'
                - fieldPath: .oauth2
                  message: cannot be set with another login
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(basicAuth|bearerToken|headers|oauth2)([.]|$)')))
                    || (!has(self.oauth2) || !(has(self.bearerToken) || has(self.basicAuth) || (has(self.headers) && self.headers.exists(h,
                    h.name.lowerAscii() == 'authorization'))))
                - fieldPath: .oauth2
                  message: needs tokenUrl and clientId
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(oauth2)([.]|$)'))) || (!has(self.oauth2)
                    || (has(self.oauth2.tokenUrl) && has(self.oauth2.clientId)))
              kafka:
                description: A Kafka cluster.
                properties:
                  bootstrapServers:
                    items:
                      maxLength: 260
                      pattern: ^([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|\[[0-9A-Fa-f:.]+\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))$
                      type: string
                    maxItems: 32
                    minItems: 1
                    type: array
                    description: Brokers to ask for the others' addresses, each as host:port. Required, here or in valuesFrom.
                  sasl:
                    description: The login, for every broker.
                    properties:
                      mechanism:
                        enum:
                        - PLAIN
                        - SCRAM-SHA-256
                        - SCRAM-SHA-512
                        type: string
                        description: The mechanism. Required, here or in valuesFrom.
                      username:
                        description: The user name.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      password:
                        description: The password.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                    required:
                    - username
                    - password
                    type: object
                  awsIam:
                    description: Log in to Amazon MSK with IAM, in place of sasl. It needs tls.
                    properties:
                      region:
                        maxLength: 32
                        pattern: ^([a-z]{2}|eusc)(-[a-z]+){1,2}-[0-9]{1,2}$
                        type: string
                        description: The region, such as eu-west-1. Required, here or in valuesFrom.
                      accessKey:
                        description: The key to log in with.
                        properties:
                          id:
                            description: The access key ID.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          secret:
                            description: The secret access key.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          sessionToken:
                            description: The session token of a temporary key.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                        required:
                        - id
                        - secret
                        type: object
                      useControllerIdentity:
                        default: false
                        description: Log in as the controller's own pod. Only for a MetricSource in the controller's namespace,
                          and only at AWS's own addresses.
                        type: boolean
                      roleArn:
                        maxLength: 2048
                        pattern: ^arn:aws[-a-z]*:iam::[0-9]{12}:role/[-A-Za-z0-9_+=,.@/]+$
                        type: string
                        description: A role to assume with that login.
                      externalId:
                        maxLength: 1224
                        pattern: ^[-A-Za-z0-9_+=,.@:/]{2,}$
                        type: string
                        description: The external ID that the role's trust policy asks for.
                      webIdentity:
                        type: boolean
                        description: 'Assume roleArn directly, with the token that EKS gives the controller''s ServiceAccount.
                          Default: false.'
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .accessKey
                      message: 'set exactly one of accessKey and useControllerIdentity: true'
                      rule: (has(self.accessKey) != self.useControllerIdentity)
                    - fieldPath: .webIdentity
                      message: 'needs useControllerIdentity: true, and no externalId'
                      rule: (!has(self.webIdentity) || !self.webIdentity || (self.useControllerIdentity && !has(self.externalId)))
                  oauth2:
                    description: Log in with a token from OAuth2 client credentials (OAUTHBEARER), in place of sasl.
                    properties:
                      tokenUrl:
                        maxLength: 2048
                        pattern: ^https?://[!$-?A-~]+$
                        type: string
                        description: The token endpoint. Required, here or in valuesFrom.
                      clientId:
                        maxLength: 1024
                        minLength: 1
                        type: string
                        description: The client's ID. Required, here or in valuesFrom.
                      clientSecret:
                        description: The client's secret.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      scopes:
                        items:
                          maxLength: 1024
                          type: string
                        maxItems: 32
                        type: array
                        description: The scopes to ask for.
                      parameters:
                        maxProperties: 16
                        type: object
                        description: More parameters of the token request, such as audience.
                        additionalProperties:
                          maxLength: 1024
                          type: string
                      tls:
                        description: 'For the token endpoint: a private authority, a client certificate, or both.'
                        properties:
                          ca:
                            description: The authorities to trust, in place of the system's.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          keepSystemAuthorities:
                            type: boolean
                            description: 'Trust the system''s authorities as well as those in ca. Default: false.'
                          cert:
                            description: The client certificate, for mutual TLS.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          key:
                            description: The client certificate's private key.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          keyPassword:
                            description: The password of an encrypted key.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          insecureSkipVerify:
                            type: boolean
                            description: 'Accept any certificate, so that whoever can intercept the connection gets the login
                              and chooses the values. The source then has the condition Insecure. Default: false.'
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .key
                          message: set both cert and key, or neither
                          rule: has(self.cert) == has(self.key)
                        - fieldPath: .keyPassword
                          message: needs key
                          rule: '!has(self.keyPassword) || has(self.key)'
                        - fieldPath: .insecureSkipVerify
                          message: cannot be set with ca
                          rule: '!has(self.insecureSkipVerify) || !self.insecureSkipVerify || !has(self.ca)'
                    required:
                    - clientSecret
                    type: object
                  oauthExtensions:
                    items:
                      maxLength: 1024
                      pattern: ^[A-Za-z]+=[ -~]*$
                      type: string
                    maxItems: 16
                    type: array
                    description: SASL extensions to send with that token, each as name=value, such as logicalCluster=lkc-1234.
                  tls:
                    description: Turns TLS on, even when it is empty. It applies to every broker.
                    properties:
                      ca:
                        description: The authorities to trust, in place of the system's.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keepSystemAuthorities:
                        type: boolean
                        description: 'Trust the system''s authorities as well as those in ca. Default: false.'
                      cert:
                        description: The client certificate, for mutual TLS.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      key:
                        description: The client certificate's private key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keyPassword:
                        description: The password of an encrypted key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      insecureSkipVerify:
                        type: boolean
                        description: 'Accept any certificate, so that whoever can intercept the connection gets the login
                          and chooses the values. The source then has the condition Insecure. Default: false.'
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .key
                      message: set both cert and key, or neither
                      rule: has(self.cert) == has(self.key)
                    - fieldPath: .keyPassword
                      message: needs key
                      rule: '!has(self.keyPassword) || has(self.key)'
                    - fieldPath: .insecureSkipVerify
                      message: cannot be set with ca
                      rule: '!has(self.insecureSkipVerify) || !self.insecureSkipVerify || !has(self.ca)'
                  valuesFrom:
                    items:
                      description: One setting of this block, from Secrets or ConfigMaps.
                      properties:
                        field:
                          description: The setting, such as url. A list is written with commas between its items.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                          type: string
                        keys:
                          description: Where its text is.
                          items:
                            description: 'One key of a Secret or ConfigMap in the MetricSource''s namespace, labelled trimtab.dev/credentials:
                              "true".'
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                        format:
                          default: '{}'
                          description: The setting, with one {} for each key, in order, as in redis://{}:{}.
                          maxLength: 2048
                          type: string
                      required:
                      - field
                      - keys
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .format
                        message: needs one {} for each of keys
                        rule: size(self.format.split('{}')) == size(self.keys) + 1
                    maxItems: 16
                    type: array
                    description: Settings of this block that come from Secrets or ConfigMaps.
                type: object
                x-kubernetes-validations:
                - fieldPath: .bootstrapServers
                  message: is required, here or in valuesFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(bootstrapServers)([.]|$)')))
                    || has(self.bootstrapServers)
                - fieldPath: .sasl.mechanism
                  message: is required, here or in valuesFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(sasl.mechanism)([.]|$)'))) ||
                    !has(self.sasl) || has(self.sasl.mechanism)
                - fieldPath: .awsIam.region
                  message: is required, here or in valuesFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(awsIam.region)([.]|$)'))) ||
                    !has(self.awsIam) || has(self.awsIam.region)
                - fieldPath: .awsIam
                  message: needs tls, and cannot be set with sasl
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(awsIam|sasl|tls)([.]|$)')))
                    || (!has(self.awsIam) || (has(self.tls) && !has(self.sasl)))
                - fieldPath: .oauth2
                  message: needs tokenUrl and clientId
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(oauth2)([.]|$)'))) || (!has(self.oauth2)
                    || (has(self.oauth2.tokenUrl) && has(self.oauth2.clientId)))
                - fieldPath: .oauth2
                  message: cannot be set with sasl or awsIam
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(awsIam|oauth2|sasl)([.]|$)')))
                    || (!has(self.oauth2) || !(has(self.sasl) || has(self.awsIam)))
                - fieldPath: .oauthExtensions
                  message: needs oauth2
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(oauth2|oauthExtensions)([.]|$)')))
                    || (!has(self.oauthExtensions) || has(self.oauth2))
                - fieldPath: .tls
                  message: cannot have insecureSkipVerify with the controller's identity
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(awsIam|tls)([.]|$)'))) || (!(has(self.tls)
                    && has(self.tls.insecureSkipVerify) && self.tls.insecureSkipVerify) || !((has(self.awsIam) && self.awsIam.useControllerIdentity)))
              mongodb:
                description: One database of a MongoDB server, replica set or sharded cluster. Set connectionString or url.
                properties:
                  connectionString:
                    description: The address and login, as mongodb:// or mongodb+srv://. The fields below override its parts.
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  url:
                    maxLength: 2048
                    pattern: ^mongodb([+]srv)?://[^@]+$
                    type: string
                    description: A connection string with no login in it.
                  database:
                    maxLength: 255
                    pattern: ^[^\x00]+$
                    type: string
                    description: 'The database that has the collections. Default: the connection string''s.'
                  username:
                    description: The user name.
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  password:
                    description: The password.
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  tls:
                    description: 'Turns TLS on, even when it is empty. Default: as the connection string says.'
                    properties:
                      ca:
                        description: The authorities to trust, in place of the system's.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keepSystemAuthorities:
                        type: boolean
                        description: 'Trust the system''s authorities as well as those in ca. Default: false.'
                      cert:
                        description: The client certificate, for mutual TLS.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      key:
                        description: The client certificate's private key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keyPassword:
                        description: The password of an encrypted key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      insecureSkipVerify:
                        type: boolean
                        description: 'Accept any certificate, so that whoever can intercept the connection gets the login
                          and chooses the values. The source then has the condition Insecure. Default: false.'
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .key
                      message: set both cert and key, or neither
                      rule: has(self.cert) == has(self.key)
                    - fieldPath: .keyPassword
                      message: needs key
                      rule: '!has(self.keyPassword) || has(self.key)'
                    - fieldPath: .insecureSkipVerify
                      message: cannot be set with ca
                      rule: '!has(self.insecureSkipVerify) || !self.insecureSkipVerify || !has(self.ca)'
                  valuesFrom:
                    items:
                      description: One setting of this block, from Secrets or ConfigMaps.
                      properties:
                        field:
                          description: The setting, such as url. A list is written with commas between its items.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                          type: string
                        keys:
                          description: Where its text is.
                          items:
                            description: 'One key of a Secret or ConfigMap in the MetricSource''s namespace, labelled trimtab.dev/credentials:
                              "true".'
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                        format:
                          default: '{}'
                          description: The setting, with one {} for each key, in order, as in redis://{}:{}.
                          maxLength: 2048
                          type: string
                      required:
                      - field
                      - keys
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .format
                        message: needs one {} for each of keys
                        rule: size(self.format.split('{}')) == size(self.keys) + 1
                    maxItems: 16
                    type: array
                    description: Settings of this block that come from Secrets or ConfigMaps.
                type: object
                x-kubernetes-validations:
                - fieldPath: .connectionString
                  message: set exactly one of connectionString and url
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(connectionString|url)([.]|$)')))
                    || (has(self.connectionString) != has(self.url))
              natsJetStream:
                description: One account of a NATS server or cluster, seen through its monitoring port.
                properties:
                  url:
                    maxLength: 2048
                    type: string
                    description: The monitoring address, such as http://nats-headless.nats:8222. A cluster's servers must
                      all use that port. Required, here or in valuesFrom.
                  account:
                    default: $G
                    description: The account that has the streams. With an operator, its public key.
                    maxLength: 255
                    minLength: 1
                    type: string
                  tls:
                    description: A private authority, a client certificate, or both.
                    properties:
                      ca:
                        description: The authorities to trust, in place of the system's.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keepSystemAuthorities:
                        type: boolean
                        description: 'Trust the system''s authorities as well as those in ca. Default: false.'
                      cert:
                        description: The client certificate, for mutual TLS.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      key:
                        description: The client certificate's private key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keyPassword:
                        description: The password of an encrypted key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      insecureSkipVerify:
                        type: boolean
                        description: 'Accept any certificate, so that whoever can intercept the connection gets the login
                          and chooses the values. The source then has the condition Insecure. Default: false.'
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .key
                      message: set both cert and key, or neither
                      rule: has(self.cert) == has(self.key)
                    - fieldPath: .keyPassword
                      message: needs key
                      rule: '!has(self.keyPassword) || has(self.key)'
                    - fieldPath: .insecureSkipVerify
                      message: cannot be set with ca
                      rule: '!has(self.insecureSkipVerify) || !self.insecureSkipVerify || !has(self.ca)'
                  valuesFrom:
                    items:
                      description: One setting of this block, from Secrets or ConfigMaps.
                      properties:
                        field:
                          description: The setting, such as url. A list is written with commas between its items.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                          type: string
                        keys:
                          description: Where its text is.
                          items:
                            description: 'One key of a Secret or ConfigMap in the MetricSource''s namespace, labelled trimtab.dev/credentials:
                              "true".'
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                        format:
                          default: '{}'
                          description: The setting, with one {} for each key, in order, as in redis://{}:{}.
                          maxLength: 2048
                          type: string
                      required:
                      - field
                      - keys
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .format
                        message: needs one {} for each of keys
                        rule: size(self.format.split('{}')) == size(self.keys) + 1
                    maxItems: 16
                    type: array
                    description: Settings of this block that come from Secrets or ConfigMaps.
                type: object
                x-kubernetes-validations:
                - fieldPath: .url
                  message: is required, here or in valuesFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url)([.]|$)'))) || has(self.url)
                - fieldPath: .url
                  message: must be http:// or https:// and then host[:port][/path], with no user, password, query or fragment;
                    credentials go in a Secret
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url)([.]|$)'))) || !has(self.url)
                    || (self.url.matches(r'^(http|https)://([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|\[[0-9A-Fa-f:.]+\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[-A-Za-z0-9._~%+=:,/]*)?$'))
                - fieldPath: .tls
                  message: needs a url that starts with https://
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(tls|url)([.]|$)'))) || !has(self.url)
                    || (!has(self.tls) || self.url.startsWith('https://'))
              prometheus:
                description: A server with Prometheus's query API, such as Prometheus, Thanos, Mimir or VictoriaMetrics.
                properties:
                  url:
                    maxLength: 2048
                    type: string
                    description: The address before /api/v1, with any path prefix, such as http://prometheus.monitoring:9090.
                      Required, here or in valuesFrom.
                  headers:
                    items:
                      description: An HTTP header. Set value or valueFrom.
                      properties:
                        name:
                          description: The header's name, such as X-Scope-OrgID.
                          maxLength: 128
                          pattern: ^[-_.A-Za-z0-9]+$
                          type: string
                        value:
                          maxLength: 4096
                          pattern: ^[ -~]*$
                          type: string
                          description: The value, in printable ASCII.
                        valueFrom:
                          description: The value, from a Secret.
                          properties:
                            kind:
                              enum:
                              - Secret
                              - ConfigMap
                              type: string
                              description: 'Default: Secret.'
                            name:
                              description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                "true".'
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            key:
                              description: The key in its data.
                              maxLength: 253
                              pattern: ^[-._A-Za-z0-9]+$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .value
                        message: set exactly one of value and valueFrom
                        rule: has(self.value) != has(self.valueFrom)
                      - fieldPath: .name
                        message: this header is set by Trimtab
                        rule: '!(self.name.lowerAscii() in [''accept-encoding'', ''connection'', ''content-length'', ''content-type'',
                          ''transfer-encoding''])'
                      - fieldPath: .value
                        message: this header is a credential, so use valueFrom
                        rule: '!has(self.value) || !(self.name.lowerAscii() in [''authorization'', ''cookie'', ''proxy-authorization''])'
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                    description: Headers to send with each request, such as a tenant's.
                  secretHeader:
                    description: One more header, whose name and value both come from Secrets.
                    properties:
                      name:
                        description: The header's name.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      value:
                        description: Its value.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                    required:
                    - name
                    - value
                    type: object
                  queryParameters:
                    items:
                      description: A parameter of a URL. Servers and proxies log URLs, so a credential is safer in a header.
                      properties:
                        name:
                          maxLength: 128
                          minLength: 1
                          type: string
                          description: The parameter's name. It may be given more than once.
                        nameFrom:
                          description: The name, from a Secret.
                          properties:
                            kind:
                              enum:
                              - Secret
                              - ConfigMap
                              type: string
                              description: 'Default: Secret.'
                            name:
                              description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                "true".'
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            key:
                              description: The key in its data.
                              maxLength: 253
                              pattern: ^[-._A-Za-z0-9]+$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                        value:
                          maxLength: 1024
                          type: string
                          description: The value, not percent-encoded.
                        valueFrom:
                          description: The value, from a Secret.
                          properties:
                            kind:
                              enum:
                              - Secret
                              - ConfigMap
                              type: string
                              description: 'Default: Secret.'
                            name:
                              description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                "true".'
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            key:
                              description: The key in its data.
                              maxLength: 253
                              pattern: ^[-._A-Za-z0-9]+$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .name
                        message: set exactly one of name and nameFrom
                        rule: has(self.name) != has(self.nameFrom)
                      - fieldPath: .value
                        message: set exactly one of value and valueFrom
                        rule: has(self.value) != has(self.valueFrom)
                    maxItems: 16
                    type: array
                    description: Parameters to add to the URL of each request, such as namespace.
                  bearerToken:
                    description: 'A token to send as Authorization: Bearer.'
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  basicAuth:
                    description: 'A user name and a password to send as Authorization: Basic.'
                    properties:
                      username:
                        description: The user name.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      password:
                        description: 'The password. Default: an empty one.'
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                    required:
                    - username
                    type: object
                  tls:
                    description: A private authority, a client certificate, or both.
                    properties:
                      ca:
                        description: The authorities to trust, in place of the system's.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keepSystemAuthorities:
                        type: boolean
                        description: 'Trust the system''s authorities as well as those in ca. Default: false.'
                      cert:
                        description: The client certificate, for mutual TLS.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      key:
                        description: The client certificate's private key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keyPassword:
                        description: The password of an encrypted key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      insecureSkipVerify:
                        type: boolean
                        description: 'Accept any certificate, so that whoever can intercept the connection gets the login
                          and chooses the values. The source then has the condition Insecure. Default: false.'
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .key
                      message: set both cert and key, or neither
                      rule: has(self.cert) == has(self.key)
                    - fieldPath: .keyPassword
                      message: needs key
                      rule: '!has(self.keyPassword) || has(self.key)'
                    - fieldPath: .insecureSkipVerify
                      message: cannot be set with ca
                      rule: '!has(self.insecureSkipVerify) || !self.insecureSkipVerify || !has(self.ca)'
                  oauth2:
                    description: Log in with OAuth2 client credentials.
                    properties:
                      tokenUrl:
                        maxLength: 2048
                        pattern: ^https?://[!$-?A-~]+$
                        type: string
                        description: The token endpoint. Required, here or in valuesFrom.
                      clientId:
                        maxLength: 1024
                        minLength: 1
                        type: string
                        description: The client's ID. Required, here or in valuesFrom.
                      clientSecret:
                        description: The client's secret.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      scopes:
                        items:
                          maxLength: 1024
                          type: string
                        maxItems: 32
                        type: array
                        description: The scopes to ask for.
                      parameters:
                        maxProperties: 16
                        type: object
                        description: More parameters of the token request, such as audience.
                        additionalProperties:
                          maxLength: 1024
                          type: string
                      tls:
                        description: 'For the token endpoint: a private authority, a client certificate, or both.'
                        properties:
                          ca:
                            description: The authorities to trust, in place of the system's.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          keepSystemAuthorities:
                            type: boolean
                            description: 'Trust the system''s authorities as well as those in ca. Default: false.'
                          cert:
                            description: The client certificate, for mutual TLS.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          key:
                            description: The client certificate's private key.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          keyPassword:
                            description: The password of an encrypted key.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          insecureSkipVerify:
                            type: boolean
                            description: 'Accept any certificate, so that whoever can intercept the connection gets the login
                              and chooses the values. The source then has the condition Insecure. Default: false.'
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .key
                          message: set both cert and key, or neither
                          rule: has(self.cert) == has(self.key)
                        - fieldPath: .keyPassword
                          message: needs key
                          rule: '!has(self.keyPassword) || has(self.key)'
                        - fieldPath: .insecureSkipVerify
                          message: cannot be set with ca
                          rule: '!has(self.insecureSkipVerify) || !self.insecureSkipVerify || !has(self.ca)'
                    required:
                    - clientSecret
                    type: object
                  sigv4:
                    description: Sign requests for Amazon Managed Service for Prometheus.
                    properties:
                      region:
                        maxLength: 32
                        pattern: ^([a-z]{2}|eusc)(-[a-z]+){1,2}-[0-9]{1,2}$
                        type: string
                        description: The region, such as eu-west-1. Required, here or in valuesFrom.
                      accessKey:
                        description: The key to log in with.
                        properties:
                          id:
                            description: The access key ID.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          secret:
                            description: The secret access key.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          sessionToken:
                            description: The session token of a temporary key.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                        required:
                        - id
                        - secret
                        type: object
                      useControllerIdentity:
                        default: false
                        description: Log in as the controller's own pod. Only for a MetricSource in the controller's namespace,
                          and only at AWS's own addresses.
                        type: boolean
                      roleArn:
                        maxLength: 2048
                        pattern: ^arn:aws[-a-z]*:iam::[0-9]{12}:role/[-A-Za-z0-9_+=,.@/]+$
                        type: string
                        description: A role to assume with that login.
                      externalId:
                        maxLength: 1224
                        pattern: ^[-A-Za-z0-9_+=,.@:/]{2,}$
                        type: string
                        description: The external ID that the role's trust policy asks for.
                      webIdentity:
                        type: boolean
                        description: 'Assume roleArn directly, with the token that EKS gives the controller''s ServiceAccount.
                          Default: false.'
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .accessKey
                      message: 'set exactly one of accessKey and useControllerIdentity: true'
                      rule: (has(self.accessKey) != self.useControllerIdentity)
                    - fieldPath: .webIdentity
                      message: 'needs useControllerIdentity: true, and no externalId'
                      rule: (!has(self.webIdentity) || !self.webIdentity || (self.useControllerIdentity && !has(self.externalId)))
                  azureIdentity:
                    description: Log in to Azure Monitor's Prometheus as the controller.
                    properties:
                      clientId:
                        maxLength: 36
                        pattern: ^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$
                        type: string
                        description: 'An identity that is federated with the controller''s ServiceAccount. Default: the one
                          in its annotation.'
                      tenantId:
                        maxLength: 36
                        pattern: ^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$
                        type: string
                        description: 'That identity''s tenant. Default: the controller''s.'
                    type: object
                  googleLogin:
                    description: Log in to Google's Managed Service for Prometheus.
                    properties:
                      serviceAccountKey:
                        description: A service account's key, as the JSON that Google gives.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      useControllerIdentity:
                        default: false
                        description: Log in as the controller's own pod. Only for a MetricSource in the controller's namespace,
                          and only at Google's own address.
                        type: boolean
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .serviceAccountKey
                      message: 'set exactly one of serviceAccountKey and useControllerIdentity: true'
                      rule: has(self.serviceAccountKey) != self.useControllerIdentity
                  namespaceLabel:
                    maxLength: 128
                    pattern: ^[A-Za-z_][A-Za-z0-9_.]*$
                    type: string
                    description: Confines each query to the series in which this label, such as namespace, names the Autoscaler's
                      namespace.
                  batchQueries:
                    type: boolean
                    description: 'Whether quick queries that fall due together may be sent as one request. Default: true.'
                  valuesFrom:
                    items:
                      description: One setting of this block, from Secrets or ConfigMaps.
                      properties:
                        field:
                          description: The setting, such as url. A list is written with commas between its items.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                          type: string
                        keys:
                          description: Where its text is.
                          items:
                            description: 'One key of a Secret or ConfigMap in the MetricSource''s namespace, labelled trimtab.dev/credentials:
                              "true".'
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                        format:
                          default: '{}'
                          description: The setting, with one {} for each key, in order, as in redis://{}:{}.
                          maxLength: 2048
                          type: string
                      required:
                      - field
                      - keys
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .format
                        message: needs one {} for each of keys
                        rule: size(self.format.split('{}')) == size(self.keys) + 1
                    maxItems: 16
                    type: array
                    description: Settings of this block that come from Secrets or ConfigMaps.
                type: object
                x-kubernetes-validations:
                - fieldPath: .url
                  message: is required, here or in valuesFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url)([.]|$)'))) || has(self.url)
                - fieldPath: .sigv4.region
                  message: is required, here or in valuesFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(sigv4.region)([.]|$)'))) ||
                    !has(self.sigv4) || has(self.sigv4.region)
                - fieldPath: .url
                  message: must be http:// or https:// and then host[:port][/path], with no user, password, query or fragment;
                    credentials go in a Secret
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url)([.]|$)'))) || !has(self.url)
                    || (self.url.matches(r'^(http|https)://([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|\[[0-9A-Fa-f:.]+\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[-A-Za-z0-9._~%+=:,/]*)?$'))
                - fieldPath: .tls
                  message: needs a url that starts with https://
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(tls|url)([.]|$)'))) || !has(self.url)
                    || (!has(self.tls) || self.url.startsWith('https://'))
                - fieldPath: .bearerToken
                  message: set at most one of bearerToken, basicAuth and an Authorization header
                  rule: '(has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches(''^(basicAuth|bearerToken|headers)([.]|$)'')))
                    || ((has(self.bearerToken) ? 1 : 0) + (has(self.basicAuth) ? 1 : 0) + (has(self.headers) && self.headers.exists(h,
                    h.name.lowerAscii() == ''authorization'') ? 1 : 0) <= 1)'
                - fieldPath: .oauth2
                  message: cannot be set with another login
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(basicAuth|bearerToken|headers|oauth2)([.]|$)')))
                    || (!has(self.oauth2) || !(has(self.bearerToken) || has(self.basicAuth) || (has(self.headers) && self.headers.exists(h,
                    h.name.lowerAscii() == 'authorization'))))
                - fieldPath: .oauth2
                  message: needs tokenUrl and clientId
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(oauth2)([.]|$)'))) || (!has(self.oauth2)
                    || (has(self.oauth2.tokenUrl) && has(self.oauth2.clientId)))
                - fieldPath: .sigv4
                  message: cannot be set with another login
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(basicAuth|bearerToken|headers|oauth2|sigv4)([.]|$)')))
                    || (!has(self.sigv4) || !(has(self.bearerToken) || has(self.basicAuth) || has(self.oauth2) || (has(self.headers)
                    && self.headers.exists(h, h.name.lowerAscii() == 'authorization'))))
                - fieldPath: .azureIdentity
                  message: cannot be set with another login
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(azureIdentity|basicAuth|bearerToken|headers|oauth2|sigv4)([.]|$)')))
                    || (!has(self.azureIdentity) || !(has(self.bearerToken) || has(self.basicAuth) || has(self.oauth2) ||
                    has(self.sigv4) || (has(self.headers) && self.headers.exists(h, h.name.lowerAscii() == 'authorization'))))
                - fieldPath: .googleLogin
                  message: cannot be set with another login
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(azureIdentity|basicAuth|bearerToken|googleLogin|headers|oauth2|sigv4)([.]|$)')))
                    || (!has(self.googleLogin) || !(has(self.bearerToken) || has(self.basicAuth) || has(self.oauth2) || has(self.sigv4)
                    || has(self.azureIdentity) || (has(self.headers) && self.headers.exists(h, h.name.lowerAscii() == 'authorization'))))
                - fieldPath: .tls
                  message: cannot have insecureSkipVerify with the controller's identity
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(azureIdentity|googleLogin|sigv4|tls)([.]|$)')))
                    || (!(has(self.tls) && has(self.tls.insecureSkipVerify) && self.tls.insecureSkipVerify) || !((has(self.sigv4)
                    && self.sigv4.useControllerIdentity) || has(self.azureIdentity) || (has(self.googleLogin) && self.googleLogin.useControllerIdentity)))
              pubSub:
                description: Pub/Sub's subscriptions, as Cloud Monitoring sees them.
                properties:
                  googleLogin:
                    description: The login.
                    properties:
                      serviceAccountKey:
                        description: A service account's key, as the JSON that Google gives.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      useControllerIdentity:
                        default: false
                        description: Log in as the controller's own pod. Only for a MetricSource in the controller's namespace,
                          and only at Google's own address.
                        type: boolean
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .serviceAccountKey
                      message: 'set exactly one of serviceAccountKey and useControllerIdentity: true'
                      rule: has(self.serviceAccountKey) != self.useControllerIdentity
                  project:
                    maxLength: 100
                    pattern: ^[a-z0-9][-a-z0-9.:]{0,99}$
                    type: string
                    description: The only project whose subscriptions may be read. By default any project may be, and a short
                      name is looked up in the login's own.
                  url:
                    maxLength: 2048
                    type: string
                    description: The address of a server with Cloud Monitoring's API, in place of Google's own.
                  valuesFrom:
                    items:
                      description: One setting of this block, from Secrets or ConfigMaps.
                      properties:
                        field:
                          description: The setting, such as url. A list is written with commas between its items.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                          type: string
                        keys:
                          description: Where its text is.
                          items:
                            description: 'One key of a Secret or ConfigMap in the MetricSource''s namespace, labelled trimtab.dev/credentials:
                              "true".'
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                        format:
                          default: '{}'
                          description: The setting, with one {} for each key, in order, as in redis://{}:{}.
                          maxLength: 2048
                          type: string
                      required:
                      - field
                      - keys
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .format
                        message: needs one {} for each of keys
                        rule: size(self.format.split('{}')) == size(self.keys) + 1
                    maxItems: 16
                    type: array
                    description: Settings of this block that come from Secrets or ConfigMaps.
                required:
                - googleLogin
                type: object
                x-kubernetes-validations:
                - fieldPath: .url
                  message: must be http:// or https:// and then host[:port][/path], with no user, password, query or fragment;
                    credentials go in a Secret
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url)([.]|$)'))) || (!has(self.url)
                    || self.url.matches(r'^(http|https)://([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|\[[0-9A-Fa-f:.]+\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[-A-Za-z0-9._~%+=:,/]*)?$'))
                - fieldPath: .url
                  message: cannot be set with useControllerIdentity, which is used at Google's own address alone
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(googleLogin|url)([.]|$)')))
                    || (!has(self.url) || !self.googleLogin.useControllerIdentity)
              rabbitmq:
                description: One virtual host of a RabbitMQ cluster. Set url or urlFrom.
                properties:
                  url:
                    maxLength: 2048
                    type: string
                    description: The management API's address before /api, such as http://rabbitmq:15672. Or amqp://host[:port],
                      which shows no unacknowledged messages. https:// and amqps:// use TLS.
                  urlFrom:
                    description: The address from a Secret, as scheme://[user:password@]host[:port][/prefix][/vhost]. A query
                      is ignored.
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  vhost:
                    maxLength: 255
                    pattern: ^([^.]|[.][^.]|[.][.][\s\S])
                    type: string
                    description: 'The virtual host. Default: the one in urlFrom, else /.'
                  username:
                    description: The user name. It overrides one in urlFrom.
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  password:
                    description: The password.
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  oauth2:
                    description: Log in to the management API with OAuth2 client credentials, in place of username and password.
                    properties:
                      tokenUrl:
                        maxLength: 2048
                        pattern: ^https?://[!$-?A-~]+$
                        type: string
                        description: The token endpoint. Required, here or in valuesFrom.
                      clientId:
                        maxLength: 1024
                        minLength: 1
                        type: string
                        description: The client's ID. Required, here or in valuesFrom.
                      clientSecret:
                        description: The client's secret.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      scopes:
                        items:
                          maxLength: 1024
                          type: string
                        maxItems: 32
                        type: array
                        description: The scopes to ask for.
                      parameters:
                        maxProperties: 16
                        type: object
                        description: More parameters of the token request, such as audience.
                        additionalProperties:
                          maxLength: 1024
                          type: string
                      tls:
                        description: 'For the token endpoint: a private authority, a client certificate, or both.'
                        properties:
                          ca:
                            description: The authorities to trust, in place of the system's.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          keepSystemAuthorities:
                            type: boolean
                            description: 'Trust the system''s authorities as well as those in ca. Default: false.'
                          cert:
                            description: The client certificate, for mutual TLS.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          key:
                            description: The client certificate's private key.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          keyPassword:
                            description: The password of an encrypted key.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          insecureSkipVerify:
                            type: boolean
                            description: 'Accept any certificate, so that whoever can intercept the connection gets the login
                              and chooses the values. The source then has the condition Insecure. Default: false.'
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .key
                          message: set both cert and key, or neither
                          rule: has(self.cert) == has(self.key)
                        - fieldPath: .keyPassword
                          message: needs key
                          rule: '!has(self.keyPassword) || has(self.key)'
                        - fieldPath: .insecureSkipVerify
                          message: cannot be set with ca
                          rule: '!has(self.insecureSkipVerify) || !self.insecureSkipVerify || !has(self.ca)'
                    required:
                    - clientSecret
                    type: object
                  azureIdentity:
                    description: Log in to the management API with a token from Microsoft Entra, over https. It needs its
                      own clientId.
                    properties:
                      clientId:
                        maxLength: 36
                        pattern: ^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$
                        type: string
                        description: 'An identity that is federated with the controller''s ServiceAccount. Default: the one
                          in its annotation.'
                      tenantId:
                        maxLength: 36
                        pattern: ^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$
                        type: string
                        description: 'That identity''s tenant. Default: the controller''s.'
                    type: object
                  azureResource:
                    maxLength: 256
                    pattern: ^([0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}|api://[-._A-Za-z0-9]+)(/[-._A-Za-z0-9]*)*$
                    type: string
                    description: 'What that token is for: the ID of the broker''s application, or its URI, as api://NAME.'
                  tls:
                    description: A private authority, a client certificate, or both.
                    properties:
                      ca:
                        description: The authorities to trust, in place of the system's.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keepSystemAuthorities:
                        type: boolean
                        description: 'Trust the system''s authorities as well as those in ca. Default: false.'
                      cert:
                        description: The client certificate, for mutual TLS.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      key:
                        description: The client certificate's private key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keyPassword:
                        description: The password of an encrypted key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      insecureSkipVerify:
                        type: boolean
                        description: 'Accept any certificate, so that whoever can intercept the connection gets the login
                          and chooses the values. The source then has the condition Insecure. Default: false.'
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .key
                      message: set both cert and key, or neither
                      rule: has(self.cert) == has(self.key)
                    - fieldPath: .keyPassword
                      message: needs key
                      rule: '!has(self.keyPassword) || has(self.key)'
                    - fieldPath: .insecureSkipVerify
                      message: cannot be set with ca
                      rule: '!has(self.insecureSkipVerify) || !self.insecureSkipVerify || !has(self.ca)'
                  valuesFrom:
                    items:
                      description: One setting of this block, from Secrets or ConfigMaps.
                      properties:
                        field:
                          description: The setting, such as url. A list is written with commas between its items.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                          type: string
                        keys:
                          description: Where its text is.
                          items:
                            description: 'One key of a Secret or ConfigMap in the MetricSource''s namespace, labelled trimtab.dev/credentials:
                              "true".'
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                        format:
                          default: '{}'
                          description: The setting, with one {} for each key, in order, as in redis://{}:{}.
                          maxLength: 2048
                          type: string
                      required:
                      - field
                      - keys
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .format
                        message: needs one {} for each of keys
                        rule: size(self.format.split('{}')) == size(self.keys) + 1
                    maxItems: 16
                    type: array
                    description: Settings of this block that come from Secrets or ConfigMaps.
                type: object
                x-kubernetes-validations:
                - fieldPath: .url
                  message: set exactly one of url and urlFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url|urlFrom)([.]|$)'))) || (has(self.url)
                    != has(self.urlFrom))
                - fieldPath: .url
                  message: must be http:// or https:// or amqp:// or amqps:// and then host[:port][/path], with no user, password,
                    query or fragment; credentials go in a Secret
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url)([.]|$)'))) || (!has(self.url)
                    || self.url.matches(r'^(http|https|amqp|amqps)://([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|\[[0-9A-Fa-f:.]+\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[-A-Za-z0-9._~%+=:,/]*)?$'))
                - fieldPath: .url
                  message: an AMQP address has no path; set vhost
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url)([.]|$)'))) || (!has(self.url)
                    || !self.url.matches('^amqps?://[^/]*/.'))
                - fieldPath: .password
                  message: set both username and password; only urlFrom or a token can do without them
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(azureIdentity|oauth2|password|urlFrom|username)([.]|$)')))
                    || (has(self.username) == has(self.password) && (has(self.password) || has(self.urlFrom) || has(self.oauth2)
                    || has(self.azureIdentity)))
                - fieldPath: .oauth2
                  message: needs tokenUrl and clientId
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(oauth2)([.]|$)'))) || (!has(self.oauth2)
                    || (has(self.oauth2.tokenUrl) && has(self.oauth2.clientId)))
                - fieldPath: .azureResource
                  message: must be set with azureIdentity, and only then, and must be the broker's own application
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(azureIdentity|azureResource)([.]|$)')))
                    || (has(self.azureIdentity) == has(self.azureResource) && !(has(self.azureResource) && self.azureResource.lowerAscii().contains('azureadtokenexchange')))
                - fieldPath: .azureIdentity
                  message: needs clientId and a url that starts with https://, and cannot be set with another login
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(azureIdentity|oauth2|password|url)([.]|$)')))
                    || (!has(self.azureIdentity) || (has(self.azureIdentity.clientId) && !has(self.password) && !has(self.oauth2)
                    && (!has(self.url) || self.url.startsWith('https://'))))
                - fieldPath: .oauth2
                  message: needs the management API's url, and cannot be set with password
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(oauth2|password|url)([.]|$)')))
                    || (!has(self.oauth2) || (!has(self.password) && (!has(self.url) || self.url.startsWith('http'))))
                - fieldPath: .tls
                  message: needs a url that starts with https:// or amqps://
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(tls|url)([.]|$)'))) || (!has(self.tls)
                    || !has(self.url) || self.url.startsWith('https://') || self.url.startsWith('amqps://'))
                - fieldPath: .tls
                  message: cannot have insecureSkipVerify with the controller's identity
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(azureIdentity|tls)([.]|$)')))
                    || (!(has(self.tls) && has(self.tls.insecureSkipVerify) && self.tls.insecureSkipVerify) || !(has(self.azureIdentity)))
              redis:
                description: One Redis server, a primary that Sentinels watch, or a Redis Cluster. Set url, sentinel or cluster.
                properties:
                  url:
                    maxLength: 2048
                    type: string
                    description: redis://host[:port][/database], or rediss:// for TLS. The defaults are port 6379 and database
                      0.
                  sentinel:
                    description: Sentinels, which say where the primary is.
                    properties:
                      addresses:
                        items:
                          maxLength: 260
                          pattern: ^([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|\[[0-9A-Fa-f:.]+\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))$
                          type: string
                        maxItems: 32
                        minItems: 1
                        type: array
                        description: The Sentinels, each as host:port. Required, here or in valuesFrom.
                      masterName:
                        default: mymaster
                        description: The name under which they watch the primary.
                        maxLength: 256
                        minLength: 1
                        type: string
                      database:
                        default: 0
                        description: The database's number.
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      username:
                        description: 'An ACL user of the Sentinels. Default: the user named default.'
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      password:
                        description: 'The Sentinels'' password. Default: none.'
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .password
                      message: is required with username
                      rule: (!has(self.username) || has(self.password))
                  cluster:
                    description: A Redis Cluster.
                    properties:
                      addresses:
                        items:
                          maxLength: 260
                          pattern: ^([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|\[[0-9A-Fa-f:.]+\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))$
                          type: string
                        maxItems: 32
                        minItems: 1
                        type: array
                        description: Nodes to ask first, each as host:port. Required, here or in valuesFrom.
                    type: object
                  allowedHosts:
                    items:
                      maxLength: 253
                      pattern: ^(([*][.])?[-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*|[0-9A-Fa-f:.]+(/[0-9]{1,3})?)$
                      type: string
                    maxItems: 32
                    type: array
                    description: 'Where Sentinels or a Cluster may send the login, besides the hosts in addresses: names,
                      *.suffixes or CIDRs.'
                  username:
                    description: 'An ACL user. Default: the user named default.'
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  password:
                    description: The password.
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  tls:
                    description: A private authority, a client certificate, or both. With sentinel or cluster it turns TLS
                      on, even when it is empty.
                    properties:
                      ca:
                        description: The authorities to trust, in place of the system's.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keepSystemAuthorities:
                        type: boolean
                        description: 'Trust the system''s authorities as well as those in ca. Default: false.'
                      cert:
                        description: The client certificate, for mutual TLS.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      key:
                        description: The client certificate's private key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keyPassword:
                        description: The password of an encrypted key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      insecureSkipVerify:
                        type: boolean
                        description: 'Accept any certificate, so that whoever can intercept the connection gets the login
                          and chooses the values. The source then has the condition Insecure. Default: false.'
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .key
                      message: set both cert and key, or neither
                      rule: has(self.cert) == has(self.key)
                    - fieldPath: .keyPassword
                      message: needs key
                      rule: '!has(self.keyPassword) || has(self.key)'
                    - fieldPath: .insecureSkipVerify
                      message: cannot be set with ca
                      rule: '!has(self.insecureSkipVerify) || !self.insecureSkipVerify || !has(self.ca)'
                  valuesFrom:
                    items:
                      description: One setting of this block, from Secrets or ConfigMaps.
                      properties:
                        field:
                          description: The setting, such as url. A list is written with commas between its items.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                          type: string
                        keys:
                          description: Where its text is.
                          items:
                            description: 'One key of a Secret or ConfigMap in the MetricSource''s namespace, labelled trimtab.dev/credentials:
                              "true".'
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                        format:
                          default: '{}'
                          description: The setting, with one {} for each key, in order, as in redis://{}:{}.
                          maxLength: 2048
                          type: string
                      required:
                      - field
                      - keys
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .format
                        message: needs one {} for each of keys
                        rule: size(self.format.split('{}')) == size(self.keys) + 1
                    maxItems: 16
                    type: array
                    description: Settings of this block that come from Secrets or ConfigMaps.
                type: object
                x-kubernetes-validations:
                - fieldPath: .sentinel.addresses
                  message: is required, here or in valuesFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(sentinel.addresses)([.]|$)')))
                    || !has(self.sentinel) || has(self.sentinel.addresses)
                - fieldPath: .cluster.addresses
                  message: is required, here or in valuesFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(cluster.addresses)([.]|$)')))
                    || !has(self.cluster) || has(self.cluster.addresses)
                - fieldPath: .url
                  message: set exactly one of url, sentinel and cluster
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(cluster|sentinel|url)([.]|$)')))
                    || ([has(self.url), has(self.sentinel), has(self.cluster)].exists_one(given, given))
                - fieldPath: .url
                  message: must be redis:// or rediss:// and then host[:port][/path], with no user, password, query or fragment;
                    credentials go in a Secret
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url)([.]|$)'))) || (!has(self.url)
                    || self.url.matches(r'^(redis|rediss)://([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|\[[0-9A-Fa-f:.]+\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[-A-Za-z0-9._~%+=:,/]*)?$'))
                - fieldPath: .url
                  message: its path must be a database's number
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url)([.]|$)'))) || (!has(self.url)
                    || self.url.matches(r'^[a-z]+://[^/]*(/[0-9]{0,9})?$'))
                - fieldPath: .tls
                  message: needs a url that starts with rediss://
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(tls|url)([.]|$)'))) || (!has(self.tls)
                    || !has(self.url) || self.url.startsWith('rediss://'))
                - fieldPath: .allowedHosts
                  message: needs sentinel or cluster, since a url leads to one server
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(allowedHosts|url)([.]|$)')))
                    || (!has(self.allowedHosts) || !has(self.url))
                - fieldPath: .password
                  message: is required with username
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(password|username)([.]|$)')))
                    || (!has(self.username) || has(self.password))
              seleniumGrid:
                description: One Selenium Grid 4. Set url or urlFrom.
                properties:
                  url:
                    maxLength: 2048
                    type: string
                    description: The address of its GraphQL endpoint, such as http://selenium-hub:4444/graphql.
                  urlFrom:
                    description: That address from a Secret, where it may have user:password@ before the host.
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  basicAuth:
                    description: A user name and a password. They override those in urlFrom. Neither is sent while their Secret
                      lacks the name.
                    properties:
                      username:
                        description: The user name.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      password:
                        description: 'The password. Default: an empty one.'
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                    required:
                    - username
                    type: object
                  token:
                    description: A token to send in the Authorization header.
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  tokenType:
                    default: Bearer
                    description: The word before the token.
                    maxLength: 64
                    pattern: ^[-_A-Za-z0-9]*$
                    type: string
                  tls:
                    description: 'For an address with https: a private authority, a client certificate, or both.'
                    properties:
                      ca:
                        description: The authorities to trust, in place of the system's.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keepSystemAuthorities:
                        type: boolean
                        description: 'Trust the system''s authorities as well as those in ca. Default: false.'
                      cert:
                        description: The client certificate, for mutual TLS.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      key:
                        description: The client certificate's private key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keyPassword:
                        description: The password of an encrypted key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      insecureSkipVerify:
                        type: boolean
                        description: 'Accept any certificate, so that whoever can intercept the connection gets the login
                          and chooses the values. The source then has the condition Insecure. Default: false.'
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .key
                      message: set both cert and key, or neither
                      rule: has(self.cert) == has(self.key)
                    - fieldPath: .keyPassword
                      message: needs key
                      rule: '!has(self.keyPassword) || has(self.key)'
                    - fieldPath: .insecureSkipVerify
                      message: cannot be set with ca
                      rule: '!has(self.insecureSkipVerify) || !self.insecureSkipVerify || !has(self.ca)'
                  valuesFrom:
                    items:
                      description: One setting of this block, from Secrets or ConfigMaps.
                      properties:
                        field:
                          description: The setting, such as url. A list is written with commas between its items.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                          type: string
                        keys:
                          description: Where its text is.
                          items:
                            description: 'One key of a Secret or ConfigMap in the MetricSource''s namespace, labelled trimtab.dev/credentials:
                              "true".'
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                        format:
                          default: '{}'
                          description: The setting, with one {} for each key, in order, as in redis://{}:{}.
                          maxLength: 2048
                          type: string
                      required:
                      - field
                      - keys
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .format
                        message: needs one {} for each of keys
                        rule: size(self.format.split('{}')) == size(self.keys) + 1
                    maxItems: 16
                    type: array
                    description: Settings of this block that come from Secrets or ConfigMaps.
                type: object
                x-kubernetes-validations:
                - fieldPath: .url
                  message: set exactly one of url and urlFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url|urlFrom)([.]|$)'))) || (has(self.url)
                    != has(self.urlFrom))
                - fieldPath: .url
                  message: must be http:// or https:// and then host[:port][/path], with no user, password, query or fragment;
                    credentials go in a Secret
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url)([.]|$)'))) || (!has(self.url)
                    || self.url.matches(r'^(http|https)://([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|\[[0-9A-Fa-f:.]+\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[-A-Za-z0-9._~%+=:,/]*)?$'))
                - fieldPath: .token
                  message: cannot be set with basicAuth
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(basicAuth|token)([.]|$)')))
                    || (!has(self.token) || !has(self.basicAuth))
              sql:
                description: One PostgreSQL or MySQL database. Set connectionString, or host and username.
                properties:
                  engine:
                    enum:
                    - PostgreSQL
                    - MySQL
                    type: string
                    description: The kind of server. Required, here or in valuesFrom.
                  connectionString:
                    description: The address and login, as a URL, as libpq's key=value pairs, or as Go's or .NET's drivers
                      take them. The fields below override its parts.
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  host:
                    maxLength: 253
                    pattern: ^([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|[0-9A-Fa-f:.]+)$
                    type: string
                    description: The server's name or IP address.
                  port:
                    maximum: 65535
                    minimum: 1
                    type: integer
                    description: 'Default: 5432 or 3306.'
                  database:
                    maxLength: 256
                    minLength: 1
                    type: string
                    description: The database.
                  username:
                    maxLength: 256
                    minLength: 1
                    type: string
                    description: The user name.
                  password:
                    description: The password.
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  azureIdentity:
                    description: Log in to Azure Database for PostgreSQL as the controller, with a token in place of the password,
                      over TLS.
                    properties:
                      clientId:
                        maxLength: 36
                        pattern: ^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$
                        type: string
                        description: 'An identity that is federated with the controller''s ServiceAccount. Default: the one
                          in its annotation.'
                      tenantId:
                        maxLength: 36
                        pattern: ^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$
                        type: string
                        description: 'That identity''s tenant. Default: the controller''s.'
                    type: object
                  tls:
                    description: 'Requires TLS and a trusted certificate, even when it is empty. Default: as connectionString
                      says, else TLS if the server offers it.'
                    properties:
                      ca:
                        description: The authorities to trust, in place of the system's.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keepSystemAuthorities:
                        type: boolean
                        description: 'Trust the system''s authorities as well as those in ca. Default: false.'
                      cert:
                        description: The client certificate, for mutual TLS.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      key:
                        description: The client certificate's private key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keyPassword:
                        description: The password of an encrypted key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      insecureSkipVerify:
                        type: boolean
                        description: 'Accept any certificate, so that whoever can intercept the connection gets the login
                          and chooses the values. The source then has the condition Insecure. Default: false.'
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .key
                      message: set both cert and key, or neither
                      rule: has(self.cert) == has(self.key)
                    - fieldPath: .keyPassword
                      message: needs key
                      rule: '!has(self.keyPassword) || has(self.key)'
                    - fieldPath: .insecureSkipVerify
                      message: cannot be set with ca
                      rule: '!has(self.insecureSkipVerify) || !self.insecureSkipVerify || !has(self.ca)'
                  allowedFunctions:
                    items:
                      maxLength: 128
                      pattern: ^([*]|[A-Za-z0-9_]+([.][A-Za-z0-9_]+)?)$
                      type: string
                    maxItems: 128
                    type: array
                    description: Functions that queries may call besides the common built-in ones, spelled as in the query.
                      "*" is any.
                  valuesFrom:
                    items:
                      description: One setting of this block, from Secrets or ConfigMaps.
                      properties:
                        field:
                          description: The setting, such as url. A list is written with commas between its items.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                          type: string
                        keys:
                          description: Where its text is.
                          items:
                            description: 'One key of a Secret or ConfigMap in the MetricSource''s namespace, labelled trimtab.dev/credentials:
                              "true".'
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                        format:
                          default: '{}'
                          description: The setting, with one {} for each key, in order, as in redis://{}:{}.
                          maxLength: 2048
                          type: string
                      required:
                      - field
                      - keys
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .format
                        message: needs one {} for each of keys
                        rule: size(self.format.split('{}')) == size(self.keys) + 1
                    maxItems: 16
                    type: array
                    description: Settings of this block that come from Secrets or ConfigMaps.
                type: object
                x-kubernetes-validations:
                - fieldPath: .engine
                  message: is required, here or in valuesFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(engine)([.]|$)'))) || has(self.engine)
                - fieldPath: .connectionString
                  message: set connectionString, or host and username
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(connectionString|host|username)([.]|$)')))
                    || (has(self.connectionString) || (has(self.host) && has(self.username)))
                - fieldPath: .azureIdentity
                  message: 'needs engine: PostgreSQL and a host of Azure''s, such as shop.postgres.database.azure.com, and
                    no password or connectionString'
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(azureIdentity|connectionString|engine|host|password)([.]|$)')))
                    || !has(self.engine) || (!has(self.azureIdentity) || (self.engine == 'PostgreSQL' && !has(self.password)
                    && !has(self.connectionString) && has(self.host) && self.host.matches('^([-A-Za-z0-9]+[.])+postgres[.]database[.](azure[.]com|usgovcloudapi[.]net|chinacloudapi[.]cn)$')))
                - fieldPath: .tls
                  message: cannot have insecureSkipVerify with the controller's identity
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(azureIdentity|tls)([.]|$)')))
                    || (!(has(self.tls) && has(self.tls.insecureSkipVerify) && self.tls.insecureSkipVerify) || !(has(self.azureIdentity)))
              sqs:
                description: Amazon SQS in one region. Set accessKey or useControllerIdentity.
                properties:
                  region:
                    maxLength: 32
                    pattern: ^([a-z]{2}|eusc)(-[a-z]+){1,2}-[0-9]{1,2}$
                    type: string
                    description: The region, such as eu-west-1. Required, here or in valuesFrom.
                  accessKey:
                    description: The key to log in with.
                    properties:
                      id:
                        description: The access key ID.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      secret:
                        description: The secret access key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      sessionToken:
                        description: The session token of a temporary key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                    required:
                    - id
                    - secret
                    type: object
                  useControllerIdentity:
                    default: false
                    description: Log in as the controller's own pod. Only for a MetricSource in the controller's namespace,
                      and only at AWS's own addresses.
                    type: boolean
                  roleArn:
                    maxLength: 2048
                    pattern: ^arn:aws[-a-z]*:iam::[0-9]{12}:role/[-A-Za-z0-9_+=,.@/]+$
                    type: string
                    description: A role to assume with that login.
                  externalId:
                    maxLength: 1224
                    pattern: ^[-A-Za-z0-9_+=,.@:/]{2,}$
                    type: string
                    description: The external ID that the role's trust policy asks for.
                  webIdentity:
                    type: boolean
                    description: 'Assume roleArn directly, with the token that EKS gives the controller''s ServiceAccount.
                      Default: false.'
                  account:
                    pattern: ^[0-9]{12}$
                    type: string
                    description: 'The ID of the account that owns the queues. Default: the login''s.'
                  url:
                    maxLength: 2048
                    type: string
                    description: The address of a server with SQS's API, in place of the region's own.
                  valuesFrom:
                    items:
                      description: One setting of this block, from Secrets or ConfigMaps.
                      properties:
                        field:
                          description: The setting, such as url. A list is written with commas between its items.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                          type: string
                        keys:
                          description: Where its text is.
                          items:
                            description: 'One key of a Secret or ConfigMap in the MetricSource''s namespace, labelled trimtab.dev/credentials:
                              "true".'
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                        format:
                          default: '{}'
                          description: The setting, with one {} for each key, in order, as in redis://{}:{}.
                          maxLength: 2048
                          type: string
                      required:
                      - field
                      - keys
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .format
                        message: needs one {} for each of keys
                        rule: size(self.format.split('{}')) == size(self.keys) + 1
                    maxItems: 16
                    type: array
                    description: Settings of this block that come from Secrets or ConfigMaps.
                type: object
                x-kubernetes-validations:
                - fieldPath: .region
                  message: is required, here or in valuesFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(region)([.]|$)'))) || has(self.region)
                - fieldPath: .accessKey
                  message: 'set exactly one of accessKey and useControllerIdentity: true'
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(accessKey|useControllerIdentity)([.]|$)')))
                    || (has(self.accessKey) != self.useControllerIdentity)
                - fieldPath: .webIdentity
                  message: 'needs useControllerIdentity: true, and no externalId'
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(externalId|useControllerIdentity|webIdentity)([.]|$)')))
                    || (!has(self.webIdentity) || !self.webIdentity || (self.useControllerIdentity && !has(self.externalId)))
                - fieldPath: .url
                  message: must be http:// or https:// and then host[:port][/path], with no user, password, query or fragment;
                    credentials go in a Secret
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url)([.]|$)'))) || (!has(self.url)
                    || self.url.matches(r'^(http|https)://([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|\[[0-9A-Fa-f:.]+\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[-A-Za-z0-9._~%+=:,/]*)?$'))
                - fieldPath: .url
                  message: cannot be set with useControllerIdentity, which is used toward AWS's own endpoints alone
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(url|useControllerIdentity)([.]|$)')))
                    || (!has(self.url) || !self.useControllerIdentity)
              temporal:
                description: One namespace of a Temporal server, or of Temporal Cloud.
                properties:
                  address:
                    maxLength: 260
                    pattern: ^([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|\[[0-9A-Fa-f:.]+\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))$
                    type: string
                    description: The frontend's gRPC host:port, such as temporal-frontend.temporal:7233. Required, here or
                      in valuesFrom.
                  namespace:
                    default: default
                    description: Temporal's namespace.
                    maxLength: 255
                    pattern: ^[ -~]+$
                    type: string
                  apiKey:
                    description: An API key, or another bearer token. It turns TLS on.
                    properties:
                      kind:
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                        description: 'Default: Secret.'
                      name:
                        description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                          "true".'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key in its data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  tls:
                    description: Turns TLS on, even when it is empty.
                    properties:
                      ca:
                        description: The authorities to trust, in place of the system's.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keepSystemAuthorities:
                        type: boolean
                        description: 'Trust the system''s authorities as well as those in ca. Default: false.'
                      cert:
                        description: The client certificate, for mutual TLS.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      key:
                        description: The client certificate's private key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      keyPassword:
                        description: The password of an encrypted key.
                        properties:
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                            description: 'Default: Secret.'
                          name:
                            description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                              "true".'
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key in its data.
                            maxLength: 253
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      insecureSkipVerify:
                        type: boolean
                        description: 'Accept any certificate, so that whoever can intercept the connection gets the login
                          and chooses the values. The source then has the condition Insecure. Default: false.'
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .key
                      message: set both cert and key, or neither
                      rule: has(self.cert) == has(self.key)
                    - fieldPath: .keyPassword
                      message: needs key
                      rule: '!has(self.keyPassword) || has(self.key)'
                    - fieldPath: .insecureSkipVerify
                      message: cannot be set with ca
                      rule: '!has(self.insecureSkipVerify) || !self.insecureSkipVerify || !has(self.ca)'
                  serverName:
                    maxLength: 253
                    pattern: ^([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|[0-9A-Fa-f:.]+)$
                    type: string
                    description: 'The name that the server''s certificate must have. Default: the address''s.'
                  valuesFrom:
                    items:
                      description: One setting of this block, from Secrets or ConfigMaps.
                      properties:
                        field:
                          description: The setting, such as url. A list is written with commas between its items.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                          type: string
                        keys:
                          description: Where its text is.
                          items:
                            description: 'One key of a Secret or ConfigMap in the MetricSource''s namespace, labelled trimtab.dev/credentials:
                              "true".'
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                                description: 'Default: Secret.'
                              name:
                                description: 'Its name. It must be in the MetricSource''s namespace, and labelled trimtab.dev/credentials:
                                  "true".'
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._A-Za-z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                        format:
                          default: '{}'
                          description: The setting, with one {} for each key, in order, as in redis://{}:{}.
                          maxLength: 2048
                          type: string
                      required:
                      - field
                      - keys
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .format
                        message: needs one {} for each of keys
                        rule: size(self.format.split('{}')) == size(self.keys) + 1
                    maxItems: 16
                    type: array
                    description: Settings of this block that come from Secrets or ConfigMaps.
                type: object
                x-kubernetes-validations:
                - fieldPath: .address
                  message: is required, here or in valuesFrom
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(address)([.]|$)'))) || has(self.address)
                - fieldPath: .tls
                  message: cannot have insecureSkipVerify, which gRPC lacks
                  rule: (has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('^(tls)([.]|$)'))) || (!(has(self.tls)
                    && has(self.tls.insecureSkipVerify) && self.tls.insecureSkipVerify))
            required:
            - type
            type: object
            x-kubernetes-validations:
            - fieldPath: .azurePipelines
              message: must be set when type is AzurePipelines, and only then
              rule: (self.type == 'AzurePipelines') == has(self.azurePipelines)
            - fieldPath: .azureQueue
              message: must be set when type is AzureQueue, and only then
              rule: (self.type == 'AzureQueue') == has(self.azureQueue)
            - fieldPath: .azureServiceBus
              message: must be set when type is AzureServiceBus, and only then
              rule: (self.type == 'AzureServiceBus') == has(self.azureServiceBus)
            - fieldPath: .cloudWatch
              message: must be set when type is CloudWatch, and only then
              rule: (self.type == 'CloudWatch') == has(self.cloudWatch)
            - fieldPath: .datadog
              message: must be set when type is Datadog, and only then
              rule: (self.type == 'Datadog') == has(self.datadog)
            - fieldPath: .externalScaler
              message: must be set when type is ExternalScaler, and only then
              rule: (self.type == 'ExternalScaler') == has(self.externalScaler)
            - fieldPath: .githubRunner
              message: must be set when type is GitHubRunner, and only then
              rule: (self.type == 'GitHubRunner') == has(self.githubRunner)
            - fieldPath: .http
              message: must be set when type is HTTP, and only then
              rule: (self.type == 'HTTP') == has(self.http)
            - fieldPath: .kafka
              message: must be set when type is Kafka, and only then
              rule: (self.type == 'Kafka') == has(self.kafka)
            - fieldPath: .mongodb
              message: must be set when type is MongoDB, and only then
              rule: (self.type == 'MongoDB') == has(self.mongodb)
            - fieldPath: .natsJetStream
              message: must be set when type is NATSJetStream, and only then
              rule: (self.type == 'NATSJetStream') == has(self.natsJetStream)
            - fieldPath: .prometheus
              message: must be set when type is Prometheus, and only then
              rule: (self.type == 'Prometheus') == has(self.prometheus)
            - fieldPath: .pubSub
              message: must be set when type is PubSub, and only then
              rule: (self.type == 'PubSub') == has(self.pubSub)
            - fieldPath: .rabbitmq
              message: must be set when type is RabbitMQ, and only then
              rule: (self.type == 'RabbitMQ') == has(self.rabbitmq)
            - fieldPath: .redis
              message: must be set when type is Redis, and only then
              rule: (self.type == 'Redis') == has(self.redis)
            - fieldPath: .seleniumGrid
              message: must be set when type is SeleniumGrid, and only then
              rule: (self.type == 'SeleniumGrid') == has(self.seleniumGrid)
            - fieldPath: .sql
              message: must be set when type is SQL, and only then
              rule: (self.type == 'SQL') == has(self.sql)
            - fieldPath: .sqs
              message: must be set when type is SQS, and only then
              rule: (self.type == 'SQS') == has(self.sqs)
            - fieldPath: .temporal
              message: must be set when type is Temporal, and only then
              rule: (self.type == 'Temporal') == has(self.temporal)
          status:
            description: Whether the controller can reach the system. Queries are sent whatever this says.
            properties:
              observedGeneration:
                default: -1
                description: The generation of the spec that this status is about.
                type: integer
              conditions:
                items:
                  description: One aspect of the resource's state.
                  properties:
                    type:
                      description: The aspect.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: Why, in one CamelCase word.
                      type: string
                    message:
                      description: Why, and what to do about it.
                      type: string
                    lastTransitionTime:
                      description: When status last flipped.
                      format: date-time
                      type: string
                    observedGeneration:
                      type: integer
                      description: The generation of the spec that this is about.
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                description: Ready says whether the system answered the latest check. Overloaded appears while readings wait
                  their turn, and Insecure with tls.insecureSkipVerify.
            type: object
            default:
              observedGeneration: -1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
  name: scalingoverrides.trimtab.dev
spec:
  group: trimtab.dev
  scope: Namespaced
  names:
    kind: ScalingOverride
    listKind: ScalingOverrideList
    plural: scalingoverrides
    singular: scalingoverride
    shortNames:
    - ttso
    categories:
    - trimtab
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Action
      type: string
      jsonPath: .spec.action
    - name: Replicas
      type: integer
      jsonPath: .spec.replicas
    - name: Until
      type: string
      jsonPath: .spec.until
    - name: Author
      type: string
      jsonPath: .spec.author
    - name: Reason
      type: string
      jsonPath: .spec.reason
    schema:
      openAPIV3Schema:
        type: object
        description: A freeze or a pin, for a time.
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: trimtab.dev/v1alpha1
          kind:
            type: string
            description: ScalingOverride
          metadata:
            type: object
          spec:
            description: What to hold, until when, and why.
            properties:
              action:
                description: Freeze holds the counts where they are. FreezeScaleDown still lets them rise. Pin holds one at
                  `replicas`.
                enum:
                - Freeze
                - FreezeScaleDown
                - Pin
                type: string
              replicas:
                maximum: 2147483647
                minimum: 0
                type: integer
                description: The count of a Pin.
              name:
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
                description: 'The Autoscaler or JobScaler to cover, in this namespace. Default: all of them.'
              allNamespaces:
                type: boolean
                description: Cover the whole cluster. Outside the controller's namespace, an override covers only its own
                  namespace.
              until:
                description: When it ends, such as 2027-03-01T09:00:00Z. The controller then deletes it.
                format: date-time
                type: string
              reason:
                description: Why, for whoever finds it.
                maxLength: 256
                minLength: 1
                type: string
              author:
                description: Whom to ask about it.
                maxLength: 256
                minLength: 1
                type: string
            required:
            - action
            - until
            - reason
            - author
            type: object
            x-kubernetes-validations:
            - fieldPath: .replicas
              message: must be set when action is Pin, and only then
              rule: (self.action == 'Pin') == has(self.replicas)
            - fieldPath: .name
              message: must be set when action is Pin
              rule: self.action != 'Pin' || has(self.name)
            - fieldPath: .allNamespaces
              message: cannot be combined with name
              rule: '!has(self.name) || !has(self.allNamespaces) || !self.allNamespaces'
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trimtab:trimtab-system:trimtab:pod-deletion-cost
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trimtab:trimtab-system:trimtab:pod-eviction
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
rules:
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trimtab:trimtab-system:trimtab:scaling
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
rules:
- apiGroups: [trimtab.dev]
  resources: [autoscalers, jobscalers]
  verbs: [get, list, watch]
- apiGroups: [trimtab.dev]
  resources: [autoscalers/status, jobscalers/status]
  verbs: [update]
- apiGroups: [trimtab.dev]
  resources: [demandhistories]
  verbs: [get, list, create, update, delete]
- apiGroups: [trimtab.dev]
  resources: [metricsources]
  verbs: [list, watch]
- apiGroups: [trimtab.dev]
  resources: [metricsources/status]
  verbs: [update]
- apiGroups: [trimtab.dev]
  resources: [scalingoverrides]
  verbs: [list, watch, delete]
- apiGroups: ["*"]
  resources: ["*/scale"]
  verbs: [get, patch]
- apiGroups: [apps]
  resources: [deployments, statefulsets, replicasets]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [replicationcontrollers]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [pods, resourcequotas]
  verbs: [list, watch]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list, watch]
- apiGroups: [metrics.k8s.io]
  resources: [pods]
  verbs: [list]
- apiGroups: [custom.metrics.k8s.io]
  resources: ["*"]
  verbs: [get]
- apiGroups: [external.metrics.k8s.io]
  resources: ["*"]
  verbs: [list]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
- apiGroups: [trimtab.dev]
  resources: [autoscalerpolicies]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trimtab:trimtab-system:trimtab:view
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [trimtab.dev]
  resources: [autoscalers, jobscalers, metricsources, demandhistories, scalingoverrides]
  verbs: [get, list, watch]
---
# No MetricSources: writing one chooses an address that the controller will call.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trimtab:trimtab-system:trimtab:edit
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- apiGroups: [trimtab.dev]
  resources: [autoscalers, jobscalers, scalingoverrides]
  verbs: [create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: trimtab:trimtab-system:trimtab:pod-deletion-cost
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: trimtab:trimtab-system:trimtab:pod-deletion-cost
subjects:
- kind: ServiceAccount
  name: "trimtab"
  namespace: "trimtab-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: trimtab:trimtab-system:trimtab:pod-eviction
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: trimtab:trimtab-system:trimtab:pod-eviction
subjects:
- kind: ServiceAccount
  name: "trimtab"
  namespace: "trimtab-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: trimtab:trimtab-system:trimtab:scaling
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: trimtab:trimtab-system:trimtab:scaling
subjects:
- kind: ServiceAccount
  name: "trimtab"
  namespace: "trimtab-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: trimtab:trimtab-system:trimtab:home
  namespace: "trimtab-system"
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: ["trimtab"]
  verbs: [get, update]
- apiGroups: [""]
  resources: [secrets, configmaps]
  verbs: [get]
---
# Lets `trimtab status` tell a user with rights in one namespace that the controller has no leader.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: trimtab:trimtab-system:trimtab:lease-readers
  namespace: "trimtab-system"
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: ["trimtab"]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: trimtab:trimtab-system:trimtab:home
  namespace: "trimtab-system"
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: trimtab:trimtab-system:trimtab:home
subjects:
- kind: ServiceAccount
  name: "trimtab"
  namespace: "trimtab-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: trimtab:trimtab-system:trimtab:lease-readers
  namespace: "trimtab-system"
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: trimtab:trimtab-system:trimtab:lease-readers
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: "system:authenticated"
---
apiVersion: v1
kind: Service
metadata:
  name: "trimtab"
  namespace: "trimtab-system"
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
spec:
  # Each pod is scraped by itself, ready or not.
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
  ports:
  - {name: http, port: 8080, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "trimtab"
  namespace: "trimtab-system"
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
    trimtab.dev/shard: default
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/instance: trimtab
      app.kubernetes.io/name: trimtab
      trimtab.dev/shard: default
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: trimtab
        app.kubernetes.io/name: trimtab
        app.kubernetes.io/version: 0.3.0
        trimtab.dev/shard: default
    spec:
      serviceAccountName: "trimtab"
      automountServiceAccountToken: true
      # A Service named trimtab-... would add TRIMTAB_* variables, which the controller reads as flags.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: controller
        image: "trimtab:0.3.0"
        imagePullPolicy: IfNotPresent
        args:
        - run
        - --http-address=:8080
        - --lease-name=trimtab
        ports:
        - {name: http, containerPort: 8080}
        livenessProbe:
          httpGet: {path: /healthz, port: http}
          failureThreshold: 3
          periodSeconds: 10
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: http}
          periodSeconds: 5
          timeoutSeconds: 5
        startupProbe:
          httpGet: {path: /healthz, port: http}
          failureThreshold: 60
          periodSeconds: 2
          timeoutSeconds: 5
        resources:
          limits:
            memory: 1Gi
          requests:
            cpu: 100m
            memory: 192Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsGroup: 65532
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /tmp
          name: tmp
      volumes:
      - emptyDir:
          sizeLimit: 16Mi
        name: tmp
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/instance: trimtab
            app.kubernetes.io/name: trimtab
            trimtab.dev/shard: default
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      - labelSelector:
          matchLabels:
            app.kubernetes.io/instance: trimtab
            app.kubernetes.io/name: trimtab
            trimtab.dev/shard: default
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: "jobs.trimtab.trimtab-system.trimtab.dev"
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [trimtab.dev]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE]
      resources: [jobscalers]
  matchConditions:
  - name: changes-the-spec
    expression: >-
      oldObject == null || object.spec != oldObject.spec ||
      object.metadata.?annotations[?'trimtab.dev/spec'] != oldObject.metadata.?annotations[?'trimtab.dev/spec']
  validations:
  - message: a JobScaler starts Jobs, so only someone who may create Jobs in its namespace may write one
    reason: Forbidden
    expression: authorizer.group('batch').resource('jobs').namespace(request.namespace).check('create').allowed()
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: "trimtab.trimtab-system.trimtab.dev"
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [""]
      apiVersions: ["*"]
      operations: [UPDATE]
      resources: [pods]
  matchConditions:
  - name: is-trimtab
    expression: "request.userInfo.username == \"system:serviceaccount:trimtab-system:trimtab\""
  variables:
  - {name: new, expression: "dyn(object.metadata)"}
  - {name: old, expression: "dyn(oldObject.metadata)"}
  - {name: newAnnotations, expression: "has(variables.new.annotations) ? variables.new.annotations : {}"}
  - {name: oldAnnotations, expression: "has(variables.old.annotations) ? variables.old.annotations : {}"}
  validations:
  - message: Trimtab may not change a pod's spec
    expression: object.spec == oldObject.spec
  - message: Trimtab may change nothing in a pod's metadata but its deletion cost
    expression: >-
      [variables.new, variables.old].all(side, side.all(key,
        key in ['annotations', 'managedFields'] ||
        (key in variables.new && key in variables.old && variables.new[key] == variables.old[key])))
  - message: Trimtab may change no annotation of a pod but its deletion cost
    expression: >-
      [variables.newAnnotations, variables.oldAnnotations].all(side, side.all(key,
        key == 'controller.kubernetes.io/pod-deletion-cost' ||
        (key in variables.newAnnotations && key in variables.oldAnnotations &&
          variables.newAnnotations[key] == variables.oldAnnotations[key])))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: "evictions.trimtab.trimtab-system.trimtab.dev"
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [""]
      apiVersions: ["*"]
      operations: [CREATE]
      resources: [pods/eviction]
  matchConditions:
  - name: is-trimtab
    expression: "request.userInfo.username == \"system:serviceaccount:trimtab-system:trimtab\""
  variables:
  - {name: options, expression: "has(dyn(object).deleteOptions) ? dyn(object).deleteOptions : {}"}
  validations:
  - message: Trimtab may evict a pod only with a grace period of 30 seconds or more, and no other option
    expression: >-
      has(variables.options.gracePeriodSeconds) && variables.options.gracePeriodSeconds >= 30 &&
      variables.options.all(key, key == 'gracePeriodSeconds')
  - message: Trimtab may evict only pods with a generated name, as a ReplicaSet's have
    expression: request.name.matches('[bcdfghjklmnpqrstvwxz2456789]{5}$')
  - message: Trimtab may not evict Kubernetes' own pods
    expression: "!request.namespace.startsWith('kube-')"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: "jobs.trimtab.trimtab-system.trimtab.dev"
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
spec:
  policyName: "jobs.trimtab.trimtab-system.trimtab.dev"
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: "trimtab.trimtab-system.trimtab.dev"
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
spec:
  policyName: "trimtab.trimtab-system.trimtab.dev"
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: "evictions.trimtab.trimtab-system.trimtab.dev"
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/version: 0.3.0
spec:
  policyName: "evictions.trimtab.trimtab-system.trimtab.dev"
  validationActions: [Deny]
