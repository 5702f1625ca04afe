import type { ImageProtocol, Size } from '../protocol/images.ts';
import type { Theme } from '../protocol/stream-schemas.ts';
import type { CommandSpans } from './command-spans.ts';
import type { ImageStore } from './images/store.ts';
import type { Prompt } from './prompt.ts';
import type { Settings } from './state.ts';
import type { Emulator } from './xterm/emulator.ts';

/** The OSC number of berth's own shell marks. */
export const MARK = 6973;

/** An OSC that reports on a program or a shell, not on the screen. A bell has the id -1. */
export interface Signal {
  id: number;
  text: string;
}

/** What handlers know of a screen's images. */
export interface ImageState {
  readonly store: ImageStore;
  readonly cell: Size;
  mayOffer(protocol: ImageProtocol): boolean;
  inflateStart(bytes: Uint8Array): Uint8Array | undefined;
}

/** What the handlers of sequences work with. A sequence that a handler does not pass on reaches nobody. */
export interface HandlerContext {
  readonly emulator: Emulator;
  readonly settings: Settings;
  prompt: Prompt | undefined;
  readonly commands: CommandSpans;
  readonly images: ImageState;
  readonly theme: Theme;
  readonly allowsClipboard: boolean;
  /** Sends sequences to both the emulator and the viewers. */
  draw(sequences: string): void;
  /** Draws text that may hold any cluster. */
  print(text: string): void;
  /** Sets or resets mode 2027. An outer terminal keeps its own measure. */
  measureByCluster(on: boolean): void;
  /** Sends viewers something that changes no cell: a bell, a notification, a clipboard write, a property. */
  announce(sequences: string): void;
  /** Answers the program. */
  reply(sequences: string): void;
  /** Tells the daemon. */
  signal(signal: Signal): void;
  /** The whole screen is being cleared. */
  clearing(): void;
  eraseHistory(): void;
  resetSettings(): void;
}
