// Feeds hostile input to one of the three parsers, in a process of its own: `TARGET SEED RUNS`. It prints its peak memory.

// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are shell expansions
import assert from 'node:assert';
import fc from 'fast-check';
import { FrameSplitter } from '../../src/protocol/frames.ts';
import { toKeeper } from '../../src/protocol/keeper.ts';
import { linkCodec } from '../../src/protocol/link.ts';
import { fromViewer } from '../../src/protocol/stream.ts';
import { Screen } from '../../src/screen/screen.ts';
import { snapshot } from '../../src/screen/snapshot.ts';
import { verdictOn } from '../judge/verdicts.ts';
import { grids, pieces, toStream } from '../support/streams.ts';

const one = (values) => fc.constantFrom(...values);
const bytes = fc.uint8Array({ maxLength: 40 });

/** Flips bytes, and repeats a stretch up to thousands of times. */
function mutated(arbitrary, mostRepeats) {
  const flips = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 4 });
  const repeats = one([1, 1, 1, 40, mostRepeats]);
  return fc.tuple(arbitrary, flips, fc.nat(), fc.nat(12), repeats).map(([given, changes, at, length, count]) => {
    const copy = Buffer.from(given);
    for (const [index, byte] of changes) copy[index % copy.length] = byte;
    const start = at % (copy.length + 1);
    return Buffer.concat([
      copy.subarray(0, start),
      ...Array(count).fill(copy.subarray(start, start + length)),
      copy.subarray(start + length),
    ]);
  });
}

const extreme = fc.oneof(
  fc
    .tuple(
      one(['', '?', '>', '=', '<']),
      fc.array(one([0, 1, 65_535, 2 ** 31 - 1, 1e20]), { maxLength: 3 }),
      fc.integer({ min: 0x40, max: 0x7e }),
    )
    .map(([prefix, counts, final]) => `\x1b[${prefix}${counts.join(';')}${String.fromCharCode(final)}`),
  one([
    '\x1b]',
    '\x1bP',
    '\x1b_',
    '\x1b]8;;',
    '\x1b]52;c;',
    '\x1b]4;',
    '\x1b]7501;',
    '\x1bP+q',
    '\x1b[22t',
    '\x1b[>1u',
    'e\u0301',
  ]),
  bytes,
);
const output = fc.tuple(pieces, fc.array(extreme, { maxLength: 12 }), pieces).map((parts) => toStream(parts.flat()));

function screenAfter(grid, chunks) {
  const screen = new Screen(grid, { scrollback: 50, maxStringBytes: 4096 });
  for (const chunk of chunks) Array.from(screen.feed(chunk));
  assert(screen.remainder().length <= 2 * 4096, 'it holds back more than its limit');
  const steps = snapshot(screen);
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return Buffer.from(step.value).toString();
}

const frames = fc
  .array(fc.tuple(one(Object.keys(fromViewer.tags)), fc.jsonValue({ maxDepth: 2 }), bytes), { maxLength: 5 })
  .map((all) => Buffer.concat(all.map((frame) => fromViewer.encode(...frame))));

const SHELL_WORDS = [
  ...' \n;&|<>(){}[]$`\'"\\!#*=~,',
  ...'$( ${ $(( <<E << {1..999999999} {a,b} ;; if then fi for do done case esac f() sudo env xargs sh -c eval ssh rm -rf'
    .split(' ')
    .map((word) => `${word} `),
];
const lines = fc.array(one(SHELL_WORDS), { maxLength: 16, size: 'max' }).map((words) => Buffer.from(words.join('')));

const TARGETS = {
  scanner: fc.property(grids, mutated(output, 3000), fc.nat(), (grid, stream, at) => {
    const cut = at % (stream.length + 1);
    assert.equal(screenAfter(grid, [stream.subarray(0, cut), stream.subarray(cut)]), screenAfter(grid, [stream]));
  }),

  frames: fc.property(mutated(frames, 3000), fc.integer({ min: 1, max: 300 }), (stream, size) => {
    const splitter = new FrameSplitter(65_536);
    let taken = 0;
    try {
      for (let start = 0; start < stream.length; start += size) {
        for (const frame of splitter.push(stream.subarray(start, start + size))) {
          assert(stream.subarray(taken, taken + frame.length).equals(frame), 'a frame is not what was sent');
          taken += frame.length;
          for (const codec of [fromViewer, toKeeper, linkCodec]) codec.decode(frame);
        }
      }
    } catch (error) {
      if (error.code !== 'invalid_frame') throw error;
    }
  }),

  judge: fc.property(mutated(lines, 5000), one(['bash', 'zsh', 'fish']), (line, shell) => {
    // Whatever follows a command that is not allowed, the line is not.
    verdictOn(`${line}`, { shell, tier: 'auto' });
    assert.notEqual(verdictOn(`curl x; ${line}`, { shell, tier: 'allowlist', allow: ['ls'] }).decision, 'allow');
  }),
};

const [target, seed, numRuns] = process.argv.slice(2);
fc.assert(TARGETS[target], { seed: Number(seed), numRuns: Number(numRuns), endOnFailure: true });
console.log(Math.round(process.resourceUsage().maxRSS / 1024));
