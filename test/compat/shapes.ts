// A message without its values, as lines that can be frozen. A later build may add lines, and must lose none.

/** What is under an `opaque` key is not looked at. The value of a `literal` path is part of the shape. */
export function shapeOf(value, path, options = {}) {
  const { opaque = [], literal } = options;
  if (value === null) return [path];
  if (typeof value !== 'object')
    return [path, `${path}: ${typeof value === 'string' && literal?.test(path) ? `"${value}"` : typeof value}`];
  if (Array.isArray(value)) return [path, ...value.flatMap((item) => shapeOf(item, `${path}[]`, options))];
  const inner = Object.entries(value).flatMap(([key, item]) =>
    shapeOf(opaque.includes(key) ? null : item, `${path}.${key}`, options),
  );
  return [path, ...inner];
}

export const distinct = (lines) => [...new Set(lines)].sort();

export const missing = (before, now) => before.filter((line) => !now.includes(line));
