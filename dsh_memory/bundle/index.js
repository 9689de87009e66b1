// The host half: relays between DSH and the Python sidecar, and decides nothing about memory.
// It imports only node: modules, so that it loads under every form of install.
import { join } from 'node:path'
import { Capture } from './capture.js'
import { locate, ROOT, readJson } from './files.js'
import { isSubagent, workspaceOf } from './fold.js'
import { injectFixes, injectMemory, injectRules } from './inject.js'
import { environment, keyVariable } from './python.js'
import { guarded, say, until, warn, within } from './report.js'
import { servePage } from './routes.js'
import { cancellation, hostServices } from './services.js'
import { Sidecar } from './sidecar.js'
import { keepSurface } from './surface.js'

export const name = 'dsh-memory'
export const inject = ['tools', 'systemPrompt', 'llm', 'agents']

const HEARTBEAT_MS = 10_000
// A dream may take eight minutes. Commands have no limit: a person is watching, and can cancel.
const TOOL_MS = 600_000
// The SDK kills a host that takes over a second to close. Python finishes what is left by itself.
const DRAIN_MS = 700

export async function apply(ctx, rowConfig) {
  const config = rowConfig ?? {}
  const place = locate(ctx)
  const { version } = readJson(join(ROOT, 'package.json'))
  const closing = new AbortController()
  const calls = cancellation()
  const languages = new Map() // by conversation. Only its page knows in which language DSH is shown
  let key

  const showSurface = keepSurface(ctx, place, async (tool, input, { agent, signal }) => {
    const turn = agent ? capture.openTurn(agent.session) : null
    const params = { ...speaker(ctx, agent), name: tool, arguments: input, turn }
    return until(signal, within(TOOL_MS, sidecar.call('tool', params, Infinity)))
  })

  const sidecar = new Sidecar({
    cwd: place.state,
    hello: { profile: place.profile ?? null, config },
    methods: hostServices(ctx, closing.signal, calls),
    environment() {
      key = keyVariable(place, config)
      return environment(ctx, place, config)
    },
    onReady(hello) {
      if (hello.version !== version) warn(say('bridge.stale', { bundle: version, python: hello.version }))
      capture.recover()
      showSurface(hello.surface)
    },
  })
  const capture = new Capture(ctx, sidecar, place)

  /** Follows a change of settings. It also shows whether the sidecar still answers. */
  const refresh = guarded(async () => {
    const surface = await sidecar.call('surface')
    if (closing.signal.aborted) return
    showSurface(surface)
    if (key !== keyVariable(place, config)) sidecar.restart()
  })

  ctx.effect(() => {
    const heartbeat = setInterval(
      guarded(() => Promise.all([refresh(), capture.recover()])),
      HEARTBEAT_MS,
    ).unref()
    return guarded(async () => {
      clearInterval(heartbeat)
      closing.abort()
      await within(DRAIN_MS, capture.flush()).catch(() => {})
      await sidecar.stop(capture.unfinished)
    })
  })

  injectMemory(ctx, sidecar, capture)
  injectFixes(ctx, sidecar, capture, (agent) => speaker(ctx, agent))
  injectRules(ctx, sidecar, (agent) => speaker(ctx, agent))
  // The host's logs may not be readable yet when the sidecar first answers.
  ctx.on(
    'agent/created',
    guarded(() => capture.recover()),
  )

  ctx.inject(['commands'], ({ commands }) => {
    commands.register({
      name: 'memory',
      description: say('bridge.command'),
      input: { hint: say('bridge.commandHint') },
      async handler({ agent, rawInput, signal }) {
        calls.resume()
        const params = { ...speaker(ctx, agent), line: rawInput.trim(), shown: languages.get(agent.session.header.id) }
        const running = capture.settled(agent.session).then(() => sidecar.call('command', params, Infinity))
        return until(signal, running).then(
          (text) => ({ kind: 'success', text }),
          (error) => ({ kind: 'error', text: error.message }),
        )
      },
    })
  })

  ctx.inject(['connection'], (web) => {
    servePage(web, async (params) => {
      const { op, sessionId, language } = params.body
      if (op === 'cancel') return calls.cancel() ?? {}
      if (op === 'run') calls.resume()
      if (sessionId && ['en', 'zh'].includes(language)) languages.set(sessionId, language)
      return sidecar.call('panel', params, Infinity).finally(refresh)
    })
  })

  // The host's boot waits for this, five seconds at most, so that the first request has the current tools.
  await sidecar.call('ping').catch(warn)
}

/** Whose memory an agent uses. A subagent acts for the conversation that started it, and obeys its `/memory off`. */
function speaker(ctx, agent) {
  let header = agent?.session.header ?? { id: '' }
  while (isSubagent(header)) {
    header = ctx.agents.get(header.parentSession)?.session.header ?? { id: header.parentSession ?? '', cwd: header.cwd }
  }
  return { workspace: workspaceOf(header), session: header.id }
}
