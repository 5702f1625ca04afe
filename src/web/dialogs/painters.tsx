// The settings' choice of painter, with what each can do.

import { Check, Minus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Capabilities } from '../painter/contract.ts';
import { PAINTERS } from '../painter/registry.ts';
import { changeSettings, useDisplay, useSettings } from '../state/settings.ts';

const CAPABILITIES: Record<keyof Capabilities, string> = {
  find: 'Find',
  hyperlinks: 'Links that programs mark',
  urls: 'Addresses in plain text',
  keyReleases: 'Key releases, for programs that ask',
  minimumContrast: 'Minimum contrast',
  screenReader: 'Screen-reader mode',
  sameWidths: "The daemon's character widths",
  images: 'Images',
};

export function PainterSettings(): ReactNode {
  const chosen = useSettings(({ painter }) => painter);
  const problem = useDisplay(({ view }) => view.painter.problem);
  const kinds = Object.entries(PAINTERS);
  return (
    <>
      <p className="muted">What draws your terminals. You can switch while they run.</p>
      {problem && (
        <p className="warning" role="status">
          {problem}
        </p>
      )}
      <table className="painters">
        <thead>
          <tr>
            <td />
            {kinds.map(([name, { title }]) => (
              <th key={name} scope="col">
                <label>
                  <input
                    type="radio"
                    name="painter"
                    checked={name === chosen}
                    onChange={() => changeSettings({ painter: name })}
                  />
                  {title}
                </label>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {Object.entries(CAPABILITIES).map(([capability, label]) => (
            <tr key={capability}>
              <th scope="row">{label}</th>
              {kinds.map(([name, { capabilities }]) => (
                <td key={name}>
                  {capabilities[capability as keyof Capabilities] ? (
                    <Check role="img" aria-label="Yes" />
                  ) : (
                    <Minus className="muted" role="img" aria-label="No" />
                  )}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}
