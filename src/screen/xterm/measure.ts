// Makes an xterm.js measure text as berth does. The daemon and the default painter must both use this.

import type xterm from '@xterm/headless';
import { advance, cellWidth, hasJoined } from '../clusters.ts';
import { widthOf } from '../code-points.ts';
import { Mode } from '../state.ts';
import { coreOf, type Parameters } from './internals.ts';

export interface Measure {
  /** Mode 2027, which is set at first. */
  byCluster: boolean;
}

const ONE: Parameters = { params: Int32Array.of(1), length: 1, hasSubParams: () => false };

export function installMeasure(terminal: Pick<xterm.Terminal, 'unicode' | 'parser'>): Measure {
  const { unicode, parser } = terminal;
  const core = coreOf(terminal as xterm.Terminal);
  const measure = { byCluster: true };
  unicode.register({
    version: 'berth',
    wcwidth: widthOf,
    charProperties(code, state) {
      const next = advance(state, code, measure.byCluster);
      // In insert mode, xterm.js would let a cell that widens overwrite the next one.
      if (hasJoined(next) && cellWidth(next) > cellWidth(state) && core.coreService.modes.insertMode)
        core._inputHandler.insertChars(ONE);
      return next;
    },
  });
  unicode.activeVersion = 'berth';
  for (const final of 'hl') {
    parser.registerCsiHandler({ prefix: '?', final }, (modes) => {
      if (modes.includes(Mode.clusters)) measure.byCluster = final === 'h';
      return false;
    });
  }
  return measure;
}
