// Forgetting cannot be undone, so it first shows all that would go.
import { Button, Problem } from '../controls.js'
import { loaded, useLoad } from '../loading.js'
import { fragment, h, React } from '../react.js'
import { useSession } from '../session.js'
import { t } from '../words.js'

export function ForgetDialog({ target, name }) {
  const session = useSession()
  const dialog = React.useRef()
  const [outcome, setOutcome] = React.useState({})
  const heading = React.useId()
  React.useEffect(() => dialog.current.showModal(), [])
  const close = () => dialog.current.close()
  const erase = async () => {
    try {
      setOutcome({ done: await session.change('forget', { target, confirmed: true }) })
      session.set({ query: '', conversation: null })
    } catch (error) {
      setOutcome({ error })
    }
  }
  const { done, error } = outcome
  return h(
    'dialog.dialog',
    {
      ref: dialog,
      'aria-labelledby': heading,
      onClose: () => session.set({ forgetting: null }),
      onKeyDown: (event) => event.stopPropagation(),
    },
    h('h2', { id: heading }, t(done ? 'panel.forgotten' : 'panel.forgetTitle')),
    done
      ? fragment(
          h('div.dialog-body', null, h('p', null, t('forget.done', done)), unreached(done)),
          h('div.buttons', null, h(Button, { tone: 'primary', autoFocus: true, onClick: close }, t('panel.close'))),
        )
      : h(Preview, { target, name, error, close, erase }),
  )
}

const unreached = (result) => result.unreached.map((text) => h('p.hint', { key: text }, text))

function Preview({ target, name, error, close, erase }) {
  const load = useLoad('forget', { target }, { once: true })
  const item = ({ file, text }, key) =>
    h('li', { key }, h('p.text', null, text), h('p.meta', { title: file }, file.split(/[\\/]/).slice(-3).join('/')))
  const show = (found) =>
    fragment(
      h('p', null, t(found.count ? 'forget.preview' : 'forget.nothing', found)),
      found.count > 0 && h('ul.doomed', { tabIndex: 0, 'aria-label': t('panel.forgetTitle') }, found.items.map(item)),
      found.count > found.items.length &&
        h('p.hint', null, t('reply.more', { count: found.count - found.items.length })),
      unreached(found),
    )
  return fragment(
    h(
      'div.dialog-body',
      null,
      h('p.quote.text', null, name),
      loaded(load, show),
      error && h(Problem, { error, retry: erase }),
    ),
    h(
      'div.buttons',
      null,
      h(Button, { onClick: close }, t('panel.cancel')),
      h(Button, { tone: 'danger', disabled: !load.data?.count, onClick: erase }, t('panel.forgetNow')),
    ),
  )
}
