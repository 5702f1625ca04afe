// What a program tells the window around its terminal, and what stays so until it is changed: the directory, user
// variables, progress and the tab's colour. None of it touches a cell. A property is kept as the payload of its OSC.

import { fileUrlBody } from '../common/host-paths.ts';
import { osc } from './ansi.ts';
import type { HandlerContext } from './context.ts';
import type { Settings } from './state.ts';

export const DIRECTORY = '7';
export const PROGRESS = '9;4';
const TAB_COLOR = '6;1;bg';
const USER_VARIABLE = '1337;SetUserVar=';

const MAX_PROPERTY_LENGTH = 8192;
const MAX_USER_VARIABLES = 64;

/** The first group of each pattern is the property's key, and the second is there unless the property is removed. */
const FORMS = [
  /^(7);(.+)?$/s,
  /^(9;4)(?:;([1-4])|;0?)?(?:;[\d.;-]*)?$/,
  /^(1337;SetUserVar=[^=;]+)(?:=([\w+/=]+)?)?$/,
  /^(6;1;bg;(?:red|green|blue));brightness;(\d{1,3})$/,
  /^(6;1;bg);\*;default$/,
];

/** Applies an OSC's payload. Returns the key of its property, or undefined if it is about none. */
export function applyProperty(properties: Map<string, string>, payload: string): string | undefined {
  if (payload.length > MAX_PROPERTY_LENGTH) return undefined;
  const [, key, value] = FORMS.map((form) => form.exec(payload)).find(Boolean) ?? [];
  if (key === undefined) return undefined;
  for (const other of properties.keys()) if (other === key || other.startsWith(`${key};`)) properties.delete(other);
  if (value) properties.set(key, payload);
  return key;
}

export function removal(key: string): string {
  // WezTerm knows only the first form, which leaves an empty variable in kitty.
  if (key.startsWith(USER_VARIABLE)) return osc(`${key}=`) + osc(key);
  if (key.startsWith(TAB_COLOR)) return osc(`${TAB_COLOR};*;default`);
  return osc(key === PROGRESS ? `${key};0` : `${key};`);
}

export function setProperties({ properties }: Settings): string {
  return Array.from(properties.values(), osc).join('');
}

export function removeProperty(context: HandlerContext, key: string): void {
  if (context.settings.properties.delete(key)) context.announce(removal(key));
}

/** Returns whether the payload is about a property. */
export function changeProperty(context: HandlerContext, payload: string): boolean {
  const { properties } = context.settings;
  if (applyProperty(properties, payload) === undefined) return false;
  context.announce(osc(payload));
  const variables = [...properties.keys()].filter((key) => key.startsWith(USER_VARIABLE));
  for (const oldest of variables.slice(0, -MAX_USER_VARIABLES)) removeProperty(context, oldest);
  return true;
}

export function directoryPayload(host: string, path: string): string {
  const encoded = Array.from(new TextEncoder().encode(fileUrlBody(host, path)), (byte) => {
    const character = String.fromCharCode(byte);
    return /[\w/.~-]/.test(character) ? character : `%${byte.toString(16).toUpperCase().padStart(2, '0')}`;
  });
  return `${DIRECTORY};file://${encoded.join('').replace(/^([^/]*\/[A-Za-z])%3A\//, '$1:/')}`;
}
