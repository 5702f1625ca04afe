// Who this process is, and the access rules that keep berth's pipes, jobs and files to that user.

import { apiCall, CURRENT_PROCESS, closeHandle, failure, type Handle, localFree, output, stringAt } from './win32.ts';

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
const getSecurityInfo = apiCall(
  'advapi32',
  'uint32_t GetSecurityInfo(intptr_t handle, int type, uint32_t parts, void *owner, void *group, void *dacl, void *sacl, void *descriptor)',
);

const TOKEN_DUPLICATE = 0x2;
const TOKEN_QUERY = 0x8;
const TOKEN_USER = 1;
const TOKEN_ELEVATION = 20;
const SDDL_REVISION = 1;
const SE_KERNEL_OBJECT = 6;
const OWNER_SECURITY_INFORMATION = 0x1;

export function withOwnToken<Result>(use: (token: Handle) => Result): Result {
  const token = output((target) => openProcessToken(CURRENT_PROCESS, TOKEN_QUERY | TOKEN_DUPLICATE, target));
  if (token === 0) throw failure('OpenProcessToken');
  try {
    return use(token);
  } finally {
    closeHandle(token);
  }
}

/** The answer may point into itself, so it lies in a buffer that does not move. */
function tokenInformation(kind: number, length: number): Buffer {
  const answer = Buffer.allocUnsafeSlow(length);
  withOwnToken((token) => {
    if (!getTokenInformation(token, kind, answer, length, new Uint32Array(1))) throw failure('GetTokenInformation');
  });
  return answer;
}

/** Such as `S-1-5-21-…`. */
function textOfSid(sid: number): string {
  const address = output((target) => sidToString(sid, target));
  if (address === 0) throw failure('ConvertSidToStringSid');
  const text = stringAt(address);
  localFree(address);
  return text;
}

let account: { user: string; isElevated: boolean } | undefined;

/** `isElevated` means "run as administrator". An administrator's ssh session is too. */
export function ownAccount(): { user: string; isElevated: boolean } {
  account ??= {
    user: textOfSid(Number(tokenInformation(TOKEN_USER, 256).readBigInt64LE())),
    isElevated: tokenInformation(TOKEN_ELEVATION, 4).readUInt32LE() !== 0,
  };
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
