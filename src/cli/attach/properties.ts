// Follows the properties that programs have given the outer terminal, and takes them back. Strings here are latin1.

import { hostname } from 'node:os';
import { osc } from '../../screen/ansi.ts';
import { applyProperty, DIRECTORY, directoryPayload, removal } from '../../screen/properties.ts';

/** The only forms in which the daemon sends a property. */
const PROPERTY = /\x1b\]((?:7|9;4|6|1337;SetUserVar)[^\x07\x1b]*)(?:\x07|\x1b\\)/g;

function ownDirectory(): string | undefined {
  try {
    return directoryPayload(hostname(), process.cwd());
  } catch {
    // It has been deleted.
    return undefined;
  }
}

export class OuterProperties {
  private shown = new Map<string, string>();
  /** Stands in for the directory of a program that has reported none. */
  private directory: string | undefined;
  /** Some terminals ignore the host in a directory's URL, so they are never told a directory of another host. */
  private isLocal = false;

  /** `directory` is that of the terminal that is shown next, unless that is on another host. */
  expect(directory: string | undefined): void {
    this.isLocal = directory !== undefined;
    this.directory = directory && directoryPayload(hostname(), directory);
  }

  /** Returns live output as the outer terminal may have it. */
  filter(output: string): string {
    return output.replace(PROPERTY, (sequence, given: string) => {
      const payload = this.admit(given);
      if (payload === undefined) return '';
      applyProperty(this.shown, payload);
      return payload === given ? sequence : osc(payload);
    });
  }

  /**
   * A snapshot has all the properties, and only the changes are passed on: a terminal may run its user's code whenever
   * a variable is set.
   */
  filterSnapshot(snapshot: string): string {
    const wanted = new Map(this.directory ? [[DIRECTORY, this.directory]] : []);
    const rest = snapshot.replace(PROPERTY, (_, given: string) => {
      applyProperty(wanted, this.admit(given) ?? '');
      return '';
    });
    return this.changeTo(wanted) + rest;
  }

  /** Returns the sequences that remove them all, and bring back the directory that `attach` was run in. */
  reset(): string {
    return this.changeTo(new Map());
  }

  private admit(payload: string): string | undefined {
    if (!payload.startsWith(`${DIRECTORY};`)) return payload;
    // Behind ssh, this machine is not the outer terminal's own.
    return this.isLocal ? payload.replace(/^(7;[\w-]+:\/\/)(localhost)?(?=\/)/, `$1${hostname()}`) : undefined;
  }

  private changeTo(wanted: Map<string, string>): string {
    const { shown } = this;
    this.shown = wanted;
    const undo = (key: string): string => {
      const own = key === DIRECTORY && ownDirectory();
      return own ? osc(own) : removal(key);
    };
    const removed = [...shown.keys()].filter((key) => !wanted.has(key));
    // The parts of a tab's colour can only be removed together.
    const isStale = (key: string): boolean => removed.some((other) => removal(other) === removal(key));
    const changed = [...wanted].filter(([key, payload]) => shown.get(key) !== payload || isStale(key));
    return [...new Set(removed.map(undo)), ...changed.map(([, payload]) => osc(payload))].join('');
  }
}
