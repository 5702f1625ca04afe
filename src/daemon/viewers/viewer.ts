// One attached window: who it is, what it offers, and its two halves, flow control and painting.

import type { Grid } from '../../protocol/grid.ts';
import type { FromViewer, Hello, Sizing, Theme } from '../../protocol/stream-schemas.ts';
import type { KnownActor, Principal } from '../base/principal.ts';
import type { Terminal } from '../terminals/terminal.ts';
import type { ViewerConnection } from './flow-control.ts';
import { FlowControl } from './flow-control.ts';
import { ViewerPainter } from './viewer-painter.ts';

const PROBE_MS = 5000;

export class Viewer {
  theme: Theme;
  /** Its window shows the terminal and has the focus, as far as it can tell. */
  isLooking = false;
  readonly actor: KnownActor;
  /** It came by a share link. */
  readonly isGuest: boolean;
  sizing: Omit<Sizing, 'window'>;
  readonly flow: FlowControl;
  readonly painter: ViewerPainter;
  private readonly probes = new Map<number, (report: FromViewer['report']) => void>();
  private lastProbe = 0;

  /** `inside` is the terminal that the viewer itself runs in, if any. */
  constructor(
    terminal: Terminal,
    { actor, scope }: Pick<Principal, 'actor' | 'scope'>,
    readonly hello: Hello,
    connection: ViewerConnection,
    readonly inside: Terminal | undefined,
  ) {
    this.sizing = hello;
    this.actor = actor;
    this.isGuest = scope.only !== undefined;
    this.theme = hello.theme ?? {};
    this.flow = new FlowControl(connection, hello);
    this.painter = new ViewerPainter(terminal, this.flow, hello, () => this.theme);
  }

  /** The name under which the keeper numbers its input. */
  get writer(): string {
    return `viewer ${this.hello.writer}`;
  }

  get offeredWindow(): Grid | undefined {
    return this.sizing.maySize && !this.hello.watch ? this.painter.window : undefined;
  }

  /** Asks the viewer what it shows. Returns undefined if it does not answer in time. */
  probe(): Promise<FromViewer['report'] | undefined> {
    const id = ++this.lastProbe;
    this.flow.send('probe', { id });
    return new Promise<FromViewer['report'] | undefined>((resolve) => {
      this.probes.set(id, resolve);
      setTimeout(resolve, PROBE_MS, undefined);
    }).finally(() => this.probes.delete(id));
  }

  reported(report: FromViewer['report']): void {
    this.probes.get(report.id)?.(report);
  }
}
