// Bytes that the loops over output compare with. The bundler inlines the constants of a file that imports nothing.

export const ENQ = 0x05;
export const BEL = 0x07;
export const LF = 0x0a;
export const CR = 0x0d;
export const CAN = 0x18;
export const SUB = 0x1a;
export const ESC = 0x1b;
export const SPACE = 0x20;
export const ZERO = 0x30;
export const COLON = 0x3a;
export const SEMICOLON = 0x3b;
export const LEFT_BRACKET = 0x5b;
export const DEL = 0x7f;
