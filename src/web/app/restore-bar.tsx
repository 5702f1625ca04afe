// The bar that offers to restore what a reboot or a shutdown has ended.

import { History } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../components/button.tsx';
import { countOfTerminals, RestoreDialog } from '../dialogs/restore.tsx';
import { useDaemonState } from '../state/daemon-state.ts';
import { openDialog } from '../state/overlays.ts';

export function RestoreBar(): ReactNode {
  const all = useDaemonState((daemon) => daemon.terminals);
  const terminals = all.filter(
    ({ restorable, movedTo, hostState }) => restorable && !movedTo && hostState === 'online',
  );
  if (terminals.length === 0) return null;
  return (
    <section className="banner working restore-bar" aria-label="Interrupted terminals">
      <History aria-hidden />
      <p>{countOfTerminals(terminals.length)} can be restored.</p>
      <Button tone="primary" onPress={() => openDialog(<RestoreDialog terminals={terminals} />)}>
        Restore…
      </Button>
    </section>
  );
}
