// The items of the menus in a pane's header.

import type { TerminalInfo } from '../../client/browser/index.ts';
import { fullName, LOCAL_HOST } from '../../protocol/names.ts';
import { ACTIONS, type ActionName, bindingOf, disabledReasonOf, isAvailable, perform } from '../actions/registry.tsx';
import { baseName } from '../components/format.ts';
import type { MenuItem } from '../components/menu.tsx';
import { split } from '../operations/new-terminal.ts';
import { hostProblem, useDaemonState } from '../state/daemon-state.ts';
import { leaves, type SplitDirection } from '../state/layout.ts';
import { isGuest } from '../state/session.ts';
import { currentTab } from '../state/window-state.ts';
import { describeBinding } from '../view/key-bindings.ts';

const LAYOUT: ActionName[] = ['activity', 'changes', 'splitRight', 'splitDown', 'closeOthers'];
const MENU: ActionName[][] = [
  ['find', 'copy', 'paste', 'quote', 'diagnostics'],
  LAYOUT,
  ['rename', 'share', 'record', 'stopRecording'],
  ['switchHost', 'restart', 'end', 'remove'],
  ['settings'],
];

export function actionItems(terminal: TerminalInfo, isPhone: boolean): (MenuItem | string)[] {
  const itemOf = (name: ActionName): MenuItem => ({
    ...{ label: ACTIONS[name].title, isDestructive: name === 'end', run: () => perform(name, terminal) },
    disabledReason: disabledReasonOf(name, terminal),
    hint: isPhone ? undefined : describeBinding(bindingOf(name)),
  });
  const groups = MENU.map((names) =>
    names
      .filter(
        (name) =>
          isAvailable(name, terminal) && (name !== 'settings' || isGuest) && !(isPhone && LAYOUT.includes(name)),
      )
      .map(itemOf),
  );
  return groups
    .filter((group) => group.length > 0)
    .flatMap((group) => ['', ...group])
    .slice(1);
}

export function splitItems({ id, host, profile }: TerminalInfo, direction: SplitDirection): (MenuItem | string)[] {
  const { launcher, terminals } = useDaemonState.getState();
  const here = leaves(currentTab()?.root ?? id);
  const others = terminals.filter(
    (one) => one.profile === profile && one.state === 'running' && !here.includes(one.id),
  );
  const hint = describeBinding(bindingOf(direction === 'right' ? 'splitRight' : 'splitDown'));
  return [
    'New shell',
    ...(host === LOCAL_HOST ? (launcher?.shells ?? []) : [undefined]).map((shell, index) => ({
      label: shell ? baseName(shell) : `On ${host}`,
      disabledReason: hostProblem(host),
      hint: index === 0 ? hint : undefined,
      run: () => split(id, direction, shell),
    })),
    ...(others.length > 0 ? ['Running'] : []),
    ...others.map((other) => ({ label: fullName(other), run: () => split(id, direction, other) })),
  ];
}
