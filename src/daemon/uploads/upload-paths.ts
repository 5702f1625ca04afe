// What an uploaded file is called, and how its path is typed. Pure.

import { createHash } from 'node:crypto';
import type { AgentDefinition } from '../../agents/definition.ts';
import { isWindowsPath, joinPath } from '../../common/host-paths.ts';
import { isPowerShell, quoteForPowerShell } from '../shell-analysis/powershell.ts';

/** At four bytes each, this and an extension fit a file system's limit of 255. */
const MAX_STEM_CHARACTERS = 60;
const IMAGE = /\.(png|jpe?g|gif|webp)$/i;
const PLAIN_PATH = /^[\p{L}\p{M}\p{N}_./-]+$/u;
/** An upload's path as `textFor` writes it, with the space after it. */
const TYPED_PATH =
  /(?<!\S)((?:'\/[^'\n]{0,1024}?|@"\/[^"\n]{0,1024}?|\/(?:\\.|[^\s\\]){0,1024}?|@?"(?:[A-Za-z]:|\\)\\[^"\n]{0,1024}?)[/\\]uploads[/\\]u[\da-f]{12}[/\\][\p{L}\p{M}\p{N}_.-]+['"]?(?: |$))/mu;

/** Windows takes these for devices, whatever extension follows. */
const DEVICE_NAME = /^(?=(con|prn|aux|nul|(com|lpt)[\d¹²³])(\.|$))/i;

export const FOLDER_NAME = /^u[\da-f]{12}$/;

/** Each upload has a folder of its own. The actor is part of its name, so nobody can reach another's upload. */
export function folderNameOf(actor: string, id: string): string {
  const digest = createHash('sha256').update(`${actor}\0${id}`).digest('hex');
  return `u${digest.slice(0, 12)}`;
}

/** Keeps enough of a name to recognise the file and its type, and nothing that a path or a shell gives a meaning to. */
export function fileNameOf(given: string): string {
  const name = given
    .normalize()
    .replace(/^.*[/\\]/s, '')
    .replace(/[^\p{L}\p{M}\p{N}.-]+/gu, '_')
    .replace(/^-+/, '')
    .replace(/^\.+$/, '');
  const [extension = ''] = /\.[a-z\d]{1,10}$/i.exec(name) ?? [];
  const stem = [...name.slice(0, name.length - extension.length)].slice(0, MAX_STEM_CHARACTERS).join('');
  return stem + extension || 'file';
}

/** Programs on Windows cannot open a file that has a device's name, or a dot at its end. */
export function pathIn(folder: string, name: string): string {
  return joinPath(folder, isWindowsPath(folder) ? name.replace(DEVICE_NAME, '_').replace(/\.$/, '_') : name);
}

/** Agents take off one pair of quotes or undo backslashes, but not both as a shell does. */
function quotePath(path: string): string {
  if (PLAIN_PATH.test(path)) return path;
  // cmd knows no other quotes, and Git's bash keeps the backslashes in these.
  if (isWindowsPath(path)) return `"${path}"`;
  return /['\\]/.test(path) ? path.replace(/[^\p{L}\p{M}\p{N}_./-]/gu, '\\$&') : `'${path}'`;
}

export function textFor(path: string, agent: Pick<AgentDefinition, 'mention'> | undefined, shell = ''): string {
  if (!agent && isPowerShell(shell) && !PLAIN_PATH.test(path)) return quoteForPowerShell(path);
  return agent?.mention && !IMAGE.test(path) ? agent.mention(path) : quotePath(path);
}

export function hasUploads(text: string): boolean {
  return text.includes('uploads') && TYPED_PATH.test(text);
}

/** An agent attaches an image only if a paste has nothing but its path, so each upload's path becomes a paste of its own. */
export function splitAtUploads(text: string): string[] {
  return text.split(TYPED_PATH).filter(Boolean);
}
