// `berth-terminal/element` in Node, where a host may render its page. It defines no element.

export { Owner } from '../../client/browser/index.ts';
export class BerthDrawer {}
export class BerthTerminal {}
