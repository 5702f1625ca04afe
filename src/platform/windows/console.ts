// The command line's own console. Node's raw mode drops mouse reports, the brackets of a paste and replies to queries,
// its writes put a CR before every LF, and it does not restore the modes that it found.

import type { Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import type { ReadStream } from 'node:tty';
import type { Tty } from '../tty.ts';
import { defaultPager, startPager } from './pager.ts';
import { apiCall, failure, handleOf } from './win32.ts';

const getMode = apiCall('kernel32', 'int GetConsoleMode(intptr_t console, void *mode)');
const setMode = apiCall('kernel32', 'int SetConsoleMode(intptr_t console, uint32_t mode)');
const writeConsole = apiCall(
  'kernel32',
  'int WriteConsoleW(intptr_t console, void *text, uint32_t length, void *written, void *reserved)',
);

const ENABLE_WINDOW_INPUT = 0x8;
const ENABLE_VIRTUAL_TERMINAL_INPUT = 0x200;
const ENABLE_PROCESSED_OUTPUT = 0x1;
const ENABLE_WRAP_AT_EOL_OUTPUT = 0x2;
const ENABLE_VIRTUAL_TERMINAL_PROCESSING = 0x4;
const DISABLE_NEWLINE_AUTO_RETURN = 0x8;

/** For standard input and standard output. Node learns of a resize from the window's input. */
const RAW_MODES = [
  ENABLE_WINDOW_INPUT | ENABLE_VIRTUAL_TERMINAL_INPUT,
  ENABLE_PROCESSED_OUTPUT |
    ENABLE_WRAP_AT_EOL_OUTPUT |
    ENABLE_VIRTUAL_TERMINAL_PROCESSING |
    DISABLE_NEWLINE_AUTO_RETURN,
];

let usersModes: number[] = [];

function modeOf(fd: number): number {
  const mode = new Uint32Array(1);
  getMode(handleOf(fd), mode);
  return Number(mode[0]);
}

function setModes(modes: number[]): void {
  for (const [fd, mode] of modes.entries()) setMode(handleOf(fd), mode);
}

function restoreModes(): void {
  setModes(usersModes);
}

/** A console takes text, so a character whose bytes come in two writes waits for the second. */
function unchangedWrites(): Writable['_write'] {
  const decoder = new StringDecoder();
  const written = new Uint32Array(1);
  return (chunk: Buffer | string, encoding, done) => {
    const text = decoder.write(typeof chunk === 'string' ? Buffer.from(chunk, encoding) : chunk);
    const isWritten = !text || writeConsole(handleOf(1), Buffer.from(text, 'utf16le'), text.length, written, null);
    done(isWritten ? null : failure('WriteConsole'));
  };
}

function makeRaw(input: ReadStream): void {
  usersModes = [0, 1].map(modeOf);
  // A console keeps its modes for the shell, also after a crash.
  process.once('exit', restoreModes);
  // Each of Node's streams reads whole lines until it is told otherwise itself.
  input.setRawMode(true);
  setModes(RAW_MODES);
  Object.assign(process.stdout, { _write: unchangedWrites(), _writev: null });
}

function restore(input: ReadStream): void {
  for (const name of ['_write', '_writev']) Reflect.deleteProperty(process.stdout, name);
  // Node would start to read a line, and cancel that by typing Enter.
  input.pause().setRawMode(false);
  restoreModes();
  process.off('exit', restoreModes);
}

export const tty: Tty = {
  makeRaw,
  restore,
  lend(input) {
    restore(input);
    return () => {
      restoreModes();
      makeRaw(input);
    };
  },
  defaultPager,
  startPager,
};
