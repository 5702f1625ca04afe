// Bytes that never change and are seldom read. They are compressed when they are first saved, and stay so.

export interface Compression {
  deflate(bytes: Uint8Array): Uint8Array;
  inflate(bytes: Uint8Array): Uint8Array;
}

export class Compressible {
  /** Give `compression` if the bytes are compressed already. */
  constructor(
    private bytes: Uint8Array,
    private compression?: Compression,
  ) {}

  read(): Uint8Array {
    return this.compression ? this.compression.inflate(this.bytes) : this.bytes;
  }

  /** The bytes as they are held, to send to another thread. */
  get stored(): { bytes: Uint8Array; isCompressed: boolean } {
    return { bytes: this.bytes, isCompressed: this.compression !== undefined };
  }

  /** Returns the same array each time, so that a caller can tell what it has saved before. */
  compressed(compression: Compression): Uint8Array {
    if (!this.compression) this.bytes = compression.deflate(this.bytes);
    this.compression ??= compression;
    return this.bytes;
  }
}
