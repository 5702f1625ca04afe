import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

export function filesHolding(directory, text) {
  return readdirSync(directory, { recursive: true }).filter((name) => {
    const path = join(directory, name);
    return statSync(path, { throwIfNoEntry: false })?.isFile() && readFileSync(path).includes(text);
  });
}
