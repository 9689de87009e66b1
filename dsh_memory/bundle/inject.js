// Places memory after the user's message, after a failed tool and at a subagent's start; or nothing if Python is late.
import { randomUUID } from 'node:crypto'
import { outcomeOf } from './actions.js'
import { isSubagent, SOURCE, textOf, workspaceOf } from './fold.js'
import { guarded, until, warn, within } from './report.js'

const RECALL_MS = 500
const SNAPSHOT_MS = 2000

// The receipts travel in the host's log, so they return exactly when the text was logged, even in a replay.
function messageOf(injections) {
  const source = { kind: SOURCE, receipts: injections.flatMap(({ receipt }) => (receipt ? [receipt] : [])) }
  const content = [{ type: 'text', text: injections.map(({ text }) => text).join('\n\n') }]
  return { id: randomUUID(), role: 'user', source, content }
}

/** `speaker` tells whose memory an agent uses. */
export function injectFixes(ctx, sidecar, capture, speaker) {
  const given = new WeakMap() // session -> texts, for calls that fail side by side before any receipt is logged

  async function knownFix(agent, output) {
    if (!(await capture.settled(agent.session))) return undefined
    return sidecar.call('known_fix', { ...speaker(agent), output: output.toWellFormed() })
  }

  ctx.on('tools/post-execute', async ({ agent, name, signal }, result, next) => {
    const decision = await next()
    // Whatever goes wrong from here on stays here: the host would report a throw as the tool's failure.
    try {
      const output = textOf(result.content)
      if (!agent || outcomeOf(name, result.isError, output) !== 'failed') return decision
      const fix = await until(signal, within(RECALL_MS, knownFix(agent, output)))
      const texts = given.get(agent.session) ?? new Set()
      if (!fix || texts.has(fix.text)) return decision
      given.set(agent.session, texts.add(fix.text))
      // What a subagent is given, its parent has not seen.
      const message = messageOf([isSubagent(agent.session.header) ? { text: fix.text } : fix])
      return { ...decision, additionalContexts: [...(decision.additionalContexts ?? []), message] }
    } catch (error) {
      if (!signal?.aborted) warn(error)
      return decision
    }
  })
}

export function injectRules(ctx, sidecar, speaker) {
  ctx.on(
    'agent/created',
    guarded(async ({ agent, source }) => {
      if (!isSubagent(agent.session.header) || source === 'resume') return
      const text = await within(SNAPSHOT_MS, sidecar.call('standing_rules', speaker(agent)))
      if (text) agent.inject(messageOf([{ text }]))
    }),
  )
}

export function injectMemory(ctx, sidecar, capture) {
  const asked = new WeakSet() // since it was opened or compacted; until then a snapshot is likely
  const compacted = new WeakSet()

  async function injections(session, messages) {
    const started = performance.now()
    const where = { workspace: workspaceOf(session.header), session: session.id }
    const limit = asked.has(session) ? RECALL_MS : SNAPSHOT_MS
    const left = (ms) => ms - (performance.now() - started)
    asked.add(session)
    // A script may open a conversation the moment that another ends, and ask about it.
    if (limit === SNAPSHOT_MS) await within(RECALL_MS, capture.flush()).catch(() => {})
    // Python must first hear what it has given, or it would give the same again.
    if (!(await within(left(limit), capture.settled(session)))) return []
    const due = limit === SNAPSHOT_MS || (await within(left(limit), sidecar.call('snapshot_due', where)))
    const inputs = messages.map(({ source, content }) => ({ kind: source.kind, text: textOf(content) }))
    return within(left(due ? SNAPSHOT_MS : RECALL_MS), sidecar.call('inject', { ...where, inputs }))
  }

  ctx.on(
    'agent/created',
    guarded(({ agent: { session } }) => {
      if (isSubagent(session.header)) return
      sidecar.call('warm', { workspace: workspaceOf(session.header) }, Infinity).catch(() => {}) // inject will say why
    }),
  )

  ctx.on(
    'session/event',
    guarded((session, { type, data }) => {
      if (type !== 'compaction/end' || data.error) return
      asked.delete(session)
      compacted.add(session)
    }),
  )

  ctx.on('agent/pre-step', async ({ agent: { session }, messages, step, signal }, next) => {
    const decision = await next()
    try {
      if (decision.kind !== 'enter' || isSubagent(session.header)) return decision
      // A long turn that is compacted halfway needs its standing rules back at once.
      if (!messages.length && !(step > 1 && compacted.has(session))) return decision
      compacted.delete(session)
      const given = await until(signal, injections(session, messages))
      if (!given.length) return decision
      return { ...decision, messages: [...decision.messages, messageOf(given)] }
    } catch (error) {
      if (!signal.aborted) warn(error)
      return decision
    }
  })
}
