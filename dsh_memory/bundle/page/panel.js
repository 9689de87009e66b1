// The panel's frame: search, the tabs, and what is shown over every view.
import { Banner, Button, Choice, IconButton, Problem } from './controls.js'
import { useKeptFocus } from './focus.js'
import { Skeleton } from './loading.js'
import { h, React } from './react.js'
import { SessionContext, sessionOf, useBeat, useStateOf } from './session.js'
import { Toasts } from './toasts.js'
import { Conversation, TitlesContext } from './views/conversation.js'
import { Days } from './views/days.js'
import { ForgetDialog } from './views/forget.js'
import { Given } from './views/given.js'
import { Notes } from './views/notes.js'
import { RestoreOffer } from './views/restore.js'
import { Review } from './views/review.js'
import { SearchBox, SearchResults } from './views/search.js'
import { Status } from './views/status.js'
import { Tasks } from './views/tasks.js'
import { OpenedWriting } from './views/writing.js'
import { t } from './words.js'

const VIEWS = { notes: Notes, days: Days, tasks: Tasks, review: Review, given: Given, status: Status }
const OPENED = { conversation: Conversation, writing: OpenedWriting }
const BEAT_MS = 2000
const WORKING_BEAT_MS = 500

export function Panel({ sessionId, useTabInfo, useSessions, openSettings }) {
  const session = sessionOf(sessionId)
  const state = useStateOf(session, (all) => all)
  const { pulse, trouble, tab, query, opened } = state
  const { visible } = useTabInfo().tab
  const body = React.useRef()
  useBeat(session, visible && (pulse?.work?.running ? WORKING_BEAT_MS : BEAT_MS))

  React.useEffect(() => {
    // Someone who comes back from an editor may have changed any file.
    const refresh = () => void session.beat(true)
    if (visible) window.addEventListener('focus', refresh)
    return () => window.removeEventListener('focus', refresh)
  }, [session, visible])

  const focusHandlers = useKeptFocus(session, body)

  const searching = query.trim() !== ''
  const View = searching ? SearchResults : VIEWS[tab]
  const scrollKey = `${tab} ${query}`
  React.useLayoutEffect(() => void body.current.scrollTo(0, 0), [scrollKey])

  const label = t(searching ? 'panel.results' : `panel.tab.${tab}`)
  const goBack = (event) => {
    if (event.key !== 'Escape') return
    event.stopPropagation()
    session.set({ opened: null })
  }
  const settings = h(Button, { onClick: openSettings }, t('panel.settings'))
  const remedy = trouble?.key?.startsWith('config.') ? settings : undefined
  const panel = h(
    'section.root.panel',
    { 'aria-label': t('title'), ...focusHandlers },
    h(
      'header.head',
      null,
      h(SearchBox, { visible }),
      h(IconButton, { icon: 'settings', label: t('panel.settings'), onClick: openSettings }),
    ),
    h(Choice, {
      look: 'tabs',
      label: t('title'),
      options: Object.keys(VIEWS).map((value) => ({
        value,
        text: t(`panel.tab.${value}`),
        extra: marker(value, pulse),
      })),
      value: searching ? null : tab,
      onChange: (value) => session.set({ tab: value, query: '', opened: null }),
    }),
    // The tab stays under what was opened from it, and so keeps its selection and its scroll position.
    h(
      'div.stack',
      null,
      h(
        'div.body',
        { ref: body, role: 'tabpanel', tabIndex: -1, 'aria-label': label },
        trouble && h(Problem, { error: trouble, retry: () => session.beat(true), action: remedy }),
        !trouble && pulse?.enabled === false && h(Banner, { action: settings }, t('panel.disabled')),
        !trouble && pulse?.vanished.length > 0 && h(RestoreOffer),
        !trouble && (pulse ? h(View, { ...state, key: sessionId }) : h(Skeleton)),
      ),
      opened && !trouble && h('div.body.opened', { tabIndex: -1, onKeyDown: goBack }, h(OPENED[opened.view], opened)),
    ),
    h(Toasts, state),
    state.forgetting && h(ForgetDialog, state.forgetting),
  )
  return h(SessionContext.Provider, { value: session }, h(TitlesContext.Provider, { value: useSessions }, panel))
}

function marker(tab, pulse) {
  if (tab === 'review' && pulse?.held > 0) return h('span.badge', null, pulse.held)
  const troubled = tab === 'status' ? Object.keys(pulse?.failing ?? {}).length > 0 : tab === 'review' && pulse?.accepted === false
  return troubled && h('span.badge', { 'data-tone': tab === 'status' ? 'danger' : undefined }, '!')
}
