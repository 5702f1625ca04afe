// The typed API. A request rides out a daemon restart wherever repeating it is safe.

import type * as access from '../protocol/access.ts';
import type {
  ExecRequest,
  Executed,
  JournalQuery,
  JournalRow,
  OutcomeRequest,
  QuoteRequest,
  Recording,
} from '../protocol/activity.ts';
import type { ConfigReport } from '../protocol/config.ts';
import type { Diagnosis } from '../protocol/diagnosis.ts';
import { BerthError, codeOf, messageOf } from '../protocol/errors.ts';
import type { Grid } from '../protocol/grid.ts';
import type * as hosts from '../protocol/hosts.ts';
import { DEFAULT_WAIT_MS } from '../protocol/limits.ts';
import type * as requests from '../protocol/requests.ts';
import type * as api from '../protocol/schemas.ts';
import { API_PREFIX } from '../protocol/version.ts';
import type * as web from '../protocol/web.ts';
import { Attachment, type AttachOptions } from './attachment.ts';
import { backOff, type Request, type Response, randomId, type Transport } from './transport.ts';

const part = encodeURIComponent;
const MAX_ATTEMPTS = 12;

export interface CallOptions {
  signal?: AbortSignal;
}

export interface ClientOptions extends access.ScopeQuery {
  /** Told of something the user should know, such as a mistake in the config. */
  onWarning?(warning: string): void;
}

interface Call extends CallOptions {
  method?: Request['method'];
  /** A function is asked again for each attempt. */
  body?: object | (() => object);
  /** It must not be sent again if it may have arrived. */
  once?: boolean;
}

async function readJson<T>({ status, body }: Response): Promise<T> {
  let text = '';
  for await (const piece of body) text += piece;
  const value = JSON.parse(text);
  if (status >= 400) throw new BerthError(value.error.code, value.error.message, value.error.approval);
  return value;
}

/** A request that is sent again gets only what is left of its time. */
function withTimeLeft<Request extends { timeoutMs?: number }>(request: Request): () => object {
  const { timeoutMs = DEFAULT_WAIT_MS } = request;
  const deadline = Date.now() + timeoutMs;
  return () => ({ ...request, timeoutMs: timeoutMs && Math.max(1, deadline - Date.now()) });
}

/** `terminal` is an id, a name or `host/name`. Every method rejects with a BerthError. */
export class Client {
  constructor(
    private readonly transport: Transport,
    private readonly options: ClientOptions = {},
  ) {}

  /** A client that stays in one profile, whichever becomes current. */
  inProfile(profile: string): Client {
    return new Client(this.transport, { ...this.options, profile, allProfiles: false });
  }

  open(request: api.OpenRequest = {}, options?: CallOptions): Promise<api.Opened> {
    return this.call('/terminals', { body: withTimeLeft({ requestId: randomId(), ...request }), ...options });
  }

  list({ workspaceOf }: api.ListRequest = {}): Promise<api.TerminalInfo[]> {
    return this.call(`/terminals${workspaceOf === undefined ? '' : `?workspaceOf=${encodeURIComponent(workspaceOf)}`}`);
  }

  get(terminal: string): Promise<api.TerminalInfo> {
    return this.on(terminal, '');
  }

  read(terminal: string, request: api.ReadRequest = {}): Promise<api.Reading> {
    return this.on(terminal, '/read', { body: request });
  }

  /** Waits while the terminal has more input pending than its limit. */
  write(terminal: string, request: api.WriteRequest, options?: CallOptions): Promise<api.Written> {
    return this.on(terminal, '/write', { body: withTimeLeft({ requestId: randomId(), ...request }), ...options });
  }

  keys(
    terminal: string,
    keys: string[],
    request: Omit<api.KeysRequest, 'keys'> = {},
    options?: CallOptions,
  ): Promise<api.Written> {
    return this.on(terminal, '/keys', { body: withTimeLeft({ requestId: randomId(), ...request, keys }), ...options });
  }

  async wait(terminal: string, request: api.WaitRequest, options?: CallOptions): Promise<api.Waited> {
    const body = withTimeLeft(request);
    if (request.text === undefined || request.since !== undefined)
      return this.on(terminal, '/wait', { body, ...options });
    // Text may come and scroll away before the daemon has this request, or between two daemons.
    const { id, sequence } = await this.get(terminal);
    return this.on(id, '/wait', { body: () => ({ from: sequence, ...body() }), ...options });
  }

  /** After a daemon restart it rejoins the command, and does not run it again. */
  exec(request: ExecRequest, options?: CallOptions): Promise<Executed> {
    return this.call('/exec', { body: withTimeLeft({ requestId: randomId(), ...request }), ...options });
  }

  /** Waits for the command that is running, or gives the last one, as `exec` would. */
  outcome(terminal: string, request: OutcomeRequest = {}, options?: CallOptions): Promise<Executed> {
    return this.on(terminal, '/outcome', { body: withTimeLeft(request), ...options });
  }

  /** Taking it from another person needs their name as `from`. */
  take(terminal: string, request: { from?: string } = {}): Promise<api.TerminalInfo> {
    return this.on(terminal, '/take', { body: request });
  }

  yield(terminal: string): Promise<api.TerminalInfo> {
    return this.on(terminal, '/yield', { body: {} });
  }

  approvals(): Promise<requests.Approval[]> {
    return this.call('/approvals');
  }

  /** With `timeoutMs`, it first waits that long for an answer. */
  approval(id: string, request?: { timeoutMs: number }, options?: CallOptions): Promise<requests.Approval> {
    return this.call(`/approvals/${part(id)}${request ? '/wait' : ''}`, {
      body: request && withTimeLeft(request),
      ...options,
    });
  }

  approve(id: string, request: requests.ApproveRequest = {}): Promise<requests.Approval> {
    return this.call(`/approvals/${part(id)}/approve`, { body: request, once: true });
  }

  deny(id: string, reason?: string): Promise<requests.Approval> {
    return this.call(`/approvals/${part(id)}/deny`, { body: { reason }, once: true });
  }

  withdraw(id: string): Promise<requests.Approval> {
    return this.call(`/approvals/${part(id)}/withdraw`, { body: {} });
  }

  grants(): Promise<requests.Grant[]> {
    return this.call('/grants');
  }

  revokeGrant(id: string): Promise<requests.Grant> {
    return this.call(`/grants/${part(id)}`, { method: 'DELETE', once: true });
  }

  requestInput(terminal: string, request: requests.AskInput): Promise<requests.InputRequest> {
    return this.on(terminal, '/request-input', { body: request });
  }

  inputRequests(): Promise<requests.InputRequest[]> {
    return this.call('/input-requests');
  }

  /** With `timeoutMs`, it first waits that long for an answer. */
  inputRequest(id: string, request?: { timeoutMs: number }, options?: CallOptions): Promise<requests.InputRequest> {
    return this.call(`/input-requests/${part(id)}${request ? '/wait' : ''}`, {
      body: request && withTimeLeft(request),
      ...options,
    });
  }

  respond(id: string, request: requests.RespondRequest): Promise<requests.InputRequest> {
    return this.call(`/input-requests/${part(id)}/respond`, { body: request, once: true });
  }

  reject(id: string): Promise<requests.InputRequest> {
    return this.call(`/input-requests/${part(id)}/reject`, { body: {}, once: true });
  }

  whoami(): Promise<access.Whoami> {
    return this.call('/whoami');
  }

  profiles(): Promise<access.Profile[]> {
    return this.call('/profiles');
  }

  profile(action: 'create' | 'use' | 'archive' | 'restore', name: string): Promise<access.Profile> {
    return this.call(`/profiles/${part(name)}/${action}`, { body: {} });
  }

  tokens(): Promise<access.Token[]> {
    return this.call('/tokens');
  }

  createToken(request: access.MintRequest): Promise<access.Minted> {
    return this.call('/tokens', { body: request, once: true });
  }

  revokeToken(idOrName: string): Promise<access.Token> {
    return this.call(`/tokens/${part(idOrName)}`, { method: 'DELETE', once: true });
  }

  /** Call with the token that this gives to act as the run. It counts as connected while it follows `events`. */
  startRun(request: access.RunRequest): Promise<access.Run> {
    return this.call('/runs', { body: request });
  }

  endRun(): Promise<access.Token> {
    return this.call('/runs/current', { method: 'DELETE', once: true });
  }

  startWeb(request: web.StartWebRequest = {}): Promise<web.Web> {
    return this.call('/web', { body: request });
  }

  stopWeb(): Promise<web.Web> {
    return this.call('/web', { method: 'DELETE' });
  }

  createLink(): Promise<web.Link> {
    return this.call('/links', { body: {} });
  }

  /** In a browser, the cookie that this gets goes with every later call. */
  signIn(code: string, device?: string): Promise<access.Token> {
    return this.call('/session', { body: { code, device } });
  }

  share(terminal: string, request: web.ShareRequest = {}): Promise<web.Shared> {
    return this.on(terminal, '/share', { body: request, once: true });
  }

  launcher(query: web.LauncherQuery = {}): Promise<web.Launcher> {
    const given = Object.entries(query).flatMap(([key, value]) => (value === undefined ? [] : `${key}=${part(value)}`));
    return this.call(`/launcher${given.length > 0 ? `?${given.join('&')}` : ''}`);
  }

  hosts(): Promise<hosts.HostInfo[]> {
    return this.call('/hosts');
  }

  addHost(request: hosts.AddHostRequest): Promise<hosts.HostInfo> {
    return this.call('/hosts', { body: request });
  }

  reconnectHost(name: string, request: Pick<api.Caller, 'callerEnv'> = {}): Promise<hosts.HostInfo> {
    return this.call(`/hosts/${part(name)}/reconnect`, { body: request });
  }

  removeHost(name: string): Promise<hosts.HostInfo> {
    return this.call(`/hosts/${part(name)}`, { method: 'DELETE', once: true });
  }

  broker(): Promise<hosts.BrokerInfo> {
    return this.call('/broker');
  }

  joinBroker(request: hosts.JoinRequest): Promise<hosts.BrokerInfo> {
    return this.call('/broker', { body: request });
  }

  leaveBroker(): Promise<hosts.BrokerInfo> {
    return this.call('/broker', { method: 'DELETE' });
  }

  trustGateway(request: hosts.TrustRequest): Promise<access.Token> {
    return this.call('/gateways', { body: request });
  }

  workspaces(): Promise<hosts.Placement[]> {
    return this.call('/workspaces');
  }

  /** It ends nothing. To end the old terminals, `kill` each `from` of what has moved. */
  switchHost(request: hosts.SwitchRequest): Promise<hosts.Switched> {
    return this.call('/workspaces/switch', { body: request });
  }

  /** Types it and Enter, or rejects with `dialog_open`. */
  message(terminal: string, text: string): Promise<api.Written> {
    return this.on(terminal, '/message', { body: { text, requestId: randomId() } });
  }

  diagnose(terminal: string, options?: CallOptions): Promise<Diagnosis> {
    return this.on(terminal, '/diagnose', { body: {}, ...options });
  }

  landmarks(terminal: string): Promise<{ lines: number[] }> {
    return this.on(terminal, '/landmarks', { body: {} });
  }

  pastEvents(terminal: string): Promise<api.BerthEvent[]> {
    return this.on(terminal, '/events', { body: {} });
  }

  journal(query: JournalQuery = {}): Promise<JournalRow[]> {
    return this.call('/journal', { body: query });
  }

  quote(terminal: string, request: QuoteRequest = {}): Promise<{ markdown: string }> {
    return this.on(terminal, '/quote', { body: request });
  }

  /** Lets a person type in an audit-blocked terminal. */
  override(terminal: string): Promise<api.TerminalInfo> {
    return this.on(terminal, '/override', { body: {} });
  }

  /** Brings a stopped harness back, unless that has just failed. */
  recover(terminal: string, caller: api.Caller = {}): Promise<api.TerminalInfo> {
    return this.on(terminal, '/recover', { body: caller });
  }

  record(terminal: string, on: boolean): Promise<Recording> {
    return this.on(terminal, '/record', { body: { on } });
  }

  recordings(): Promise<Recording[]> {
    return this.call('/recordings');
  }

  /** A recording's asciicast text, in parts. */
  async *cast(id: string): AsyncGenerator<string> {
    await this.status();
    const response = await this.transport.request({
      method: 'GET',
      path: this.pathOf(`/recordings/${part(id)}`),
    });
    if (!response) throw new BerthError('daemon_unreachable', 'The daemon has just stopped. Try again.');
    if (response.status >= 400) await readJson(response);
    yield* response.body;
  }

  resize(terminal: string, { cols, rows }: Grid): Promise<api.TerminalInfo> {
    return this.on(terminal, '/resize', { body: { cols, rows } });
  }

  signal(terminal: string, signal: string): Promise<{ signal: string }> {
    return this.on(terminal, '/signal', { body: { signal }, once: true });
  }

  rename(terminal: string, name: string): Promise<api.TerminalInfo> {
    return this.on(terminal, '/rename', { body: { name }, once: true });
  }

  restart(terminal: string, caller: api.RestartRequest = {}): Promise<api.TerminalInfo> {
    return this.on(terminal, '/restart', { body: caller, once: true });
  }

  kill(terminal: string, request: api.KillRequest = {}): Promise<api.Killed> {
    return this.on(terminal, '/kill', { body: request });
  }

  remove(terminal: string): Promise<api.TerminalInfo> {
    return this.on(terminal, '', { method: 'DELETE', once: true });
  }

  attach(terminal: string, options: AttachOptions): Attachment {
    return new Attachment(
      this.transport,
      (id, route) => this.pathOf(`/terminals/${part(id)}/${route}`),
      terminal,
      options,
    );
  }

  status(options?: CallOptions): Promise<api.DaemonStatus> {
    return this.call('/status', options);
  }

  config(): Promise<ConfigReport> {
    return this.call('/config');
  }

  doctor(options?: CallOptions): Promise<api.Check[]> {
    return this.call('/doctor', options);
  }

  stopDaemon(): Promise<api.DaemonStatus> {
    return this.call('/daemon/stop', { body: {} });
  }

  shutdown(request: { force?: boolean } = {}): Promise<api.ShutDown> {
    return this.call('/shutdown', { body: request });
  }

  /** From now, or from the stored events after the id `after`. It resumes after an outage, and ends only when aborted. */
  async *events({ after, signal }: CallOptions & { after?: number } = {}): AsyncGenerator<api.BerthEvent> {
    await this.call('/whoami', { signal });
    let lastId = after;
    for (let attempt = 0; !signal?.aborted; await backOff(attempt++)) {
      try {
        const path = this.pathOf(`/events${lastId === undefined ? '' : `?after=${lastId}`}`);
        const response = await this.transport.request({ method: 'GET', path, signal });
        if (response && response.status >= 400) await readJson(response);
        let rest = '';
        for await (const piece of response?.body ?? []) {
          const messages = (rest + piece).split('\n\n');
          rest = messages.pop() ?? '';
          attempt = 0;
          for (const message of messages) {
            const [, id, data] = /^id: (\d+)(?:\ndata: (.*))?$/s.exec(message) ?? [];
            if (id) lastId = Number(id);
            if (data) yield JSON.parse(data);
          }
        }
      } catch (error) {
        if (error instanceof BerthError) throw error;
      }
    }
  }

  private pathOf(route: string): string {
    const { profile, allProfiles } = this.options;
    const query = [
      profile === undefined ? '' : `profile=${part(profile)}`,
      allProfiles ? 'allProfiles=true' : '',
    ].filter(Boolean);
    return API_PREFIX + route + (query.length > 0 ? (route.includes('?') ? '&' : '?') + query.join('&') : '');
  }

  private async on<T>(terminal: string, action: string, call?: Call): Promise<T> {
    if (terminal === '')
      throw new BerthError('terminal_not_found', 'The name of the terminal is empty. See: berth list');
    return this.call(`/terminals/${part(terminal)}${action}`, call);
  }

  private async call<T>(route: string, { body, method = body ? 'POST' : 'GET', once, signal }: Call = {}): Promise<T> {
    let problem = 'it did not accept the connection';
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const json = body && JSON.stringify(typeof body === 'function' ? body() : body);
      const sentAt = Date.now();
      try {
        const response = await this.transport.request({ method, path: this.pathOf(route), body: json, signal });
        if (response?.warning) this.options.onWarning?.(response.warning);
        if (response) return await readJson(response);
        await this.transport.startDaemon();
      } catch (error) {
        // A gateway's broken link is as a broken connection.
        const isRepeatable = codeOf(error) === 'host_interrupted' && !once && attempt + 1 < MAX_ATTEMPTS;
        if (error instanceof BerthError && !isRepeatable) throw error;
        if (signal?.aborted) throw new BerthError('cancelled', 'The request was cancelled.');
        problem = messageOf(error);
        if (once) break;
        // A long wait may see any number of daemons come and go.
        if (Date.now() - sentAt > 1000) attempt = 0;
        await backOff(attempt);
      }
    }
    throw new BerthError(
      'daemon_unreachable',
      `The daemon gave no answer (${problem}), so this may or may not have been done. Check, and try again.`,
    );
  }
}
