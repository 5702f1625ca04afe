import { type ReactNode, useState } from 'react';
import { Button } from '../components/button.tsx';
import { Dialog } from '../components/dialog.tsx';
import { NO_AUTOCORRECT } from '../components/form.tsx';
import { ErrorMessage } from '../components/messages.tsx';
import { isGuest } from '../state/session.ts';
import { type AppSettings, changeSettings, FONT_SIZES, useDisplay, useSettings } from '../state/settings.ts';
import { DEFAULT_FONT } from '../view/fonts.ts';
import { DeviceSettings } from './devices.tsx';
import { NotificationSettings } from './notifications.tsx';
import { PainterSettings } from './painters.tsx';
import { type BindableAction, ShortcutSettings } from './shortcuts.tsx';

const FONTS = [DEFAULT_FONT, 'monospace', 'Menlo', 'Consolas', 'Cascadia Mono', 'Fira Code', 'DejaVu Sans Mono'];
const CONTRASTS = {
  0: 'Automatic',
  1: 'As programs choose',
  3: '3:1',
  4.5: '4.5:1 (WCAG AA)',
  7: '7:1 (WCAG AAA)',
};

function FontSize(): ReactNode {
  const fontSize = useSettings((settings) => settings.fontSize);
  // The field holds a draft, because typing 12 passes through the invalid size 1.
  const [draft, setDraft] = useState<string>();
  const fits = (text: string): boolean => Number(text) >= FONT_SIZES.min && Number(text) <= FONT_SIZES.max;
  function change(text: string): void {
    setDraft(text);
    if (fits(text)) changeSettings({ fontSize: Number(text) });
  }
  const isWrong = draft !== undefined && !fits(draft);
  return (
    <label>
      Font size, in px
      <input
        type="number"
        step={0.5}
        {...FONT_SIZES}
        value={draft ?? fontSize}
        aria-invalid={isWrong}
        onChange={({ target }) => change(target.value)}
        onBlur={() => setDraft(undefined)}
      />
      {isWrong && (
        <small>
          From {FONT_SIZES.min} to {FONT_SIZES.max}
        </small>
      )}
    </label>
  );
}

function AppearanceSettings(): ReactNode {
  const settings = useSettings();
  const { font, view } = useDisplay();
  const { foreground: color, background, palette } = view.colors;
  const toggle = (name: 'screenReader' | 'stockWheel', label: string): ReactNode => (
    <label className="check">
      <input
        type="checkbox"
        checked={settings[name]}
        onChange={({ target }) => changeSettings({ [name]: target.checked })}
      />
      {label}
    </label>
  );
  return (
    <>
      <div className="fields">
        <label>
          Font family
          <input
            list="fonts"
            maxLength={100}
            value={settings.fontFamily}
            placeholder={DEFAULT_FONT}
            onChange={({ target }) => changeSettings({ fontFamily: target.value })}
            {...NO_AUTOCORRECT}
          />
        </label>
        <FontSize />
        <label>
          Theme
          <select
            value={settings.theme}
            onChange={({ target }) => changeSettings({ theme: target.value as AppSettings['theme'] })}
          >
            <option value="system">As the system</option>
            <option value="dark">Dark</option>
            <option value="light">Light</option>
          </select>
        </label>
        <label>
          Minimum contrast
          <select
            value={settings.minimumContrast}
            onChange={({ target }) => changeSettings({ minimumContrast: Number(target.value) })}
          >
            {Object.entries(CONTRASTS)
              .sort(([a], [b]) => Number(a) - Number(b))
              .map(([ratio, label]) => (
                <option key={ratio} value={ratio}>
                  {label}
                </option>
              ))}
          </select>
        </label>
      </div>
      <datalist id="fonts">
        {FONTS.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <pre className="preview" style={{ fontFamily: view.fontFamily, fontSize: view.fontSize, color, background }}>
        <span style={{ color: palette[4] }}>~/project</span> $ git diff --stat{'\n'}
        {' 0O 1lI {}[] => main.ts | 7 '}
        <span style={{ color: palette[2] }}>+++++</span>
        <span style={{ color: palette[1] }}>--</span>
      </pre>
      {font.problem && (
        <p className="warning" role="status">
          {font.problem}
        </p>
      )}
      {toggle('screenReader', 'Screen-reader mode')}
      {toggle('stockWheel', "Leave the wheel to the painter's stock handling")}
    </>
  );
}

export function SettingsDialog({ actions }: { actions: BindableAction[] }): ReactNode {
  const sections: Record<string, ReactNode> = {
    Appearance: <AppearanceSettings />,
    Painter: <PainterSettings />,
    Shortcuts: <ShortcutSettings actions={actions} />,
    ...(!isGuest && { Notifications: <NotificationSettings />, Devices: <DeviceSettings /> }),
  };
  const [shown, setShown] = useState('Appearance');
  const isSaved = useDisplay((display) => display.isSaved);
  return (
    <Dialog title="Settings" isWide>
      <div className="segments" role="toolbar" aria-label="Sections">
        {Object.keys(sections).map((name) => (
          <Button
            key={name}
            data-first={name === shown || undefined}
            aria-pressed={name === shown}
            onPress={() => setShown(name)}
          >
            {name}
          </Button>
        ))}
      </div>
      <div className="body settings">
        <ErrorMessage>
          {!isSaved && 'The browser would not store your settings. They apply until you close the app.'}
        </ErrorMessage>
        {sections[shown]}
      </div>
    </Dialog>
  );
}
