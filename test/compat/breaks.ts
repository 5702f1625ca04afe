// Finds what a program that was written against one JSON Schema would trip over in a later one.

const LOWER_BOUNDS = ['minimum', 'exclusiveMinimum', 'minLength', 'minItems'];
const UPPER_BOUNDS = ['maximum', 'exclusiveMaximum', 'maxLength', 'maxItems'];

const alternativesOf = (schema) => (schema.anyOf ?? schema.oneOf)?.flatMap(alternativesOf) ?? [schema];

/** What was accepted must still be. */
function inRequest(before, now, path) {
  const lost = (before.enum ?? [undefined]).filter((value) => now.enum && !now.enum.includes(value));
  const isTighter = (key, sign) => now[key] !== undefined && !(sign * now[key] <= sign * before[key]);
  return [
    ...lost.map((value) => `${path} no longer takes ${value ?? 'any value'}`),
    ...(now.required ?? [])
      .filter((key) => !before.required?.includes(key))
      .map((key) => `${path}.${key} is now required`),
    ...[...LOWER_BOUNDS.filter((key) => isTighter(key, 1)), ...UPPER_BOUNDS.filter((key) => isTighter(key, -1))].map(
      (key) => `${path} has a tighter ${key}`,
    ),
    // A further alternative only accepts more.
    ...(now.pattern && !`${now.pattern}|`.startsWith(`${before.pattern}|`) ? [`${path} has another pattern`] : []),
    ...(before.nullable && !now.nullable ? [`${path} no longer takes null`] : []),
  ];
}

/** What was promised must still be there. An enum may grow. */
function inAnswer(before, now, path) {
  return [
    ...(before.required ?? [])
      .filter((key) => !now.required?.includes(key))
      .map((key) => `${path}.${key} may now be missing`),
    ...(before.enum ?? [])
      .filter((value) => now.enum && !now.enum.includes(value))
      .map((value) => `${path} no longer gives ${value}`),
    ...(now.nullable && !before.nullable ? [`${path} may now be null`] : []),
  ];
}

/** `way` is `request` or `answer`. */
export function breaks(before, now, way, path) {
  if (typeof before !== 'object') return [];
  if (typeof now !== 'object') return now === true ? [] : [`${path} is gone`];
  const [olds, news] = [before, now].map(alternativesOf);
  if (olds.length > 1 || news.length > 1) {
    const fits = (old, one) => breaks(old, one, way, path).length === 0;
    const isKept =
      way === 'request'
        ? olds.every((old) => news.some((one) => fits(old, one)))
        : news.every((one) => olds.some((old) => fits(old, one)));
    return isKept ? [] : [`${path} has other alternatives`];
  }
  if (`${before.type}` !== `${now.type}`) return [`${path} is now of the type ${now.type}`];
  return [
    ...(way === 'request' ? inRequest : inAnswer)(before, now, path),
    ...Object.entries(before.properties ?? {}).flatMap(([key, schema]) =>
      breaks(schema, now.properties?.[key], way, `${path}.${key}`),
    ),
    ...breaks(before.items, now.items, way, `${path}[]`),
    ...breaks(before.additionalProperties, now.additionalProperties, way, `${path}.*`),
  ];
}

export function routeBreaks(before, now, route) {
  if (!now) return [`${route} is gone`];
  const json = (part) => part?.content?.['application/json']?.schema;
  const parameters = ({ parameters: all = [] }) => ({
    properties: Object.fromEntries(all.map(({ name, schema }) => [name, schema])),
    required: all.filter(({ required }) => required).map(({ name }) => name),
  });
  return [
    ...breaks(parameters(before), parameters(now), 'request', route),
    ...breaks(json(before.requestBody), json(now.requestBody), 'request', `${route} body`),
    ...Object.entries(before.responses ?? {}).flatMap(([code, answer]) =>
      breaks(json(answer), json(now.responses?.[code]), 'answer', `${route} ${code}`),
    ),
  ];
}
