// An element's connection to one terminal. It owns the view, and dispatches the terminal's changes as events.

import {
  BerthError,
  type Client,
  connect,
  type Exit,
  type TerminalInfo,
  type UploadProgress,
} from '../../client/browser/index.ts';
import { describeActor } from '../../protocol/actors.ts';
import { describeExit } from '../../protocol/attention.ts';
import { activeActorOf } from '../view/active-actor.ts';
import { copyForProgram } from '../view/clipboard.ts';
import { acceptFiles } from '../view/file-transfer.ts';
import { openUrl, safeUrl } from '../view/links.ts';
import type { SizingMode } from '../view/scroll-box.ts';
import { TerminalView, type ViewSettings, type ViewState } from '../view/terminal-view.ts';
import { emit } from './events.ts';
import type { Notice } from './notice.ts';

/** A title changes with output, and without an event. */
const THROTTLE_MS = 400;
const WATCHING = 'You are only watching, so nothing was attached.';

export interface SessionOptions {
  url: string | undefined;
  token: string;
  terminal: string;
  watch: boolean;
}

export interface SessionHost {
  element: HTMLElement & { token: string | undefined };
  box: HTMLElement;
  /** A status stays until it is replaced, and a toast disappears by itself. */
  setStatus(notice: Notice | undefined): void;
  showToast(notice: Notice | undefined): void;
  exited(launch: string, exit: Exit): void;
  /** The terminal's workspace has switched host. */
  moved(to: string): void;
}

export class TerminalSession {
  info: TerminalInfo | undefined;
  token: string;
  readonly client: Client;
  readonly view: TerminalView;
  private readonly id: string;
  private readonly sizing: SizingMode;
  private readonly ending = new AbortController();
  private following: AbortController | undefined;
  /** Why the daemon refused the token. */
  private tokenError: BerthError | undefined;
  private connection: ViewState['connection'] | undefined;
  private refreshing: Promise<void> | undefined;
  private isStale = false;

  constructor(
    { url, token, terminal, watch }: SessionOptions,
    settings: ViewSettings,
    private readonly host: SessionHost,
  ) {
    this.id = terminal;
    this.sizing = watch ? 'pan' : 'fill';
    this.token = token;
    this.client = connect({ url, token: () => this.token, allProfiles: true });
    this.view = new TerminalView(host.box, this.sizing, {
      ...{ client: this.client, terminal, watch, settings },
      listener: {
        changed: (state) => this.changed(state),
        drawn: () => this.refresh(),
        notice: (text) => host.showToast({ text }),
        copy: (copied) =>
          copyForProgram(copied, (text, run) =>
            host.showToast({ text, actions: [{ label: 'Copy', run, isGuarded: true }] }),
          ),
        refused: (error) => this.refused(error),
        unauthorized: (error) => this.tokenRefused(error),
        link(given, hasModifier) {
          const url = safeUrl(given);
          if (url && hasModifier) openUrl(url);
          else if (url) host.showToast({ text: url, actions: [{ label: 'Open link', run: () => openUrl(url) }] });
        },
      },
    });
    const notice = (text: string): void => host.showToast({ text });
    acceptFiles(
      host.box,
      { files: (files) => (watch ? notice(WATCHING) : void this.attach(files)), notice },
      this.ending.signal,
    );
  }

  /** Starts dispatching events. The element calls this after storing the session, so that listeners can read `info`. */
  begin(first: TerminalInfo): void {
    this.setInfo(first);
    this.followEvents();
  }

  /** Switches to another token of the same person. The screen, the focus and unsent keys are kept. */
  renew(token: string, info: TerminalInfo): void {
    this.token = token;
    this.tokenError = undefined;
    this.view.reconnect();
    this.begin(info);
  }

  end(): void {
    this.ending.abort();
    this.following?.abort();
    this.view.dispose();
  }

  /** Dispatches each event once at the start, and again when its value changes. */
  setInfo(info: TerminalInfo): void {
    if (this.ending.signal.aborted || info.epoch < (this.info?.epoch ?? 0)) return;
    const { info: before, view } = this;
    const { element } = this.host;
    const isNew = (key: keyof TerminalInfo): boolean => JSON.stringify(info[key]) !== JSON.stringify(before?.[key]);
    this.info = info;
    view.markAgentControl(activeActorOf(info)?.kind === 'agent');
    if (info.state === 'running' && info.epoch > (view.state.epoch ?? before?.epoch ?? info.epoch)) view.reattach();
    this.updateStatus();
    if (isNew('status')) emit(element, 'berth-status', info.status);
    if (isNew('title')) emit(element, 'berth-title', info.title);
    if (isNew('controller')) emit(element, 'berth-control', info.controller);
    if (info.exit) this.host.exited(`${info.id} ${info.epoch}`, info.exit);
    // Follows only a move that happens while the terminal is shown. A token for a single terminal cannot follow it.
    if (before && info.movedTo && isNew('movedTo'))
      this.client.get(info.movedTo).then(
        (next) => this.ending.signal.aborted || this.host.moved(next.id),
        () => {},
      );
  }

  private followEvents(): void {
    this.following?.abort();
    const following = new AbortController();
    this.following = following;
    void (async () => {
      for await (const { terminal } of this.client.events(following)) if (terminal === this.id) this.refresh();
    })().catch(() => {
      // The view reports the error. The event stream restarts when the view reconnects.
      if (this.following === following) this.following = undefined;
    });
  }

  private refresh(): void {
    this.isStale = true;
    this.refreshing ??= (async () => {
      for (
        ;
        this.isStale && !this.ending.signal.aborted;
        await new Promise((resolve) => setTimeout(resolve, THROTTLE_MS))
      ) {
        this.isStale = false;
        // The view reports a terminal that is gone or unreachable.
        await this.client.get(this.id).then(
          (info) => this.setInfo(info),
          () => {},
        );
      }
      this.refreshing = undefined;
    })();
  }

  private tokenRefused(error: BerthError): void {
    // The host page may already have set a new token.
    if (this.ending.signal.aborted || this.host.element.token !== this.token) return;
    this.tokenError = error;
    this.changed(this.view.state);
    emit(this.host.element, 'berth-error', error);
  }

  private changed({ closed, ...state }: ViewState): void {
    const connection = this.tokenError ? 'closed' : state.connection;
    // The first change arrives during the view's constructor, before there is any `info`.
    if (connection === this.connection || !this.info) return;
    this.connection = connection;
    if (connection === 'connected' && !this.following) this.followEvents();
    this.updateStatus();
    this.refresh();
    emit(this.host.element, 'berth-connection', connection);
    if (closed?.reason === 'failed') emit(this.host.element, 'berth-error', closed.error);
  }

  private updateStatus(): void {
    const { connection, closed } = this.view.state;
    const ended =
      closed?.reason === 'exited'
        ? `The program ${describeExit(closed.exit)}.`
        : closed?.reason === 'failed' && closed.error.message;
    const text = this.tokenError?.message ?? (connection === 'reconnecting' ? 'Reconnecting…' : ended);
    this.host.setStatus(text ? { text, isBelow: Boolean(ended) } : undefined);
    // An ended terminal cannot be resized. Panning keeps its last rows in view above the notice.
    this.view.show(this.host.box, ended ? 'pan' : this.sizing);
  }

  private async attach(files: File[]): Promise<void> {
    const cancelling = new AbortController();
    const signal = AbortSignal.any([cancelling.signal, this.ending.signal]);
    const actions = [{ label: 'Cancel', run: () => cancelling.abort() }];
    const onProgress = ({ name, sent, total }: UploadProgress): void =>
      this.host.showToast({ text: `Uploading ${name}: ${Math.floor((100 * sent) / (total || 1))}%`, actions });
    this.view.painter.focus();
    try {
      const uploads = await this.client.upload(this.id, files, { signal, onProgress });
      this.host.showToast(undefined);
      this.view.showPrompt();
      await this.client.pasteUploads(this.id, uploads, { hold: true });
    } catch (error) {
      if (!signal.aborted) this.refused(BerthError.from(error));
    }
  }

  private refused(error: BerthError): void {
    const { id = '', controller } = this.info ?? {};
    if (error.code !== 'not_controller' || !controller) return this.host.showToast({ text: error.message });
    const take = async (): Promise<void> => this.setInfo(await this.client.take(id, { from: controller.name }));
    this.host.showToast({
      text: `That was not typed, since ${describeActor(controller)} has control.`,
      actions: [{ label: 'Take control', run: take, isGuarded: true }],
    });
  }
}
