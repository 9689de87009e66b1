// Data for a view: loaded a page at a time, and again when memory changes.
import { Button, Empty, Problem } from './controls.js'
import { h, React } from './react.js'
import { useSession, useShared } from './session.js'
import { language, t } from './words.js'

/**
 * `data` is the first page's answer, with the `items` of every page so far. While the same request is repeated, the
 * old data stays; with `keep` it also stays, as `stale`, while a different one loads. `once` is for a request that is
 * too costly to repeat.
 */
export function useLoad(op, body = {}, { keep = false, once = false, trigger = 0 } = {}) {
  const session = useSession()
  const request = JSON.stringify([op, body])
  const version = useShared((state) => once || `${state.pulse?.version} ${state.changes}`)
  const [wanted, setWanted] = React.useState({ request, pages: 1, tries: 0 })
  const [loaded, setLoaded] = React.useState({})
  const pages = wanted.request === request ? wanted.pages : 1
  const edition = [version, language(), trigger, wanted.tries].join()
  // Another request ends the lane. A repeat waits its turn in it, or a slow answer might never arrive.
  const lane = React.useMemo(() => ({ abort: new AbortController(), queue: Promise.resolve() }), [request])
  React.useEffect(() => () => lane.abort.abort(), [lane])

  React.useEffect(() => {
    const { signal } = lane.abort
    let superseded = false
    const load = async () => {
      if (superseded) return
      if (lane.edition !== edition) Object.assign(lane, { edition, answers: [] })
      const { answers } = lane
      while (answers.length < pages && (answers.length === 0 || answers.at(-1).more)) {
        const offset = answers.reduce((sum, answer) => sum + answer.items.length, 0)
        answers.push(await session.call(op, offset ? { ...body, offset } : body, signal))
      }
      const all = answers[0].items ? { items: answers.flatMap(({ items }) => items), more: answers.at(-1).more } : {}
      const remarks = Object.assign({}, ...answers.map((answer) => answer.remarks))
      const data = { ...answers[0], ...all, ...(answers[0].remarks && { remarks }) }
      if (!signal.aborted) setLoaded({ request, data })
    }
    lane.queue = lane.queue.then(load).catch((error) => signal.aborted || setLoaded({ request, error }))
    return () => {
      superseded = true
    }
  }, [session, lane, edition, pages])

  const stale = loaded.request !== request
  return {
    data: stale && !keep ? undefined : loaded.data,
    error: stale ? undefined : loaded.error,
    stale,
    more: () => setWanted({ ...wanted, request, pages: pages + 1 }),
    retry: () => setWanted({ request, pages, tries: wanted.tries + 1 }),
  }
}

/** By note id, the remarks that came with a view's data. */
export const RemarksContext = React.createContext()

export const Skeleton = () =>
  h('div.skeleton', { role: 'status', 'aria-label': t('panel.loading') }, h('i'), h('i'), h('i'))

/** The loading, error and empty states around `show(data)`, and the button for the next page. */
export function loaded({ data, error, more, retry }, show, empty) {
  if (error) return h(Problem, { error, retry })
  if (!data) return h(Skeleton)
  if (empty && data.items.length === 0) return h(Empty, empty)
  const next = data.more && h('div.more', null, h(Button, { onClick: more }, t('panel.more')))
  return h(RemarksContext.Provider, { value: data.remarks }, show(data), next)
}
