// Turns the host's events into calls for the sidecar. Live events and stored logs go through the same fold.
export const SOURCE = 'dsh-memory'

// Far more than Python keeps of a message, and far less than a frame holds.
const MESSAGE_CHARS = 64_000
const TURN_CHARS = 1_000_000

export function textOf(blocks) {
  const text = blocks.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n')
  return text.length > MESSAGE_CHARS
    ? `${text.slice(0, MESSAGE_CHARS / 2)}\n…\n${text.slice(-MESSAGE_CHARS / 2)}`
    : text
}

/** The text of a message event; undefined for any other. */
export function spoken({ type, data }) {
  if (type === 'user/message') return textOf(data.content)
  if (type === 'assistant/message') return textOf(data.message.content)
}

// Where the conversation began, not where it is now: the model's `cd` must not open another project's memory.
export const workspaceOf = (header) => header.cwd ?? process.cwd()
export const isSubagent = (header) => header.origin === 'subagent'

export class Fold {
  #header
  #route
  /** The turn in progress, if any. `from` is the seq of its start. */
  open

  constructor(header, route) {
    this.#header = header
    this.#route = route
  }

  /** The open turn as Python's `Turn`. */
  get turn() {
    const { number, inputs, sources, reply } = this.open
    return {
      session: this.#header.id,
      number,
      messages: reply?.text ? [...inputs, reply] : inputs,
      sources,
      route: this.#route ? { provider: this.#route.provider, model: this.#route.model } : null,
      subagent: isSubagent(this.#header),
    }
  }

  /** The calls that `event` gives rise to. Each names `from`, the seq from which a replay would make it again. */
  step(event) {
    const { type, seq, time, data } = event
    const session = this.#header.id
    if (type === 'request/header') this.#route = data.header.config
    if (type === 'compaction/start') return [this.#call('compacting', { session }, seq)]
    if (type === 'compaction/end' && !data.error) return [this.#call('compacted', { session, time: iso(time) }, seq)]
    if (type === 'turn/end') return this.close()
    if (type === 'turn/start') {
      const unfinished = this.close()
      this.#begin(seq, data.turn)
      return unfinished
    }
    // A replacement, such as a compaction's summary, rewrites history. Nobody said it.
    return this.open && !event.surfaceOp?.op ? this.#hear(event) : []
  }

  /** Ends the open turn with what it has. */
  close() {
    const calls =
      this.open && this.turn.messages.length ? [this.#call('turn_end', { turn: this.turn }, this.open.from)] : []
    this.open = undefined
    return calls
  }

  #begin(from, number) {
    this.open = { from, number, inputs: [], sources: {}, size: 0 }
  }

  #hear(event) {
    const { type, seq, time, data } = event
    const text = spoken(event)
    const message = (speaker) => ({ id: String(seq), session: this.#header.id, time: iso(time), speaker, text })
    if (type === 'assistant/message') this.open.reply = message('assistant')
    if (type !== 'user/message') return []
    if (data.source.kind === SOURCE)
      return (data.source.receipts ?? []).map((receipt) => this.#call('logged', { receipt }, seq))
    if (!text) return []
    this.open.inputs.push(message('user'))
    this.open.sources[seq] = data.source.kind
    this.open.size += text.length
    if (this.open.size < TURN_CHARS) return []
    const { from, number } = this.open
    const part = this.close()
    this.#begin(from, number)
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
