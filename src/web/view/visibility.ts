// Tells whether a person can see an element: it is on screen, in a page that has the focus.

export class Visibility {
  isLookedAt = false;
  private isOnScreen = false;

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
  }

  private review(): void {
    const isLookedAt = this.isOnScreen && !document.hidden && document.hasFocus();
    if (isLookedAt === this.isLookedAt) return;
    this.isLookedAt = isLookedAt;
    this.onChange(isLookedAt);
  }
}
