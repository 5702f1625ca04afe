// Installs the pinned agents, and prepares a home directory in which they talk only to the mock model.

import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';

const PACKAGES = {
  '@anthropic-ai/claude-code': '2.1.358',
  '@openai/codex': '0.177.3',
  '@google/gemini-cli': '0.72.0',
  'opencode-ai': '1.19.5',
  '@qwen-code/qwen-code': '0.24.4',
  '@earendil-works/pi-coding-agent': '1.11.0',
};

const ROOT = join(import.meta.dirname, '../..');
const FOLDER = process.env.BERTH_TEST_AGENTS ?? join(ROOT, 'node_modules/.cache/agents');
/** Qwen Code and pi need a later Node than berth does. */
const NODE = Number.parseInt(process.versions.node, 10) >= 24 ? dirname(process.execPath) : join(FOLDER, 'node22/bin');

/** Vitest's global set-up. */
export function setup() {
  const run = (command, args, cwd = FOLDER) =>
    execFileSync(command, args, { cwd, stdio: ['ignore', 'ignore', 'inherit'] });
  const versionOf = (name) => {
    const path = join(FOLDER, 'node_modules', name, 'package.json');
    return existsSync(path) && JSON.parse(readFileSync(path, 'utf8')).version;
  };
  mkdirSync(FOLDER, { recursive: true });
  if (!existsSync(NODE))
    run('micromamba', ['create', '--yes', '--prefix', dirname(NODE), '--channel', 'conda-forge', 'nodejs>=22.19']);
  if (Object.entries(PACKAGES).every(([name, version]) => versionOf(name) === version)) return;
  console.log('Installing the agents');
  writeFileSync(join(FOLDER, 'package.json'), JSON.stringify({ private: true, dependencies: PACKAGES }));
  run('npm', ['install', '--ignore-scripts', '--loglevel=error']);
  // These two only link the program that came in a package of its own.
  run(process.execPath, ['install.cjs'], join(FOLDER, 'node_modules/@anthropic-ai/claude-code'));
  run(process.execPath, ['postinstall.mjs'], join(FOLDER, 'node_modules/opencode-ai'));
}

function settingsFor(url, project) {
  const noUpdates = { enableAutoUpdate: false, enableAutoUpdateNotification: false };
  const noReports = { privacy: { usageStatisticsEnabled: false }, telemetry: { enabled: false } };
  return {
    '.claude.json': {
      hasCompletedOnboarding: true,
      hasSeenAutoDefaultNudge: true,
      hasSeenAutoDefaultNotice: true,
      projects: { [project]: { hasTrustDialogAccepted: true } },
    },
    '.claude/settings.json': { permissions: { defaultMode: 'default' } },
    '.codex/config.toml': `model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", metrics_exporter = "none" }

[features]
apps = false
plugins = false
daemon_updates = false
in_app_updates = false

[model_providers.mock]
name = "mock"
wire_api = "responses"
base_url = "${url}/v1"
env_key = "MOCK_KEY"

[projects.${JSON.stringify(project)}]
trust_level = "trusted"
`,
    '.gemini/settings.json': {
      ...noReports,
      general: noUpdates,
      model: { name: 'gemini-2.5-flash' },
      security: { auth: { selectedType: 'gemini-api-key' }, folderTrust: { enabled: false } },
      tools: { useRipgrep: false },
    },
    '.qwen/settings.json': {
      ...noReports,
      general: noUpdates,
      model: { name: 'mock' },
      modelProviders: { anthropic: [{ id: 'mock', envKey: 'MOCK_KEY', baseUrl: url }] },
      security: { auth: { selectedType: 'anthropic' } },
      tools: { approvalMode: 'default' },
    },
    '.config/opencode/opencode.json': {
      $schema: 'https://opencode.ai/config.json',
      autoupdate: false,
      share: 'disabled',
      model: 'mock/mock',
      small_model: 'mock/mock',
      enabled_providers: ['mock'],
      provider: {
        mock: { npm: '@ai-sdk/anthropic', options: { baseURL: `${url}/v1`, apiKey: 'mock' }, models: { mock: {} } },
      },
      permission: { bash: 'ask' },
    },
    '.pi/agent/models.json': {
      providers: { mock: { api: 'anthropic-messages', baseUrl: url, apiKey: 'mock', models: [{ id: 'mock' }] } },
    },
    '.pi/agent/settings.json': { defaultProvider: 'mock', defaultModel: 'mock' },
  };
}

/** Writes each agent's settings, with `project` trusted. Returns the variables to run them with; `berth` is on its PATH. */
export function prepareHome(home, project, url) {
  const launcher = `#!/bin/sh\nexec '${process.execPath}' '${join(ROOT, 'dist/berth.cjs')}' "$@"\n`;
  mkdirSync(project, { recursive: true });
  for (const [name, content] of Object.entries({ ...settingsFor(url, project), 'bin/berth': launcher })) {
    const text = typeof content === 'string' ? content : `${JSON.stringify(content, null, 2)}\n`;
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), text, { mode: text === launcher ? 0o755 : 0o644 });
  }
  const switches = `DISABLE_AUTOUPDATER DISABLE_ERROR_REPORTING DISABLE_TELEMETRY CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL OPENCODE_DISABLE_AUTOUPDATE OPENCODE_DISABLE_DEFAULT_PLUGINS
    OPENCODE_DISABLE_LSP_DOWNLOAD OPENCODE_DISABLE_MODELS_FETCH OPENCODE_DISABLE_SHARE PI_OFFLINE PI_SKIP_VERSION_CHECK`;
  return {
    ...Object.fromEntries(switches.split(/\s+/).map((name) => [name, '1'])),
    HOME: home,
    PATH: [join(home, 'bin'), join(FOLDER, 'node_modules/.bin'), NODE, process.env.PATH].join(delimiter),
    NO_PROXY: '127.0.0.1,localhost',
    ANTHROPIC_BASE_URL: url,
    GOOGLE_GEMINI_BASE_URL: url,
    ANTHROPIC_AUTH_TOKEN: 'mock',
    GEMINI_API_KEY: 'mock',
    MOCK_KEY: 'mock',
  };
}
