// `work OPTIONS` is a BullMQ worker of the queue "jobs", and `add JOBS` adds to that queue. Both arguments are JSON.
const fs = require("fs");
const net = require("net");
const { setTimeout: sleep } = require("timers/promises");

const { BROKER, LEDGER, POD_NAME, POD_IP } = process.env;
const connect = net.createConnection;
net.createConnection = (options) => connect({ ...options, localAddress: POD_IP });

const { Queue, Worker } = require("bullmq");
const url = new URL(BROKER);
const connection = { host: url.hostname, port: Number(url.port), db: Number(url.pathname.slice(1)) };
const record = (event, job = "-") => fs.appendFileSync(LEDGER, `${event} ${job} ${POD_NAME} ${Date.now() / 1000}\n`);

async function work({ data: { name, seconds, gate } }) {
  record("started", name);
  await sleep(seconds * 1000);
  while (gate && !fs.existsSync(gate)) await sleep(50);
  record("finished", name);
}

async function main(command, argument) {
  if (command === "add") {
    const queue = new Queue("jobs", { connection });
    for (const job of argument) {
      await sleep(Math.max(job.at * 1000 - Date.now(), 0));
      await queue.add("work", job, { delay: job.delay * 1000, priority: job.urgent ? 1 : 0 });
    }
    return queue.close();
  }
  const worker = new Worker("jobs", work, { connection, ...argument, name: argument.named ? POD_NAME : undefined });
  process.on("SIGTERM", () => worker.close().then(() => process.exit()));
  await worker.waitUntilReady();
  record("up");
}

main(process.argv[2], JSON.parse(process.argv[3]));
