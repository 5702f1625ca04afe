// Titles, names, paths and commands come from programs and people. They are shown as text, whatever they hold.

const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

function escapeCharacter(character: string): string {
  return character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function printable(text: string): string {
  return text.replace(UNSAFE, escapeCharacter);
}

/** Like `printable`, but keeps tabs and line breaks. */
export function printableLines(text: string): string {
  return text.replace(/[^\n\t]+/g, printable);
}

/** For text that a person decides on: every character can be seen. Line breaks stay. */
export function unmistakable(text: string): string {
  // This adds the characters that are invisible or only look like a space. As a constant, it would slow every start.
  return text.replace(/(?![\n ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu, escapeCharacter);
}

export function age(time: string): string {
  const seconds = Math.max(0, (Date.now() - Date.parse(time)) / 1000);
  const [unit, length] = Object.entries({ d: 86_400, h: 3600, m: 60 }).find(([, least]) => seconds >= least) ?? [
    's',
    1,
  ];
  return `${Math.floor(seconds / length)}${unit}`;
}

export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** The line that a command gives to the system's `sh`, as those of a berth.toml do. People know the line, and not the shell. */
export function shellLineOf([program, flag, line, ...rest]: string[]): string | undefined {
  return /\/sh$|\\cmd\.exe$/.test(program ?? '') && flag === '-c' && rest.length === 0 ? line : undefined;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : noun.endsWith('s') ? 'es' : 's'}`;
}
