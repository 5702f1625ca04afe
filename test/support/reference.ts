// A stock xterm.js and its whole state, read without any of berth's code. Tests compare these states, never bytes.

import xterm from '@xterm/headless';
import { installMeasure } from '../../src/screen/xterm/measure.ts';

const HAS_EXTENDED = 0x10000000;
const UNDERLINE = 0x10000000;
const COLOR = 0x3ffffff;

function attributes(core, { fg, bg, extended }, isPen = false) {
  const hasExtended = bg & HAS_EXTENDED;
  const id = hasExtended || isPen ? extended.urlId : 0;
  const link = typeof id === 'string' ? id : id ? core.linkText.get(id) : '';
  const underline = fg & UNDERLINE ? (hasExtended && (extended._ext >> 26) & 7) || 1 : 0;
  // xterm.js stores the default underline colour as all ones.
  const underlineColor = underline || isPen ? (hasExtended || isPen ? extended._ext & COLOR : 0) % COLOR : 0;
  return `${(fg >>> 0).toString(16)}/${((bg & ~HAS_EXTENDED) >>> 0).toString(16)}/${underline}/${underlineColor}/${link}`;
}

function describeLine(core, line, cell) {
  let text = line.isWrapped ? '↪' : '';
  let last = '0/0/0/0/';
  let [fg, bg] = [0, 0];
  for (let x = 0; x < core.cols; x++) {
    line.loadCell(x, cell);
    // Without extended attributes, these two words are all that a cell's attributes depend on.
    if (cell.fg !== fg || cell.bg !== bg || bg & HAS_EXTENDED) {
      const now = attributes(core, cell);
      if (now !== last) text += `‹${now}›`;
      [last, fg, bg] = [now, cell.fg, cell.bg];
    }
    const chars = cell.getChars();
    text += cell.getWidth() === 0 ? `⁰${chars}` : chars || '·';
  }
  return text;
}

const describeCharsets = (tables, level) => ({
  level,
  sets: [0, 1, 2, 3].map((g) => JSON.stringify(tables[g] ?? null)),
});

function describeBuffer(core, buffer, older = []) {
  const cell = buffer.getNullCell().constructor.fromCharData([0, '', 1, 0]);
  const own = Array.from({ length: buffer.lines.length }, (_, y) => buffer.lines.get(y));
  const lines = [...older, ...own].map((line) => describeLine(core, line, cell));
  // On a single row, that the oldest line continues a lost one can neither be drawn nor ever matter.
  if (core.rows === 1 && lines[0]) lines[0] = lines[0].replace('↪', '');
  return {
    history: lines.slice(0, older.length + buffer.ybase),
    screen: lines.slice(older.length + buffer.ybase),
    margins: [buffer.scrollTop, buffer.scrollBottom],
    tabs: Object.keys(buffer.tabs).filter((x) => x < core.cols),
    saved: {
      x: Math.min(buffer.savedX, core.cols - 1),
      y: Math.max(0, Math.min(buffer.savedY - buffer.ybase, core.rows - 1)),
      pen: [buffer.savedCurAttrData.fg, buffer.savedCurAttrData.bg & ~HAS_EXTENDED],
      charsets: describeCharsets(buffer.savedCharsets, buffer.savedGlevel),
      origin: buffer.savedOriginMode,
      autowrap: buffer.savedWraparoundMode,
    },
  };
}

/** Both screens, the cursor and all that bears on drawing, of any xterm.js. `older` is history that it does not hold. */
export function gridState(terminal, older = []) {
  const core = terminal._core;
  const { normal, alt, active } = core.buffers;
  const { origin, wraparound, reverseWraparound } = core.coreService.decPrivateModes;
  return {
    grid: [core.cols, core.rows],
    active: active === alt ? 'alternate' : 'primary',
    primary: describeBuffer(core, normal, older),
    alternate: describeBuffer(core, alt),
    cursor: [active.x, active.y],
    pen: attributes(core, core._inputHandler._curAttrData, true),
    charsets: describeCharsets(core._charsetService.charsets, core._charsetService.glevel),
    lastWidth: (core._inputHandler._parser.precedingJoinState >> 1) & 3,
    drawing: { origin, wraparound, reverseWraparound, ...core.coreService.modes, newline: core.options.convertEol },
  };
}

export class Reference {
  terminal;
  /** What it would have sent back: a viewer must have nothing here. */
  replies = '';
  bells = 0;
  colors = {};
  modifyOtherKeys = 0;

  constructor({ cols, rows }, scrollback = 5000) {
    this.terminal = new xterm.Terminal({
      cols,
      rows,
      scrollback,
      allowProposedApi: true,
      reflowCursorLine: true,
      logLevel: 'off',
      vtExtensions: { kittyKeyboard: true },
      windowOptions: { pushTitle: true, popTitle: true, getWinSizeChars: true },
    });
    const { terminal } = this;
    const core = terminal._core;
    this.measure = installMeasure(terminal);
    terminal.onData((data) => (this.replies += data));
    terminal.onBell(() => this.bells++);
    terminal.parser.registerCsiHandler({ prefix: '>', final: 'm' }, ([resource, level = 0]) => {
      if (resource === 4 || resource === 0) this.modifyOtherKeys = level;
      return true;
    });
    // Erasing history must not move the saved cursor, which xterm.js counts from the oldest line.
    terminal.parser.registerCsiHandler({ final: 'J' }, ([what]) => {
      const buffer = core.buffers.active;
      if (what === 3) buffer.savedY = Math.max(0, buffer.savedY - buffer.ybase);
      return false;
    });
    core._inputHandler.onColor((events) => {
      for (const { type, index, color } of events) {
        if (type === 1) this.colors[index] = color;
        else if (type === 2 && index !== undefined) delete this.colors[index];
        else if (type === 2) for (let slot = 0; slot < 256; slot++) delete this.colors[slot];
      }
    });
    // The link table forgets links that cells still refer to.
    core.linkText = new Map();
    const register = core._oscLinkService.registerLink.bind(core._oscLinkService);
    core._oscLinkService.registerLink = (link) => {
      const id = register(link);
      core.linkText.set(id, `${link.id ? `id=${link.id}` : ''};${link.uri}`);
      return id;
    };
    // Nothing reads that table's markers, and one on each line of a link makes scrolling quadratic.
    core._oscLinkService.addLineToLink = () => {};
  }

  write(data) {
    this.terminal._core._inputHandler.parse(data);
    return this;
  }

  /** The rows on screen, without trailing blanks. */
  rows() {
    return this.lines().slice(-this.terminal.rows);
  }

  /** History and screen. */
  lines(buffer = this.terminal.buffer.active) {
    return Array.from({ length: buffer.length }, (_, y) => buffer.getLine(y).translateToString(true).trimEnd());
  }

  text() {
    return this.lines().join('\n');
  }

  modes() {
    const core = this.terminal._core;
    const input = core._inputHandler;
    const kitty = core.coreService.kittyKeyboard;
    const onAlternate = core.buffers.active === core.buffers.alt;
    return {
      ...core.coreService.decPrivateModes,
      cursorHidden: core.coreService.isCursorHidden,
      mouse: [core.mouseStateService.activeProtocol, core.mouseStateService.activeEncoding],
      kitty: {
        primary: [...kitty.mainStack, onAlternate ? kitty.mainFlags : kitty.flags],
        alternate: [...kitty.altStack, onAlternate ? kitty.flags : kitty.altFlags],
      },
      byCluster: this.measure.byCluster,
      modifyOtherKeys: this.modifyOtherKeys,
      colors: { ...this.colors },
      title: [...input._windowTitleStack, input._windowTitle],
      icon: [...input._iconNameStack, input._iconName],
    };
  }

  state() {
    // A snapshot closes synchronized output, and the program's next frame does too.
    return { ...gridState(this.terminal), modes: { ...this.modes(), synchronizedOutput: false } };
  }
}
