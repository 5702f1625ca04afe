// The buttons that choose what a pane or a tile shows.

import { Activity, FileDiff, MessagesSquare, SquareTerminal } from 'lucide-react';
import type { ReactNode } from 'react';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { withShortcut } from '../actions/shortcuts.ts';
import { Button } from '../components/button.tsx';
import { type PaneView, paneViewOf, showPaneView, useWindowState } from '../state/window-state.ts';
import { hasConversation } from './lazy-views.tsx';

const VIEWS = {
  terminal: { icon: SquareTerminal, label: 'Terminal' },
  activity: { icon: Activity, label: 'Activity' },
  conversation: { icon: MessagesSquare, label: 'Conversation' },
  changes: { icon: FileDiff, label: 'Changes' },
};

export function ViewSwitch({ terminal, views }: { terminal: TerminalInfo; views: PaneView[] }): ReactNode {
  const current = useWindowState((state) => paneViewOf(terminal.id, state));
  const shown = views.includes(current) ? current : 'terminal';
  return (
    <div className="segments" role="toolbar" aria-label="View">
      {views.map((view) => {
        const { icon, label } = VIEWS[view === 'activity' && hasConversation(terminal) ? 'conversation' : view];
        return (
          <Button
            key={view}
            icon={icon}
            aria-label={label}
            title={view === 'terminal' ? label : withShortcut(view)}
            aria-pressed={view === shown}
            onPress={() => showPaneView(terminal.id, view)}
          >
            <span>{label}</span>
          </Button>
        );
      })}
    </div>
  );
}
