// A desktop notification, through the PowerShell that comes with Windows. Pure.

import { WINDOWS_POWERSHELL } from './account.ts';

/** Windows shows a toast only in the name of an application that has a place in the Start menu. */
const APPLICATION = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\\WindowsPowerShell\\v1.0\\powershell.exe';

/** PowerShell reads all its arguments as code, so a text goes in as Base64. */
function stringOf(text: string): string {
  return `[Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('${Buffer.from(text).toString('base64')}'))`;
}

export function toastCommand(title: string, body: string): [file: string, ...args: string[]] {
  const script = [
    "$ErrorActionPreference = 'Stop'",
    '$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]',
    '$toast = $manager::GetTemplateContent([Windows.UI.Notifications.ToastTemplateType]::ToastText02)',
    ...[title, body].map(
      (text, line) => `$toast.GetElementsByTagName('text').Item(${line}).InnerText = ${stringOf(text)}`,
    ),
    `$manager::CreateToastNotifier('${APPLICATION}').Show([Windows.UI.Notifications.ToastNotification]::new($toast))`,
  ];
  return [WINDOWS_POWERSHELL, '-NoProfile', '-NonInteractive', '-Command', script.join('; ')];
}
