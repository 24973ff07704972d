# Never regenerate this: stored histories are found by these keys. The workload is the Deployment `web`.
de639b533463:
  type: Resource
  resource:
    name: cpu
    target: {type: AverageValue, averageValue: '10'}
43054a77f418:
  type: ContainerResource
  containerResource:
    name: cpu
    container: app
    target: {type: AverageValue, averageValue: '10'}
37eb1d17ca50:
  type: Object
  object:
    describedObject: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: web}
    metric: {name: requests}
    target: {type: AverageValue, averageValue: '10'}
e884cc5314c0:
  type: External
  external:
    metric:
      name: queue
      selector:
        matchLabels: {a: b}
    target: {type: AverageValue, averageValue: '10'}
638fc78a0628:
  type: Prometheus
  prometheus:
    sourceRef: {name: source}
    query: sum(load)
    target: {type: AverageValue, averageValue: '10'}
42b3a0922cae:
  type: Prometheus
  prometheus:
    sourceRef: {name: source}
    query: sum(load)
    whenEmpty: Zero
    target: {type: AverageValue, averageValue: '10'}
f52142b330cc:
  type: Redis
  redis:
    sourceRef: {name: redis}
    list: jobs
    target: {type: AverageValue, averageValue: '10'}
2d91b20fdd03:
  type: RabbitMQ
  rabbitmq:
    sourceRef: {name: rabbitmq}
    queue: jobs
    target: {type: AverageValue, averageValue: '10'}
b8f97c50bd48:
  type: SQS
  sqs:
    sourceRef: {name: sqs}
    queue: jobs
    target: {type: AverageValue, averageValue: '10'}
158b01ca4d63:
  type: Kafka
  kafka:
    sourceRef: {name: kafka}
    topic: jobs
    group: workers
    allowMissingGroup: true
    target: {type: AverageValue, averageValue: '10'}
