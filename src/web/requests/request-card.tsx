// The card for a request of any kind.

import type { ReactNode } from 'react';
import type { AgentRequest } from '../state/requests.ts';
import { ApprovalCard } from './approval-card.tsx';
import { ApprovedCard } from './approved-card.tsx';
import { DialogCard } from './dialog-card.tsx';
import { InputCard } from './input-card.tsx';

export function RequestCard({ request }: { request: AgentRequest }): ReactNode {
  if ('prompt' in request) return <InputCard request={request} />;
  if (request.dialog) return <DialogCard approval={request} dialog={request.dialog} />;
  return request.state === 'approved' ? <ApprovedCard approval={request} /> : <ApprovalCard approval={request} />;
}
