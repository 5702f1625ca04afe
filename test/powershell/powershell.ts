import { openShell } from '../support/shells.ts';

export const OFFLINE = { POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' };

export const openPowerShell = (home, profile = '', env = {}) =>
  openShell(home, 'pwsh', profile, { ...OFFLINE, ...env });
