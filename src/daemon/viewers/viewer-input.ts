// Takes one viewer's input frames, passes them to the terminal, and acknowledges them.

import { KiB } from '../../common/bytes.ts';
import { BerthError, codeOf } from '../../protocol/errors.ts';
import type { FromViewer } from '../../protocol/stream-schemas.ts';
import type { Launch } from '../launch/launch.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { InputClassifier, shiftMouse } from './input-classifier.ts';
import type { Viewer } from './viewer.ts';

export class ViewerInput {
  private readonly classifier = new InputClassifier();
  private unacknowledged = 0;

  /** `reconnect` drops the connection. The viewer then keeps what was not acknowledged, and sends it again. */
  constructor(
    private readonly terminal: Terminal,
    private readonly viewer: Viewer,
    private readonly isReadOnly: boolean,
    private readonly reconnect: () => void,
  ) {}

  get unacknowledgedBytes(): number {
    return this.unacknowledged;
  }

  receive({ number, epoch }: FromViewer['input'], bytes: Uint8Array): void {
    const { terminal, viewer } = this;
    const acknowledge = (): void => {
      this.unacknowledged -= bytes.length;
      viewer.flow.send('ack', { number });
    };
    this.unacknowledged += bytes.length;
    // What was typed for one launch must not reach the next.
    if (!terminal.isRunning || (epoch ?? terminal.record.epoch) !== terminal.record.epoch) return acknowledge();
    if (!terminal.launch) return this.reconnect();
    const refuse = (error: unknown): void => {
      viewer.flow.send('refused', BerthError.from(error).toJSON());
      acknowledge();
    };
    try {
      this.send(terminal.launch, number, bytes).then(acknowledge, (error) =>
        codeOf(error) === 'input_lost' ? refuse(error) : this.reconnect(),
      );
    } catch (error) {
      refuse(error);
    }
  }

  private send(launch: Launch, number: number, bytes: Uint8Array): Promise<unknown> {
    const { actor, writer, painter } = this.viewer;
    const { origin } = painter.surface;
    const { isTyping, continues } = this.classifier.classify(bytes);
    if (this.isReadOnly && isTyping) throw new BerthError('forbidden', 'This viewer can only watch.');
    if (this.isReadOnly) return Promise.resolve();
    const kind = isTyping ? 'keys' : 'report';
    const sent = this.terminal.input.send(
      { kind, actor, writer, number, continues, keepsControl: true, isUnhurried: bytes.length < KiB },
      origin && !continues ? shiftMouse(bytes, origin) : bytes,
    );
    if (isTyping) launch.expectEcho();
    return sent;
  }
}
