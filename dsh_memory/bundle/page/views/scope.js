import { Choice } from '../controls.js'
import { h } from '../react.js'
import { useSession, useShared } from '../session.js'
import { t } from '../words.js'

/** Project or global. An agent that strangers talk to has no global layer. */
export function ScopeSwitch() {
  const session = useSession()
  const { scope, pulse } = useShared((state) => state)
  const options = ['project', 'global'].map((value) => ({ value, text: t(`panel.scope.${value}`) }))
  const onChange = (value) => session.set({ scope: value })
  return pulse.hasGlobal && h(Choice, { look: 'segments', label: t('panel.layer'), options, value: scope, onChange })
}
