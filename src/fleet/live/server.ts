import { SECOND_MS } from '../../core/duration.js';
import { quote } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { writtenInstant } from '../../ledger/fields/values/dates.js';
import { objectOf, objectsIn, textOf } from '../../ledger/formats/dialects/dialect.js';
import { underscored } from '../conventions.js';
import type { Labels } from '../series.js';
import { PrometheusClient, type ServerOptions } from './client.js';

export interface QueryResult {
  labels: Labels;
  value: number;
}

/** A server as it was at one moment, so that all answers tell of the same runs. */
export class Server {
  private constructor(
    private readonly client: PrometheusClient,
    private readonly atSeconds: number,
  ) {}

  static async open(options: ServerOptions): Promise<Server> {
    const client = new PrometheusClient(options);
    if (options.at !== undefined) {
      const atMs = writtenInstant(options.at.trim(), undefined);
      if (!Number.isNaN(atMs)) return new Server(client, atMs / SECOND_MS);
      throw new InputError(`--at ${quote(options.at)} is not a date`, 'Write it like 2026-06-01T12:00Z.');
    }
    const { result } = objectOf(await client.get('query', { query: 'time()' }));
    // Prometheus answers with a scalar, and VictoriaMetrics with a vector of one sample.
    const sample = objectsIn(result).at(0)?.value ?? result;
    const now = Array.isArray(sample) ? Number(sample[0]) : Number.NaN;
    if (Number.isFinite(now)) return new Server(client, now);
    throw client.error('gave no data, not even its time');
  }

  get address(): string {
    return this.client.address;
  }

  /** The names of the metrics, or of the labels, that had values in the last `windowMs`. */
  async names(of: 'metrics' | 'labels', windowMs: number): Promise<string[]> {
    const period = { start: (this.atSeconds - windowMs / SECOND_MS).toFixed(3), end: this.atSeconds.toFixed(3) };
    const data = await this.client.get(of === 'labels' ? 'labels' : 'label/__name__/values', period);
    return Array.isArray(data) ? data.map(textOf) : [];
  }

  async query(query: string): Promise<QueryResult[]> {
    const { result } = objectOf(await this.client.get('query', { query, time: this.atSeconds.toFixed(3) }));
    return objectsIn(result).map(({ metric, value: sample }) => {
      const value = Array.isArray(sample) ? Number(sample[1]) : Number.NaN;
      if (!(Number.isFinite(value) && value >= 0)) {
        throw this.client.error(`gave ${value} for a count, which is no data`, 'Check what the replicas export.');
      }
      const labels = Object.entries(objectOf(metric)).map(([name, text]) => [underscored(name), textOf(text)] as const);
      return { labels: new Map(labels), value };
    });
  }
}
