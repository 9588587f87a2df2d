import { getEventListeners } from 'node:events';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { InputError, NoAnswerError, openBudget, TimeoutError } from '../../src/runtime/index.js';
import { designOf, failAfter, inTurn, never, play, sleep, useFakeClock } from './support.js';

beforeEach(useFakeClock);

const SEARCH = { tool: 'search' };
const ladder = (free, flow) =>
  designOf(
    { tool: 'search', ladder: 'web' },
    { ...flow, rungs: [{ provider: 'free', ...free }, { provider: 'paid' }] },
  );
const search = (work) => (run) => run.call('search', work);

describe('a call', () => {
  test('gives up a rung that ignores its signal, and survives its late rejection', async () => {
    let signal = null;
    const free = (attempt) => {
      signal = attempt.signal;
      return failAfter(5000, new Error('late'));
    };
    const { value, attempts } = await play(ladder({ timeout: '100ms' }), search({ free, paid: () => sleep(30, 'b') }));
    expect([value, attempts]).toEqual(['b', ['free 0+100 timeout', 'paid 100+30 ok']]);
    expect(signal.reason).toBeInstanceOf(TimeoutError);
  });

  test("calls a rung's function as a method of its object", async () => {
    class Providers {
      page = 'a';
      free() {
        return this.page;
      }
      paid() {
        return 'b';
      }
    }
    expect((await play(ladder({}), search(new Providers()))).value).toBe('a');
  });

  test('retries errors after a growing wait, and does not retry a miss', async () => {
    const thrower = () => {
      throw new Error('down');
    };
    const free = inTurn(thrower, thrower, thrower, ({ miss }) => miss());
    const design = ladder({ retries: 9, backoff: { initial: '100ms', factor: 3, max: '500ms' } });
    expect((await play(design, search({ free, paid: () => null }))).attempts).toEqual([
      'free 0+0 error',
      'free 100+0 error',
      'free 400+0 error',
      'free 900+0 miss',
      'paid 900+0 ok',
    ]);
  });

  test('lets the first token decide a hedged pair, and aborts only the loser', async () => {
    const signals = [];
    const stream = (firstMs, wholeMs, text) => (attempt) => {
      signals.push(attempt.signal);
      setTimeout(attempt.firstToken, firstMs);
      return sleep(wholeMs, text);
    };
    const work = inTurn(stream(90, 100, 'first'), stream(20, 400, 'second'));
    const { value, attempts } = await play(designOf({ ...SEARCH, hedge: '50ms' }), search(work));
    expect([value, attempts]).toEqual(['second', ['search 0+70 cancelled', 'search 50+400 ok']]);
    expect(signals.map(({ reason }) => reason?.name)).toEqual(['AbortError', undefined]);
  });

  test('keeps the errors as its cause, and their text out of its message and the ledger', async () => {
    const errors = [new RangeError('SECRET'), Object.assign(new Error('SECRET'), { status: 503 })];
    const work = { free: () => failAfter(5, errors[0]), paid: () => failAfter(5, errors[1]) };
    const { error, rows, attemptRows } = await play(ladder(), search(work));
    expect(error).toBeInstanceOf(NoAnswerError);
    expect([error.name, error.errors, error.cause.errors]).toEqual(['NoAnswerError', errors, errors]);
    expect(attemptRows.map((row) => row.error)).toEqual(['RangeError', '503']);
    expect(error.message + JSON.stringify(rows)).not.toContain('SECRET');
  });

  test.each([[new Error('down')], [undefined], ['text']])('has a lone error, %s, as its cause', async (thrown) => {
    const { error, record } = await play(
      designOf(SEARCH),
      search(() => Promise.reject(thrown)),
    );
    expect([error.name, error.cause, record.status]).toEqual(['NoAnswerError', thrown, 'error']);
  });

  test('takes one function for all rungs, and passes over functions that the ladder does not name', async () => {
    const forAll = ({ rung, miss }) => (rung === 'free' ? miss() : rung);
    expect((await play(ladder(), search(forAll))).value).toBe('paid');
    expect((await play(ladder(), search({ cache: () => 'c', free: () => 'f', paid: () => 'p' }))).value).toBe('f');
  });

  test('is not cut off by a limit that is too long for a timer', async () => {
    const work = search(() => sleep(50, 'a'));
    expect((await play(designOf({ ...SEARCH, timeout: '30d' }), work)).value).toBe('a');
  });

  test.each([
    ['in turn', 2, [100, 100, 900, 900]],
    ['by the longest, where a loop varies', { p50: 1, p95: 3 }, [900, 900, 900, 900]],
  ])('of a step that stands twice is limited %s', async (_, times, expected) => {
    const design = designOf([
      { ...SEARCH, times, timeout: '100ms' },
      { ...SEARCH, timeout: '900ms' },
    ]);
    const { attemptRows } = await play(design, async (run) => {
      for (let call = 0; call < 4; call++) await run.call('search', never).catch(() => {});
    });
    expect(attemptRows.map((row) => row.latency_ms)).toEqual(expected);
  });
});

describe('Retry-After', () => {
  const refusal = (fields) => () => Promise.reject(Object.assign(new Error('slow down'), fields));
  const waitOf = (seconds) => refusal({ status: 429, headers: new Headers({ 'retry-after': seconds }) });

  test.each([
    ['in seconds', { headers: new Headers({ 'Retry-After': '2' }) }, 2000],
    ['in milliseconds', { headers: { 'retry-after': '1', 'retry-after-ms': '250' } }, 250],
    ['as a date', { responseHeaders: { 'retry-after': 'Thu, 01 Jan 2026 00:00:03 GMT' } }, 3000],
    ['on a response', { response: { headers: { 'Retry-After': 1.5 } } }, 1500],
    ['on a cause', { cause: { headers: { 'retry-after': '2' } } }, 2000],
    ['below the backoff', { headers: { 'retry-after-ms': '20' } }, 100],
    ['that throws', { headers: { get: () => JSON.parse('{') } }, 100],
    ['that cannot be read', { headers: { 'retry-after': 'soon 5' } }, 100],
  ])('%s', async (_, fields, waitMs) => {
    const work = inTurn(refusal(fields), () => 'a');
    const { attempts } = await play(designOf({ ...SEARCH, retries: 1, backoff: '100ms' }), search(work));
    expect(attempts).toEqual(['search 0+0 error', `search ${waitMs}+0 ok`]);
  });

  test.each([
    ['the deadline', { deadline: '3s' }, 4],
    ['the budget', {}, 11],
  ])('past %s sends the call to the next rung at once', async (_, flow, seconds) => {
    const { attempts } = await play(ladder({ retries: 2 }, flow), search({ free: waitOf(seconds), paid: () => 'b' }));
    expect(attempts).toEqual(['free 0+0 error', 'paid 0+0 ok']);
  });

  test.each([
    [{}, 30, 'a', 30_000],
    [{}, 61, undefined, 0],
    [{ deadline: '20s' }, 30, undefined, 0],
    [{ deadline: '5m' }, 61, 'a', 61_000],
  ])('on the last rung, with %j and a wait of %i s', async (flow, seconds, value, ms) => {
    const played = await play(designOf({ ...SEARCH, retries: 1 }, flow), search(inTurn(waitOf(seconds), () => 'a')));
    expect([played.value, played.ms]).toEqual([value, ms]);
  });

  test('still holds when the ladder is walked again', async () => {
    const design = designOf({ ...SEARCH, ladder: 'web', retries: 1 }, { rungs: [{ provider: 'only' }] });
    const { attempts } = await play(design, search(inTurn(waitOf(2), () => 'a')));
    expect(attempts).toEqual(['only 0+0 error', 'only 2000+0 ok']);
  });
});

describe('a run', () => {
  test('ends at its deadline, with the errors so far as the cause', async () => {
    const [down, seen] = [new Error('down'), {}];
    const work = inTurn(() => failAfter(10, down), never);
    const design = designOf({ ...SEARCH, retries: 1 }, { deadline: '100ms' });
    const { error, ms, attempts, record } = await play(design, async (run) => {
      await sleep(30);
      Object.assign(seen, { remainingMs: run.remainingMs, signal: run.signal });
      void run.call('search', work);
      await never();
    });
    expect([error.name, error.cause, ms, record.status]).toEqual(['TimeoutError', down, 100, 'timeout']);
    expect(attempts).toEqual(['search 30+10 error', 'search 40+60 timeout']);
    expect([seen.remainingMs, seen.signal.reason]).toEqual([70, error]);
  });

  test('has no deadline unless the design gives one', async () => {
    const { value } = await play(designOf(SEARCH), (run) => sleep(60_000, run.remainingMs));
    expect(value).toBe(Number.POSITIVE_INFINITY);
  });

  test.each([
    ['AbortError', 'cancelled'],
    ['TimeoutError', 'timeout'],
  ])("is ended by its caller's %s, even during a backoff", async (name, status) => {
    const [caller, reason] = [new AbortController(), new DOMException('stop', name)];
    setTimeout(() => caller.abort(reason), 40);
    const work = search(() => failAfter(10, new Error('down')));
    const played = await play(designOf({ ...SEARCH, retries: 3, backoff: '1s' }), work, { signal: caller.signal });
    expect(played).toMatchObject({ error: reason, ms: 40, attempts: ['search 0+10 error'], record: { status } });
  });

  test('does not start if it is already cancelled', async () => {
    const work = vi.fn();
    const { error, record } = await play(designOf(SEARCH), work, { signal: AbortSignal.abort() });
    expect([error.name, record.status, work.mock.calls]).toEqual(['AbortError', 'cancelled', []]);
  });

  test('cancels the calls that it leaves behind, and starts none afterwards', async () => {
    const late = vi.fn();
    const { value, attempts, record } = await play(designOf(SEARCH), (run) => {
      setTimeout(() => run.call('search', late), 100);
      void run.call('search', never);
      return sleep(20, 'a');
    });
    expect([value, attempts, record.status, late.mock.calls]).toEqual(['a', ['search 0+20 cancelled'], 'ok', []]);
  });

  test('leaves no timer or listener, and runs that share a signal share a listener', async () => {
    const step = { ...SEARCH, ladder: 'web', timeout: '5s', hedge: '1s', firstTokenTimeout: '2s' };
    const design = designOf(step, { deadline: '9s', rungs: [{ provider: 'only', timeout: '3s' }] });
    const budget = await openBudget({ design, ledger: () => {} });
    const { signal } = new AbortController();
    const listeners = () => [getEventListeners(signal, 'abort'), process.listeners('exit')].map(({ length }) => length);
    const before = listeners();
    const work = search(() => sleep(10));
    const runs = Array.from({ length: 30 }, () => budget.run('answer', work, { signal }));
    expect(listeners()).toEqual(before.map((count) => count + 1));
    await vi.advanceTimersByTimeAsync(10);
    await Promise.all(runs);
    await budget.close();
    expect([vi.getTimerCount(), listeners()]).toEqual([0, before]);
  });
});

describe('a slip is an InputError that says what to do', () => {
  const answer = () => 'a';
  test.each([
    [(budget) => budget.run('anwser', answer), 'the design has no flow "anwser". Did you mean "answer"?'],
    [(budget) => budget.run('answer', (run) => run.call('serch', answer)), 'no step "serch". Did you mean "search"?'],
    [(budget) => budget.run('answer', search({ free: answer, piad: answer })), 'no rung "piad". Did you mean "paid"?'],
    [(budget) => budget.run('answer', search({ free: answer })), 'no function for the rung "paid". Add one'],
    [(budget) => budget.run('answer', search(Promise.resolve())), 'Pass a function that starts the work.'],
    [(budget) => budget.run('answer', answer, { singal: 1 }), 'no option "singal". Did you mean "signal"?'],
    [(budget) => budget.run('answer', answer, AbortSignal.abort()), 'Write { signal }.'],
    [(budget) => budget.run('answer', answer, { signal: new AbortController() }), 'pass its `signal`'],
    [() => openBudget({ leger: 'a.jsonl' }), 'Did you mean "ledger"?'],
    [() => openBudget({ design: ladder(), ledger: [] }), 'neither a path nor a function'],
    [() => openBudget({ design: 'missing.yaml' }), 'missing.yaml: no such file'],
  ])('%#', async (slip, message) => {
    const error = await slip(await openBudget({ design: ladder(), ledger: false })).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toContain(message);
  });
});
