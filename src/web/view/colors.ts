// The terminal's colours in each theme. Programs that ask are told these.

import type { Colors } from '../painter/contract.ts';

export const COLORS: Record<'dark' | 'light', Colors> = {
  dark: {
    foreground: '#dde2ea',
    background: '#0f1115',
    selection: '#2b4468',
    palette:
      '#23272f #f47d7d #7fcf8b #e5c06f #72b0f7 #c9a0f5 #62c9d4 #c5cbd6 #7f8896 #ff9d9d #9ee3a8 #f5d78e #9bc8ff #ddbfff #8ddfe8 #f4f6fa'.split(
        ' ',
      ),
  },
  light: {
    foreground: '#22272f',
    background: '#ffffff',
    selection: '#c5dcf9',
    palette:
      '#22272f #c22f35 #1c7a3a #8a6100 #1c62c4 #8444c4 #0f7482 #c8cdd5 #68717f #d93d43 #23853f #9a6d00 #2a72d8 #9455d6 #14808f #f4f6fa'.split(
        ' ',
      ),
  },
};
