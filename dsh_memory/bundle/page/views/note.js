// One note: its row, its quotes and history, and what a person can do to it.
import { Button, IconButton, single, Tag } from '../controls.js'
import { loaded, useLoad } from '../loading.js'
import { fragment, h, React } from '../react.js'
import { useSession, useShared } from '../session.js'
import { Marked, Quote } from '../text.js'
import { dayText, short, t, timeText } from '../words.js'
import { Editor, keyOf } from './editor.js'
import { RemarkTags, RemarkWords } from './remark.js'

const TRUST_TONES = { published: 'success', user: 'info', inferred: 'warning' }
const LIVE = ['current', 'published', 'overflowed']

export function NoteMeta({ note, withScope }) {
  const { kind, scope, date, trust, until, place = 'current' } = note
  const hasPlace = !['current', 'published', 'held'].includes(place)
  return h(
    'span.meta',
    null,
    place !== 'held' && h(Tag, { tone: TRUST_TONES[trust], title: t(`panel.trust.${trust}`) }, t(`trust.${trust}`)),
    h(RemarkTags, { note }),
    hasPlace && h(Tag, null, t(`place.${place}`)),
    h('span', null, t(`panel.shelf.${kind}`)),
    withScope && scope === 'global' && h('span', null, t('panel.scope.global')),
    date && h('span', null, dayText(date)),
    until && h('span', null, t('reply.until', { date: dayText(until) })),
  )
}

export function NoteRow({ note, excerpt, matched, cues, withScope }) {
  const session = useSession()
  const key = keyOf(note)
  const isLive = LIVE.includes(note.place ?? 'current')
  const isEdited = useShared((state) => key in state.drafts)
  const [open, setOpen] = React.useState(false)
  const main = React.useRef()
  if (isLive && isEdited) {
    return h('li.row', null, h(Editor, { draftKey: key, onClose: () => setTimeout(() => main.current?.focus()) }))
  }
  const edit = () => session.draft(key, { note, text: note.text })
  const remove = () =>
    session.act('remove', { id: note.id, scope: note.scope }, t('panel.removed', { note: short(note.text) }))
  return h(
    'li.row',
    { 'data-open': open || undefined, 'data-retired': !isLive || undefined },
    h(
      'button.row-main',
      { ref: main, type: 'button', 'aria-expanded': open, onClick: () => setOpen(!open) },
      h(
        open || excerpt ? 'span.text' : 'span.text.clamped',
        null,
        h(Marked, { text: (!open && excerpt) || note.text, matched }),
      ),
      h(RemarkWords, { note, withQuote: !open }),
      h(NoteMeta, { note, withScope }),
      h(FoundBy, { cues }),
    ),
    isLive &&
      h(
        'span.row-actions',
        null,
        h(IconButton, { icon: 'edit', label: t('panel.edit'), onClick: edit }),
        h(IconButton, { icon: 'remove', label: t('panel.remove'), onClick: single(remove) }),
      ),
    open && h(Details, { note, isLive }),
  )
}

export const FoundBy = ({ cues = [] }) =>
  cues.length > 0 && h('span.meta', null, t('reply.foundBy', { cues: cues.join(', ') }))

export function Quotes({ evidence }) {
  const session = useSession()
  const open = ({ session: id, message }) => session.set({ opened: { view: 'conversation', id, around: message } })
  return evidence.map((item) =>
    h(Quote, { key: `${item.session} ${item.message}`, evidence: item, onOpen: () => open(item) }),
  )
}

function Details({ note: { id, scope, trust, text }, isLive }) {
  const session = useSession()
  const hasGlobal = useShared((state) => state.pulse.hasGlobal)
  const to = scope === 'global' ? 'project' : 'global'
  const named = { note: short(text) }
  const move = () => session.act('move', { id, to }, t(`panel.moved.${to}`, named))
  const approve = () => session.act('approve', { ids: [id] }, t('panel.approved', named))
  const provenance = ({ evidence, history, cues = [] }) =>
    fragment(
      h('p.hint', null, t(`panel.trust.${trust}`)),
      h(Quotes, { evidence }),
      cues.length > 0 && h('p.hint', null, t('reply.cues', { cues: cues.join(', ') })),
      history.length > 0 &&
        h(
          'ol.timeline',
          { 'aria-label': t('panel.history') },
          history.map((change, key) => h(Step, { key, ...change, text })),
        ),
    )
  return h(
    'div.details',
    null,
    loaded(useLoad('why', { id, scope }), provenance),
    h(
      'div.buttons',
      null,
      isLive && trust === 'inferred' && h(Button, { onClick: approve }, t('panel.approve')),
      isLive && hasGlobal && h(Button, { onClick: move }, t(`panel.move.${to}`)),
      h(
        Button,
        { tone: 'danger', onClick: () => session.set({ forgetting: { target: id, name: text } }) },
        t('panel.forget'),
      ),
    ),
  )
}

/** A change may be to an earlier wording, or to a note that this one replaced. Those are struck through. */
function Step({ time, author, action, before, after, text }) {
  const wording = (action === 'edit' ? before : (after ?? before))?.text
  return h(
    'li',
    null,
    h(
      'p.meta',
      null,
      h('b', null, t(`action.${action}`)),
      h('span', null, t(`author.${author}`)),
      h('span', null, timeText(time)),
    ),
    wording !== text && h('del.text', null, wording),
  )
}
