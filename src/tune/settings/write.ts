import { structuredPatch } from 'diff';
import { rungNamed } from '../../analysis/match-design.js';
import { type DataPath, type Design, type Ladder, type Origin, stepsOf } from '../../core/design.js';
import type { FileChange } from '../../core/reports/tune.js';
import type { Change } from '../changes/change.js';
import type { RecordedFlow } from '../replay/recorded-flow.js';
import { entriesOf, FILE_FORMATS, spellLimits } from './formats.js';
import { designedSteps, originsOf } from './places.js';
import { type NewLimits, type StepSettings, settingsOf } from './step-settings.js';
import { withValuesHidden, YamlEditor } from './yaml-editor.js';

/** A gateway's configuration holds keys and addresses, so its difference shows no other values than these. */
const SHOWN_IN_GATEWAY = [
  'model_name',
  'model',
  'request_timeout',
  ...Object.values(FILE_FORMATS.litellm.keys).map(String),
];

type EditedFile = FileChange & { before: string; after: string };

interface PlacedLimits {
  file: string;
  path: DataPath;
  format: Origin['format'];
  limits: NewLimits;
}

/** The new text of each file that some flows' changes alter. Nothing is written here. */
export function editFiles(
  design: Design,
  flows: readonly { recorded: RecordedFlow; changes: readonly Change[] }[],
  read: (file: string) => string,
): EditedFile[] {
  const places = new Map<string, PlacedLimits>();
  const ladders = new Map<Ladder, number[]>();
  for (const { recorded, changes } of flows) {
    for (const settings of settingsOf(recorded, changes)) {
      gatherLimits(recorded, settings, places);
      if (settings.isRearranged) gatherOrder(recorded, settings, ladders);
    }
  }
  const files = new Map<string, { before: string; editor: YamlEditor }>();
  const editorOf = (file: string): YamlEditor => {
    const before = files.get(file)?.before ?? read(file);
    const editor = files.get(file)?.editor ?? new YamlEditor(file, before);
    files.set(file, { before, editor });
    return editor;
  };
  for (const { file, path, format, limits } of places.values()) {
    for (const [key, value] of Object.entries(spellLimits(limits, FILE_FORMATS[format])))
      editorOf(file).set(path, key, value);
  }
  // Last, because the paths of the limits count rungs in their old order.
  for (const [{ origin }, indexes] of ladders) {
    for (const { file, path } of origin?.places ?? []) editorOf(file).arrange([...path, 'rungs'], indexes);
  }
  return [...files]
    .filter(([, { before, editor }]) => editor.text !== before)
    .map(([file, { before, editor }]) => ({
      file,
      before,
      after: editor.text,
      diff: differenceOf(before, editor.text, file !== design.file),
      unreplayedSteps: unreplayedSteps(design, flows, file, [...places.keys()], [...ladders.keys()]),
    }));
}

/** Where two steps ask different things of one setting, the more generous wins, since it cuts off nothing more. */
function gatherLimits(recorded: RecordedFlow, { step, limits }: StepSettings, places: Map<string, PlacedLimits>): void {
  for (const [provider, own] of limits) {
    for (const { format, places: found } of originsOf(recorded, step, provider)) {
      for (const place of found) {
        const known = places.get(JSON.stringify(place)) ?? { ...place, format, limits: {} };
        places.set(JSON.stringify(place), known);
        for (const [key, value] of entriesOf(own)) {
          known.limits[key] = Math.max(value, known.limits[key] ?? 0);
        }
      }
    }
  }
}

function gatherOrder(
  recorded: RecordedFlow,
  { step, order, removed }: StepSettings,
  ladders: Map<Ladder, number[]>,
): void {
  for (const { ladder } of designedSteps(recorded, step)) {
    if (!ladder) continue;
    const indexesOf = (providers: string[]): number[] =>
      providers.flatMap((provider) => rungNamed(ladder, provider) ?? []).map((rung) => ladder.rungs.indexOf(rung));
    const present = ladders.get(ladder) ?? [...ladder.rungs.keys()];
    const kept = [...new Set([...indexesOf(order), ...present])].filter((index) => !indexesOf(removed).includes(index));
    if (kept.length > 0) ladders.set(ladder, kept);
  }
}

/** The steps of the design that share a changed ladder and have no call in the ledger. */
function unreplayedSteps(
  design: Design,
  flows: readonly { recorded: RecordedFlow }[],
  file: string,
  places: readonly string[],
  ladders: readonly Ladder[],
): string[] {
  const replayed = new Set(
    flows.flatMap(({ recorded }) => [...recorded.steps.values()].flatMap((step) => designedSteps(recorded, step))),
  );
  const isChanged = (ladder: Ladder): boolean =>
    (file === design.file && ladders.includes(ladder)) ||
    ladder.rungs.some(({ origin }) =>
      origin?.places.some((place) => place.file === file && places.includes(JSON.stringify(place))),
    );
  return design.flows.flatMap(({ name, steps }) =>
    stepsOf(steps).flatMap((step) =>
      step.ladder && !replayed.has(step) && isChanged(step.ladder) ? `${step.name} in ${name}` : [],
    ),
  );
}

function differenceOf(before: string, after: string, isGateway: boolean): string[] {
  const [old, now] = [before, after].map((text) => (isGateway ? withValuesHidden(text, SHOWN_IN_GATEWAY) : text));
  const { hunks } = structuredPatch('', '', old, now, '', '', { context: 1 });
  return hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines.filter((line) => !line.startsWith('\\')).map((line) => line.trimEnd()),
  ]);
}
