// Tells whether a person can see an element: it is on screen, in a page that has the focus.

/** The daemon takes a window that is not used for minutes for one that has been left. */
const REPEAT_MS = 20_000;

export class Visibility {
  isLookedAt = false;
  private isOnScreen = false;
  private reportedAt = 0;

  /** `onChange` is also repeated while the person goes on using the page. */
  constructor(
    element: Element,
    private readonly onChange: (isLookedAt: boolean) => void,
    signal: AbortSignal,
  ) {
    const observer = new IntersectionObserver(
      (entries) => {
        const { isIntersecting = false, intersectionRect } = entries.at(-1) ?? {};
        this.isOnScreen = isIntersecting && Boolean(intersectionRect?.height);
        this.review();
      },
      { threshold: [0, 0.01] },
    );
    observer.observe(element);
    signal.addEventListener('abort', () => observer.disconnect());
    for (const type of ['focus', 'blur']) addEventListener(type, () => this.review(), { signal });
    document.addEventListener('visibilitychange', () => this.review(), { signal });
    for (const type of ['pointermove', 'pointerdown', 'wheel', 'keydown'])
      addEventListener(type, () => this.used(), { signal, capture: true, passive: true });
  }

  private used(): void {
    if (this.isLookedAt && performance.now() - this.reportedAt >= REPEAT_MS) this.report();
  }

  private review(): void {
    const isLookedAt = this.isOnScreen && !document.hidden && document.hasFocus();
    if (isLookedAt === this.isLookedAt) return;
    this.isLookedAt = isLookedAt;
    this.report();
  }

  private report(): void {
    this.reportedAt = performance.now();
    this.onChange(this.isLookedAt);
  }
}
