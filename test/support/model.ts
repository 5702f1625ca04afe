// Drives a Screen to completion, and records what it tells viewers and the program.

import { zlib } from '../../src/daemon/launch/compression.ts';
import { restoreScreen, saveScreen } from '../../src/screen/saved.ts';
import { Screen } from '../../src/screen/screen.ts';
import { snapshot } from '../../src/screen/snapshot.ts';
import { gridState } from './reference.ts';

export function finish(steps) {
  for (;;) {
    const { done, value } = steps.next();
    if (done) return value;
  }
}

export class Model {
  replies = '';
  /** Each has a `write`, and is sent what a painter would be. */
  viewers = [];
  /** These are sent what a terminal that may measure otherwise would be. */
  alignedViewers = [];
  theme = {};
  clipboard = true;

  constructor(grid = { cols: 80, rows: 24 }, options = {}) {
    this.options = { scrollback: 5000, ...options };
    this.use(new Screen(grid, this.options));
  }

  use(screen) {
    this.screen = screen;
    screen.listener = {
      output: (bytes, kind) => {
        if (kind !== 'alignment') for (const viewer of this.viewers) viewer.write(bytes);
        if (kind !== 'cluster') for (const viewer of this.alignedViewers) viewer.write(bytes);
      },
      reply: (reply) => (this.replies += reply),
      theme: () => this.theme,
      allowsClipboard: () => this.clipboard,
    };
  }

  write(data) {
    finish(this.screen.feed(Buffer.from(data)));
    return this;
  }

  /** What viewers are sent for this output. */
  passed(data) {
    const parts = [];
    this.viewers.push({ write: (bytes) => parts.push(Buffer.from(bytes)) });
    this.write(data).viewers.pop();
    return Buffer.concat(parts).toString();
  }

  resize(grid) {
    this.screen.resize(grid);
    return this;
  }

  snapshot(aligns = false) {
    return finish(snapshot(this.screen, undefined, aligns));
  }

  /** As parking, a crash or an upgrade does. */
  saveAndRestore() {
    this.use(finish(restoreScreen(finish(saveScreen(this.screen, zlib)), this.options, zlib)));
    return this;
  }

  /** As of a stock terminal that had the packed rows too. */
  gridState() {
    const { terminal, history } = this.screen.emulator;
    const buffer = terminal._core.buffers.normal;
    const packed = Array.from({ length: history.length - buffer.ybase }, (_, index) => {
      const { _data, _combined, _extendedAttrs, _isWrapped } = history.row(index - history.length);
      const copies = { _data: _data.slice(), _combined: { ..._combined }, _extendedAttrs: { ..._extendedAttrs } };
      return Object.assign(buffer.getBlankLine(), copies, { _isWrapped });
    });
    return gridState(terminal, packed);
  }

  state() {
    const { emulator, settings } = this.screen;
    const modes = [...settings.modes].filter(([mode]) => mode !== 2026).sort();
    return {
      ...this.gridState(),
      settings: { ...settings, modes, tabStopsChanged: undefined },
      byCluster: emulator.measure.byCluster,
      top: emulator.top,
      replies: this.replies,
    };
  }
}
