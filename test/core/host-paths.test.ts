import { expect, test } from 'vitest';
import { abbreviate, expandHome, isWithin, lastPartOf, rebased, shareOf } from '../../src/common/host-paths.ts';
import { directoryPayload } from '../../src/screen/properties.ts';

test.for([
  ['/a/b', '/a', true],
  ['/a', '/a', true],
  ['/a', '/', true],
  ['/ab', '/a', false],
  ['/A/b', '/a', false],
  ['/a\\b', '/a', false],
  ['C:\\a\\b', 'C:\\a', true],
  ['c:/a\\b', 'C:\\a', true],
  ['C:\\a', 'C:\\', true],
  ['C:\\', 'C:\\', true],
  ['C:\\ab', 'C:\\a', false],
  ['D:\\a\\b', 'C:\\a', false],
  // A folder on Windows can be case-sensitive.
  ['C:\\a\\B\\c', 'C:\\a\\b', false],
  ['\\\\Server\\Share\\a', '\\\\server\\share\\', true],
  ['\\\\server\\share', '\\\\server\\share\\', true],
  ['\\\\server\\shared\\a', '\\\\server\\share', false],
  ['\\\\server\\share\\a', '/', false],
  ['C:\\a', '/', false],
])('%s is within %s: %s', ([path, root, expected]) => expect(isWithin(path, root)).toBe(expected));

test.for([
  ['/a/b/c', '/a', '/x', '/x/b/c'],
  ['/a', '/a', 'C:\\x', 'C:\\x'],
  ['/a/b/c', '/a', 'C:\\', 'C:\\b\\c'],
  ['C:\\a\\b\\c', 'C:\\a', '/', '/b/c'],
  ['C:\\a\\b', 'C:\\', '\\\\s\\x', '\\\\s\\x\\a\\b'],
  ['C:\\b', 'C:\\a', '/x', undefined],
])('%s moves from %s to %s', ([path, from, to, expected]) => expect(rebased(path, from, to)).toBe(expected));

test.for([
  ['/home/a', '/home/a', '~'],
  ['/home/a/b', '/home/a', '~/b'],
  ['/home/ab', '/home/a', '/home/ab'],
  ['/etc', '/', '/etc'],
  ['C:\\Users\\a\\b\\c', 'C:\\Users\\a', '~\\b\\c'],
  ['D:\\b', 'C:\\Users\\a', 'D:\\b'],
])('%s at home in %s is %s, and back', ([path, home, short]) => {
  expect([abbreviate(path, home), expandHome(short, home)]).toEqual([short, path]);
});

test('only a separator of the home may follow a ~', () => {
  expect(expandHome('~/b/c', 'C:\\a')).toBe('C:\\a\\b\\c');
  expect(['~b', '~\\b'].map((path) => expandHome(path, '/a'))).toEqual(['~b', '~\\b']);
});

test('names the last part', () => {
  const paths = ['/a/b/', '/a\\b', '/', 'C:\\a/pwsh.exe', 'C:\\', '\\\\s\\share\\'];
  expect(paths.map(lastPartOf)).toEqual(['b', 'a\\b', '/', 'pwsh.exe', 'C:', 'share']);
});

test('names the share, and takes a device for one', () => {
  const paths = ['\\\\S\\Share\\a', '\\\\s/share', '\\\\?\\UNC\\s\\share', 'C:\\a', '/a'];
  expect(paths.map(shareOf)).toEqual(['\\\\s\\share', '\\\\s\\share', '\\\\?\\unc', undefined, undefined]);
});

test.for([
  ['/a b/c:', 'box/a%20b/c%3A'],
  ['C:\\a b\\é', 'box/C:/a%20b/%C3%A9'],
  ['\\\\server\\share\\a', 'server/share/a'],
])('OSC 7 has %s as a URL', ([path, url]) => expect(directoryPayload('box', path)).toBe(`7;file://${url}`));
