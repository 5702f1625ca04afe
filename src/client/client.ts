// The typed API: a method for each route.

import type * as access from '../protocol/access.ts';
import type {
  ExecRequest,
  Executed,
  JournalQuery,
  JournalRow,
  OutcomeRequest,
  Printed,
  QuoteRequest,
  Recording,
} from '../protocol/activity.ts';
import type * as agents from '../protocol/agents.ts';
import type { ConfigReport } from '../protocol/config.ts';
import type { Diagnosis } from '../protocol/diagnosis.ts';
import type { Diff, DiffRequest } from '../protocol/diff.ts';
import { BerthError } from '../protocol/errors.ts';
import type { Grid } from '../protocol/grid.ts';
import type * as hosts from '../protocol/hosts.ts';
import type * as projects from '../protocol/projects.ts';
import type * as push from '../protocol/push.ts';
import type * as requests from '../protocol/requests.ts';
import type { Restored, RestoreRequest } from '../protocol/restore.ts';
import type * as api from '../protocol/schemas.ts';
import type { Located, SearchHit, SearchRequest, TextAnchor } from '../protocol/search.ts';
import type { Upload } from '../protocol/uploads.ts';
import type * as web from '../protocol/web.ts';
import type * as worktrees from '../protocol/worktrees.ts';
import { Attachment, type AttachOptions } from './attachment.ts';
import { type ExecOptions, ExecStreams } from './exec-streams.ts';
import { type NotificationListener, NotificationStream } from './notification-stream.ts';
import { type ProjectOptions, withProgress } from './project-progress.ts';
import { type CallOptions, type ClientOptions, Requester, type RequestOptions, withTimeLeft } from './requester.ts';
import { type RestoreOptions, restoreSeveral } from './several-restores.ts';
import { firstMet, type WaitedOn, waitOnSeveral } from './several-waits.ts';
import { randomId, type Transport } from './transport.ts';
import { type UploadOptions, type UploadSource, uploadFiles } from './uploads.ts';
import { type OpenOptions, untilPrepared } from './worktree-wait.ts';

const part = encodeURIComponent;
const PAGE_TERMINALS = 100;

function withQuery(route: string, query: Record<string, string | number | boolean | undefined>): string {
  const pairs = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${part(value)}`));
  return pairs.length > 0 ? `${route}?${pairs.join('&')}` : route;
}

/** `terminal` is an id, a name or `host/name`. Every method rejects with a BerthError. */
export class Client {
  private readonly requester: Requester;

  constructor(
    private readonly transport: Transport,
    private readonly options: ClientOptions = {},
  ) {
    this.requester = new Requester(transport, options);
  }

  /** A client that stays in one profile, whichever becomes current. */
  inProfile(profile: string): Client {
    return new Client(this.transport, { ...this.options, profile, allProfiles: false });
  }

  open(request: api.OpenRequest = {}, options?: OpenOptions): Promise<api.Opened> {
    return this.launch('/terminals', request, options);
  }

  list({ workspaceOf, repositoryOf, fresh }: api.ListRequest = {}): Promise<api.TerminalInfo[]> {
    return this.requester.call(withQuery('/terminals', { workspaceOf, repositoryOf, fresh }));
  }

  /** One page of the list. A terminal that exists from the first page to the last is on exactly one of them. */
  async listPage(request: api.ListPageRequest = {}): Promise<api.ListPage> {
    const { workspaceOf, repositoryOf, fresh, limit = PAGE_TERMINALS, cursor } = request;
    const terminals = await this.requester.call<api.ListPage['terminals']>(
      withQuery('/terminals', { workspaceOf, repositoryOf, fresh, limit, cursor }),
    );
    return { terminals, next: terminals[limit - 1]?.cursor };
  }

  get(terminal: string, { fresh }: api.GetRequest = {}): Promise<api.TerminalInfo> {
    return this.on(terminal, withQuery('', { fresh }));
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

  /** Copies files to the terminal's host, where they are kept for a day. It types nothing. If one fails, none is kept. */
  upload(terminal: string, files: readonly UploadSource[], options: UploadOptions = {}): Promise<Upload[]> {
    return uploadFiles((action, call) => this.on(terminal, action, call), files, options);
  }

  /** Pastes each path on its own, as a coding agent needs it to attach an image. It presses no Enter. */
  async pasteUploads(terminal: string, uploads: Upload[], request: Pick<api.WriteRequest, 'hold'> = {}): Promise<void> {
    for (const { text } of uploads) await this.write(terminal, { ...request, text: `${text} `, paste: true });
  }

  async wait(terminal: string, request: api.WaitRequest, options?: CallOptions): Promise<api.Waited> {
    const body = withTimeLeft(request);
    if (request.text === undefined || request.since !== undefined)
      return this.on(terminal, '/wait', { body, ...options });
    // Text may come and scroll away before the daemon has this request, or between two daemons.
    const { id, sequence } = await this.get(terminal);
    return this.on(id, '/wait', { body: () => ({ from: sequence, ...body() }), ...options });
  }

  /** Returns the first of the terminals that meets the condition. */
  waitForAny(terminals: string[], request: api.WaitRequest, options: CallOptions = {}): Promise<WaitedOn> {
    return waitOnSeveral(this, terminals, request, options, firstMet);
  }

  /** Returns once each of the terminals has met the condition. */
  waitForAll(terminals: string[], request: api.WaitRequest, options: CallOptions = {}): Promise<WaitedOn[]> {
    return waitOnSeveral(this, terminals, request, options, (waits) => Promise.all(waits));
  }

  /** After a daemon restart it rejoins the command, and does not run it again. */
  exec(request: ExecRequest, options: ExecOptions = {}): Promise<Executed> {
    if (options.onOutput || options.stdin) return new ExecStreams(this, this.requester, request, options).run();
    return this.requester.call('/exec', { body: withTimeLeft({ requestId: randomId(), ...request }), ...options });
  }

  /** Waits for the command that is running, or returns the last one, as `exec` would. */
  outcome(terminal: string, request: OutcomeRequest = {}, options?: CallOptions): Promise<Executed> {
    return this.on(terminal, '/outcome', { body: withTimeLeft(request), ...options });
  }

  /** The kinds of coding agent that the daemon knows, the user's own included. */
  agentKinds(): Promise<agents.AgentKind[]> {
    return this.requester.call('/agents');
  }

  /** Returns once the agent is ready, has taken its prompt or is blocked, or as it is when the time is up. */
  startAgent(request: agents.StartAgentRequest, options?: OpenOptions): Promise<api.Opened> {
    return this.launch('/agents', request, options);
  }

  /** Prompts a coding agent, and waits until it stops working. After a daemon restart it does not prompt it again. */
  askAgent(terminal: string, request: agents.AskRequest, options?: CallOptions): Promise<agents.AgentAnswer> {
    return this.on(terminal, '/ask', { body: withTimeLeft({ requestId: randomId(), ...request }), ...options });
  }

  /** Waits until a coding agent stops working, and returns what `askAgent` would. */
  agentAnswer(
    terminal: string,
    request: agents.AwaitAgentRequest = {},
    options?: CallOptions,
  ): Promise<agents.AgentAnswer> {
    return this.on(terminal, '/answer', { body: withTimeLeft(request), ...options });
  }

  transcript(terminal: string, request: agents.TranscriptRequest = {}): Promise<agents.Transcript> {
    return this.on(terminal, '/transcript', { body: request });
  }

  /** The daemon types the prompt once the coding agent is ready for it. Returns the queue. */
  queuePrompt(terminal: string, request: agents.QueuePromptRequest): Promise<{ prompts: agents.QueuedPrompt[] }> {
    return this.on(terminal, '/prompts', { body: { requestId: randomId(), ...request } });
  }

  queuedPrompts(terminal: string): Promise<{ prompts: agents.QueuedPrompt[] }> {
    return this.on(terminal, '/prompts');
  }

  /** Takes back a prompt that waits or has failed. `prompt` is its `requestId`. */
  withdrawPrompt(terminal: string, prompt: string): Promise<{ prompts: agents.QueuedPrompt[] }> {
    return this.on(terminal, '/prompts/withdraw', { body: { prompt } });
  }

  /** Stops a coding agent's turn, and leaves the agent running. */
  interruptAgent(terminal: string): Promise<{ interrupted: boolean }> {
    return this.on(terminal, '/interrupt', { body: {}, once: true });
  }

  /** Checks the berth.toml of the project that `cwd` is in, and lists its terminals. */
  project(query: projects.ProjectQuery = {}): Promise<projects.ProjectInfo> {
    return this.requester.call('/projects/describe', { body: query });
  }

  /** Starts what a berth.toml lists and is missing. It rejects with `project_unconfirmed` if the file is new or has changed. */
  up(request: projects.UpRequest = {}, options: ProjectOptions = {}): Promise<projects.ProjectResult> {
    return this.onProject('/projects/up', request, options);
  }

  down(request: projects.DownRequest = {}, options: ProjectOptions = {}): Promise<projects.ProjectResult> {
    return this.onProject('/projects/down', request, options);
  }

  /** Confirms the `file` of a `project_unconfirmed` error. Call it only once a person has seen that text. */
  confirmProject({
    host,
    path,
    digest,
    callerEnv,
  }: projects.ConfirmProjectRequest): Promise<projects.ConfirmedProject> {
    return this.requester.call('/projects/confirm', { body: { host, path, digest, callerEnv } });
  }

  /** The main checkout comes first. */
  worktrees(request: worktrees.ListWorktreesRequest = {}): Promise<worktrees.WorktreeInfo[]> {
    return this.requester.call('/worktrees/list', { body: request });
  }

  /** Ends its terminals and keeps its branch. Without `force`, it may reject with `uncommitted_work`. */
  removeWorktree(request: worktrees.RemoveWorktreeRequest, options?: CallOptions): Promise<worktrees.RemovedWorktree> {
    const body = withTimeLeft({ requestId: randomId(), ...request });
    return this.requester.call('/worktrees/remove', { body, ...options });
  }

  /** The changes in the checkout that the terminal is in, since its branch's base. */
  diff(terminal: string, request: DiffRequest = {}, options?: CallOptions): Promise<Diff> {
    return this.on(terminal, '/diff', { body: withTimeLeft({ requestId: randomId(), ...request }), ...options });
  }

  /** Taking control from another person needs their name as `from`. */
  take(terminal: string, request: { from?: string } = {}): Promise<api.TerminalInfo> {
    return this.on(terminal, '/take', { body: request });
  }

  yield(terminal: string): Promise<api.TerminalInfo> {
    return this.on(terminal, '/yield', { body: {} });
  }

  approvals({ state }: requests.ApprovalsQuery = {}): Promise<requests.Approval[]> {
    return this.requester.call(withQuery('/approvals', { state }));
  }

  /** With `timeoutMs`, first waits up to that long for an answer. */
  approval(id: string, request?: { timeoutMs: number }, options?: CallOptions): Promise<requests.Approval> {
    return this.requester.call(`/approvals/${part(id)}${request ? '/wait' : ''}`, {
      body: request && withTimeLeft(request),
      ...options,
    });
  }

  approve(id: string, request: requests.ApproveRequest = {}): Promise<requests.Approval> {
    return this.requester.call(`/approvals/${part(id)}/approve`, { body: request, once: true });
  }

  deny(id: string, reason?: string): Promise<requests.Approval> {
    return this.requester.call(`/approvals/${part(id)}/deny`, { body: { reason }, once: true });
  }

  /** Returns what `approve` with `always`, or with this prefix, would grant. */
  previewGrant(id: string, prefix?: string): Promise<requests.Previewed> {
    return this.requester.call(`/approvals/${part(id)}/preview`, { body: { prefix } });
  }

  /** Takes an approval back before its command starts. */
  cancelApproval(id: string): Promise<requests.Approval> {
    return this.requester.call(`/approvals/${part(id)}/cancel`, { body: {}, once: true });
  }

  withdraw(id: string): Promise<requests.Approval> {
    return this.requester.call(`/approvals/${part(id)}/withdraw`, { body: {} });
  }

  grants(): Promise<requests.Grant[]> {
    return this.requester.call('/grants');
  }

  revokeGrant(id: string): Promise<requests.Grant> {
    return this.requester.call(`/grants/${part(id)}`, { method: 'DELETE', once: true });
  }

  requestInput(terminal: string, request: requests.AskInput): Promise<requests.InputRequest> {
    return this.on(terminal, '/request-input', { body: request });
  }

  inputRequests(): Promise<requests.InputRequest[]> {
    return this.requester.call('/input-requests');
  }

  /** With `timeoutMs`, first waits up to that long for an answer. */
  inputRequest(id: string, request?: { timeoutMs: number }, options?: CallOptions): Promise<requests.InputRequest> {
    return this.requester.call(`/input-requests/${part(id)}${request ? '/wait' : ''}`, {
      body: request && withTimeLeft(request),
      ...options,
    });
  }

  respond(id: string, request: requests.RespondRequest): Promise<requests.InputRequest> {
    return this.requester.call(`/input-requests/${part(id)}/respond`, { body: request, once: true });
  }

  reject(id: string): Promise<requests.InputRequest> {
    return this.requester.call(`/input-requests/${part(id)}/reject`, { body: {}, once: true });
  }

  whoami(): Promise<access.Whoami> {
    return this.requester.call('/whoami');
  }

  profiles(): Promise<access.Profile[]> {
    return this.requester.call('/profiles');
  }

  profile(action: 'create' | 'use' | 'archive' | 'restore', name: string): Promise<access.Profile> {
    return this.requester.call(`/profiles/${part(name)}/${action}`, { body: {} });
  }

  tokens(): Promise<access.Token[]> {
    return this.requester.call('/tokens');
  }

  createToken(request: access.MintRequest): Promise<access.Minted> {
    return this.requester.call('/tokens', { body: request, once: true });
  }

  revokeToken(idOrName: string): Promise<access.Token> {
    return this.requester.call(`/tokens/${part(idOrName)}`, { method: 'DELETE', once: true });
  }

  /** Use the returned token to act as the run. The run counts as connected while it follows `events`. */
  startRun(request: access.RunRequest): Promise<access.Run> {
    return this.requester.call('/runs', { body: request });
  }

  endRun(): Promise<access.Token> {
    return this.requester.call('/runs/current', { method: 'DELETE', once: true });
  }

  startWeb(request: web.StartWebRequest = {}): Promise<web.Web> {
    return this.requester.call('/web', { body: request });
  }

  stopWeb(): Promise<web.Web> {
    return this.requester.call('/web', { method: 'DELETE' });
  }

  createLink(): Promise<web.Link> {
    return this.requester.call('/links', { body: {} });
  }

  /** In a browser, this sets a cookie that goes with every later call. */
  signIn(code: string, device?: string): Promise<access.Token> {
    return this.requester.call('/session', { body: { code, device } });
  }

  share(terminal: string, request: web.ShareRequest = {}): Promise<web.Shared> {
    return this.on(terminal, '/share', { body: request, once: true });
  }

  launcher(query: web.LauncherQuery = {}): Promise<web.Launcher> {
    const given = Object.entries(query).flatMap(([key, value]) => (value === undefined ? [] : `${key}=${part(value)}`));
    return this.requester.call(`/launcher${given.length > 0 ? `?${given.join('&')}` : ''}`);
  }

  /** Whether this browser's `localhost` is the daemon's machine. */
  locality(): Promise<web.Locality> {
    return this.requester.call('/locality');
  }

  pushState(): Promise<push.PushState> {
    return this.requester.call('/push');
  }

  subscribeToPush(subscription: push.Subscription): Promise<push.PushState> {
    return this.requester.call('/push', { body: subscription });
  }

  unsubscribeFromPush(): Promise<push.PushState> {
    return this.requester.call('/push', { method: 'DELETE' });
  }

  testPush(): Promise<push.PushTest> {
    return this.requester.call('/push/test', { body: {}, once: true });
  }

  hosts(): Promise<hosts.HostInfo[]> {
    return this.requester.call('/hosts');
  }

  addHost(request: hosts.AddHostRequest): Promise<hosts.HostInfo> {
    return this.requester.call('/hosts', { body: request });
  }

  reconnectHost(name: string, request: Pick<api.Caller, 'callerEnv'> = {}): Promise<hosts.HostInfo> {
    return this.requester.call(`/hosts/${part(name)}/reconnect`, { body: request });
  }

  removeHost(name: string): Promise<hosts.HostInfo> {
    return this.requester.call(`/hosts/${part(name)}`, { method: 'DELETE', once: true });
  }

  /** Says which key a broker's host has, or brings back one that was removed. */
  acceptHost(name: string, request: hosts.AcceptHostRequest = {}): Promise<hosts.AcceptedHost> {
    return this.requester.call(`/hosts/${part(name)}/accept`, { body: request, once: !request.key });
  }

  broker(): Promise<hosts.BrokerInfo> {
    return this.requester.call('/broker');
  }

  joinBroker(request: hosts.JoinRequest): Promise<hosts.BrokerInfo> {
    return this.requester.call('/broker', { body: request });
  }

  leaveBroker(): Promise<hosts.BrokerInfo> {
    return this.requester.call('/broker', { method: 'DELETE' });
  }

  trustGateway(request: hosts.TrustRequest): Promise<access.Token> {
    return this.requester.call('/gateways', { body: request });
  }

  workspaces(): Promise<hosts.Placement[]> {
    return this.requester.call('/workspaces');
  }

  /** This ends no terminal. To end the old ones, `kill` the `from` of each entry in `moved`. */
  switchHost(request: hosts.SwitchRequest): Promise<hosts.Switched> {
    return this.requester.call('/workspaces/switch', { body: request });
  }

  /** Types the text and presses Enter, or rejects with `dialog_open`. */
  message(terminal: string, text: string): Promise<api.Written> {
    return this.on(terminal, '/message', { body: { text, requestId: randomId() } });
  }

  diagnose(terminal: string, options?: CallOptions): Promise<Diagnosis> {
    return this.on(terminal, '/diagnose', { body: {}, ...options });
  }

  /** Finds text in the screens and histories of all terminals in scope. */
  search(request: SearchRequest, options?: CallOptions): Promise<SearchHit[]> {
    return this.requester.call('/search', { body: request, ...options });
  }

  /** Says where the line of a hit is now. */
  locate(terminal: string, anchor: TextAnchor): Promise<Located> {
    return this.on(terminal, '/locate', { body: anchor });
  }

  landmarks(terminal: string): Promise<{ lines: number[] }> {
    return this.on(terminal, '/landmarks', { body: {} });
  }

  pastEvents(terminal: string): Promise<api.BerthEvent[]> {
    return this.on(terminal, '/events', { body: {} });
  }

  journal(query: JournalQuery = {}): Promise<JournalRow[]> {
    return this.requester.call('/journal', { body: query });
  }

  /** What a journal row's command printed. It fails with `output_lost` once that is no longer held. */
  printed(terminal: string, row: number): Promise<Printed> {
    return this.on(terminal, '/printed', { body: { row } });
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

  recordings(terminal?: string): Promise<Recording[]> {
    return this.requester.call(withQuery('/recordings', { terminal }));
  }

  /** A recording's asciicast text, in parts. */
  async *cast(id: string): AsyncGenerator<string> {
    await this.status();
    yield* this.requester.download(`/recordings/${part(id)}`);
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

  /** Brings back a terminal whose `restorable` is true. What goes wrong with it is in the answer's `error`. */
  restore(terminal: string, request: RestoreRequest = {}): Promise<Restored> {
    return this.on(terminal, '/restore', { body: request });
  }

  /** Restores these terminals of a `list`, a few at a time. With `dryRun`, it returns the plan. */
  restoreAll(
    terminals: api.TerminalInfo[],
    request: RestoreRequest = {},
    options: RestoreOptions = {},
  ): Promise<Restored[]> {
    return restoreSeveral(this, terminals, request, options);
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
      (id, route) => this.requester.pathOf(`/terminals/${part(id)}/${route}`),
      terminal,
      options,
    );
  }

  status(options?: CallOptions): Promise<api.DaemonStatus> {
    return this.requester.call('/status', options);
  }

  config(): Promise<ConfigReport> {
    return this.requester.call('/config');
  }

  doctor(options?: CallOptions): Promise<api.Check[]> {
    return this.requester.call('/doctor', options);
  }

  stopDaemon(): Promise<api.DaemonStatus> {
    return this.requester.call('/daemon/stop', { body: {} });
  }

  shutdown(request: { force?: boolean } = {}): Promise<api.ShutDown> {
    return this.requester.call('/shutdown', { body: request });
  }

  /** Yields events from now on, or those after the id `after`. It resumes after an outage, and ends only when aborted. */
  async *events({ after, signal }: CallOptions & { after?: number } = {}): AsyncGenerator<api.BerthEvent> {
    await this.requester.call('/whoami', { signal });
    yield* this.requester.events(after, signal);
  }

  /** Follows what needs a person, as `berth attach` does. It resumes after an outage. */
  notifications(listener: NotificationListener): NotificationStream {
    return new NotificationStream(this.transport, this.requester.pathOf('/notifications'), listener);
  }

  private onProject(
    route: string,
    { requestId = randomId(), ...request }: projects.DownRequest,
    options: ProjectOptions,
  ): Promise<projects.ProjectResult> {
    const sent = { body: { ...request, requestId }, signal: options.signal };
    return withProgress(this, requestId, options, () => this.requester.call(route, sent));
  }

  private launch(route: string, request: api.OpenRequest, options: OpenOptions = {}): Promise<api.Opened> {
    const identified = { requestId: randomId(), ...request };
    return untilPrepared(this, options, (fields) =>
      this.requester.call(route, { body: withTimeLeft({ ...identified, ...fields }), signal: options.signal }),
    );
  }

  private async on<T>(terminal: string, action: string, call?: RequestOptions): Promise<T> {
    if (terminal === '')
      throw new BerthError('terminal_not_found', 'The name of the terminal is empty. See: berth list');
    return this.requester.call(`/terminals/${part(terminal)}${action}`, call);
  }
}
