// The offer to bring back a project's memory that has vanished.
import { Banner, Button } from '../controls.js'
import { h, React } from '../react.js'
import { useSession } from '../session.js'
import { t } from '../words.js'

export function RestoreOffer() {
  const session = useSession()
  const [asking, setAsking] = React.useState(false)
  const restore = () => session.act('restore', {}, (answer) => t('copy.restored', answer))
  const discard = () => session.act('restore', { discard: true }, t('copy.discarded'))
  return h(
    Banner,
    null,
    h('p', null, t(asking ? 'panel.discardSure' : 'panel.vanished')),
    h(
      'div.buttons.start',
      null,
      asking
        ? h(Button, { tone: 'danger', onClick: discard }, t('panel.discardNow'))
        : h(Button, { tone: 'primary', onClick: restore }, t('panel.restore')),
      h(Button, { onClick: () => setAsking(!asking) }, t(asking ? 'panel.cancel' : 'panel.discard')),
    ),
  )
}
