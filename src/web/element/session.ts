// One terminal shown in an element, from connecting until the element shows another: its view, and its news as events.

import type { BerthError, Client, Exit, TerminalInfo } from '../../client/browser/index.ts';
import { describeExit } from '../../protocol/attention.ts';
import { describeActor } from '../../protocol/text.ts';
import { copyText } from '../view/clipboard.ts';
import { openUrl, safeUrl } from '../view/links.ts';
import { TerminalView, type ViewSettings, type ViewState } from '../view/terminal-view.ts';
import { emit } from './parts.ts';

/** A title changes with output, and without an event. */
const LOOK_EVERY_MS = 400;

export interface Notice {
  text: string;
  action?: [label: string, run: () => unknown];
}

export interface Stage {
  element: HTMLElement;
  box: HTMLElement;
  /** What stays for as long as it is so, and what passes. */
  standing(notice: Notice | undefined): void;
  passing(notice: Notice): void;
  exited(launch: string, exit: Exit): void;
  /** Its workspace has switched host. */
  moved(to: string): void;
}

export class Session {
  info: TerminalInfo | undefined;
  readonly view: TerminalView;
  private readonly ending = new AbortController();
  private connection: ViewState['connection'] | undefined;
  private looking: Promise<void> | undefined;
  private isStale = false;

  constructor(
    readonly client: Client,
    private readonly id: string,
    watch: boolean,
    settings: ViewSettings,
    private readonly stage: Stage,
  ) {
    this.view = new TerminalView(stage.box, watch ? 'pan' : 'fill', {
      ...{ client, terminal: id, watch, settings },
      listener: {
        changed: (state) => this.changed(state),
        drawn: () => this.look(),
        notice: (text) => stage.passing({ text }),
        copy: (text) => copyText(text).catch(() => {}),
        refused: (error) => this.refused(error),
        link(given, isDeliberate) {
          const url = safeUrl(given);
          if (url && isDeliberate) openUrl(url);
          else if (url) stage.passing({ text: url, action: ['Open link', () => openUrl(url)] });
        },
      },
    });
  }

  /** Events start here, once the element has this to answer its listeners from. */
  begin(first: TerminalInfo): void {
    this.learn(first);
    // The view reports whatever ends this.
    this.follow(this.id).catch(() => {});
  }

  end(): void {
    this.ending.abort();
    this.view.dispose();
  }

  /** Each fact is told once at the start, and then when it changes. */
  learn(info: TerminalInfo): void {
    if (this.ending.signal.aborted || info.epoch < (this.info?.epoch ?? 0)) return;
    const { info: before, view } = this;
    const { element } = this.stage;
    const isNew = (key: keyof TerminalInfo): boolean => JSON.stringify(info[key]) !== JSON.stringify(before?.[key]);
    this.info = info;
    view.markAgentControl(info.controller?.kind === 'agent');
    if (info.state === 'running' && info.epoch > (view.state.epoch ?? before?.epoch ?? info.epoch)) view.revive();
    this.describe();
    if (isNew('status')) emit(element, 'berth-status', info.status);
    if (isNew('title')) emit(element, 'berth-title', info.title);
    if (isNew('controller')) emit(element, 'berth-control', info.controller);
    if (info.exit) this.stage.exited(`${info.id} ${info.epoch}`, info.exit);
  }

  private async follow(id: string): Promise<void> {
    for await (const { type, terminal, data } of this.client.events({ signal: this.ending.signal })) {
      if (terminal !== id) continue;
      // A token for one terminal does not reach its successor.
      if (type === 'terminal.moved')
        await this.client.get(`${data.to}`).then(
          (next) => this.stage.moved(next.id),
          () => {},
        );
      this.look();
    }
  }

  private look(): void {
    this.isStale = true;
    this.looking ??= (async () => {
      for (
        ;
        this.isStale && !this.ending.signal.aborted;
        await new Promise((resolve) => setTimeout(resolve, LOOK_EVERY_MS))
      ) {
        this.isStale = false;
        // If it is gone or out of reach, the view says so.
        await this.client.get(this.id).then(
          (info) => this.learn(info),
          () => {},
        );
      }
      this.looking = undefined;
    })();
  }

  private changed({ connection, closed }: ViewState): void {
    // The first comes while the view is being made.
    if (connection === this.connection || !this.info) return;
    this.connection = connection;
    this.describe();
    this.look();
    emit(this.stage.element, 'berth-connection', connection);
    if (closed?.reason === 'failed') emit(this.stage.element, 'berth-error', closed.error);
  }

  private describe(): void {
    const { connection, closed } = this.view.state;
    const ended =
      closed?.reason === 'exited'
        ? `The program ${describeExit(closed.exit)}.`
        : closed?.reason === 'failed' && closed.error.message;
    const text = connection === 'reconnecting' ? 'Reconnecting…' : ended;
    this.stage.standing(text ? { text } : undefined);
  }

  private refused(error: BerthError): void {
    const { id = '', controller } = this.info ?? {};
    if (error.code !== 'not_controller' || !controller) return this.stage.passing({ text: error.message });
    const take = async (): Promise<void> => this.learn(await this.client.take(id, { from: controller.name }));
    this.stage.passing({
      text: `That was not typed, since ${describeActor(controller)} has control.`,
      action: ['Take control', take],
    });
  }
}
