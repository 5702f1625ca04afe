// The running terminals side by side, live and open to typing. A tile shows the part around the cursor, so none is resized.

import { ChevronLeft, ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { fullName } from '../../protocol/naming.ts';
import { Condition, Surface } from '../pane/surface.tsx';
import { Button } from '../parts/controls.tsx';
import { Dot, doingOf, Who } from '../parts/facts.tsx';
import { linkTo, useTerminals } from '../shell/sidebar.tsx';
import { useLook } from '../state/settings.ts';
import { NoTerminals, Page } from './page.tsx';

const TILES = { desk: 9, phone: 2 };

export function Grid(): ReactNode {
  const running = useTerminals().filter(({ state }) => state === 'running');
  const isPhone = useLook((look) => look.isPhone);
  const [wanted, setSheet] = useState(0);
  const size = isPhone ? TILES.phone : TILES.desk;
  const sheets = Math.ceil(running.length / size);
  const sheet = Math.min(wanted, sheets - 1);
  const shown = running.slice(sheet * size, (sheet + 1) * size);
  const tools = sheets > 1 && (
    <>
      <span className="muted push">
        {sheet * size + 1}–{sheet * size + shown.length} of {running.length}
      </span>
      <Button
        icon={ChevronLeft}
        label="Previous terminals"
        disabled={sheet === 0}
        onPress={() => setSheet(sheet - 1)}
      />
      <Button
        icon={ChevronRight}
        label="Next terminals"
        disabled={sheet === sheets - 1}
        onPress={() => setSheet(sheet + 1)}
      />
    </>
  );
  return (
    <Page title="Grid" tools={tools}>
      {shown.length === 0 ? (
        <NoTerminals />
      ) : (
        <div
          className="tiles"
          style={{ gridTemplateColumns: `repeat(${isPhone ? 1 : Math.ceil(Math.sqrt(shown.length))}, minmax(0, 1fr))` }}
        >
          {shown.map((terminal) => (
            <section key={terminal.id} className="tile" aria-label={fullName(terminal)} data-terminal={terminal.id}>
              <a {...linkTo(terminal)}>
                <Dot terminal={terminal} />
                <b className="clip">{fullName(terminal)}</b>
                <span className="muted clip grow">{doingOf(terminal)}</span>
                {terminal.controller && <Who actor={terminal.controller} />}
              </a>
              <div className="stage">
                <Surface terminal={terminal} sizing="pan" />
                <div className="floating">
                  <Condition terminal={terminal} />
                </div>
              </div>
            </section>
          ))}
        </div>
      )}
    </Page>
  );
}
