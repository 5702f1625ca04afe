import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { textScript } from '../../src/daemon/operations/input/scripts.ts';
import { fileNameOf, hasUploads, pathIn, splitAtUploads, textFor } from '../../src/daemon/uploads/upload-paths.ts';

const FOLDER = 'uploads/u0123456789ab';
const HOMES = ['/home/a', '/home/é', '/a b/c', "/it's here", '/a\\b', '/$(x) `y` !z *'];

test.for([
  ['Screenshot 2026-03-31 at 9.41.00\u202fAM.png', 'Screenshot_2026-03-31_at_9.41.00_AM.png'],
  ['../../.ssh/config', 'config'],
  ['C:\\Users\\a\\b.txt', 'b.txt'],
  ['$(id);`x`\n\x1b[201~.sh', '_id_x_201_.sh'],
  ['-rf', 'rf'],
  ['-..', 'file'],
  ['..', 'file'],
  ['', 'file'],
  ['.env', '.env'],
  ['re\u0301sume\u0301 図.pdf', 'résumé_図.pdf'],
  [`${'𠮷'.repeat(300)}.jpeg`, `${'𠮷'.repeat(60)}.jpeg`],
])('the name %j is stored safely', ([given, stored]) => expect(fileNameOf(given)).toBe(stored));

test.for(HOMES)('a path in %s is one word to a shell, and a paste of its own in a message', (home) => {
  const path = `${home}/${FOLDER}/a.png`;
  const text = textFor(path, undefined);
  expect(execFileSync('sh', ['-c', `printf '<%s>' ${text}`], { encoding: 'utf8' })).toBe(`<${path}>`);
  expect(splitAtUploads(`See '/etc and\n${text} ${text}`)).toEqual(["See '/etc and\n", `${text} `, text]);
});

test('a message to an agent waits for its box after each paste, and one to a shell stays whole', () => {
  const text = `One\ntwo /a/${FOLDER}/b.png`;
  const partsFor = (isHarness) =>
    textScript({ text, paste: 'auto' })
      .parts({ bracketedPaste: true, isHarness })
      .map(({ bytes, awaitsBox }) => [`${bytes}`, awaitsBox]);
  expect(partsFor(true)).toEqual([
    ['\x1b[200~One\rtwo \x1b[201~', true],
    [`\x1b[200~/a/${FOLDER}/b.png\x1b[201~`, true],
  ]);
  expect(partsFor(false)).toEqual([[`\x1b[200~One\rtwo /a/${FOLDER}/b.png\x1b[201~`, undefined]]);
});

test('a mention of an upload is a paste of its own too, and any other path is not', () => {
  const pieces = ['Look at /srv/uploads/a.png and ', `@"/a b/${FOLDER}/b.txt"`];
  expect(splitAtUploads(pieces.join(''))).toEqual(pieces);
});

test('an agent that has mentions gets one for any file but an image', () => {
  const agent = { mention: (path) => `@${path}` };
  expect(['/a.PNG', '/a.pdf'].map((path) => textFor(path, agent))).toEqual(['/a.PNG', '@/a.pdf']);
});

test.for([
  ['nul.txt', '_nul.txt'],
  ['COM1', '_COM1'],
  ['console.log', 'console.log'],
  ['notes.', 'notes_'],
])('on Windows alone, %j is stored as %j', ([name, stored]) => {
  expect([pathIn('C:\\u', name), pathIn('/u', name)]).toEqual([`C:\\u\\${stored}`, `/u/${name}`]);
});

test.for(['C:\\Users\\Ann Lee', '\\\\server\\home'])('a path in %s is quoted, and a paste of its own', (home) => {
  const path = `${home}\\uploads\\u0123456789ab\\a.png`;
  expect([textFor(path, undefined, 'cmd'), textFor(path, undefined, 'pwsh')]).toEqual([`"${path}"`, `'${path}'`]);
  const message = `see ${textFor(path, {})} now`;
  expect([hasUploads(message), splitAtUploads(message)]).toEqual([true, ['see ', `"${path}" `, 'now']]);
});
