// Prefixes each id in a host's response with the host's name. A client can then send an id back without knowing about
// hosts, and no host can refer to another's terminals. Pure.

import { BerthError } from '../../protocol/errors.ts';

const ID_KEYS = new Set(['id', 'terminal', 'approval', 'inputRequest', 'recording']);
/** Whatever is under these keys is the user's or an agent's own. */
const OPAQUE_KEYS = new Set(['env', 'context', 'entries']);
/** What a journal row may have in place of an approval's id. */
const NOT_IDS = new Set(['grant', 'allowlist', 'auto']);
const ID_IN_ADVICE = /(\bberth [a-z]+ )([a-z][a-z2-9]{7})(?![\w/-])/g;
const ID_IN_OMISSION = /^(\[berth: [^\n\]]*; see: berth read )(\w+)/gm;
const ID_IN_CANDIDATES = /^ {2}(?=[a-z][a-z2-9]{7} {2})/gm;

function qualifyText(host: string, key: string, text: string): string {
  if (ID_KEYS.has(key)) return NOT_IDS.has(text) ? text : `${host}/${text.replace(/\W/g, '')}`;
  if (key === 'reason' || key === 'message') return text.replace(ID_IN_ADVICE, `$1${host}/$2`);
  if (key === 'output' || key === 'stderr') return text.replace(ID_IN_OMISSION, `$1${host}/$2`);
  return key === 'host' ? host : text;
}

export function qualify<Value>(host: string, value: Value, key = ''): Value {
  if (typeof value === 'string') return qualifyText(host, key, value) as Value;
  if (typeof value !== 'object' || value === null || OPAQUE_KEYS.has(key)) return value;
  if (Array.isArray(value)) return value.map((item) => qualify(host, item)) as Value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, qualify(host, item, name)])) as Value;
}

export function qualifyError(host: string, { code, message, approval, file, terminal }: BerthError): BerthError {
  // The gateway has checked the request, so only an older host finds a key in it that it does not know.
  if (code === 'invalid_request' && message.includes('Unrecognized key'))
    return new BerthError(code, `berth on ${host} is too old for this request. Upgrade it there. (${message})`);
  if (code === 'not_found' && message.startsWith('There is no route'))
    return new BerthError(code, `berth on ${host} is too old for this request. Upgrade it there.`);
  const text = code === 'ambiguous_name' ? message.replace(ID_IN_CANDIDATES, `  ${host}/`) : message;
  const reworded = `On ${host}: ${qualifyText(host, 'reason', text)}`;
  const about = qualify(host, { approval, file, terminal });
  return new BerthError(code, reworded, about.approval, about.file, about.terminal);
}
