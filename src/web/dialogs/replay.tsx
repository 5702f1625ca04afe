// Plays the recording that a journal row is in, from that command on.

import 'asciinema-player/dist/bundle/asciinema-player.css';
import { type ReactNode, useEffect, useRef } from 'react';
import type { JournalRow } from '../../client/browser/index.ts';
import { MiB } from '../../protocol/bytes.ts';
import { Problem, Spinner } from '../parts/controls.tsx';
import { CommandText } from '../parts/facts.tsx';
import { useLoaded } from '../parts/hooks.ts';
import { client } from '../state/session.ts';
import { useLook } from '../state/settings.ts';
import { Dialog } from './forms.tsx';

const MAX_LENGTH = 64 * MiB;
const LONGEST_PAUSE_SECONDS = 2;

async function download(id: string): Promise<string> {
  let text = '';
  for await (const piece of client.cast(id)) {
    text += piece;
    if (text.length > MAX_LENGTH)
      throw new Error(`This recording is over ${MAX_LENGTH / MiB} MiB. Play it with: berth record play ${id}`);
  }
  // One that is still being written may end in half a line.
  return text.slice(0, text.lastIndexOf('\n') + 1);
}

export function Replay({ row }: { row: JournalRow }): ReactNode {
  const { id = '', at = 0 } = row.recording ?? {};
  const { value, problem } = useLoaded(() => Promise.all([download(id), import('asciinema-player')]), [id]);
  const stage = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!value || !stage.current) return;
    const [data, { create }] = value;
    const { fontFamily, colors } = useLook.getState().view;
    const theme = [['foreground', colors.foreground], ['background', colors.background], ...colors.palette.entries()];
    // The player reads its colours once, as it is made.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(
      `.replay .ap-player { ${theme.map(([name, color]) => `--term-color-${name}: ${color}`).join(';')} }`,
    );
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
    const player = create({ data }, stage.current, {
      startAt: at,
      autoPlay: true,
      controls: true,
      fit: 'both',
      idleTimeLimit: LONGEST_PAUSE_SECONDS,
      terminalFontFamily: fontFamily,
    });
    return () => {
      player.dispose();
      document.adoptedStyleSheets = document.adoptedStyleSheets.filter((other) => other !== sheet);
    };
  }, [value, at]);
  return (
    <Dialog title={`Replay of ${row.name}`} isWide>
      <div className="body">
        <p className="clip">
          <CommandText row={row} />
        </p>
        <Problem>{problem}</Problem>
        {value ? <div className="replay" ref={stage} /> : !problem && <Spinner>Loading the recording…</Spinner>}
      </div>
    </Dialog>
  );
}
