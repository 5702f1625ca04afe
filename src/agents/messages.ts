// Finds the last message on a screen where each begins with a bullet in the first column. Pure.

/**
 * Returns the rows under the last one that `bullet` matches, without the bullet and the indentation. If there is none,
 * the message began above the screen, unless the agent's `banner` is still on it.
 */
export function lastBulletedMessage(rows: string[], bullet: RegExp, banner: RegExp): string {
  const start = rows.findLastIndex((row) => bullet.test(row));
  if (start < 0 && rows.some((row) => banner.test(row))) return '';
  const end = rows.findIndex((row, index) => index > start && /^\S/.test(row));
  return rows
    .slice(Math.max(start, 0), end < 0 ? undefined : end)
    .map((row) => row.slice(2))
    .join('\n');
}
