// Handles each operating system command (OSC). An allow-list, like `controls.ts`.

import { osc } from './ansi.ts';
import { parseColor, reportColor, resetColor } from './colors.ts';
import { type HandlerContext, MARK } from './context.ts';
import { handleKittyNotification, KITTY_NOTIFICATION } from './kitty-notifications.ts';
import { setPointer } from './modes.ts';
import { endingAtCursor, promptAtCursor } from './prompt.ts';
import { changeProperty } from './properties.ts';

const MAX_TITLE_LENGTH = 1024;
/** Every cell of a link refers to it, and a snapshot repeats it for each run of them. */
const MAX_LINK_LENGTH = 4096;
const PROGRAM_STATUS = 7501;
const MAX_COLORS_AT_ONCE = 256;
/** The foreground, the background, the cursor, and a selection's background and foreground. */
const DYNAMIC_COLORS = [10, 11, 12, 17, 19];
const CLIPBOARD_READ = /^[cpqs0-7]{0,12};\?$/;
const COLOR_SPEC = /^[\w#:/. ]{1,64}$/;

function setOrReportColor(context: HandlerContext, slot: string, spec: string, terminator: string): void {
  if (spec === '?') context.reply(`\x1b]${slot};${reportColor(slot, context.settings, context.theme)}${terminator}`);
  else if (COLOR_SPEC.test(spec)) {
    // A name may mean nothing to a terminal, which would then keep the colour that it has.
    const { colors } = context.settings;
    if (parseColor(spec) || !parseColor(colors.get(slot) ?? '')) colors.set(slot, spec);
    context.draw(osc(`${slot};${spec}`));
  }
}

function paletteSlot(index: string | undefined): string | undefined {
  return index && /^\d+$/.test(index) && Number(index) < 256 ? `4;${Number(index)}` : undefined;
}

function changeColors(context: HandlerContext, id: number, text: string, terminator: string): void {
  const fields = text.split(';', 2 * MAX_COLORS_AT_ONCE);
  if (id !== 4) {
    // Further fields go on to the next colours by number.
    for (const [i, spec] of fields.entries())
      if (DYNAMIC_COLORS.includes(id + i)) setOrReportColor(context, `${id + i}`, spec, terminator);
    return;
  }
  for (let i = 0; i + 1 < fields.length; i += 2) {
    const slot = paletteSlot(fields[i]);
    if (slot) setOrReportColor(context, slot, fields[i + 1] ?? '', terminator);
  }
}

/** Only what the program set is reset: the rest of an outer terminal's palette is its user's. */
function resetColors(context: HandlerContext, id: number, text: string): void {
  const { colors } = context.settings;
  const named = id === 104 ? text.split(';', MAX_COLORS_AT_ONCE).map(paletteSlot) : [`${id - 100}`];
  for (const slot of [...colors.keys()]) {
    const isPalette = slot.startsWith('4;');
    if (!named.includes(slot) && !(id === 104 && text === '' && isPalette)) continue;
    colors.delete(slot);
    context.draw(resetColor(slot));
  }
}

function changeTitle(context: HandlerContext, id: number, text: string): void {
  const title = Array.from(text.slice(0, 2 * MAX_TITLE_LENGTH))
    .slice(0, MAX_TITLE_LENGTH)
    .join('');
  if (id !== 1) context.settings.title.text = title;
  if (id !== 2) context.settings.icon.text = title;
  context.draw(osc(`${id};${title}`));
}

/** Only the plain form is known. A program that asks for kitty's stack of shapes gets no reply, and does without. */
function changePointer(context: HandlerContext, text: string): void {
  const shape = /^=?([\w-]{0,32})$/.exec(text)?.[1];
  if (shape === undefined || shape === context.settings.pointer) return;
  context.settings.pointer = shape;
  context.draw(setPointer(shape));
}

/** Whether the command happens once and asks nothing of the terminal. */
function isAnnouncement(context: HandlerContext, id: number, text: string): boolean {
  switch (id) {
    // Notifications. ConEmu's numbered forms run programs and ask questions.
    case 9:
      return !/^\d+(;|$)/.test(text);
    case 777:
      return text.startsWith('notify;');
    case 52:
      return context.allowsClipboard && /^[cpqs0-7]*;[\w+/=]*$/.test(text);
    // Prompt marks, which let an outer terminal jump between commands.
    case 133:
      return text.length <= MAX_LINK_LENGTH;
    case 1337:
      return /^(SetMark|RequestAttention=(yes|no|once|fireworks))$/.test(text);
    default:
      return false;
  }
}

/** OSC 133 has A and B around a prompt, and C and D around a command. berth's own hooks have words for the first two. */
function followPrompt(context: HandlerContext, mark: string): void {
  const { emulator, prompt } = context;
  if (/^(A|;prompt)(;|$)/.test(mark)) context.prompt = promptAtCursor(emulator, 1);
  else if (/^(B|;ready)(;|$)/.test(mark)) context.prompt = endingAtCursor(prompt, emulator);
  else if (/^[CD](;|$)/.test(mark)) context.prompt = undefined;
}

export function handleCommand(context: HandlerContext, payload: string, terminator: string): void {
  const [head, digits] = /^(\d{1,5})(?:;|$)/.exec(payload) ?? [];
  if (!head) return;
  const id = Number(digits);
  const text = payload.slice(head.length);
  if (id === 133 || id === MARK) followPrompt(context, text);
  if (id <= 2) changeTitle(context, id, text);
  else if (id === 4 || DYNAMIC_COLORS.includes(id)) changeColors(context, id, text, terminator);
  else if (id === 104 || DYNAMIC_COLORS.includes(id - 100)) resetColors(context, id, text);
  else if (id === 8) context.draw(osc(text.length <= MAX_LINK_LENGTH ? payload : '8;;'));
  else if (id === 22) changePointer(context, text);
  // No program may read the clipboard, and none should wait for it.
  else if (id === 52 && CLIPBOARD_READ.test(text)) context.reply(`\x1b]52;${text.slice(0, -1)}${terminator}`);
  else if (id === KITTY_NOTIFICATION) handleKittyNotification(context, text, terminator);
  else if (id === PROGRAM_STATUS && text.startsWith('?')) context.reply(`\x1b]${PROGRAM_STATUS};?${terminator}`);
  else if (id === PROGRAM_STATUS || id === MARK) context.signal({ id, text });
  else if (changeProperty(context, payload)) {
    if (id === 9) context.signal({ id, text });
  } else if (isAnnouncement(context, id, text)) {
    context.announce(`\x1b]${payload}${terminator}`);
    if (id === 9 || id === 777) context.signal({ id, text });
  }
}
