// What is installed on this machine.

import { accessSync, constants, statSync } from 'node:fs';
import { system } from '../platform/system.ts';

/** It is relative to this file once that is built. */
export const SKILL_FILE = `${import.meta.dirname}/../skills/berth/SKILL.md`;

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

export function isOnPath(program: string): boolean {
  return system.pathsOfProgram(program, '/', process.env as Record<string, string>).some(isProgram);
}
