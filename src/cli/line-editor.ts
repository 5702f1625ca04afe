// A minimal line editor that is fed key by key. Keys are latin1: a character stands for one byte.

const MAX_BYTES = 4096;

export class LineEditor {
  private bytes = '';

  get text(): string {
    return Buffer.from(this.bytes, 'latin1').toString();
  }

  press(key: string): 'entered' | 'cancelled' | undefined {
    if (key === '\r' || key === '\n') return 'entered';
    if (key === '\x03' || key === '\x1b' || (key === '\x04' && !this.bytes)) return 'cancelled';
    if (key === '\x7f' || key === '\b') this.bytes = this.bytes.replace(/[^\x80-\xbf][\x80-\xbf]*$/, '');
    else if (key === '\x15') this.bytes = '';
    else if (key === '\x17' || key === '\x1b\x7f') this.bytes = this.bytes.replace(/[^ ]* *$/, '');
    else if (key >= ' ' && this.bytes.length < MAX_BYTES) this.bytes += key;
    return undefined;
  }
}
