// Wires the daemon together, layer by layer. It is the only file that knows all the parts.
// The daemon can be killed at any moment, so stopping is only a courtesy to clients and keepers.

import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Memory } from '../platform/memory.ts';
import { configSchema } from '../protocol/config.ts';
import type { Paths } from '../protocol/paths.ts';
import { VERSION } from '../protocol/version.ts';
import { Authenticator } from './access/authenticator.ts';
import { Presence } from './access/presence.ts';
import { Profiles } from './access/profiles.ts';
import { Tokens } from './access/tokens.ts';
import type { Turn } from './access/turns.ts';
import { Turns } from './access/turns.ts';
import { AgentCallers } from './agents/agent-callers.ts';
import { AgentJournal } from './agents/agent-journal.ts';
import { AgentSession } from './agents/agent-session.ts';
import { ConversationReports } from './agents/conversation-reports.ts';
import { DialogTracker } from './agents/dialog-tracker.ts';
import { OriginRequests } from './agents/origin-requests.ts';
import { Origins } from './agents/origins.ts';
import { PromptObserver } from './agents/prompt-observer.ts';
import { TranscriptFollower } from './agents/transcript-follower.ts';
import { accessRoutes } from './api/access.ts';
import { guardRoutes } from './api/admission.ts';
import { attributeCalls } from './api/agent-attribution.ts';
import { agentRoutes } from './api/agents.ts';
import { AttemptLimiter } from './api/attempt-limiter.ts';
import type { App } from './api/context.ts';
import { conversationRoutes } from './api/conversation.ts';
import { diffRoute } from './api/diff.ts';
import { eventRoutes } from './api/events.ts';
import { execRoutes } from './api/exec.ts';
import { hostRoutes } from './api/hosts.ts';
import { journalRoutes } from './api/journal.ts';
import { listRoute } from './api/list.ts';
import { notificationRoutes } from './api/notifications.ts';
import { documentRoutes } from './api/openapi.ts';
import { projectRoutes } from './api/projects.ts';
import { pushRoutes } from './api/push.ts';
import { recordingRoutes } from './api/recordings.ts';
import { relayRoutes } from './api/relay.ts';
import { requestRoutes } from './api/requests.ts';
import { searchRoutes } from './api/search.ts';
import { ApiServer } from './api/server.ts';
import { socketCheck } from './api/socket-check.ts';
import { streamRoutes } from './api/stream.ts';
import { systemRoutes } from './api/system.ts';
import { terminalRoutes } from './api/terminals.ts';
import { TokenListener } from './api/token-listener.ts';
import { uploadRoutes } from './api/uploads.ts';
import { webRoutes } from './api/web.ts';
import { worktreeRoutes } from './api/worktrees.ts';
import { Approvals } from './approvals/approvals.ts';
import { CommandGate } from './approvals/command-gate.ts';
import { Grants } from './approvals/grants.ts';
import { othersProcesses } from './approvals/others-processes.ts';
import { TerminationGate } from './approvals/termination-gate.ts';
import { milliseconds, SettingsFile } from './base/config/file.ts';
import { unknownHookEvents } from './base/config/hook-events.ts';
import { EventHooks } from './base/event-hooks.ts';
import { EventLog } from './base/event-log.ts';
import { Limits } from './base/limits.ts';
import { openLog, trimLog } from './base/log.ts';
import { periodicTasks } from './base/periodic-tasks.ts';
import type { TokenRef } from './base/principal.ts';
import { Scheduler } from './base/scheduler.ts';
import { Database } from './base/storage/database.ts';
import { DocumentStore } from './base/storage/document-store.ts';
import type { DocumentTable } from './base/storage/tables.ts';
import type { ObserverStates } from './checkpoint-schema.ts';
import { readSummary } from './checkpoint-schema.ts';
import { CommandObserver } from './commands/command-observer.ts';
import { Journal } from './commands/journal.ts';
import { JournalStore } from './commands/journal-store.ts';
import { removeNonceFiles } from './commands/shell-integration.ts';
import { turnListener } from './commands/turn-listener.ts';
import { TypeAheadGuard } from './commands/type-ahead.ts';
import { typingNoteListener } from './commands/typing-notes.ts';
import { Git } from './git/git.ts';
import { SummaryCache } from './git/summary-cache.ts';
import { Broker } from './hosts/broker.ts';
import { Fleet } from './hosts/fleet.ts';
import { GatewayKey } from './hosts/gateway-key.ts';
import { GatewaySessions } from './hosts/gateway-sessions.ts';
import { HostSwitcher } from './hosts/host-switch.ts';
import { Hosts } from './hosts/hosts.ts';
import { KnownHosts } from './hosts/known-hosts.ts';
import { Placements } from './hosts/placements.ts';
import { Router } from './hosts/router.ts';
import { ImageBudget } from './images/image-budget.ts';
import { ImageObserver } from './images/image-observer.ts';
import type { LaunchHandle } from './keepers/launch-handle.ts';
import { KeeperPool } from './keepers/pool.ts';
import { Launch } from './launch/launch.ts';
import type { LogObserver } from './launch/observer.ts';
import { ReplayCrashGuard } from './launch/replay-crash-guard.ts';
import { Logins } from './logins/logins.ts';
import { removeAgentLink } from './logins/ssh-agent-link.ts';
import { Desktop } from './notifications/desktop.ts';
import { Notifier } from './notifications/notifier.ts';
import { PushDevices } from './notifications/push/devices.ts';
import { VapidKey } from './notifications/push/vapid-key.ts';
import { WaitingList } from './notifications/waiting-list.ts';
import { Windows } from './notifications/windows.ts';
import { AgentDriver } from './operations/agents/agent-driver.ts';
import { DialogAnswers } from './operations/agents/dialog-answers.ts';
import { PromptQueue } from './operations/agents/prompt-queue.ts';
import { TerminalDescriber } from './operations/describer.ts';
import { TerminalDiffer } from './operations/diff.ts';
import { ExecOutputObserver } from './operations/exec/exec-output-observer.ts';
import { ExecRunner } from './operations/exec/exec-runner.ts';
import { OutcomeReporter } from './operations/exec/outcome-reporter.ts';
import { PIPE_MARK_BYTES } from './operations/exec/pipes.ts';
import { PromptSubmitter } from './operations/exec/prompt-submitter.ts';
import { StdinWriter } from './operations/exec/stdin-writer.ts';
import { GitSummaries } from './operations/git-summaries.ts';
import { AgentInput } from './operations/input/agent-input.ts';
import { DraftObserver } from './operations/input/draft-observer.ts';
import { TerminalKiller } from './operations/killer.ts';
import { LoginPath } from './operations/login-path.ts';
import { repairAfterLoss } from './operations/loss-repair.ts';
import { TerminalMaintenance } from './operations/maintenance.ts';
import { TerminalOpener } from './operations/opener.ts';
import { EntryStarter } from './operations/projects/entry-starter.ts';
import { watchReadyText } from './operations/projects/ready-text.ts';
import { TerminalRestarter } from './operations/restarter.ts';
import { TerminalRestorer } from './operations/restorer.ts';
import { RunEnvironments } from './operations/run-environment.ts';
import { Searcher } from './operations/search/searcher.ts';
import { Spawner } from './operations/spawner.ts';
import { WorktreePermits } from './operations/worktrees/permits.ts';
import { Repositories } from './operations/worktrees/repositories.ts';
import { WorktreeOpener } from './operations/worktrees/worktree-opener.ts';
import { WorktreeRemover } from './operations/worktrees/worktree-remover.ts';
import { PortTracker } from './ports/port-tracker.ts';
import { Confirmations } from './projects/confirmations.ts';
import { Projects } from './projects/projects.ts';
import { RecordingObserver } from './recordings/recording-observer.ts';
import { RecordingStore } from './recordings/recording-store.ts';
import { Interruptions } from './restore/interruptions.ts';
import { SavedScreens } from './restore/saved-screens.ts';
import { trackForRestore } from './restore/tracking.ts';
import { EchoMask } from './secrets/echo-mask.ts';
import { InputRequests } from './secrets/input-requests.ts';
import { secretKeysListener } from './secrets/secret-keys.ts';
import { AgentCatalog } from './status/agent-catalog.ts';
import { StatusMonitor } from './status/monitor.ts';
import { StatusObserver } from './status/status-observer.ts';
import { userAgentsSchema } from './status/user-agents.ts';
import type { ControlDependencies } from './terminals/control.ts';
import type { AuditCheck } from './terminals/input.ts';
import { InputHistory } from './terminals/input-history.ts';
import type { TerminalRecord } from './terminals/records.ts';
import { Records } from './terminals/records.ts';
import { Registry } from './terminals/registry.ts';
import { Terminal } from './terminals/terminal.ts';
import { UploadStore } from './uploads/upload-store.ts';
import { ViewerSet } from './viewers/viewer-set.ts';
import { Site } from './web/site.ts';
import { Tickets } from './web/tickets.ts';

const TICK_MS = 1000;
/** The time for the last answers and close frames to be sent. */
const LINGER_MS = 25;

export async function runDaemon(paths: Paths, entryFile: string): Promise<void> {
  // Base.
  const log = openLog();
  process.on('unhandledRejection', (error) => log.error({ err: error }, 'unhandled rejection'));
  const database = new Database(join(paths.state, 'berth.db'), log);
  const table = <Item extends { id: string }>(name: DocumentTable): DocumentStore<Item> =>
    new DocumentStore(database, name);
  const config = new SettingsFile(paths.config, configSchema, join(paths.state, 'config.last-good'), unknownHookEvents);
  const events = new EventLog(database, log);
  const limits = new Limits(config, events);
  const scheduler = new Scheduler();
  const memory = new Memory();
  new EventHooks(config, events, database, paths, log);

  // The core.
  const keepers = new KeeperPool(paths, entryFile);
  const unsaved = { bytes: 0 };
  const crashGuard = new ReplayCrashGuard(paths.state);
  const records = new Records(database, log);
  const registry = new Registry(keepers, records, events, log, createTerminal);

  // Features.
  const imageBudget = new ImageBudget(config, () => registry.all().flatMap(({ launch }) => launch ?? []));
  const presence = new Presence();
  const tokens = new Tokens(table('tokens'), presence, events);
  const profiles = new Profiles(table('profiles'), events);
  const storedTurns = table<Turn>('turns');
  const turns = new Turns(storedTurns);
  const authenticator = new Authenticator(tokens, profiles, turns, registry, keepers);
  const site = new Site(table('site'), paths);
  const journal = new Journal(new JournalStore(database), paths.state, { config, events, log });
  const recordings = new RecordingStore(database, join(paths.state, 'recordings'), { events, log });
  const userRules = new SettingsFile(
    join(dirname(paths.config), 'status-rules.toml'),
    userAgentsSchema,
    join(paths.state, 'status-rules.last-good'),
  );
  const catalog = new AgentCatalog(userRules);
  const logins = new Logins(paths, registry, log);
  const ports = new PortTracker(registry, config, events, log);
  const grants = new Grants(table('grants'), events);
  const origins = new Origins(registry, tokens, catalog);
  const approvals = new Approvals(table('approvals'), { config, events, tokens, origins, grants, presence });
  const inputRequests = new InputRequests(table('input_requests'), { config, events, tokens, origins });
  const originRequests = new OriginRequests(approvals, inputRequests, registry, events);
  const gate = new CommandGate(config, approvals, grants, tokens, (agent) =>
    othersProcesses(registry.running(), turns, agent),
  );
  const terminations = new TerminationGate(gate);
  const callers = new AgentCallers(catalog, keepers, registry);
  const agentJournal = new AgentJournal(journal);
  const interruptions = new Interruptions(registry, events);
  const screens = new SavedScreens(join(paths.state, 'screens'), { registry, config, log });
  const uploads = new UploadStore(join(paths.state, 'uploads'), config);
  const git = new Git();
  const projects = new Projects(new Confirmations(table('confirmations')), git, catalog);

  // Operations.
  const placements = new Placements(table('placements'));
  const movedTo = (id: string): string | null => placements.movedTo(id);
  const summaries = new SummaryCache(git);
  const describer = new TerminalDescriber(journal, site, ports, new GitSummaries(summaries, registry, events), movedTo);
  const spawner = new Spawner({ registry, keepers, limits, turns, logins, config, paths });
  const killer = new TerminalKiller(registry, config, log);
  const restarter = new TerminalRestarter(registry, spawner, killer, profiles, catalog, projects);
  const loginPath = new LoginPath();
  const restorer = new TerminalRestorer({
    restarter,
    loginPath,
    keepers,
    catalog,
    journal: journal.store,
    screens,
    movedTo,
  });
  const environments = new RunEnvironments(tokens, origins, logins);
  const opener = new TerminalOpener({ registry, spawner, restarter, gate, origins, environments, profiles, git });
  const repositories = new Repositories(git, registry, summaries);
  const permits = new WorktreePermits(gate);
  const worktreeOpener = new WorktreeOpener({ git, registry, opener, repositories, permits, projects, summaries });
  const remover = new WorktreeRemover({ git, registry, killer, gate, origins, repositories, summaries });
  const submitter = new PromptSubmitter(gate, paths);
  const reporter = new OutcomeReporter(inputRequests, site);
  const runner = new ExecRunner({ registry, opener, submitter, reporter, journal, site });
  const stdin = new StdinWriter(gate, paths);
  const agentInput = new AgentInput(gate, terminations, submitter, journal);
  const driver = new AgentDriver({
    catalog,
    opener: worktreeOpener,
    gate,
    callers,
    journal: agentJournal,
    requests: originRequests,
  });
  const starter = new EntryStarter(registry, opener, restarter, driver);
  const dialogs = new DialogAnswers(registry);
  const differ = new TerminalDiffer(git, describer, gate);
  const maintenance = new TerminalMaintenance(registry, killer, config, log);

  // Hosts.
  const key = new GatewayKey(table('gateway_key'));
  const broker = new Broker(table('broker'), key);
  const known = new KnownHosts(table('broker'));
  const hosts = new Hosts(table('hosts'), { config, events, tokens, presence, log, key, broker, known, placements });
  const activeAt = (): number => Math.max(0, ...registry.all().map((terminal) => terminal.activeAt));
  const repositoryOf = (id: string): string | undefined => registry.repositoryOf(id);
  const gateways = new GatewaySessions({ config, tokens, presence, site, activeAt, repositoryOf });
  const hasTokenEnded = ({ id, gateway }: TokenRef): boolean =>
    gateway ? gateways.hasEnded(gateway, id) : !tokens.get(id);
  const fleet = new Fleet(hosts, placements, site);
  const router = new Router(registry, hosts, placements, fleet);
  const switcher = new HostSwitcher({ registry, opener, describer, hosts, fleet, placements, site, config, events });

  // Notifications.
  const windows = new Windows(fleet, registry);
  const waiting = new WaitingList({ registry, describer, approvals, inputRequests, hosts, fleet, config });
  const desktop = new Desktop(logins, registry, log);
  const vapidKey = new VapidKey(table('push_key'));
  const devices = new PushDevices(table('push_devices'), {
    key: vapidKey,
    tokens,
    authenticator,
    hosts,
    fleet,
    site,
    config,
    log,
  });
  const notifier = new Notifier({ waiting, windows, desktop, devices, config, events, log });

  // The API.
  const listener = new TokenListener();
  const tickets = new Tickets();
  const hostUrls = (): string[] => hosts.all().flatMap(({ pulse }) => pulse.url ?? []);
  const api = new ApiServer({
    listener,
    site,
    gateways,
    config,
    userRules,
    database,
    journal,
    keepers,
    paths,
    log,
    hostUrls,
    addRoutes,
  });

  function addRoutes(app: App): void {
    const openApi = documentRoutes(app);
    const attempts = new AttemptLimiter(app);
    guardRoutes(app, { authenticator, gateways, tickets, attempts, tokens, presence, profiles, site });
    attributeCalls(app, callers);
    relayRoutes(app, { router, fleet, hosts, site });
    listRoute(app, { registry, describer, hosts, fleet, ports, git });
    terminalRoutes(app, {
      registry,
      opener: worktreeOpener,
      loginPath,
      restarter,
      restorer,
      killer,
      describer,
      reporter,
      agentInput,
      agentJournal,
      callers,
      terminations,
      inputRequests,
      recordings,
      journal,
      events,
      ports,
      site,
    });
    agentRoutes(app, { registry, catalog, driver, describer, site, loginPath });
    projectRoutes(app, { registry, projects, starter, killer, terminations, origins, events, site, loginPath });
    worktreeRoutes(app, { repositories, remover });
    conversationRoutes(app, new ConversationReports(registry, catalog));
    diffRoute(app, registry, differ);
    uploadRoutes(app, registry, uploads);
    journalRoutes(app, { registry, journal, hosts, fleet, router });
    searchRoutes(app, { registry, searcher: new Searcher(scheduler, journal.store), hosts, fleet, router, git });
    execRoutes(app, { registry, runner, stdin, site });
    recordingRoutes(app, { registry, recordings, fleet, router });
    requestRoutes(app, { registry, approvals, dialogs, callers, grants, inputRequests, fleet });
    accessRoutes(app, { registry, killer, profiles, tokens, origins, approvals, site, fleet, router, git });
    webRoutes(app, { site, tokens, tickets, attempts, config, registry, router, fleet });
    hostRoutes(app, { registry, hosts, broker, gateways, placements, switcher, tokens, tickets, config, site, paths });
    streamRoutes(app, { registry, router, fleet, site, config, stopping: api.stopping.signal });
    eventRoutes(app, { events, fleet, site, config, log, windows, ports });
    notificationRoutes(app, { windows, site, config });
    pushRoutes(app, devices, waiting);
    systemRoutes(app, {
      registry,
      keepers,
      killer,
      approvals,
      interruptions,
      screens,
      paths,
      config,
      userRules,
      database,
      journal,
      recordings,
      listener,
      site,
      events,
      openApi,
      requestStop,
    });
  }

  /** A terminal, with what each feature keeps for it. */
  function createTerminal(record: TerminalRecord): Terminal {
    const control: ControlDependencies = {
      config,
      events,
      isAttached: ({ id }) => viewers.actors.some((actor) => actor.id === id),
      absenceMs: (agent) => presence.absenceMs(agent),
      isRunAlive: (agent) => tokens.get(agent) !== undefined,
    };
    const audit: AuditCheck = (id) => journal.assertUnblocked(id);
    const terminal = new Terminal(record, { records, events, control, audit, createLaunch });
    terminal.on('lost', () => {
      journal.markLost(record.id);
      recordings.abandon(record.id);
    });
    terminal.on('ended', () => {
      stdin.cleanUp(terminal);
      void inputRequests.review(terminal);
      approvals.launchEnded(record.id);
    });
    const viewers = terminal.features.add(new ViewerSet(terminal, config, events, limits));
    const pendingRequest = (): string | undefined => originRequests.describe(record.id);
    const isInView = (): boolean => viewers.presence.isInView;
    const monitor = terminal.features.add(
      new StatusMonitor(terminal, { catalog, pendingRequest, isInView, events, scheduler, paths }),
    );
    const session = terminal.features.add(new AgentSession(terminal, monitor, catalog));
    const transcript = terminal.features.add(new TranscriptFollower(terminal, session, monitor, log));
    transcript.on('entry', (entry, agent) => agentJournal.reported(terminal, entry, agent));
    terminal.features.add(new DialogTracker(terminal, monitor, transcript, events));
    terminal.features.add(new PromptQueue(terminal, agentJournal, hasTokenEnded));
    viewers.presence.on('used', () => monitor.markRead());
    viewers.presence.on('left', (isAway) => monitor.lookedAway(isAway));
    monitor.on('settled', () => void inputRequests.review(terminal));
    terminal.features.add(new TypeAheadGuard(terminal, paths));
    terminal.input.listen(typingNoteListener(terminal));
    terminal.input.listen(turnListener(terminal, turns));
    terminal.input.listen(secretKeysListener(terminal, inputRequests));
    logins.watch(terminal);
    ports.watch(terminal);
    interruptions.watch(terminal);
    trackForRestore(terminal, paths, log);
    watchReadyText(terminal);
    return terminal;
  }

  /** A launch, with the observers of its log. */
  function createLaunch(terminal: Terminal, handle: LaunchHandle): Launch {
    const summary = readSummary(handle.held.checkpoint);
    const saved = summary?.observers ?? {};
    const secrets = new EchoMask(handle.held.secrets, saved.secrets);
    const commands: CommandObserver = new CommandObserver(saved.commands, {
      handle,
      journal,
      record: () => terminal.record,
      recordingAt: (time) => observers.recording.offsetAt(time),
    });
    const observers = {
      input: new InputHistory(saved.input),
      secrets,
      commands,
      status: new StatusObserver(saved.status, commands),
      recording: new RecordingObserver(saved.recording, recordings, commands),
      draft: new DraftObserver(saved.draft, commands),
      prompts: new PromptObserver(saved.prompts),
      images: new ImageObserver(saved.images, () => imageBudget.review()),
      execOutput: new ExecOutputObserver(saved.execOutput, handle, commands.tracker, secrets),
    } satisfies { [Name in keyof Required<ObserverStates>]: LogObserver<ObserverStates[Name]> };
    const viewers = terminal.features.get(ViewerSet);
    return new Launch(handle, summary, {
      config,
      scheduler,
      unsaved,
      crashGuard,
      memory,
      log,
      observers,
      filter: secrets,
      theme: () => viewers.theme(),
      hasViewers: () => viewers.size > 0,
      preamble: (grid) => screens.drawingFor(terminal.record, grid),
      minSequenceBytes: handle.label.exec?.tty === false ? PIPE_MARK_BYTES : 0,
    });
  }

  tokens.on('ended', (token) => {
    for (const { control } of registry.running()) control.tokenEnded(token);
  });
  registry.on('removed', ({ record }) => {
    removeAgentLink(paths, record.id);
    removeNonceFiles(paths, record.id);
  });
  broker.on('gateway', (connect, { name, callerEnv = {} }) =>
    gateways.accept(connect, { name, environment: callerEnv }),
  );

  let stopping: Promise<void> | undefined;
  async function stop(): Promise<void> {
    // The machine may be going down.
    await screens.saveAll();
    await keepers.sayGoodbye();
    api.close();
    hosts.close();
    void broker.disconnect();
    await sleep(LINGER_MS);
    database.close();
    rmSync(paths.socket, { force: true });
    process.exit(0);
  }
  function requestStop(): void {
    stopping ??= stop();
  }
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP'])
    process.on(signal, () => {
      keepers.stopReplacing();
      requestStop();
    });

  await registry.recover();
  const allRecords = (): TerminalRecord[] => registry.all().map(({ record }) => record);
  database.registerCache('terminals', allRecords);
  repairAfterLoss({ turns, storedTurns, journal, profiles, recordings }, allRecords());
  hosts.start();
  await api.listen();
  broker.tick();
  log.info({ version: VERSION, socket: paths.socket }, 'daemon started');
  // Loading leaves garbage, and much more of it if the code had to be compiled.
  memory.freed();

  const runTasks = periodicTasks(
    {
      database: () => database.tick(),
      config: () => config.refresh(),
      terminals: () => maintenance.tick(),
      interruptions: () => interruptions.tick(),
      savedScreens: () => screens.tick(),
      memory: () => memory.tick(),
      keepers: () => registry.admissions.jobs === 0 && keepers.retireIdle(),
      rules: () => userRules.refresh(),
      logins: () => logins.tick(),
      ports: () => ports.tick(),
      journal: () => journal.retry(),
      tokens: () => tokens.sweep(),
      approvals: () => approvals.sweep(),
      inputRequests: () => inputRequests.sweep(),
      notifications: () => notifier.tick(),
      listeners: () => api.refresh(),
      hosts: () => hosts.tick(),
      broker: () => broker.tick(),
      recordings: () => recordings.expire(milliseconds(config.settings.recordings.retention)),
      uploads: () => uploads.tick(),
      images: () => imageBudget.review(),
      log: () => trimLog(paths.log),
      socket: socketCheck(paths),
    },
    log,
  );
  setInterval(() => stopping ?? runTasks(), TICK_MS);
}
