import { type CallTable, Kind } from '../../core/call-table.js';
import { NamePool } from '../scan/name-pool.js';

/**
 * Where one model is served from several deployments, each becomes a rung of its own, named `model@deployment`.
 * A deployment may be written `name#id`. Then the id tells it from others, and is shown only if the name does not.
 * With `#id` alone, only the provider is known.
 */
export function nameRungsByDeployment(table: CallTable): void {
  const { provider, deployment, source, kind, count } = table;
  // The empty name is among the names, so it takes three for two deployments.
  if (!provider || !deployment || deployment.names.size < 3) return;
  const isDeployed = (row: number): boolean => kind[row] === Kind.Model && deployment.codes[row] !== 0;
  const pairOf = (row: number): number => provider.codes[row] * deployment.names.size + deployment.codes[row];
  const idOf = (row: number): string => deployment.names.nameOf(deployment.codes[row]).replace(/.*#/s, '');

  // Two libraries that record the same calls have their own words for one deployment, so each is looked at alone.
  const firstRows = new Map<number, number>();
  for (let row = 0; row < count; row++) {
    if (!isDeployed(row)) continue;
    const key = pairOf(row) * (source?.names.size ?? 1) + (source?.codes[row] ?? 0);
    if (!firstRows.has(key)) firstRows.set(key, row);
  }
  const models = new Map<number, ModelDeployments>();
  for (const row of firstRows.values()) {
    const model = models.get(provider.codes[row]) ?? new ModelDeployments();
    model.add(idOf(row), deployment.names.nameOf(deployment.codes[row]), source?.codes[row] ?? 0);
    models.set(provider.codes[row], model);
  }
  if (![...models.values()].some(({ hasSeveral }) => hasSeveral)) return;

  const names = new NamePool();
  const newCodes = new Map<number, number>();
  const newCodeOf = (row: number): number => {
    const rung = provider.names.nameOf(provider.codes[row]);
    const model = isDeployed(row) ? models.get(provider.codes[row]) : undefined;
    return names.internText(model?.hasSeveral ? `${rung}@${model.nameOf(idOf(row))}` : rung);
  };
  for (let row = 0; row < count; row++) {
    const key = pairOf(row) - (isDeployed(row) ? 0 : deployment.codes[row]);
    const code = newCodes.get(key) ?? newCodeOf(row);
    newCodes.set(key, code);
    provider.codes[row] = code;
  }
  table.provider = { codes: provider.codes, names };
}

class ModelDeployments {
  hasSeveral = false;
  private readonly idAmongPeers = new Map<string, string>();
  private readonly nameById = new Map<string, string>();
  private readonly idsByName = new Map<string, number>();

  add(id: string, text: string, source: number): void {
    const name = text.replace(/#[^#]*$/, '') || id;
    // A failed span may know its provider and not its server, which makes it no deployment of its own.
    const peers = `${source} ${text.startsWith('#')}`;
    this.hasSeveral ||= (this.idAmongPeers.get(peers) ?? id) !== id;
    this.idAmongPeers.set(peers, id);
    if (this.nameById.has(id)) return;
    this.nameById.set(id, name);
    this.idsByName.set(name, (this.idsByName.get(name) ?? 0) + 1);
  }

  nameOf(id: string): string {
    const name = this.nameById.get(id) ?? id;
    return this.idsByName.get(name) === 1 ? name : `${name}-${id}`;
  }
}
