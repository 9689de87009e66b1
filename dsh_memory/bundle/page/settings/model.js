// The model, chosen from the host's list. One choice sets both `model` and `modelProvider`.
import { call } from '../api.js'
import { Select } from '../controls.js'
import { fragment, h, React } from '../react.js'
import { t } from '../words.js'
import { Field, Row, useSaving } from './field.js'

const OWN = JSON.stringify(['', ''])
const OTHER = 'other'

export function ModelFields({ model, provider, save }) {
  const [routes, setRoutes] = React.useState([])
  const [typing, setTyping] = React.useState(false)
  const { error, saved, commit } = useSaving(save)
  React.useEffect(() => {
    call('models').then(setRoutes, () => {}) // without the list, a name can still be typed
  }, [])
  if (typing || [model, provider].some((field) => field.fixed || field.error)) {
    return fragment(h(Field, { field: model, save }), h(Field, { field: provider, save }))
  }

  const pairs = routes.map((route) => [route.provider, route.model])
  const value = JSON.stringify([provider.value, model.value])
  const option = (pair) => [JSON.stringify(pair), pair.filter(Boolean).join(' / ')]
  const options = new Map([[OWN, t('card.ownModel')], ...pairs.map(option)])
  if (!options.has(value)) options.set(...option([provider.value, model.value]))
  options.set(OTHER, t('card.otherModel'))
  const choose = (chosen) => {
    if (chosen === OTHER) return setTyping(true)
    const [modelProvider, name] = JSON.parse(chosen)
    return commit({ modelProvider: modelProvider || null, model: name || null })
  }
  const control = (described) => h(Select, { ...described, options: [...options], value, onChange: choose })
  return h(Row, { name: 'model', error, saved, control })
}
