// A line of text over a terminal, with the buttons that answer it.

import { guardClicks } from '../view/click-guard.ts';
import { createPart } from './dom.ts';

export interface NoticeAction {
  label: string;
  run(): unknown;
  /** The action ends something or interrupts someone, so its button ignores stray clicks. */
  isGuarded?: boolean;
}

export interface Notice {
  text: string;
  actions?: NoticeAction[];
  /** The notice takes room under the terminal, and so covers no row. */
  isBelow?: boolean;
}

export class NoticeBox {
  readonly element: HTMLElement;
  private readonly text = createPart('span', {});
  private actions: NoticeAction[] | undefined;
  private unguards: (() => void)[] = [];

  /** `onAction` is given the action that was chosen, once the notice is gone. */
  constructor(
    properties: Partial<HTMLDivElement>,
    private readonly onAction: (action: NoticeAction) => void = ({ run }) => run(),
  ) {
    this.element = createPart('div', { className: 'notice', hidden: true, ...properties });
  }

  show(notice: Notice | undefined): void {
    this.text.textContent = notice?.text ?? '';
    // A button that is replaced under the pointer would lose its click.
    if (notice?.actions && notice.actions === this.actions) return;
    this.actions = notice?.actions;
    for (const unguard of this.unguards.splice(0)) unguard();
    const buttons = (notice?.actions ?? []).map((action) => this.button(action));
    this.element.hidden = !notice;
    this.element.classList.toggle('is-below', notice?.isBelow === true);
    this.element.replaceChildren(this.text, ...buttons);
  }

  private button(action: NoticeAction): HTMLButtonElement {
    const onclick = (): void => {
      this.show(undefined);
      this.onAction(action);
    };
    const button = createPart('button', { className: 'button', type: 'button', onclick }, action.label);
    if (action.isGuarded) this.unguards.push(guardClicks(button));
    return button;
  }
}
