// The panel's frame: search, the tabs, and what is shown over every view.
import { Banner, Button, Choice, IconButton, Problem } from './controls.js'
import { Skeleton } from './loading.js'
import { h, React } from './react.js'
import { SessionContext, sessionOf, useBeat, useSession, useStateOf } from './session.js'
import { Conversation, TitlesContext } from './views/conversation.js'
import { Days } from './views/days.js'
import { ForgetDialog } from './views/forget.js'
import { Given } from './views/given.js'
import { Notes } from './views/notes.js'
import { Review } from './views/review.js'
import { SearchBox, SearchResults } from './views/search.js'
import { Status } from './views/status.js'
import { Tasks } from './views/tasks.js'
import { t } from './words.js'

const VIEWS = { notes: Notes, days: Days, tasks: Tasks, review: Review, given: Given, status: Status }
const BEAT_MS = 2000
const WORKING_BEAT_MS = 500
const TOAST_MS = 15_000

export function Panel({ sessionId, useTabInfo, useSessions, openSettings }) {
  const session = sessionOf(sessionId)
  const state = useStateOf(session, (all) => all)
  const { pulse, trouble, tab, query, conversation } = state
  const { visible } = useTabInfo().tab
  const body = React.useRef()
  useBeat(session, visible && (pulse?.work?.running ? WORKING_BEAT_MS : BEAT_MS))

  React.useEffect(() => {
    // Someone who comes back from an editor may have changed any file.
    const refresh = () => void session.beat(true)
    if (visible) window.addEventListener('focus', refresh)
    return () => window.removeEventListener('focus', refresh)
  }, [session, visible])

  const focusHandlers = useKeptFocus(body)

  const searching = query.trim() !== ''
  const View = conversation ? Conversation : searching ? SearchResults : VIEWS[tab]
  const scrollKey = `${tab} ${query} ${conversation?.id}`
  React.useLayoutEffect(() => void body.current.scrollTo(0, 0), [scrollKey])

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
      onChange: (value) => session.set({ tab: value, query: '', conversation: null }),
    }),
    h(
      'div.body',
      { ref: body, role: 'tabpanel', tabIndex: -1, 'aria-label': t(searching ? 'panel.results' : `panel.tab.${tab}`) },
      trouble && h(Problem, { error: trouble, retry: () => session.beat(true), action: remedy }),
      !trouble && pulse?.enabled === false && h(Banner, { action: settings }, t('panel.disabled')),
      !trouble && (pulse ? h(View, { ...state, key: sessionId }) : h(Skeleton)),
    ),
    h(
      'div.toasts',
      { 'aria-live': 'polite' },
      state.toasts.map((toast) => h(Toast, { ...toast, key: toast.id })),
    ),
    state.forgetting && h(ForgetDialog, state.forgetting),
  )
  return h(SessionContext.Provider, { value: session }, h(TitlesContext.Provider, { value: useSessions }, panel))
}

/** A button that has just removed its own row would leave the keyboard at the top of the page. */
function useKeptFocus(body) {
  const focused = React.useRef()
  React.useEffect(() => {
    const observer = new MutationObserver(() => {
      const isLost = focused.current?.isConnected === false && document.activeElement === document.body
      if (isLost) body.current?.focus({ preventScroll: true })
    })
    observer.observe(body.current.parentNode, { childList: true, subtree: true })
    return () => observer.disconnect()
  }, [body])
  const note = (element) => {
    focused.current = element
  }
  return { onFocus: ({ target }) => note(target), onBlur: () => note(null) }
}

function marker(tab, pulse) {
  if (tab === 'review' && pulse?.held > 0) return h('span.badge', null, pulse.held)
  const troubled = (tab === 'status' && pulse?.failing) || (tab === 'review' && pulse?.accepted === false)
  return troubled && h('span.badge', { 'data-tone': tab === 'status' ? 'danger' : undefined }, '!')
}

function Toast({ id, text, revision, failed }) {
  const session = useSession()
  const [held, setHeld] = React.useState(false)
  React.useEffect(() => {
    if (held || failed) return
    const timer = setTimeout(() => session.dismiss(id), revision ? TOAST_MS : TOAST_MS / 4)
    return () => clearTimeout(timer)
  }, [session, id, held, failed, revision])
  const undo = async () => {
    await session.act('undo', { revision }, t('panel.undone'))
    session.dismiss(id)
  }
  const [hold, release] = [() => setHeld(true), () => setHeld(false)]
  return h(
    'div.toast',
    { role: failed ? 'alert' : undefined, onMouseEnter: hold, onMouseLeave: release, onFocus: hold, onBlur: release },
    h('span.text', null, text),
    revision && h(Button, { onClick: undo }, t('panel.undo')),
    h(IconButton, { icon: 'close', label: t('panel.dismiss'), onClick: () => session.dismiss(id) }),
  )
}
