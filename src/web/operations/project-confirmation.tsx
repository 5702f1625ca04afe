// Shows a berth.toml that is new or has changed, and asks the person to confirm it.

import type { ReactNode } from 'react';
import { printable, unmistakable } from '../../common/text.ts';
import type { BerthError, ProjectFile } from '../../protocol/errors.ts';
import { Button } from '../components/button.tsx';
import { Dialog } from '../components/dialog.tsx';
import { closeDialog, openDialog } from '../state/overlays.ts';
import { client } from '../state/session.ts';

interface ConfirmationProps {
  message: string;
  file: ProjectFile;
  onConfirm(): unknown;
}

function ProjectConfirmation({ message, file, onConfirm }: ConfirmationProps): ReactNode {
  return (
    <Dialog title="Allow berth to run this?" isWide>
      <div className="body project-file">
        <p>{printable(message)}</p>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard has to scroll it */}
        <pre tabIndex={0}>{unmistakable(file.text.replaceAll('\t', '  '))}</pre>
        <footer>
          <Button onPress={closeDialog} data-first>
            Cancel
          </Button>
          <Button tone="primary" isGuarded onPress={onConfirm}>
            Allow
          </Button>
        </footer>
      </div>
    </Dialog>
  );
}

/** Throws the error unless it is `project_unconfirmed`. `retry` is called once the person has confirmed the file. */
export function askToConfirmProject(error: unknown, retry: () => unknown): void {
  const { message, file } = error as BerthError;
  if (!file) throw error;
  async function confirm(shown: ProjectFile): Promise<unknown> {
    try {
      await client.confirmProject(shown);
    } catch (later) {
      return askToConfirmProject(later, retry);
    }
    closeDialog();
    return retry();
  }
  openDialog(<ProjectConfirmation key={file.digest} message={message} file={file} onConfirm={() => confirm(file)} />);
}
