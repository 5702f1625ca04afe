// Finds output that brings the daemon down. While replaying, the daemon writes down where it is;
// the next daemon reads where the last one died. A place where two have died is not tried a third time.

import { constants, openSync, writeFileSync, writeSync } from 'node:fs';
import { readOrEmpty } from '../../platform/marks.ts';

const PLACE_LENGTH = 80;
const REMEMBERED_DEATHS = 64;
const STEPS_AT_ONE_PLACE = 8;

export class Breadcrumbs {
  private readonly deaths: string[];
  private readonly fd: number;
  private place = '';

  constructor(stateDirectory: string) {
    const [current, history] = [`${stateDirectory}/replay-place`, `${stateDirectory}/replay-deaths`];
    const lastPlace = readOrEmpty(current).trim();
    this.deaths = [...readOrEmpty(history).split('\n'), lastPlace].filter(Boolean).slice(-REMEMBERED_DEATHS);
    this.fd = openSync(current, constants.O_WRONLY | constants.O_CREAT);
    this.write('');
    try {
      if (lastPlace) writeFileSync(history, this.deaths.join('\n'));
    } catch {
      // With a full disk the count is not kept.
    }
  }

  /** Throws instead, if this is a place where two daemons died. */
  enter(place: string): void {
    if (place === this.place) return;
    if (this.deaths.indexOf(place) !== this.deaths.lastIndexOf(place))
      throw new Error(`the daemon died twice at ${place}`);
    this.write(place);
  }

  leave(): void {
    if (this.place) this.write('');
  }

  /** For work that takes the same steps every time. */
  *follow<T>(name: string, steps: Generator<void, T>): Generator<void, T> {
    for (let stretch = 0; ; stretch++) {
      try {
        this.enter(`${name}#${stretch}`);
        for (let count = 0; count < STEPS_AT_ONE_PLACE; count++) {
          const step = steps.next();
          if (step.done) return step.value;
        }
      } finally {
        this.leave();
      }
      yield;
    }
  }

  private write(place: string): void {
    this.place = place;
    try {
      writeSync(this.fd, place.padEnd(PLACE_LENGTH), 0);
    } catch {
      // As above.
    }
  }
}
