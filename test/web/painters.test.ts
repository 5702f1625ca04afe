// The painter contract. Every test runs on every painter; what one cannot do, it must have declared.

import { afterAll, describe, expect } from 'vitest';
import { generateLoad, GRID as LOAD_GRID } from '../../bench/loads.ts';
import { PAINTERS } from '../../src/web/painter/registry.ts';
import { browserTest } from '../support/browser.ts';
import { eventually } from '../support/home.ts';
import { sixel } from '../support/images.ts';
import { servePainters } from '../support/painter-page.ts';
import { attachBetween } from '../support/painting.ts';
import { need } from '../support/programs.ts';

const GRID = { cols: 40, rows: 8 };
const RENDERERS = { xterm: 'webgl', 'xterm-dom': 'dom', ghostty: 'canvas', wterm: 'dom' };
/** Tables differ on these: emoji of Unicode 17, trigrams (wide since 16), a spacing mark and a soft hyphen. */
const DISPUTED = '\u{1faea}\u{1f6d8}\u2630 \u0915\u093e a\u00ad';
const numbers = (count) => Array.from({ length: count }, (_, number) => `line ${number}\r\n`).join('');

const site = await servePainters();
afterAll(() => site.close());

class Mounted {
  constructor(page) {
    this.page = page;
  }

  /** Runs in the page, on `{ painter, host, heard, appearance }`. */
  with(job, argument) {
    return this.handle.evaluate(job, argument);
  }

  async mount(name, appearance) {
    this.handle = await this.page.evaluateHandle((args) => globalThis.mount(...args), [name, appearance]);
  }

  snapshot(bytes, grid = GRID) {
    return this.with(
      ({ painter }, [size, given]) => painter.snapshot(size, 5000, Uint8Array.from(given)).then(frame),
      // As every snapshot does, it ends a synchronized update.
      [grid, [...Buffer.from(`\x1b[?2026l${bytes}`)]],
    );
  }

  output(bytes) {
    return this.with(
      ({ painter }, given) => painter.output(Uint8Array.from(given)).then(frame),
      [...Buffer.from(bytes)],
    );
  }

  screen() {
    return this.with(({ painter }) => ({ rows: painter.rows(), cursor: painter.geometry.cursor }));
  }

  input() {
    return this.with(({ heard }) => [heard.input, Object.assign(heard, { input: '' })][0]);
  }

  async pointAt(x, y) {
    const { cell, left, top } = await this.with(({ painter, host }) => ({
      ...host.getBoundingClientRect().toJSON(),
      ...painter.geometry,
    }));
    return [left + (x + 0.5) * cell.width, top + (y + 0.5) * cell.height];
  }

  /** What is really on screen, as red, green, blue and alpha for each pixel. */
  async pixels(clip) {
    return this.page.evaluate(
      async (bytes) => {
        const image = await createImageBitmap(new Blob([Uint8Array.from(bytes)]));
        const context = new OffscreenCanvas(image.width, image.height).getContext('2d');
        context.drawImage(image, 0, 0);
        return [...context.getImageData(0, 0, image.width, image.height).data];
      },
      [...(await this.page.screenshot({ clip }))],
    );
  }

  async colorAt(x, y) {
    const [left, top] = (await this.pointAt(x, y)).map(Math.floor);
    return Buffer.from(await this.pixels({ x: left, y: top, width: 1, height: 1 })).toString('hex', 0, 3);
  }

  async redsOf(x, y) {
    const [left, top] = await this.pointAt(x - 0.25, y - 0.25);
    return (await this.pixels({ x: left, y: top, width: 8, height: 10 })).filter((_, index) => index % 4 === 0);
  }

  showsColor(x, y, color) {
    return eventually(async () => expect(await this.colorAt(x, y)).toBe(color));
  }
}

const VIEWPORT = { width: 700, height: 400 };

/** Loads the page anew and mounts a painter in it. Any error in the page fails the test. */
async function withPainter(page, name, use) {
  const faults = [];
  page
    .on('pageerror', (error) => faults.push(error.stack))
    .on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  await page.goto(site.url);
  const mounted = new Mounted(page);
  await mounted.mount(name);
  await use(mounted);
  page.removeAllListeners('pageerror').removeAllListeners('console');
  expect(faults).toEqual([]);
}

/** The tests share a tab, whose process keeps the painters' compiled code. */
const tabTest = browserTest.extend({
  tab: [
    async ({ chromium }, use) => {
      const page = await chromium?.newPage({ viewport: VIEWPORT });
      await use(page);
      await page?.close();
    },
    { scope: 'file' },
  ],
});

describe.for(Object.keys(PAINTERS))('%s', (name) => {
  const test = tabTest.extend({
    it: async ({ tab, skip }, use) => {
      need('chromium', skip);
      await withPainter(tab, name, use);
    },
    // In a process of its own, where the remains of earlier pages cannot hide a leak.
    alone: async ({ chromium, skip }, use) => {
      need('chromium', skip);
      const page = await chromium.newPage({ viewport: VIEWPORT });
      await withPainter(page, name, use).finally(() => page.close());
    },
  });

  test("a snapshot and then output give the daemon's screen, also after a resize", async ({ it }) => {
    expect(await it.with(({ painter }) => painter.renderer)).toBe(RENDERERS[name]);
    const cases = [
      [GRID, `${numbers(30)}\x1b[1;31mred 日本語 é\x1b[m ${'x'.repeat(50)}`, ' more\r\n\x1b[2;3H\x1b[1P\x1b[2L'],
      [{ cols: 20, rows: 5 }, `below\x1b[?1049h\x1b[2;4r\x1b[4;1Hone\x1b(0qq`, 'qq\x1b(B\r\ntwo\r\nthree'],
      [{ cols: 60, rows: 12 }, 'below\x1b[?1049habove', '\x1b[?1049l again'],
    ];
    for (const [grid, before, after] of cases) {
      const { snapshot, output, ...expected } = attachBetween(grid, before, after);
      // Neither is waited for before the next is given, and what came before the snapshot must not show.
      await it.with(
        ({ painter }, [size, ...parts]) => {
          const [first, second] = parts.map((part) => Uint8Array.from(part));
          return Promise.all([
            painter.output(second),
            painter.snapshot(size, 5000, first),
            painter.output(second),
          ]).then(frame);
        },
        [grid, [...snapshot], [...output]],
      );
      expect(await it.screen()).toEqual(expected);
      const { cell, height } = await it.with(({ painter, host }) => ({
        ...painter.geometry,
        height: host.offsetHeight,
      }));
      expect(height / cell.height).toBeCloseTo(grid.rows, 0);
    }
  });

  test('emoji sequences keep their columns, in a snapshot and in output', async ({ it }) => {
    const text = `⚠\ufe0f 👩\u200d💻 👍🏽 🇸🇪 ⌚\ufe0e क्षि ${DISPUTED}|`;
    const aligns = !PAINTERS[name].capabilities.sameWidths;
    const { snapshot, output, cursor } = attachBetween(GRID, text, text, aligns);
    await it.snapshot(Buffer.from(snapshot).toString());
    expect((await it.screen()).cursor).toEqual(attachBetween(GRID, text, '').cursor);
    await it.output(output);
    expect(await it.screen()).toMatchObject({ cursor });
    expect((await it.screen()).rows[0]).toMatch(/^⚠\ufe0f 👩\u200d💻 👍🏽 🇸🇪 /);
  });

  test('a history of very many colours still gives the screen', async ({ it }) => {
    const load = generateLoad('256-colour', 300_000).replaceAll('\n', '\r\n');
    const { snapshot, rows } = attachBetween(LOAD_GRID, load, '');
    site.files.set('colours', snapshot);
    await it.with(
      async ({ painter }, grid) => painter.snapshot(grid, 5000, await (await fetch('colours')).bytes()),
      LOAD_GRID,
    );
    expect((await it.screen()).rows).toEqual(rows);
  });

  test("it draws in the theme's colours, keeps its history, and follows a change of font", async ({ it }) => {
    const swatches = '\x1b[41m   \x1b[48;2;1;200;3m   \x1b[m   \x1b[7m   \x1b[m';
    await it.snapshot(swatches);
    for (const [x, color] of [
      [1, 'f47d7d'],
      [4, '01c803'],
      [7, '0f1115'],
      [10, 'dde2ea'],
    ])
      await it.showsColor(x, 0, color);
    await it.output(`\r\n${numbers(4000)}`);
    await it.with(({ painter }) => painter.scroll(-3, { clientX: 20, clientY: 20 }));
    await eventually(async () => expect(await it.with(({ painter }) => painter.geometry.scrolledBack)).toBe(3));
    await it.with(({ painter }) => painter.scrollBackTo(Number.POSITIVE_INFINITY));
    await it.showsColor(4, 0, '01c803');
    const widths = await it.with(({ painter, appearance }) => [
      painter.geometry.cell.width,
      painter.configure({ ...appearance, fontSize: 20 }) ?? painter.geometry.cell.width,
    ]);
    expect(widths[1] / widths[0]).toBeCloseTo(20 / 13, 0);
    await it.showsColor(5, 0, '01c803');
  });

  test("it returns input in the program's modes, which a snapshot resets", async ({ it }) => {
    const { keyboard, mouse } = it.page;
    const pressed = async (...keys) => {
      for (const key of keys) await keyboard.press(key);
      return it.input();
    };
    await it.snapshot('some words');
    expect(await it.page.evaluate(() => document.activeElement.tagName)).toBe('BODY');
    await mouse.dblclick(...(await it.pointAt(6, 0)));
    expect(await it.with(({ painter }) => painter.selection)).toBe('words');
    expect(
      await pressed(
        'a',
        'B',
        'Enter',
        'Control+c',
        'Control+Shift+KeyC',
        'Control+v',
        'ArrowUp',
        'Control+ArrowLeft',
        'Alt+ArrowLeft',
        'Alt+x',
        'Shift+Tab',
        'F5',
        'Escape',
      ),
    ).toBe('aB\r\x03\x16\x1b[A\x1b[1;5D\x1bb\x1bx\x1b[Z\x1b[15~\x1b');
    await keyboard.insertText('日本');
    expect(await it.input()).toBe('日本');

    await it.output(`\x1b[?1h\x1b[?2004h\x1b[?1000h\x1b[?1006h\x1b]52;c;${btoa('yanked')}\x07`);
    await it.with(({ painter }) => painter.paste('a\n\x1b[201~'));
    await mouse.click(...(await it.pointAt(4, 2)));
    await it.with(
      ({ painter }, [clientX, clientY]) => painter.scroll(-2, { clientX, clientY }),
      await it.pointAt(0, 1),
    );
    expect(await pressed('ArrowUp')).toBe(
      `\x1b[200~a\r␛[201~\x1b[201~\x1b[<0;5;3M\x1b[<0;5;3m${'\x1b[<64;1;2M'.repeat(2)}\x1bOA`,
    );
    expect(await it.with(({ heard }) => heard.copied)).toEqual(['yanked']);
    await it.output('\x1b[>1u');
    expect(await pressed('Shift+Enter')).toBe('\x1b[13;2u');
    await it.snapshot('');
    expect(await pressed('Shift+Enter', 'ArrowUp')).toBe('\r\x1b[A');
  });

  test("it leaves the browser its keys, and zooming in any of the program's modes", async ({ it }) => {
    await it.snapshot('');
    await it.with(({ painter, heard }) => {
      heard.taken = [];
      // After the painter has had it, also if it stops the event.
      addEventListener(
        'keydown',
        (event) => setTimeout(() => event.defaultPrevented && heard.taken.push(event.key)),
        true,
      );
      painter.focus();
    });
    const pressed = async (...keys) => {
      for (const key of keys) await it.page.keyboard.press(`Control+${key}`);
      return [await it.input(), await it.with(({ heard }) => frame().then(() => heard.taken.splice(0).join('')))];
    };
    const zooms = ['Equal', 'Shift+Equal', 'Minus', 'Digit0', 'NumpadAdd', 'NumpadSubtract'];
    expect(await pressed(...zooms, 'Digit1', 'Digit9', 'Comma', 'Shift+KeyR')).toEqual(['', '']);
    expect(await pressed('Shift+Minus', 'Slash', 'Digit4', 'Space')).toEqual(['\x1f\x1f\x1c\0', '_/4 ']);
    await it.output('\x1b[>1u');
    expect(await pressed(...zooms, 'Digit1')).toEqual(['\x1b[49;5u', '1']);
  });

  test('it copies wide characters as they are, and reads them from its history', async ({ it }) => {
    const text = '日本語 と e\u0301 한글 👍!';
    await it.snapshot(`${text}\r\n${numbers(7)}`);
    expect(await it.with(({ painter }) => [painter.geometry.historyLength, painter.row(-1), painter.row(0)])).toEqual([
      1,
      text,
      'line 0',
    ]);
    await it.snapshot(text);
    const { mouse } = it.page;
    await mouse.move(...(await it.pointAt(-0.4, 0)));
    await mouse.down();
    await mouse.move(...(await it.pointAt(30, 0)), { steps: 3 });
    await mouse.up();
    expect(await it.with(({ painter }) => painter.selection)).toBe(text);
  });

  test('it has no replies of its own', async ({ it }) => {
    const queries = '\x1b[c\x1b[>c\x1b[6n\x1b[5n\x1b[?u\x1b[?2026$p\x1b[>q\x1b[18t\x1b]11;?\x07\x1bP$qm\x1b\\';
    await it.snapshot(queries);
    await it.output(`${queries}\x1b[?2031h\x1b[?2048h`);
    await it.with(({ painter, appearance }) =>
      painter.configure({ ...appearance, colors: { ...appearance.colors, background: '#ffffff' } }),
    );
    await it.snapshot('', { cols: 30, rows: 5 });
    expect(await it.input()).toBe('');
  });

  test('it can do what it declares, and no more', async ({ it }) => {
    const { mouse, keyboard } = it.page;
    await it.with(({ painter, appearance }) =>
      painter.configure({ ...appearance, minimumContrast: 7, screenReader: true, fontSize: 20 }),
    );
    await it.snapshot(
      '\x1b]8;;http://127.0.0.1/marked\x07marked\x1b]8;;\x07\r\nhttp://127.0.0.1/plain\r\n\x1b[38;2;16;18;22m\x1b[1m##\x1b[m\x1b[>3u',
    );
    for (const y of [0, 1]) {
      await mouse.move(...(await it.pointAt(3, y)));
      await it.with(() => frame().then(frame));
      await mouse.click(...(await it.pointAt(2, y)));
    }
    await it.with(({ painter }) => painter.focus());
    await keyboard.press('Escape');
    const isLifted = Math.max(...(await it.redsOf(0, 2))) > 100;
    await it.output(`\r\n${DISPUTED}`);
    const { links, found, cursor, input, isRead } = await it.with(async ({ painter, heard, host }) => {
      painter.find('plain', {});
      return { ...heard, ...painter.geometry, isRead: host.querySelector('[aria-live]') !== null };
    });
    await it.snapshot(Buffer.from(attachBetween(GRID, sixel(128, 24), '').snapshot));
    const { rows } = await it.screen();
    const hasPlaceholder = rows.join('\n').trimEnd() === `[image 128x24]░░\n${'░'.repeat(16)}`;
    expect(hasPlaceholder || rows[0] === '[image 128x24]').toBe(true);
    expect({
      images: !hasPlaceholder,
      find: found.includes(1),
      hyperlinks: links.includes('http://127.0.0.1/marked'),
      urls: links.includes('http://127.0.0.1/plain'),
      keyReleases: input.includes(':3u'),
      minimumContrast: isLifted,
      screenReader: isRead,
      sameWidths: cursor.x === attachBetween(GRID, DISPUTED, '').cursor.x,
    }).toEqual(PAINTERS[name].capabilities);
  });

  test('disposed of, also in mid-draw, it leaves nothing behind', async ({ alone: it }) => {
    const cdp = await it.page.context().newCDPSession(it.page);
    const cycle = () =>
      it.page.evaluate(async (kind) => {
        const { painter, host } = await mount(kind);
        const bytes = new TextEncoder().encode('words\r\n'.repeat(100));
        await painter.snapshot({ cols: 40, rows: 8 }, 100, bytes).then(frame);
        void painter.snapshot({ cols: 20, rows: 4 }, 100, bytes);
        void painter.output(bytes);
        painter.dispose();
        await frame().then(frame);
        host.remove();
        globalThis.last = new WeakRef(painter);
        return host.childElementCount;
      }, name);
    async function census() {
      await cdp.send('HeapProfiler.collectGarbage');
      const { nodes, jsEventListeners } = await cdp.send('Memory.getDOMCounters');
      return {
        nodes,
        jsEventListeners,
        ...(await it.page.evaluate(() => ({
          sheets: document.adoptedStyleSheets.length,
          isHeld: globalThis.last.deref() !== undefined,
        }))),
      };
    }
    await cycle();
    const before = await eventually(async () => {
      const counted = await census();
      expect(counted.isHeld).toBe(false);
      return counted;
    });
    for (let round = 0; round < 3; round++) expect(await cycle()).toBe(0);
    await eventually(async () => {
      for (const [what, count] of Object.entries(await census()))
        expect(Number(count), what).toBeLessThanOrEqual(Number(before[what]));
    });
  });
});
