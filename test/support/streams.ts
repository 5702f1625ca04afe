// Generates terminal output: whatever a program may write, on grids small enough that edges are hit all the time.

import fc from 'fast-check';

const one = (...values) => fc.constantFrom(...values);
const small = fc.integer({ min: 0, max: 9 });
const csi = (body, final) => fc.tuple(body, final).map(([a, b]) => `\x1b[${a}${b}`);
const pair = fc.tuple(small, small).map((values) => values.join(';'));

/** Whole clusters, and their parts, which meet in every order. */
export const clusters = fc.oneof(
  one(
    '⚠\ufe0f',
    '👍🏽',
    '☝🏽',
    '1\ufe0f\u20e3',
    '🇸🇪',
    '🏳\ufe0f\u200d🌈',
    '👨\u200d👩\u200d👧',
    '⌚\ufe0e',
    'क्षि',
    'का',
    '\u1112\u1161\u11ab',
  ),
  one(
    '⚠',
    '#',
    '👩',
    '♀',
    '🏽',
    '🇸',
    '\ufe0f',
    '\u200d',
    '👩\u200d',
    'क',
    '\u094d',
    '\u093e',
    '\u1112',
    '한',
    '\u1112'.repeat(33),
  ),
);
const text = fc.oneof(
  clusters,
  fc.stringMatching(/^[a-z ]{1,14}$/),
  one('日', '本語', 'x日y', '😀', '🫠', 'é', 'e\u0301', '\u0301', '日\u0308', '👩\u200d💻', '❤\ufe0f', 'lqk', ' '),
);
const motion = fc.oneof(
  one('\r\n', '\r\n', '\n', '\r', '\b', '\t', '\x1bD', '\x1bM', '\x1bE', '\x1b7', '\x1b8', '\x1b[s', '\x1b[u'),
  csi(pair, one('H', 'H', 'r')),
  csi(small, one(...'ABCDEFGdIZ`ae')),
  one('\x1b[r', '\x1b[99C', '\x1b[99B'),
);
const editing = fc.oneof(
  csi(one('', 0, 1, 2), one('J', 'K')),
  csi(small, one(...'@PXLMSTb')),
  one('\x1b[3J', '\x1bH', '\x1b[g', '\x1b[3g'),
);
const pen = fc.oneof(
  csi(one('', 0, 1, 2, 3, 4, '4:3', '4:0', 5, 7, 8, 9, 21, 22, 24, 27, 53, 31, 44, 92, 103, 39, 49, 59), one('m')),
  csi(one('38;5;1', '48;5;200', '38;2;1;2;3', '48:2::9:8:7', '58;5;4', '58:2::255:0:0'), one('m')),
  one('\x1b]8;;https://example.com/a;b\x1b\\', '\x1b]8;id=7;file:///x\x07', '\x1b]8;;\x1b\\'),
);
const modes = fc.oneof(
  csi(
    one('?1', '?6', '?7', '?25', '?45', '?47', '?1047', '?1048', '?1049', '?1049', '?2027', '4', '20'),
    one('h', 'l'),
  ),
  csi(one('?9', '?1000', '?1002', '?1003', '?1004', '?1006', '?1016', '?2004', '?2026', '?1002;1006'), one('h', 'l')),
  csi(one('>1', '>7', '<', '<2', '=3', '=4;2', '=1;3'), one('u')),
  one('\x1b(0', '\x1b(B', '\x1b)0', '\x1b*A', '\x0e', '\x0f', '\x1bn', '\x1b=', '\x1b>', '\x1b[5 q', '\x1b[0 q'),
  one('\x1b[>4;2m', '\x1b[>4;0m', '\x1b]2;one\x07', '\x1b]0;två\x1b\\', '\x1b[22t', '\x1b[22;2t', '\x1b[23;0t'),
  one('\x1b]4;1;rgb:12/34/56\x07', '\x1b]11;#202020\x1b\\', '\x1b]104\x07', '\x1b]111\x07', '\x07'),
);
const queries = one('\x1b[c', '\x1b[6n', '\x1b[?u', '\x1b]11;?\x07', '\x1bP$qm\x1b\\', '\x1b[?1049$p', '\x1b[18t');
const rare = fc.oneof(
  one(
    '\x1bc',
    '\x1b[!p',
    '\x1b#8',
    '\x1b[1"q',
    '\x1b[0"q',
    '\x1b[?J',
    '\x1b[?1K',
    '\x1b[2 @',
    '\x1b[ A',
    "\x1b['}",
    "\x1b['~",
  ),
  one('\x1b', '\x1b[', '\x1b[3', '\x1b]2;cut', '\x18', '\x1b_Gq=1\x1b\\', '\u009b1m', '\x1b[3\n1m', '\x1b[2147483647b'),
  fc.uint8Array({ minLength: 1, maxLength: 4 }),
);

export const grids = fc.record({ cols: fc.integer({ min: 2, max: 14 }), rows: fc.integer({ min: 1, max: 7 }) });

const piece = fc.oneof(
  { arbitrary: text, weight: 8 },
  { arbitrary: motion, weight: 6 },
  { arbitrary: editing, weight: 2 },
  { arbitrary: pen, weight: 3 },
  { arbitrary: modes, weight: 4 },
  { arbitrary: queries, weight: 1 },
  { arbitrary: rare, weight: 1 },
);

export const pieces = fc.array(piece, { maxLength: 60, size: 'max' });

export const toStream = (list) => Buffer.concat(list.map((part) => Buffer.from(part)));

/** Set BERTH_FUZZ_RUNS and BERTH_FUZZ_SEED to search further than the suite does. */
export const fuzzing = (numRuns) => ({
  numRuns: Number(process.env.BERTH_FUZZ_RUNS ?? numRuns),
  seed: Number(process.env.BERTH_FUZZ_SEED ?? 1),
  // Shrinking a failure can take far longer than finding it.
  endOnFailure: true,
});
