// What the page knows of one conversation. It outlives the panel, so that closing that loses no typing.
import { call, callBriefly } from './api.js'
import { React } from './react.js'
import { setZone } from './words.js'

const TOASTS = 3

class Session {
  #listeners = new Set()
  #asked = 0
  #toasts = 0

  constructor(id) {
    this.id = id
    this.state = {
      tab: 'notes',
      scope: 'project',
      shelf: 'all',
      strand: 'all',
      day: null,
      query: '',
      opened: null, // a conversation or a writing, shown over the tab
      drafts: {},
      forgetting: null,
      toasts: [],
      changes: 0,
      beats: 0,
    }
  }

  subscribe = (listener) => {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  set(changes) {
    this.state = { ...this.state, ...changes }
    for (const listener of this.#listeners) listener()
  }

  call(op, body, signal) {
    return call(op, { sessionId: this.id, ...body }, signal)
  }

  /** Asks how memory stands. With `changed`, the views load again whatever the answer. Never rejects. */
  async beat(changed = false) {
    const asked = ++this.#asked
    const news = await callBriefly('pulse', { sessionId: this.id }).then(
      (pulse) => ({ pulse, trouble: null, ...(pulse.hasGlobal ? {} : { scope: 'project' }) }),
      (trouble) => ({ trouble }),
    )
    if (news.pulse) setZone(news.pulse.zone)
    const { changes, beats, trouble } = this.state
    const recovered = Boolean(trouble) && !news.trouble
    this.set({ ...(asked === this.#asked ? news : {}), beats: beats + 1, changes: changes + (changed || recovered) })
  }

  async change(op, body) {
    try {
      return await this.call(op, body)
    } finally {
      await this.beat(true)
    }
  }

  /** A change whose outcome is a toast: `text` or `text(answer)`, with Undo if there is a revision; or the refusal. */
  act(op, body, text) {
    return this.change(op, body).then(
      (answer) => {
        const said = typeof text === 'function' ? text(answer) : text
        if (said) this.toast({ text: said, revision: op === 'undo' ? null : answer.revision })
      },
      (error) => this.toast({ text: error.message, failed: true }),
    )
  }

  toast(toast) {
    this.set({ toasts: [...this.state.toasts, { ...toast, id: ++this.#toasts, time: Date.now() }].slice(-TOASTS) })
  }

  dismiss(id) {
    this.set({ toasts: this.state.toasts.filter((toast) => toast.id !== id) })
  }

  /** Keeps what is typed into an editor, or with null drops it. */
  draft(key, draft) {
    const { [key]: _, ...others } = this.state.drafts
    this.set({ drafts: draft ? { ...this.state.drafts, [key]: draft } : others })
  }
}

const sessions = new Map()

export function sessionOf(id) {
  if (!sessions.has(id)) sessions.set(id, new Session(id))
  return sessions.get(id)
}

export const SessionContext = React.createContext()
export const useSession = () => React.useContext(SessionContext)

export const useStateOf = (session, pick) => React.useSyncExternalStore(session.subscribe, () => pick(session.state))
export const useShared = (pick) => useStateOf(useSession(), pick)

/** Beats now, whenever `trigger` changes, and every `ms` while the page is looked at. With no `ms`, never. */
export function useBeat(session, ms, trigger) {
  React.useEffect(() => {
    if (!ms) return
    let timer
    let stopped = false
    const next = async () => {
      if (!document.hidden) await session.beat()
      if (!stopped) timer = setTimeout(next, ms)
    }
    void next()
    return () => {
      stopped = true
      clearTimeout(timer)
    }
  }, [session, ms, trigger])
}
