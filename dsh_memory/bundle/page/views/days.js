// The Days tab: diaries, letters, journals, dreams, weekly reviews and past conversations.
import { Button, Choice, Tag } from '../controls.js'
import { loaded, useLoad } from '../loading.js'
import { fragment, h, React } from '../react.js'
import { useSession } from '../session.js'
import { Markdown } from '../text.js'
import { dayText, t } from '../words.js'
import { Calendar } from './calendar.js'
import { TalkRow } from './conversation.js'
import { LooseEditors } from './editor.js'
import { NoteRow } from './note.js'
import { ScopeSwitch } from './scope.js'
import { WholeWriting } from './writing.js'

const STRANDS = ['all', 'diary', 'letters', 'journals', 'conversations']

export function Days({ scope, strand, day, pulse }) {
  const session = useSession()
  const activity = useLoad('calendar', { scope, strand }, { keep: true }).data ?? {}
  const load = useLoad('days', { scope, strand, day })
  const choose = (value) => session.set({ day: value })
  const entry = ({ note, talk, ...writing }) => {
    if (note) return h(NoteRow, { key: note.id, note })
    return talk ? h(TalkRow, { key: talk.session, ...talk }) : h(Writing, { key: writing.source + writing.first, scope, ...writing })
  }
  const sections = ({ items }) =>
    Array.from(new Set(items.map((item) => item.day)), (date) =>
      h(
        'section',
        { key: date },
        h('h3.heading', null, dayText(date, { dateStyle: 'full' })),
        h('ul.rows', null, items.filter((item) => item.day === date).map(entry)),
      ),
    )
  const empty = day
    ? { title: t('panel.emptyDay', { day: dayText(day) }) }
    : { title: t('reply.nothing'), hint: t(`panel.noDays.${strand}`) }
  return fragment(
    h(
      'div.toolbar',
      null,
      h(ScopeSwitch),
      h('span.grow'),
      day && h(Button, { onClick: () => choose(null) }, t('panel.allDays')),
    ),
    h(Choice, {
      look: 'chips',
      label: t('panel.kind'),
      options: STRANDS.map((value) => ({ value, text: t(`panel.strand.${value}`) })),
      value: strand,
      onChange: (value) => session.set({ strand: value }),
    }),
    h(Calendar, { activity, today: pulse.today, chosen: day, onChoose: choose }),
    h(LooseEditors, { notes: load.data?.items.flatMap(({ note }) => note ?? []) }),
    loaded(load, sections, empty),
  )
}

function Writing({ scope, source, first, tree, clipped }) {
  const [whole, setWhole] = React.useState(false)
  return h(
    'li.card',
    null,
    h('p', null, h(Tag, { tone: 'info' }, t(`source.${source}`))),
    whole ? h(WholeWriting, { scope, source, day: first }) : h(Markdown, { tree }),
    clipped && !whole && h('p', null, h(Button, { onClick: () => setWhole(true) }, t('panel.readAll'))),
  )
}
