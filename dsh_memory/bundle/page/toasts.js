// What a change came to, with its Undo.
import { Button, IconButton } from './controls.js'
import { h, React } from './react.js'
import { useSession } from './session.js'
import { t } from './words.js'

const UNDO_MS = 15_000
const PLAIN_MS = 6000

export const Toasts = ({ toasts }) =>
  h(
    'div.toasts',
    { 'aria-live': 'polite' },
    toasts.map((toast) => h(Toast, { ...toast, key: toast.id })),
  )

function Toast({ id, text, revision, failed }) {
  const session = useSession()
  const [hovered, setHovered] = React.useState(false)
  const [reached, setReached] = React.useState(false)
  const stays = hovered || reached || failed
  React.useEffect(() => {
    if (stays) return
    const timer = setTimeout(() => session.dismiss(id), revision ? UNDO_MS : PLAIN_MS)
    return () => clearTimeout(timer)
  }, [session, id, stays, revision])
  const undo = async () => {
    await session.act('undo', { revision }, t('panel.undone', { change: text }))
    session.dismiss(id)
  }
  const props = {
    role: failed ? 'alert' : undefined,
    onMouseEnter: () => setHovered(true),
    onMouseLeave: () => setHovered(false),
    // Focus also comes here after a click, and that must not keep it for good.
    onFocus: ({ target }) => setReached(target.matches(':focus-visible')),
    onBlur: () => setReached(false),
    onKeyDown: (event) => {
      if (event.key !== 'Escape') return
      event.stopPropagation()
      session.dismiss(id)
    },
  }
  return h(
    'div.toast',
    props,
    h('span.text', null, text),
    revision && h(Button, { onClick: undo }, t('panel.undo')),
    h(IconButton, { icon: 'close', label: t('panel.dismiss'), onClick: () => session.dismiss(id) }),
  )
}
