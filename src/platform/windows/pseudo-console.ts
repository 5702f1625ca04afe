// A pseudo-console, on the console host that node-pty brings. That library's own calls cannot close a console once its
// program has exited, and so would keep a process for each terminal that there has ever been.

import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { loadFromCopy } from './addons.ts';
import { addressOf } from './answers.ts';
import { type CreatedProcess, type Creation, createProcess } from './creation.ts';
import { apiCall, failure, type Handle, koffi, output } from './win32.ts';

const initializeList = apiCall(
  'kernel32',
  'int InitializeProcThreadAttributeList(void *list, uint32_t count, uint32_t flags, void *size)',
);
const setAttribute = apiCall(
  'kernel32',
  'int UpdateProcThreadAttribute(void *list, uint32_t flags, uintptr_t attribute, intptr_t value, size_t size, void *old, void *oldSize)',
);
const deleteList = apiCall<void>('kernel32', 'void DeleteProcThreadAttributeList(void *list)');
const setCtrlHandler = apiCall('kernel32', 'int SetConsoleCtrlHandler(void *handler, int adds)');
const queueWork = apiCall('kernel32', 'int QueueUserWorkItem(void *work, intptr_t context, uint32_t flags)');

const PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE = 0x20016;
const WT_EXECUTELONGFUNCTION = 0x10;

type Library = ReturnType<ReturnType<typeof koffi>['load']>;

interface Host {
  create(size: number, input: Handle, output: Handle, flags: number, console: BigInt64Array): number;
  resize(console: number, size: number): number;
  /** Lets the host exit with its last program, which ends the output. */
  release?(console: number): number;
  /** The address of the function. */
  close: unknown;
}

function hostIn(library: Library, prefix: string): Host {
  return {
    create: library.func(`int ${prefix}CreatePseudoConsole(uint32_t, intptr_t, intptr_t, uint32_t, void *)`),
    resize: library.func(`int ${prefix}ResizePseudoConsole(intptr_t, uint32_t)`),
    close: library.symbol(`${prefix}ClosePseudoConsole`),
  };
}

export function loadBundledHost(): Host {
  const target = `win32-${process.arch}`;
  const wrapper = createRequire(import.meta.filename).resolve('@lydell/node-pty');
  const entry = createRequire(wrapper).resolve(`@lydell/node-pty-${target}`);
  const file = join(dirname(entry), '../prebuilds', target, 'conpty/conpty.dll');
  const library = loadFromCopy(file, ['OpenConsole.exe'], (path) => koffi().load(path));
  return { ...hostIn(library, 'Conpty'), release: library.func('int ConptyReleasePseudoConsole(intptr_t)') };
}

let bundledHost: Host | undefined;
let systemHost: Host | undefined;

/** A COORD, which is passed as one word. */
const sizeOf = (cols: number, rows: number): number => cols + rows * 2 ** 16;

export class PseudoConsole {
  private constructor(
    private readonly host: Host,
    /** 0 once it is closed. */
    private handle: number,
  ) {}

  /**
   * The bundled host passes sequences on as they come. Windows' own redraws them, and may move the marks. It is used only
   * where the other cannot start, as under a policy against programs in the user's folders. The host gets handles of its own.
   */
  static open(cols: number, rows: number, reads: Handle, writes: Handle): PseudoConsole {
    const openOn = (host: Host): PseudoConsole => {
      const handle = new BigInt64Array(1);
      const result = host.create(sizeOf(cols, rows), reads, writes, 0, handle);
      if (result < 0) throw failure('CreatePseudoConsole', result & 0xffff);
      return new PseudoConsole(host, Number(handle[0]));
    };
    try {
      bundledHost ??= loadBundledHost();
      return openOn(bundledHost);
    } catch {
      systemHost ??= hostIn(koffi().load('kernel32.dll'), '');
      return openOn(systemHost);
    }
  }

  start(creation: Creation): CreatedProcess {
    const size = output((target) => initializeList(null, 1, 0, target));
    const list = Buffer.allocUnsafeSlow(size);
    if (!initializeList(list, 1, 0, BigInt64Array.of(BigInt(size)))) throw failure('InitializeProcThreadAttributeList');
    try {
      if (!setAttribute(list, 0, PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE, this.handle, 8, null, null))
        throw failure('UpdateProcThreadAttribute');
      // A detached process ignores Ctrl-C, and its children would too.
      setCtrlHandler(null, 0);
      const created = createProcess({ ...creation, attributes: addressOf(list) });
      this.host.release?.(this.handle);
      return created;
    } finally {
      deleteList(list);
    }
  }

  resize(cols: number, rows: number): void {
    if (this.handle !== 0) this.host.resize(this.handle, sizeOf(cols, rows));
  }

  /** Windows' own call waits until the host has exited, so it is made on another thread. Close the pipes first. */
  close(): void {
    if (this.handle !== 0) queueWork(this.host.close, this.handle, WT_EXECUTELONGFUNCTION);
    this.handle = 0;
  }
}
