// A viewer's header is taken whole, and refused once any value in it is of another type or out of all bounds.

import assert from 'node:assert';
import fc from 'fast-check';
import { fromViewer } from '../../src/protocol/stream.ts';
import { FROM_VIEWER } from '../../src/protocol/stream-schemas.ts';
import { one } from './mutations.ts';

const grid = { cols: 80, rows: 24 };
const theme = { foreground: '#ffffff', background: '#102030', palette: ['#ff0000'], cell: { width: 8, height: 16 } };
const sizing = { window: grid, maySize: true, returnTo: grid };

const HEADERS = {
  hello: {
    ...{ writer: 'w', surface: 'outer', watch: false, history: 'after', creditBytes: 65_536, paced: true },
    ...{ ...sizing, theme, agentSocket: '/agent', inside: 't1', looking: false },
    resume: { epoch: 1, top: 0, ownsScreen: true, sequence: 0 },
  },
  input: { number: 1, epoch: 1 },
  credit: { bytes: 1 },
  window: grid,
  sizing: { ...sizing, now: true },
  theme,
  report: {
    ...{ id: 1, rows: ['abc'], painter: { name: 'xterm', renderer: 'dom', contextLosses: 0, failures: 0 } },
    transport: { route: 'local', reconnects: 0, resyncs: 0, resizes: 0, epoch: 1, sequence: 0 },
    input: { sentBytes: 0, unacknowledgedBytes: 0, droppedBytes: 0, refusals: 0 },
  },
  repaint: { top: 0 },
};

const typeOf = (value) => (Array.isArray(value) ? 'array' : typeof value);

const OUT_OF_BOUNDS = {
  number: () => [0.5, 1e20, -1e20],
  string: (text) => [text.repeat(5000)],
  array: ([item]) => [Array(5000).fill(item)],
};

/** Each is `value` with one wrong thing somewhere in it. */
function spoiled(value) {
  const otherTypes = fc.jsonValue({ maxDepth: 1 }).filter((other) => other !== null && typeOf(other) !== typeOf(value));
  const bounds = OUT_OF_BOUNDS[typeOf(value)]?.(value);
  const within = Object.entries(typeof value === 'object' ? value : {}).flatMap(([key, item]) =>
    spoiled(item).map((wrongs) => wrongs.map((wrong) => Object.assign(structuredClone(value), { [key]: wrong }))),
  );
  return [otherTypes, ...(bounds ? [one(bounds)] : []), ...within];
}

const cases = Object.keys(fromViewer.tags).flatMap((kind) =>
  spoiled(HEADERS[kind]).map((wrongs) => fc.tuple(fc.constant(kind), wrongs)),
);

export const headers = fc.property(fc.oneof(...cases), fc.jsonValue({ maxDepth: 2 }), ([kind, wrong], unknown) => {
  const { header } = fromViewer.decode(fromViewer.encode(kind, { ...HEADERS[kind], unknown }));
  assert.deepEqual(FROM_VIEWER[kind].parse(header), HEADERS[kind]);
  assert(!FROM_VIEWER[kind].safeParse(wrong).success, `a wrong ${kind} is taken`);
});
