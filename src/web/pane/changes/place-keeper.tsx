// A scrolling box that keeps the reader's line where it is when the changes above it grow or shrink. The browser's own
// scroll anchoring follows elements, and React gives those other lines.

import { Component, createRef, type ReactNode } from 'react';

const MAX_CANDIDATES = 30;

/** What is in view, best first, each with the way to find it again and its distance from the top. */
type Place = { find(): Element | undefined; top: number }[];

interface PlaceKeeperProps {
  /** The place is kept whenever this changes. */
  version: unknown;
  /** Outlives the box. */
  memory: { scrollTop: number };
  children: ReactNode;
}

function onlyLineWith(text: string | null, file: Element): Element | undefined {
  const same = [...file.querySelectorAll('.diff-code')].filter(({ textContent }) => textContent === text);
  return same.length === 1 ? same[0] : undefined;
}

function placeIn(box: HTMLElement): Place {
  const view = box.getBoundingClientRect();
  const isInView = (element: Element): boolean => {
    const { top, bottom } = element.getBoundingClientRect();
    return bottom > view.top && top < view.bottom;
  };
  const mark = (element: Element, find = (): Element | undefined => element): Place[number] => ({
    find,
    top: element.getBoundingClientRect().top,
  });
  const fields = [...box.querySelectorAll('textarea:focus')].filter(isInView).map((field) => mark(field));
  // At the top, what is new should come into view.
  if (box.scrollTop === 0) return fields;
  const files = [...box.querySelectorAll('.changed-file')].filter(isInView);
  const lines = files.flatMap((file) =>
    [...file.querySelectorAll('.diff-code')]
      .filter(isInView)
      .slice(0, MAX_CANDIDATES)
      .filter((line) => onlyLineWith(line.textContent, file))
      .map((line) => mark(line, onlyLineWith.bind(undefined, line.textContent, file))),
  );
  return [...fields, ...lines, ...files.map((file) => mark(file))];
}

/** Only a class can measure just before React changes the page. */
export class PlaceKeeper extends Component<PlaceKeeperProps> {
  private readonly box = createRef<HTMLDivElement>();

  override componentDidMount(): void {
    this.box.current?.scrollTo(0, this.props.memory.scrollTop);
  }

  override getSnapshotBeforeUpdate({ version }: PlaceKeeperProps): Place {
    return this.box.current && version !== this.props.version ? placeIn(this.box.current) : [];
  }

  override componentDidUpdate(_props: unknown, _state: unknown, place: Place): void {
    for (const { find, top } of place) {
      const element = find();
      if (element?.isConnected) return this.box.current?.scrollBy(0, element.getBoundingClientRect().top - top);
    }
  }

  override render(): ReactNode {
    const { memory, children } = this.props;
    return (
      <div
        ref={this.box}
        className="changed-files"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it has to scroll by keyboard
        tabIndex={0}
        onScroll={({ currentTarget: { scrollTop } }) => Object.assign(memory, { scrollTop })}
      >
        {children}
      </div>
    );
  }
}
