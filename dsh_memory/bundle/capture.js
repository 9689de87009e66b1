// Delivers every turn to Python, also those that a dead sidecar or a killed host missed.
import { Fold, foldLog } from './fold.js'
import { Markers } from './markers.js'
import { Outbox } from './outbox.js'
import { guarded, warn } from './report.js'

const READ_ATTEMPTS = 3
const UNREADABLE_DAYS = 7

export class Capture {
  #ctx
  #sidecar
  #markers
  #live = new WeakMap() // session -> { fold, outbox, seq }
  #unsent = new Set()
  #replays = new Map() // marker's path -> failed reads, or Infinity once it is in an outbox
  #recovering = Promise.resolve()

  constructor(ctx, sidecar, place) {
    this.#ctx = ctx
    this.#sidecar = sidecar
    this.#markers = new Markers(place)
    ctx.on(
      'session/event',
      guarded((session, event) => this.#hear(session, event)),
    )
    // A branch may get a command, or a branch of its own, before it has a turn.
    ctx.on(
      'agent/created',
      guarded(({ agent: { session } }) => {
        if (!session.header.parentSession) return
        const { fold, outbox } = this.#stateOf(session)
        this.#post(outbox, fold.lineage(Infinity))
      }),
    )
  }

  /** The open turn, if any, as Python's `Turn`. */
  openTurn(session) {
    const fold = this.#live.get(session)?.fold
    return fold?.open ? fold.turn : null
  }

  /** Resolves once this conversation's calls have been tried: true unless one about what it was given is left. */
  async settled(session) {
    const outbox = this.#live.get(session)?.outbox
    await outbox?.flush()
    return !outbox?.calls.some(({ method }) => method === 'logged' || method === 'branched')
  }

  /** The calls that Python has not acknowledged. */
  get unfinished() {
    return [...this.#unsent].flatMap(({ calls }) => calls)
  }

  flush() {
    return Promise.all([...this.#unsent].map((outbox) => outbox.flush()))
  }

  /** Sends again what is still unacknowledged, here or in a host that has gone. */
  recover() {
    for (const outbox of this.#unsent) outbox.retry()
    this.#recovering = this.#recovering.then(() => this.#replayAbandoned()).catch(warn)
  }

  #outbox(onChange) {
    const outbox = new Outbox(this.#sidecar, () => {
      if (!outbox.calls.length) this.#unsent.delete(outbox)
      guarded(onChange)()
    })
    return outbox
  }

  #post(outbox, calls) {
    if (!calls.length) return
    outbox.calls.push(...calls)
    this.#unsent.add(outbox)
    outbox.flush()
  }

  #stateOf(session) {
    if (!this.#live.has(session)) {
      const cwd = guarded(() => this.#ctx.get('workingDirectory')?.get(session))()
      const fold = new Fold(session.header, session.requestHeader()?.config, cwd)
      this.#live.set(session, { fold, outbox: this.#outbox(() => this.#mark(session)) })
    }
    return this.#live.get(session)
  }

  #hear(session, event) {
    const state = this.#stateOf(session)
    const calls = state.fold.step(event)
    state.seq = event.seq
    this.#post(state.outbox, calls)
    if (calls.length || event.type === 'turn/start' || event.type === 'turn/end') this.#mark(session)
  }

  #mark(session) {
    const { fold, outbox, seq } = this.#live.get(session)
    const from = outbox.calls.reduce((least, call) => Math.min(least, call.from), fold.open?.from ?? Infinity)
    if (from === Infinity) this.#markers.clear(session.id)
    else this.#markers.set(session.id, from, seq)
  }

  async #replayAbandoned() {
    const query = this.#ctx.get('sessionQuery')
    for (const marker of this.#markers.abandoned()) {
      const failures = this.#replays.get(marker.path) ?? 0
      if (failures >= READ_ATTEMPTS) continue
      const log = await query?.readSession(marker.session).catch(() => undefined)
      if (log) this.#replay(marker, log)
      else if (marker.days > UNREADABLE_DAYS) marker.remove()
      else if (query) this.#replays.set(marker.path, failures + 1)
    }
  }

  #replay(marker, log) {
    // Later turns were either heard by somebody else, or held while the plugin was switched off.
    const next = log.events.find(({ type, seq }) => type === 'turn/start' && seq > marker.to)
    const { fold, calls } = foldLog(log, next ? next.seq - 1 : Infinity)
    if (fold.open && !next && this.#ctx.agents.get(marker.session)) return // reloaded mid-turn: wait for its end
    const missed = [...calls, ...fold.close()].filter(({ from }) => from >= marker.from)
    const outbox = this.#outbox(() => outbox.calls.length || marker.remove())
    this.#replays.set(marker.path, Infinity)
    if (missed.length) this.#post(outbox, missed)
    else marker.remove()
  }
}
