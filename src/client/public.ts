// What `berth-terminal/client` exports in Node and in browsers alike. These names are public, so none may be removed.

export type { Minted, MintRequest, Profile, Run, Token, Whoami } from '../protocol/access.ts';
export type { ExecRequest, Executed, JournalQuery, JournalRow, Printed, Recording } from '../protocol/activity.ts';
export type {
  AgentAnswer,
  AgentKind,
  AskRequest,
  QueuedPrompt,
  StartAgentRequest,
  Transcript,
  TranscriptEntry,
} from '../protocol/agents.ts';
export type { Diagnosis } from '../protocol/diagnosis.ts';
export type { ChangedFile, Diff, DiffRequest } from '../protocol/diff.ts';
export { BerthError, type ErrorCode, type ProjectFile } from '../protocol/errors.ts';
export type { Grid } from '../protocol/grid.ts';
export type { BrokerInfo, HostInfo, Placement, Switched } from '../protocol/hosts.ts';
export type { DownRequest, ProjectInfo, ProjectResult, ProjectStep, UpRequest } from '../protocol/projects.ts';
export type { PushState, PushTest, Subscription } from '../protocol/push.ts';
export type { Approval, Grant, InputRequest } from '../protocol/requests.ts';
export type { Restored, RestoreRequest } from '../protocol/restore.ts';
export type {
  Actor,
  BerthEvent,
  DaemonStatus,
  Exit,
  GitSummary,
  Killed,
  ListPage,
  ListPageRequest,
  Opened,
  OpenRequest,
  Reading,
  ReadRequest,
  RestartRequest,
  TerminalInfo,
  Waited,
  WaitRequest,
  WriteRequest,
  Written,
} from '../protocol/schemas.ts';
export type { Located, SearchHit, SearchRequest, TextAnchor } from '../protocol/search.ts';
export type { Upload } from '../protocol/uploads.ts';
export type { Launcher, Link, Shared } from '../protocol/web.ts';
export type { RemovedWorktree, RemoveWorktreeRequest, WorktreeInfo } from '../protocol/worktrees.ts';
export type { Attachment, AttachOptions, Closed, Output, Snapshot } from './attachment.ts';
export type { Client } from './client.ts';
export type { ExecChunk, ExecOptions } from './exec-streams.ts';
export type { NotificationListener, NotificationStream } from './notification-stream.ts';
export { Owner } from './owner.ts';
export type { ProjectOptions } from './project-progress.ts';
export type { RestoreOptions } from './several-restores.ts';
export type { WaitedOn } from './several-waits.ts';
export type { UploadOptions, UploadProgress, UploadSource } from './uploads.ts';
export type { OpenOptions } from './worktree-wait.ts';
