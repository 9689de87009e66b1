// What Python may ask of the host.
import { setTimeout as delay } from 'node:timers/promises'
import { foldLog, isSubagent, spoken, workspaceOf } from './fold.js'

// A character can take three bytes, and a frame holds 16 MiB.
const PAGE_CHARS = 2_000_000
const CLOSING_MS = 1000
const CANCELLED_MS = 5000

const failure = (code) => Object.assign(new Error(code), { code })

/** `cancel` ends the model calls in progress. It ends their runs by refusing calls for a moment, or until `resume`. */
export function cancellation() {
  let current = new AbortController()
  let timer
  const resume = () => {
    clearTimeout(timer)
    if (current.signal.aborted) current = new AbortController()
  }
  const cancel = () => {
    clearTimeout(timer)
    current.abort()
    timer = setTimeout(resume, CANCELLED_MS).unref()
  }
  return { signal: () => current.signal, cancel, resume }
}

export function hostServices(ctx, closing, calls) {
  const query = () => {
    const service = ctx.get('sessionQuery')
    if (!service) throw failure('NO_SESSION_QUERY')
    return service
  }

  /** Undefined for a conversation that the host does not know, such as an imported one. */
  async function storedHeader(id) {
    try {
      return (await ctx.get('sessionQuery')?.readSession(id))?.session
    } catch (error) {
      if (error.code !== 'SESSION_QUERY_SESSION_NOT_FOUND') throw error
    }
  }

  return {
    async complete(request) {
      try {
        return await complete(ctx, AbortSignal.any([closing, calls.signal()]), request)
      } catch (error) {
        // A host that is shutting down drops its providers just before it tells us.
        if (error.code === 'NO_ADAPTER') await delay(CLOSING_MS, null, { signal: closing }).catch(() => {})
        throw error.code === 'NO_ADAPTER' && closing.aborted ? failure('CLOSED') : error
      }
    },

    async models() {
      const listed = ctx.llm
        .listProviders()
        .map(async ({ id: provider }) =>
          (await ctx.llm.listModels(provider)).map(({ id: model }) => ({ provider, model })),
        )
      return (await Promise.allSettled(listed)).flatMap(({ value }) => value ?? [])
    },

    async sessions() {
      const headers = (await query().listSessions()).map(({ header }) => header).filter((header) => !isSubagent(header))
      return headers.map((header) => ({
        id: header.id,
        workspace: workspaceOf(header),
        created: new Date(header.createdAt).toISOString(),
      }))
    },

    /** A page of finished turns, from the `skip`th on. */
    async turns({ session, skip }) {
      const { calls } = foldLog(await query().readSession(session))
      const rest = calls.flatMap(({ params }) => params.turn ?? []).slice(skip)
      const turns = []
      for (let size = 0; turns.length < rest.length && size < PAGE_CHARS; ) {
        turns.push(rest[turns.length])
        size += JSON.stringify(turns.at(-1)).length
      }
      return { turns, more: turns.length < rest.length }
    },

    async message({ session, seq }) {
      return spoken((await query().readEvent({ sessionId: session, seq })).target)
    },

    /** By id, the origin of a conversation and of each that it comes from. */
    async origins({ session }) {
      const found = {}
      for (let id = session; id && !Object.hasOwn(found, id); ) {
        const header = ctx.agents.get(id)?.session.header ?? (await storedHeader(id))
        found[id] = header?.origin ?? ''
        id = header?.parentSession
      }
      return found
    },

    trusted: ({ session, identity }) => ctx.get('channelCore')?.trustedMemorySession(session, identity),

    alert({ payload }) {
      ctx.emit('dsh/task-alert', payload)
    },

    async diagnose({ level, event, details }) {
      // Another package offers a service of this name that has no `record`.
      await ctx.get('pluginDiagnostics')?.record?.('dsh-memory', level, event, details)
    },
  }
}

async function complete(ctx, closing, { route: { provider, model }, system, prompt, maxTokens, seconds }) {
  const timeout = AbortSignal.timeout(Math.ceil(seconds * 1000))
  const signal = AbortSignal.any([closing, timeout])
  // Asking for no thinking is an error on a model that has none to switch off.
  const { reasoning } = await ctx.llm.resolveModelInfo(provider, model)
  const thinking = reasoning?.efforts?.some(({ id }) => id === 'off') ? { reasoningEffort: 'off' } : {}
  const messages = [{ role: 'user', content: [{ type: 'text', text: prompt }] }]
  if (closing.aborted) throw failure('CLOSED') // nothing was sent, so nothing is charged
  const reply = { text: '', tokens: 0 }
  let reason
  for await (const chunk of ctx.llm.stream({ provider, model, system, messages, maxTokens, signal, ...thinking })) {
    if (chunk.type === 'text-delta') reply.text += chunk.text
    if (chunk.type === 'usage') reply.tokens = tokensIn(chunk.usage)
    if (chunk.type === 'finish') reason = chunk.reason // failures arrive here, and are not thrown
  }
  if (reason?.kind === 'aborted') throw failure(timeout.aborted ? 'TIMEOUT' : 'INTERRUPTED')
  if (reason?.kind === 'error') throw failure(reason.failure.code)
  return { ...reply, truncated: reason?.kind === 'max-tokens' }
}

// The host counts cached input apart from the rest.
const tokensIn = ({ inputTokens = 0, outputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0 }) =>
  inputTokens + outputTokens + cacheReadTokens + cacheWriteTokens
