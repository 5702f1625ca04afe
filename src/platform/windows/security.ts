// Who this process is, and the access rules that keep berth's pipes, jobs and files to that user.

import { CONSTANTS } from './abi.ts';
import {
  allocatedString,
  apiCall,
  CURRENT_PROCESS,
  closeHandle,
  failure,
  type Handle,
  localFree,
  output,
  withHandle,
} from './win32.ts';

const openProcessToken = apiCall('advapi32', 'int OpenProcessToken(intptr_t process, uint32_t access, void *token)');
const getTokenInformation = apiCall(
  'advapi32',
  'int GetTokenInformation(intptr_t token, int kind, void *answer, uint32_t length, void *written)',
);
const sidToString = apiCall('advapi32', 'int ConvertSidToStringSidW(intptr_t sid, void *text)');
const parseDescriptor = apiCall(
  'advapi32',
  'int ConvertStringSecurityDescriptorToSecurityDescriptorW(str16 text, uint32_t revision, void *descriptor, void *length)',
);
const descriptorToString = apiCall(
  'advapi32',
  'int ConvertSecurityDescriptorToStringSecurityDescriptorW(intptr_t descriptor, uint32_t revision, uint32_t parts, void *text, void *length)',
);
const getSecurityInfo = apiCall(
  'advapi32',
  'uint32_t GetSecurityInfo(intptr_t handle, int type, uint32_t parts, void *owner, void *group, void *dacl, void *sacl, void *descriptor)',
);

const TOKEN_DUPLICATE = 0x2;
const TOKEN_ELEVATION = 20;
const SDDL_REVISION = 1;
const SE_KERNEL_OBJECT = 6;
const OWNER_SECURITY_INFORMATION = 0x1;
export const DACL_SECURITY_INFORMATION = 0x4;
export const OWNER_AND_RULES = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
/** A pointer, and the longest SID. */
const TOKEN_USER_BYTES = 128;

export function withOwnToken<Result>(use: (token: Handle) => Result): Result {
  const token = output((target) => openProcessToken(CURRENT_PROCESS, CONSTANTS.TOKEN_QUERY | TOKEN_DUPLICATE, target));
  if (token === 0) throw failure('OpenProcessToken');
  try {
    return use(token);
  } finally {
    closeHandle(token);
  }
}

/** The answer may point into itself, so it lies in a buffer that does not move. */
function tokenInformation(process: Handle, kind: number, length: number): Buffer | undefined {
  const answer = Buffer.allocUnsafeSlow(length);
  const token = output((target) => openProcessToken(process, CONSTANTS.TOKEN_QUERY, target));
  return withHandle(token, () => getTokenInformation(token, kind, answer, length, new Uint32Array(1)))
    ? answer
    : undefined;
}

/** A TOKEN_USER, which starts with a pointer to the SID that follows it. */
export function userOf(process: Handle): Buffer | undefined {
  return tokenInformation(process, CONSTANTS.TokenUser, TOKEN_USER_BYTES);
}

/** Such as `S-1-5-21-…`. */
function textOfSid(sid: number): string {
  return allocatedString('ConvertSidToStringSid', (target) => sidToString(sid, target));
}

/** Such as `O:BAD:P(A;OICI;FA;;;SY)`: the owner, and then a rule in each pair of brackets. */
export function sddlOf(descriptor: number): string {
  return allocatedString('ConvertSecurityDescriptorToStringSecurityDescriptor', (target) =>
    descriptorToString(descriptor, SDDL_REVISION, OWNER_AND_RULES, target, null),
  );
}

let account: { user: string; isElevated: boolean } | undefined;

/** `isElevated` means "run as administrator". An administrator's ssh session is too. */
export function ownAccount(): { user: string; isElevated: boolean } {
  if (account) return account;
  const [user, elevation] = [userOf(CURRENT_PROCESS), tokenInformation(CURRENT_PROCESS, TOKEN_ELEVATION, 4)];
  if (!user || !elevation) throw failure('GetTokenInformation');
  account = { user: textOfSid(Number(user.readBigInt64LE())), isElevated: elevation.readUInt32LE() !== 0 };
  return account;
}

/** The SID of the owner of a pipe or file. */
export function ownerOf(handle: Handle): string {
  const [owner, descriptor] = [new BigInt64Array(1), new BigInt64Array(1)];
  const error = getSecurityInfo(
    handle,
    SE_KERNEL_OBJECT,
    OWNER_SECURITY_INFORMATION,
    owner,
    null,
    null,
    null,
    descriptor,
  );
  if (error !== 0) throw failure('GetSecurityInfo', error);
  const text = textOfSid(Number(owner[0]));
  localFree(descriptor[0]);
  return text;
}

const descriptors = new Map<string, number>();

/** Returns the address of a security descriptor, which lasts as long as this process. */
export function securityDescriptor(sddl: string): number {
  const address = descriptors.get(sddl) ?? output((target) => parseDescriptor(sddl, SDDL_REVISION, target, null));
  if (address === 0) throw failure('ConvertStringSecurityDescriptorToSecurityDescriptor');
  descriptors.set(sddl, address);
  return address;
}

/**
 * The SECURITY_ATTRIBUTES of an object that this user owns and nobody else may open. An elevated process also shuts
 * out the user's ordinary programs, which could otherwise run commands as an administrator through it.
 */
export function privateAttributes(): BigInt64Array {
  const { user, isElevated } = ownAccount();
  const descriptor = securityDescriptor(`O:${user}D:P(A;;GA;;;${user})${isElevated ? 'S:(ML;;NWNR;;;HI)' : ''}`);
  return BigInt64Array.of(24n, BigInt(descriptor), 0n);
}
