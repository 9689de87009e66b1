// A past conversation, as far as memory still has it.
import { BackBar, Button, Tag } from '../controls.js'
import { Icon } from '../icons.js'
import { loaded, useLoad } from '../loading.js'
import { fragment, h, React } from '../react.js'
import { useSession } from '../session.js'
import { Markdown } from '../text.js'
import { clockText, speakerText, t, timeText, tOr } from '../words.js'

/** Holds the host's hook for its list of conversations. */
export const TitlesContext = React.createContext()
const useTitle = (id) => React.useContext(TitlesContext)((sessions) => sessions.byId[id]?.title)

/** The id of a conversation that was held elsewhere begins with the name of that agent. */
export function AgentTag({ id }) {
  const name = tOr(`agents.name.${id.split('-')[0]}`, '')
  return name && h(Tag, { tone: 'info' }, name)
}

export function TalkRow({ session: id, opening, time, messages }) {
  const session = useSession()
  const title = useTitle(id)
  return h(
    'li.row',
    null,
    h(
      'button.row-main',
      { type: 'button', onClick: () => session.set({ opened: { view: 'conversation', id } }) },
      h('span.text', null, opening),
      h(
        'span.meta',
        null,
        h(Icon, { name: 'talk' }),
        h(AgentTag, { id }),
        title && h('span', null, title),
        time && h('span', null, clockText(time)),
        h('span', null, messages ? t('panel.messages', { count: messages }) : t('panel.summaryOnly')),
      ),
    ),
  )
}

const handoffCard = (parts) =>
  h(
    'section.card',
    { 'aria-label': t('panel.handoff') },
    h('h4.hint', null, t('panel.handoff')),
    h(
      'dl.handoff',
      null,
      parts.map(([label, text]) => h('div', { key: label }, h('dt.hint', null, label), h('dd.text', null, text))),
    ),
  )

const action = ({ tool, target, ok = true, detail }, key) =>
  h(
    'li.deed',
    { key },
    h(Tag, { tone: ok ? undefined : 'danger' }, t(`panel.action.${ok ? tool : 'failed'}`)),
    h('div.grow', null, h('code.text', null, target), detail && h('p.hint.text', null, detail)),
  )

const actionList = (actions) =>
  h(
    'details.fold',
    null,
    h('summary', null, t('panel.actions', { count: actions.length })),
    h('ul.deeds', null, actions.map(action)),
  )

const bringIntoView = (element) => element?.scrollIntoView({ block: 'nearest' })

export function Conversation({ id, around }) {
  const session = useSession()
  const title = useTitle(id) ?? t('panel.conversation')
  const load = useLoad('conversation', { id, around })
  const message = ({ id: key, speaker, time, text, tree, actions = [] }) =>
    h(
      'li.message',
      { key, 'data-own': !tree || undefined, ...(key === around && { 'aria-current': true, ref: bringIntoView }) },
      h('p.meta', null, h('span', null, speakerText(speaker)), h('span', null, timeText(time))),
      actions.length > 0 && actionList(actions),
      tree ? h(Markdown, { tree }) : text && h('p.text', null, text),
    )
  const fromStart = () => session.set({ opened: { view: 'conversation', id } })
  const show = ({ summary, handoff, items, skipped }) =>
    fragment(
      handoff.length > 0 && handoffCard(handoff),
      summary.tree.length > 0 &&
        h('details.fold', { open: items.length === 0 }, h('summary', null, t('panel.summary')), h(Markdown, summary)),
      skipped > 0 && h('div.more', null, h(Button, { onClick: fromStart }, t('panel.fromStart'))),
      items.length > 0 ? h('ol.messages', null, items.map(message)) : h('p.hint', null, t('panel.turnsExpired')),
    )
  const forget = () => session.set({ forgetting: { target: id, name: title } })
  const isGone = load.error?.key === 'input.unknownSession'
  return fragment(
    h(
      BackBar,
      { title, onBack: () => session.set({ opened: null }) },
      h(AgentTag, { id }),
      load.data && h(Button, { tone: 'danger', onClick: forget }, t('panel.forget')),
    ),
    isGone ? h('p.hint', null, t('panel.turnsExpired')) : loaded(load, show),
  )
}
