// Windows ignores a file's mode. A directory gets access rules instead, which all that is in it inherits.

import { lstatSync, mkdirSync } from 'node:fs';
import { BerthError } from '../../protocol/errors.ts';
import { DACL_SECURITY_INFORMATION, OWNER_AND_RULES, ownAccount, sddlOf, securityDescriptor } from './security.ts';
import { apiCall, failure, localFree, output } from './win32.ts';

const getSecurity = apiCall(
  'advapi32',
  'uint32_t GetNamedSecurityInfoW(str16 name, int type, uint32_t parts, void *owner, void *group, void *dacl, void *sacl, void *descriptor)',
);
const setSecurity = apiCall(
  'advapi32',
  'uint32_t SetNamedSecurityInfoW(str16 name, int type, uint32_t parts, void *owner, void *group, intptr_t dacl, void *sacl)',
);
const replaceSecurity = apiCall('advapi32', 'int SetFileSecurityW(str16 name, uint32_t parts, intptr_t descriptor)');
const getDacl = apiCall(
  'advapi32',
  'int GetSecurityDescriptorDacl(intptr_t descriptor, void *isPresent, void *dacl, void *isDefault)',
);

const SE_FILE_OBJECT = 1;
const PROTECTED_DACL_SECURITY_INFORMATION = 0x80000000;
/** The system and the administrators. Like root, they can reach every file anyway. */
const PRIVILEGED = ['SY', 'BA'];

/** The directories that this process could not make private, as on FAT. */
const stillOpen = new Set<string>();

/** Returns the owner, and those whom a rule allows anything. With no list of rules at all, that is everyone. */
export function parseAccess(sddl: string): { owner: string; allowed: string[] } {
  const [, owner = '', rules] = /^O:(.+?)(?:D:(.*))?$/.exec(sddl) ?? [];
  if (rules === undefined || rules.includes('NO_ACCESS_CONTROL')) return { owner, allowed: ['WD'] };
  return { owner, allowed: Array.from(rules.matchAll(/\([OX]?A;(?:[^;]*;){4}([^;)]+)/g), ([, who = '']) => who) };
}

function inspect(path: string): { isOwn: boolean; isPrivate: boolean } {
  const descriptor = new BigInt64Array(1);
  const error = getSecurity(path, SE_FILE_OBJECT, OWNER_AND_RULES, null, null, null, null, descriptor);
  if (error !== 0) throw failure('GetNamedSecurityInfo', error);
  const { owner, allowed } = parseAccess(sddlOf(Number(descriptor[0])));
  localFree(descriptor[0]);
  // Some users have a short name in this notation.
  const trusted = [...PRIVILEGED, parseAccess(sddlOf(securityDescriptor(`O:${ownAccount().user}`))).owner];
  return { isOwn: trusted.includes(owner), isPrivate: allowed.every((who) => trusted.includes(who)) };
}

export function accessProblemOf(path: string): string | undefined {
  if (inspect(path).isPrivate) return undefined;
  if (!stillOpen.has(path)) return `others can reach ${path}. Run: berth daemon restart`;
  return `others can reach ${path}, and its drive keeps no access rules. Set BERTH_HOME to a directory on an NTFS drive`;
}

export function ensurePrivateDirectory(path: string): void {
  mkdirSync(path, { recursive: true });
  const { isOwn, isPrivate } = inspect(path);
  if (!lstatSync(path).isDirectory() || !isOwn) {
    throw new BerthError('unsafe_directory', `${path} is not a directory of your own. Remove it, or set BERTH_HOME.`);
  }
  if (isPrivate) return;
  const rules = [ownAccount().user, ...PRIVILEGED].map((who) => `(A;OICI;FA;;;${who})`).join('');
  const flag = new Int32Array(1);
  const dacl = output((target) => getDacl(securityDescriptor(`D:P${rules}`), flag, target, flag));
  const parts = DACL_SECURITY_INFORMATION + PROTECTED_DACL_SECURITY_INFORMATION;
  const error = setSecurity(path, SE_FILE_OBJECT, parts, null, null, dacl, null);
  if (error !== 0) throw failure('SetNamedSecurityInfo', error);
  // That call also reaches the files inside, but Wine's keeps the parent's rules.
  if (!inspect(path).isPrivate) replaceSecurity(path, parts, securityDescriptor(`D:P${rules}`));
  if (!inspect(path).isPrivate) stillOpen.add(path);
}
