import manifest from '../../package.json' with { type: 'json' };

export const VERSION: string = manifest.version;
export const API_PREFIX = '/api/v1';
/** Carries, percent-encoded, something that the user should hear of whatever they asked. */
export const WARNING_HEADER = 'berth-warning';
