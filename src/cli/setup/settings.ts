// Adds berth's settings to the text of a user's file, and takes them out again. Pure.

import { isDeepStrictEqual } from 'node:util';
import type { Purpose, Setting } from '../../agents/setup.ts';
import { type Format, isObject, type Path, valueAt } from './format.ts';

export interface Step {
  purpose: Purpose;
  /** `none` means that nothing needs doing, and `keep` that what is there is the user's own. */
  action: 'add' | 'update' | 'remove' | 'none' | 'keep' | 'fail';
  detail: string;
}

/** A file's new text, which is undefined if it should not exist. */
export interface Edited {
  text: string | undefined;
  steps: Step[];
}

/**
 * What a file had before berth first changed it, of the things that berth would add: by their dotted paths, with the
 * blanks in those that were empty. Removing leaves these. It has none of the user's values.
 */
export type Existing = Record<string, string>;

const nameOf = (at: Path): string => at.join('.');
const itemNameOf = ({ at, value }: Setting): string => `${nameOf(at)}[${JSON.stringify(value)}]`;
const isEmpty = (value: unknown): boolean => typeof value === 'object' && Object.keys(value ?? [0]).length === 0;

function describe({ at, value, isItem }: Setting): string {
  return `${nameOf(at)} ${isItem ? '+=' : '='} ${JSON.stringify(value)}`;
}

function indexIn(list: unknown, item: unknown): number {
  return Array.isArray(list) ? list.findLastIndex((one) => isDeepStrictEqual(one, item)) : -1;
}

/** The keys of a server's entry, each as a setting. */
function partsOf({ value, at, ...rest }: Setting): Setting[] {
  return Object.entries(isObject(value) ? value : {}).map(([key, part]) => ({
    ...rest,
    at: [...at, key],
    value: part,
  }));
}

/** A hook that the user has reworded still does its work, and must not run twice. */
function hasOwnHook(list: unknown, { purpose }: Setting): boolean {
  return purpose === 'hook' && /berth(\.cmd)? agent hook/.test(JSON.stringify(list ?? []));
}

export function existingIn(format: Format, text: string, settings: Setting[]): Existing {
  const root = format.parse(text);
  const paths = settings
    .flatMap((setting) => [setting, ...(setting.isItem ? [] : partsOf(setting))])
    .flatMap(({ at }) => Array.from({ length: at.length + 1 }, (_, length) => at.slice(0, length)))
    .filter((at) => valueAt(root, at) !== undefined);
  // Only berth writes its hook, though perhaps on another machine.
  const items = settings.filter(
    ({ at, value, purpose }) => purpose !== 'hook' && indexIn(valueAt(root, at), value) >= 0,
  );
  return Object.fromEntries([
    ...paths.map((at) => [nameOf(at), format.paddingAt(text, at)]),
    ...items.map((item) => [itemNameOf(item), '']),
  ]);
}

export class SettingsText {
  private parsed: { text: string; root: unknown } | undefined;

  constructor(
    private readonly format: Format,
    public text: string,
  ) {
    if (!isObject(this.valueAt([]))) throw new Error('It does not hold an object');
  }

  get isEmpty(): boolean {
    return /^\s*(\{\s*\})?\s*$/.test(this.text);
  }

  add(setting: Setting): Step {
    const { purpose, at, value, isItem } = setting;
    const step = (action: Step['action'], detail = describe(setting)): Step => ({ purpose, action, detail });
    const kept = (path: Path): Step => step('keep', `${nameOf(path)} is your own`);
    const depth = at.findIndex((_, index) => !isObject(this.valueAt(at.slice(0, index + 1))));
    const blocked = at.slice(0, depth + 1);
    if (depth >= 0 && depth < at.length - 1 && this.valueAt(blocked) !== undefined) {
      // One word, such as "ask", may stand for all permissions.
      if (purpose === 'permission' && typeof this.valueAt(blocked) === 'string') return kept(blocked);
      throw new Error(`${nameOf(blocked)} is not an object`);
    }
    const current = this.valueAt(at);
    if (current === undefined) {
      const nested = at.slice(depth + 1).reduceRight((inner, key) => ({ [key]: inner }), isItem ? [value] : value);
      this.text = this.format.insert(this.text, blocked, nested);
      return step('add');
    }
    if (isItem) {
      if (!Array.isArray(current)) throw new Error(`${nameOf(at)} is not a list`);
      if (indexIn(current, value) >= 0) return step('none');
      if (hasOwnHook(current, setting)) return kept(at);
      this.text = this.format.insert(this.text, [...at, current.length], value);
      return step('add');
    }
    if (isDeepStrictEqual(current, value)) return step('none');
    // An entry that runs berth gets the keys that it lacks. Any other is left alone.
    if (!isObject(value) || !isDeepStrictEqual(valueAt(current, ['command']), value.command)) return kept(at);
    const parts = partsOf(setting).map((part) => this.add(part));
    const added = parts.flatMap(({ action, detail }) => (action === 'add' ? detail : []));
    if (added.length > 0) return step('add', added.join(', '));
    return parts.find(({ action }) => action === 'keep') ?? step('none');
  }

  remove(setting: Setting, existing: Existing): Step {
    const { purpose, at, value, isItem } = setting;
    const step = (action: Step['action'], detail = describe(setting)): Step => ({ purpose, action, detail });
    const kept = step('keep', `${nameOf(at)} is your own`);
    const current = this.valueAt(at);
    if (current === undefined) return step('none');
    if (isItem) {
      const index = indexIn(current, value);
      if (index < 0) return hasOwnHook(current, setting) ? kept : step('none');
      if (itemNameOf(setting) in existing) return step('keep', `${JSON.stringify(value)} is your own`);
      this.prune([...at, index], existing);
      return step('remove');
    }
    if (nameOf(at) in existing) {
      const removed = partsOf(setting).filter((part) => this.remove(part, existing).action === 'remove');
      return removed.length > 0 ? step('remove', removed.map(describe).join(', ')) : kept;
    }
    const isUnchanged = isObject(current)
      ? Object.entries(current).every(([key, part]) => isDeepStrictEqual(part, valueAt(value, [key])))
      : isDeepStrictEqual(current, value);
    if (!isUnchanged) return kept;
    this.prune(at, existing);
    return step('remove');
  }

  private valueAt(at: Path): unknown {
    const { text } = this;
    if (this.parsed?.text !== text) this.parsed = { text, root: this.format.parse(text) };
    return valueAt(this.parsed.root, at);
  }

  /** Removes a value, and then what berth made only to hold it. */
  private prune(at: Path, existing: Existing): void {
    const parent = at.slice(0, -1);
    this.text = this.format.remove(this.text, at, existing[nameOf(parent)]);
    if (parent.length > 0 && isEmpty(this.valueAt(parent)) && !(nameOf(parent) in existing))
      this.prune(parent, existing);
  }
}
