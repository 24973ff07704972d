:concurrency: 1
:queues: [high, default]
:poll_interval_average: 1
