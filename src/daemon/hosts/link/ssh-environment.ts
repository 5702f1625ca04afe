// The variables that ssh runs with. A ProxyCommand may need any of the user's, but only some are safe to store.

import { withoutAgentMarkers } from '../../agents/environment-markers.ts';
import {
  anyOf,
  type Environment,
  OUTER_TERMINAL_VARIABLES,
  storableEnvironmentWithPath,
} from '../../base/environment.ts';

/** Each selects an account, a server or a file. None holds a credential. */
const SELECTORS = anyOf(`
  SSH_AUTH_SOCK SSH_SK_PROVIDER GNUPGHOME KRB5CCNAME KRB5_CONFIG KRB5_CLIENT_KTNAME X509_USER_PROXY
  AWS_PROFILE AWS_DEFAULT_PROFILE AWS_REGION AWS_DEFAULT_REGION AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE AWS_CA_BUNDLE
  CLOUDSDK_CONFIG CLOUDSDK_ACTIVE_CONFIG_NAME CLOUDSDK_CORE_PROJECT CLOUDSDK_CORE_ACCOUNT CLOUDSDK_COMPUTE_ZONE
  CLOUDSDK_PYTHON GOOGLE_APPLICATION_CREDENTIALS AZURE_CONFIG_DIR KUBECONFIG DOCKER_CONTEXT DOCKER_CONFIG
  TELEPORT_HOME TELEPORT_PROXY TELEPORT_CLUSTER TELEPORT_USER SSL_CERT_FILE SSL_CERT_DIR NO_PROXY no_proxy`);
const PROXY_URL = /^(https?|all)_proxy$/i;

/** What the link has once the daemon has restarted. A proxy's URL is left out if it has a user and a password. */
export function storableSshEnvironment(env: Environment): Environment {
  const selectors = Object.entries(env).filter(
    ([name, value]) => SELECTORS.test(name) || (PROXY_URL.test(name) && !value.includes('@')),
  );
  return { ...storableEnvironmentWithPath(env), ...Object.fromEntries(selectors) };
}

/** What it has until then. The link is no part of the caller's terminal, and must not end with it. */
export function wholeSshEnvironment(env: Environment): Environment {
  return Object.fromEntries(
    Object.entries(withoutAgentMarkers(env)).filter(
      ([name]) => !OUTER_TERMINAL_VARIABLES.test(name) && !name.startsWith('BERTH_'),
    ),
  );
}
