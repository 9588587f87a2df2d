// Asks an agent a number of questions, and writes how long each took: node stopwatch.js AGENT RUNS
import { writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { pathToFileURL } from 'node:url';

const AT_ONCE = 5;

// If a new version of a framework tries to reach any other host, the lab stops before the name is even looked up.
const { connect } = Socket.prototype;
Socket.prototype.connect = function (...given) {
  const [{ host }] = given.flat();
  if (host === '127.0.0.1') return connect.apply(this, given);
  console.error(`The agent tried to reach ${host}`);
  process.exit(3);
};

const [agent, count] = process.argv.slice(2);
const { answer } = await import(pathToFileURL(agent));
const runs = [];

async function ask() {
  const run = { failed: false };
  const number = runs.push(run) - 1;
  const beganMs = performance.now();
  await answer(`question ${number}`).catch(() => Object.assign(run, { failed: true }));
  run.ms = performance.now() - beganMs;
}

// The first run loads code. It goes alone, so that it is the only one to be slow for that reason.
await ask();
await Promise.all(
  Array.from({ length: AT_ONCE }, async () => {
    while (runs.length < Number(count)) await ask();
  }),
);
writeFileSync('stopwatch.json', JSON.stringify(runs));
