// Turns the host's events into calls for the sidecar. Live events and stored logs go through the same fold.
import { actionOf } from './actions.js'
import { ASK, answerText, parsed, questionText } from './questions.js'
import { branchAt, treeOf } from './worktree.js'

export const SOURCE = 'dsh-memory'

// Far more than Python keeps of a message, and far less than a frame holds.
const MESSAGE_CHARS = 64_000
const TURN_CHARS = 1_000_000
const MOST_ACTIONS = 2000
const LATE_ANSWER = 'user-question-reply'

export function textOf(blocks) {
  const text = blocks.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n')
  return text.length > MESSAGE_CHARS
    ? `${text.slice(0, MESSAGE_CHARS / 2)}\n…\n${text.slice(-MESSAGE_CHARS / 2)}`
    : text
}

/** The text of a message event, or of a question or answer; undefined for any other. */
export function spoken({ type, data }) {
  if (type === 'user/message')
    return data.source.kind === LATE_ANSWER ? answerText(parsed(textOf(data.content))) : textOf(data.content)
  if (type === 'tool/call') return questionText(parsed(data.arguments)) || undefined
  if (type === 'tool/result') return answerText(parsed(textOf(data.message.content))) || undefined
  if (type === 'assistant/message') return textOf(data.message.content)
}

// Where the conversation began, not where it is now: the model's `cd` must not open another project's memory.
export const workspaceOf = (header) => header.cwd ?? process.cwd()
export const isSubagent = (header) => header.origin === 'subagent'

export class Fold {
  #header
  #route
  #cwd
  /** The turn in progress, if any. `from` is the seq of its start. */
  open

  /** `route` and `cwd` are those of a conversation that is joined after its start. */
  constructor(header, route, cwd) {
    this.#cwd = cwd
    this.#header = header
    this.#route = route
  }

  /** The open turn as Python's `Turn`. */
  get turn() {
    const { number, said, sources, time } = this.open
    const { tree } = this.#place()
    const branch = tree ? branchAt(tree, time) : ''
    return {
      session: this.#header.id,
      number,
      messages: [...said, ...this.#reply()].map((message) => ({ ...message, branch })),
      sources,
      route: this.#route ? { provider: this.#route.provider, model: this.#route.model } : null,
      subagent: isSubagent(this.#header),
    }
  }

  /** The calls that `event` gives rise to. Each names `from`, the seq from which a replay would make it again. */
  step(event) {
    const { type, seq, time, data } = event
    const session = this.#header.id
    if (this.open && type !== 'turn/start') this.open.time = time
    if (type === 'request/header') this.#route = data.header.config
    if (type === 'working-directory/change') this.#cwd = data.cwd
    if (type === 'compaction/start') return [this.#call('compacting', { session }, seq)]
    if (type === 'compaction/end' && !data.error) return [this.#call('compacted', { session, time: iso(time) }, seq)]
    if (type === 'turn/end') return this.close()
    if (type === 'turn/start') {
      const unfinished = this.close()
      this.#begin(seq, data.turn, time)
      return [...unfinished, ...this.lineage(seq)]
    }
    // A replacement, such as a compaction's summary, rewrites history. Nobody said it.
    return this.open && !event.surfaceOp?.op ? this.#hear(event) : []
  }

  /** For a branch, the call that names its parent. It precedes each turn, so that a replay makes it too. */
  lineage(from) {
    const { id: session, parentSession: parent, createdAt } = this.#header
    return parent && !isSubagent(this.#header)
      ? [this.#call('branched', { session, parent, time: iso(createdAt) }, from)]
      : []
  }

  /** Ends the open turn with what it has. */
  close() {
    const turn = this.open && this.turn
    const calls = turn?.messages.length ? [this.#call('turn_end', { turn }, this.open.from)] : []
    this.open = undefined
    return calls
  }

  #begin(from, number, time) {
    this.open = { from, number, time, said: [], sources: {}, size: 0, actions: [], calls: new Map() }
  }

  /** The model may move to another worktree of the project's repository. Any other repository is not ours. */
  #place() {
    const start = workspaceOf(this.#header)
    const cwd = this.#cwd ?? start
    if (this.open.place?.cwd !== cwd) {
      const [home, here] = [treeOf(start), treeOf(cwd)]
      const tree = here?.repository === home?.repository ? here : home
      this.open.place = { cwd, tree, root: tree?.root ?? start }
    }
    return this.open.place
  }

  #message({ seq, time }, speaker, text) {
    return { id: String(seq), session: this.#header.id, time: iso(time), speaker, text }
  }

  /** The last prose since the user spoke, with all that was done since then; or nothing. */
  #reply() {
    const { reply, actions } = this.open
    return reply && (reply.text || actions.length) ? [{ ...reply, actions }] : []
  }

  #endReply() {
    this.open.said.push(...this.#reply())
    Object.assign(this.open, { reply: undefined, actions: [], isAnswered: false })
  }

  #hear(event) {
    const { type, seq, data } = event
    const { open } = this
    if (type === 'assistant/message') {
      const text = spoken(event)
      if (text.trim() || !open.reply) open.reply = this.#message(event, 'assistant', text)
      open.isAnswered = !data.message.content.some((block) => block.type === 'tool-call')
    }
    if (type === 'tool/call') open.calls.set(data.callId, event)
    if (type === 'tool/ptc-dispatch') this.#act(event, { ...data, input: Object(data.arguments) })
    if (type === 'tool/result') return this.#result(event)
    if (type !== 'user/message') return []
    const { kind, receipts } = data.source
    if (kind === SOURCE) return (receipts ?? []).map((receipt) => this.#call('logged', { receipt }, seq))
    if (kind !== LATE_ANSWER) return this.#input(event, kind, spoken(event))
    return this.#answer({ ...event, seq: `${seq}q` }, event, parsed(textOf(data.content)))
  }

  #result(event) {
    const { message, meta, error } = event.data
    const call = this.open.calls.get(message.toolCallId)
    if (!call) return []
    this.open.calls.delete(message.toolCallId)
    const { name } = call.data
    const input = parsed(call.data.arguments)
    if (name === ASK && !message.isError)
      return this.#answer(call, event, { questions: input.questions, answers: parsed(textOf(message.content)).answers })
    this.#act(event, { ...message, name, input, meta, error })
    return []
  }

  #act(event, call) {
    const { open } = this
    const { cwd, root } = this.#place()
    const action = actionOf({ ...call, output: textOf(call.content ?? []) }, cwd, root)
    if (!action) return
    open.reply ??= this.#message(event, 'assistant', '')
    open.actions.push(action)
    // Python chooses what to keep. This only holds a runaway turn within a frame.
    if (open.actions.length <= MOST_ACTIONS) return
    const minor = open.actions.findIndex(({ tool }) => tool === 'read' || tool === 'other')
    open.actions.splice(Math.max(minor, 0), 1)
  }

  #answer(asked, answered, exchange) {
    const text = answerText(exchange)
    if (!text) return []
    this.#endReply()
    this.open.said.push(this.#message(asked, 'assistant', questionText(exchange)))
    return this.#input(answered, 'user', text)
  }

  #input(event, kind, text) {
    if (!text) return []
    const { open } = this
    // The user may steer a turn that has been answered once. The host's own notes come between any two steps.
    if (kind === 'user' || open.isAnswered) this.#endReply()
    open.said.push(this.#message(event, 'user', text))
    open.sources[event.seq] = kind
    open.size += text.length
    if (open.size < TURN_CHARS) return []
    const part = this.close()
    this.#begin(open.from, open.number, open.time)
    return part
  }

  #call(method, params, from) {
    return { method, params: { workspace: workspaceOf(this.#header), ...params }, from }
  }
}

const iso = (milliseconds) => new Date(milliseconds).toISOString()

/** The calls of a stored log up to seq `to`, without those that a branch inherited, and the fold as it then stands. */
export function foldLog({ session, inheritedEventCount, events }, to = Infinity) {
  const fold = new Fold(session)
  const calls = events.filter(({ seq }) => seq <= to).flatMap((event) => fold.step(event))
  return { fold, calls: calls.filter(({ from }) => from >= (inheritedEventCount ?? 0)) }
}
