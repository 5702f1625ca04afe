// What an agent's title and screen say of its state. Pure.

import type { AgentDefinition, AgentState, Dialog, StyleAt } from './definition.ts';

export interface ScreenReading {
  claim: { state: AgentState; message: string | undefined } | undefined;
  /** The number of the rule that made the claim, from 1. */
  rule?: number;
  /** Undefined if the definition does not say what the input box looks like. */
  hasInputBox: boolean | undefined;
  /** Set if the agent shows another view. These keys bring its input box back. */
  wayBack?: string[];
  dialog?: Dialog;
  /** A rule knows why the input box is missing. */
  isLoading?: boolean;
}

export function readScreen(agent: AgentDefinition, title: string, screen: string, styleAt?: StyleAt): ScreenReading {
  const hasInputBox = agent.inputBoxes?.length ? agent.inputBoxes.some((box) => box.test(screen)) : undefined;
  const wayBack = hasInputBox ? undefined : agent.views?.find((view) => view.screen.test(screen))?.keys;
  // Another view shows the history, which may include old questions.
  const dialog = hasInputBox || wayBack ? undefined : agent.dialog?.(screen, styleAt);
  for (const [index, rule] of agent.rules.entries()) {
    if ((wayBack && rule.screen && !rule.part) || (dialog && !rule.isFromUser)) continue;
    if (rule.inputBox !== undefined && rule.inputBox !== hasInputBox) continue;
    const matches = [rule.title?.exec(title), rule.screen?.exec(rule.part?.(screen) ?? screen)];
    if (matches.includes(null)) continue;
    const message = matches.map((match) => match?.groups?.message).find(Boolean) ?? rule.message;
    const isLoading = rule.state === 'working' && rule.inputBox === false;
    return { hasInputBox, wayBack, isLoading, rule: index + 1, claim: { state: rule.state, message } };
  }
  return { hasInputBox, wayBack, dialog, claim: dialog && { state: 'blocked', message: describeDialog(dialog) } };
}

/** "Do you want to proceed?" says nothing without the command that it is about. */
export function describeDialog({ question, command }: Dialog): string {
  return command === undefined ? question : `Asks to run: ${command}`;
}

/** Returns the rows that show the end of the agent's last message, without its input box and footer. */
export function lastMessageOf(agent: AgentDefinition, screen: string): string | undefined {
  if (agent.lastMessage) return agent.lastMessage(screen);
  const box = agent.inputBoxes?.map((pattern) => pattern.exec(screen)).find(Boolean);
  return box ? screen.slice(0, box.index).trimEnd() : undefined;
}
