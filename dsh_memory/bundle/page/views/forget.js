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
  const erase = async (also) => {
    try {
      setOutcome({ done: await session.change('forget', { target, also, confirmed: true }) })
      session.set({ query: '', opened: null, toasts: [] }) // a toast may name it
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
          h(
            'div.dialog-body',
            null,
            h('p', null, t(done.remaining ? 'forget.partly' : 'forget.done', done)),
            unreached(done),
          ),
          h('div.buttons', null, h(Button, { tone: 'primary', autoFocus: true, onClick: close }, t('panel.close'))),
        )
      : h(Preview, { target, name, error, close, erase }),
  )
}

const unreached = (result) => result.unreached.map((text) => h('p.hint', { key: text }, text))

function Preview({ target, name, error, close, erase }) {
  const load = useLoad('forget', { target }, { once: true })
  const [also, setAlso] = React.useState([])
  const place = (file) => h('p.meta', { title: file }, file.split(/[\\/]/).slice(-3).join('/'))
  const item = ({ file, text }, key) => h('li', { key }, h('p.text', null, text), place(file))
  const mention = ({ id, file, text }) => {
    const onChange = (event) => setAlso(event.target.checked ? [...also, id] : also.filter((other) => other !== id))
    const box = h('input', { type: 'checkbox', checked: also.includes(id), onChange })
    return h('li', { key: id }, h('label.check', null, box, h('span.text', null, text)), place(file))
  }
  const more = (count) => count > 0 && h('p.hint', null, t('reply.more', { count }))
  const isIdle = !load.data?.count && also.length === 0
  const nothing = (found) => (found.mentioned || found.remaining ? 'forget.noExact' : 'forget.nothing')
  const show = (found) =>
    fragment(
      h('p', null, t(found.count ? 'forget.preview' : nothing(found), found)),
      found.count > 0 && h('ul.doomed', { tabIndex: 0, 'aria-label': t('panel.forgetTitle') }, found.items.map(item)),
      more(found.count - found.items.length),
      found.mentioned > 0 &&
        fragment(
          h('p', null, t('forget.mentions', { count: found.mentioned })),
          h('ul.doomed', null, found.mentions.map(mention)),
          more(found.mentioned - found.mentions.length),
        ),
      unreached(found),
    )
  return fragment(
    h(
      'div.dialog-body',
      null,
      h('p.quote.text', null, name),
      loaded(load, show),
      error && h(Problem, { error, retry: () => erase(also) }),
    ),
    h(
      'div.buttons',
      null,
      h(Button, { onClick: close }, t('panel.cancel')),
      h(Button, { tone: 'danger', disabled: isIdle, onClick: () => erase(also) }, t('panel.forgetNow')),
    ),
  )
}
