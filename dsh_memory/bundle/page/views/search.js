// Search as you type, over both layers and every kind of file.
import { Banner, Button, IconButton, isComposing, Tag } from '../controls.js'
import { Icon } from '../icons.js'
import { loaded, useLoad } from '../loading.js'
import { fragment, h, React } from '../react.js'
import { useSession, useShared } from '../session.js'
import { Marked } from '../text.js'
import { dateText, dayText, speakerText, t } from '../words.js'
import { AgentTag } from './conversation.js'
import { LooseEditors } from './editor.js'
import { FoundBy, NoteRow } from './note.js'

const PAUSE_MS = 80
const FRESH_MS = 1000
const MAX_QUERY_CHARS = 8000
const WRITINGS = ['diary', 'letter', 'daily', 'dream', 'weekly']

export function SearchBox({ visible }) {
  const session = useSession()
  const query = useShared((state) => state.query)
  const invited = useShared((state) => state.invited)
  const [typed, setTyped] = React.useState(query)
  const field = React.useRef()
  const timer = React.useRef()
  const announced = React.useRef(0)
  React.useEffect(() => setTyped(query), [query])
  React.useEffect(() => () => clearTimeout(timer.current), [])
  React.useEffect(() => {
    // Only after the button: a panel that comes back with its conversation must leave the keyboard to the chat.
    if (!invited) return
    const frame = requestAnimationFrame(() => {
      if (visible) field.current.focus({ preventScroll: true })
      session.set({ invited: false })
    })
    return () => cancelAnimationFrame(frame)
  }, [session, invited, visible])

  /** Half-composed pinyin is shown, but is not a query. */
  const type = (text, composing) => {
    setTyped(text)
    clearTimeout(timer.current)
    if (text && Date.now() - announced.current > FRESH_MS) {
      announced.current = Date.now()
      session.call('typing').catch(() => {}) // the search that follows reports any trouble
    }
    if (!composing)
      timer.current = setTimeout(() => session.set({ query: text, opened: null }), text ? PAUSE_MS : 0)
  }
  const clear = () => {
    type('')
    field.current.focus()
  }
  return h(
    'div.search',
    null,
    h(Icon, { name: 'search' }),
    h('input', {
      ref: field,
      type: 'search',
      value: typed,
      maxLength: MAX_QUERY_CHARS,
      placeholder: t('panel.search'),
      'aria-label': t('panel.search'),
      onChange: (event) => type(event.target.value, event.nativeEvent.isComposing),
      onCompositionEnd: (event) => type(event.target.value),
      onKeyDown: (event) => {
        if (event.key !== 'Escape' || isComposing(event) || !typed) return
        event.stopPropagation()
        clear()
      },
    }),
    typed && h(IconButton, { icon: 'close', label: t('panel.clear'), onClick: clear }),
  )
}

export function SearchResults({ query, beats }) {
  const session = useSession()
  // An index that is still being built has more to find at each beat.
  const lastPartial = React.useRef({ beats: 0, building: false })
  if (lastPartial.current.building) lastPartial.current.beats = beats
  const load = useLoad('search', { query }, { keep: true, trigger: lastPartial.current.beats })
  lastPartial.current.building = Boolean(load.data?.building)
  const row = (hit, index) =>
    hit.note
      ? h(NoteRow, {
          key: [hit.scope, hit.id, hit.note.date, hit.note.until].join(),
          ...hit,
          excerpt: hit.text,
          withScope: true,
        })
      : h(HitRow, { key: index, ...hit })
  const forget = () => session.set({ forgetting: { target: query, name: query } })
  return fragment(
    load.data?.building && h(Banner, null, t('panel.indexing')),
    h(LooseEditors, { notes: load.data?.items.flatMap(({ note }) => note ?? []) }),
    loaded(load, ({ items }) => h('ul.rows', { 'aria-busy': load.stale }, items.map(row)), {
      title: t('reply.noMatch'),
      hint: t('panel.noMatch'),
    }),
    // Also without a hit: a held note or a queued turn is in no index.
    load.data &&
      query.trim().length > 1 &&
      h('div.more', null, h(Button, { tone: 'danger', onClick: forget }, t('panel.forgetText'))),
  )
}

/** What the session must show for a hit to be seen in its place, if it has one. */
function placeOf({ id, source, scope, time, session, text, matched }) {
  if (session) return { opened: { view: 'conversation', id: session, around: source === 'message' ? id : undefined } }
  if (source === 'task') return { query: '', tab: 'tasks' }
  const opened = { view: 'writing', scope, source, day: time?.slice(0, 10), passage: text, matched }
  return WRITINGS.includes(source) && time && { opened }
}

function HitRow(hit) {
  const session = useSession()
  const { source, scope, time, speaker, text, matched, cues, newer } = hit
  const place = placeOf(hit)
  return h(
    'li.row',
    null,
    h(
      place ? 'button.row-main' : 'div.row-main',
      place ? { type: 'button', onClick: () => session.set(place) } : null,
      h(source === 'task' ? 'span.text' : 'span.text.flowed', null, h(Marked, { text, matched })),
      h(
        'span.meta',
        null,
        h(Tag, null, t(`source.${source}`)),
        hit.session && h(AgentTag, { id: hit.session }),
        speaker && h('span', null, speakerText(speaker)),
        scope === 'global' && h('span', null, t('panel.scope.global')),
        time && h('span', null, hit.session ? dateText(time) : dayText(time.slice(0, 10))),
      ),
      h(FoundBy, { cues }),
      newer && h('span.reason.text', null, t('reply.newer', { text: newer.text })),
    ),
  )
}
