// Keeps a conversation's box at its end, or at the reader's place while entries come and go above it. Safari has no
// scroll anchoring of its own.

import type { Reading } from './reading.ts';

const END_SLACK_PX = 24;

export class Scroller {
  /** Where the place's entry was in the content. Correcting by how far it has moved does not fight a scroll in progress. */
  private anchorTop = 0;
  private scrollTop = 0;

  constructor(
    private readonly box: HTMLElement,
    private readonly reading: Reading,
    private readonly onMove: (isAtEnd: boolean) => void,
    signal: AbortSignal,
  ) {
    const anchor = this.anchor();
    if (anchor) box.scrollTop = anchor.offsetTop - (reading.place?.offset ?? 0);
    this.anchorTop = anchor?.offsetTop ?? 0;
    this.keepPlace();
    const observer = new ResizeObserver(() => this.keepPlace());
    for (const element of [box, ...box.children]) observer.observe(element);
    signal.addEventListener('abort', () => observer.disconnect());
    box.addEventListener('scroll', () => this.scrolled(), { signal, passive: true });
    // What is unfolded at the end must not push its own heading out of view.
    box.addEventListener('click', ({ target }) => (target as Element).closest('summary') && this.notePlace(), {
      signal,
    });
  }

  /** Call this whenever the content has changed. */
  keepPlace(): void {
    const { box, reading } = this;
    const anchor = this.anchor();
    if (!anchor) box.scrollTop = box.scrollHeight;
    else if (anchor.offsetTop !== this.anchorTop) box.scrollTop += anchor.offsetTop - this.anchorTop;
    if (anchor && !this.isAtEnd()) this.notePlace();
    else reading.place = undefined;
    this.scrollTop = box.scrollTop;
    this.onMove(!reading.place);
  }

  async showEnd(): Promise<void> {
    if (this.reading.store.getState().excerpt?.newer) await this.reading.showEnd();
    this.reading.place = undefined;
    this.keepPlace();
  }

  private isAtEnd(): boolean {
    const { scrollHeight, scrollTop, clientHeight } = this.box;
    return scrollHeight - scrollTop - clientHeight < END_SLACK_PX && !this.reading.store.getState().excerpt?.newer;
  }

  private anchor(): HTMLElement | null {
    const { place } = this.reading;
    return place ? this.box.querySelector(`[data-entry="${CSS.escape(place.entry)}"]`) : null;
  }

  private scrolled(): void {
    const { box, reading } = this;
    if (this.isAtEnd()) reading.place = undefined;
    // Content that grows also leaves the end behind, but only a person scrolls up.
    else if (reading.place || box.scrollTop < this.scrollTop) this.notePlace();
    this.scrollTop = box.scrollTop;
    this.onMove(!reading.place);
  }

  private notePlace(): void {
    const { scrollTop } = this.box;
    const entries = [...this.box.querySelectorAll<HTMLElement>('[data-entry]')];
    const first = entries.find(({ offsetTop, offsetHeight }) => offsetTop + offsetHeight > scrollTop) ?? entries.at(-1);
    this.anchorTop = first?.offsetTop ?? 0;
    this.reading.place = first && { entry: first.dataset.entry ?? '', offset: first.offsetTop - scrollTop };
  }
}
