import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { budgetAsync, RUN } from './support.js';

const env = {
  BUDGET_PROMETHEUS_TOKEN: 'SECRET-token',
  BUDGET_PROMETHEUS_HEADERS: 'X-Scope-OrgID: SECRET-tenant\nX-Other: SECRET-2',
};

async function serve(answer) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    answer(request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { requests, url: `http://127.0.0.1:${server.address().port}` };
}

/** A server that knows the run metric, and gives `result` and `more` for every query on it. */
const answering =
  (result, more = {}) =>
  (request, response) => {
    const isQuery = request.url.includes('_bucket');
    const data = request.url.includes('/label')
      ? [`${RUN}_bucket`]
      : { result: isQuery ? result : [1_780_000_000, '1780000000'] };
    response.end(JSON.stringify({ status: 'success', data, ...(isQuery && more) }));
  };

async function refusal(url, flags = [], variables = env) {
  const { status, stdout, stderr } = await budgetAsync(['fleet', '--prometheus', url, '--budget', '8s', ...flags], {
    env: variables,
  });
  expect(status).toBe(2);
  expect(stdout + stderr).not.toContain('SECRET');
  return stderr;
}

const buckets = (value) => ['1', '+Inf'].map((le) => ({ metric: { le }, value: [0, value] }));

test.each([
  ['an empty answer', answering([])],
  ['NaN', answering(buckets('NaN'))],
  ['a partial response', answering(buckets('100'), { warnings: ['store down for SECRET-tenant'] })],
])('%s is no data', async (_, answer) => {
  expect(await refusal((await serve(answer)).url)).toContain('no data');
});

test('the token and headers are sent, and not shown even when the server echoes them', async () => {
  const { url, requests } = await serve((request, response) =>
    response.writeHead(400).end(JSON.stringify({ status: 'error', error: JSON.stringify(request.headers) })),
  );
  expect(await refusal(url)).toContain('could not answer');
  expect(requests[0].headers).toMatchObject({ authorization: 'Bearer SECRET-token', 'x-scope-orgid': 'SECRET-tenant' });
});

test('credentials in the address are sent, and are in no report', async () => {
  const { url, requests } = await serve(answering(buckets('100')));
  const address = `${url.replace('//', '//me:SECRET%21@')}/prometheus/?key=SECRET`;
  const { status, stdout, stderr } = await budgetAsync(['fleet', '--prometheus', address, '--budget', '8s', '--json']);
  expect([status, JSON.parse(stdout).source.prometheus]).toEqual([0, `${url}/prometheus`]);
  expect(stdout + stderr).not.toContain('SECRET');
  expect(requests[0].headers.authorization).toBe(`Basic ${btoa('me:SECRET!')}`);
});

test('a redirect is not followed', async () => {
  const other = await serve(answering([]));
  const { url } = await serve((_, response) => response.writeHead(302, { location: other.url }).end());
  expect(await refusal(url)).toContain('redirects');
  expect(other.requests).toEqual([]);
});

test('a header that cannot be sent is refused without its value', async () => {
  const { url } = await serve(answering([]));
  expect(await refusal(url, [], { BUDGET_PROMETHEUS_TOKEN: 'SECRET\nmore' })).toContain('cannot be sent');
  expect(await refusal(url, [], { BUDGET_PROMETHEUS_HEADERS: 'SECRET' })).toContain('cannot be sent');
});

test('a server that stalls is given up on', async () => {
  const { url } = await serve((_, response) => response.write('{'));
  expect(await refusal(url, ['--timeout', '200ms'])).toContain('timed out after 200ms');
});

test('a server that tells its time as a vector is read', async () => {
  const { url, requests } = await serve((request, response) => {
    if (!request.url.includes('query=time')) return answering(buckets('100'))(request, response);
    response.end(
      JSON.stringify({ status: 'success', data: { result: [{ metric: {}, value: [1_780_000_000, '1780000000'] }] } }),
    );
  });
  expect((await budgetAsync(['fleet', '--prometheus', url, '--budget', '8s'])).status).toBe(0);
  expect(requests.at(-1).url).toContain('time=1780000000.000');
});

test.each([429, 503])('HTTP %i is no fault of the address', async (status) => {
  const message = await refusal((await serve((_, response) => response.writeHead(status).end('busy'))).url);
  expect(message).toContain('Try again later');
  expect(message).not.toContain('address');
});

test('there is no default address', async () => {
  expect(await budgetAsync(['fleet'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--prometheus URL'),
  });
});
