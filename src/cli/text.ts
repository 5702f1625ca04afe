// Small pieces of what the command line prints.

import { printable } from '../common/text.ts';

export function toJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).split('\n').map(printable).join('\n');
}
