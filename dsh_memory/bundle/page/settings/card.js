// The settings card. Its fields come from the settings Struct, and each is saved as soon as it is left.
import { call } from '../api.js'
import { Banner, Problem } from '../controls.js'
import { Skeleton } from '../loading.js'
import { h, React } from '../react.js'
import { t, useLanguage } from '../words.js'
import { Field, isChanged } from './field.js'
import { ModelFields } from './model.js'

export function SettingsCard() {
  const language = useLanguage()
  const [{ settings, error }, setState] = React.useState({})
  const load = React.useCallback(
    () =>
      call('settings', { language }).then(
        (found) => setState({ settings: found }),
        (failure) => setState({ error: failure }),
      ),
    [language],
  )
  React.useEffect(() => void load(), [load])

  // One after another, so that an earlier answer never hides a later change.
  const queue = React.useRef(Promise.resolve())
  const save = (changes) => {
    const saved = queue.current.then(async () => setState({ settings: await call('configure', { changes }) }))
    queue.current = saved.catch(() => {})
    return saved
  }

  const groups = [...new Set(settings?.fields.map(({ schema }) => schema.group))]
  const group = (name) => {
    const fields = settings.fields.filter(({ schema }) => schema.group === name)
    return h(Group, { key: name, name, fields, tools: settings.tools, save })
  }
  return h(
    'section.root.settings',
    { 'aria-label': t('card.title') },
    h('h2', null, t('card.title'), h('span.hint', null, t('card.hint'))),
    error ? h(Problem, { error, retry: load }) : !settings && h(Skeleton),
    settings?.warnings.map((text) => h(Banner, { key: text }, text)),
    groups.map(group),
  )
}

function Group({ name, fields, tools, save }) {
  const [open] = React.useState(fields.some(({ error }) => error))
  const byKey = Object.fromEntries(fields.map((field) => [field.key, field]))
  const changed = fields.filter(isChanged).length
  const row = (field) => {
    if (field.key === 'model')
      return h(ModelFields, { key: field.key, model: field, provider: byKey.modelProvider, save })
    return field.key !== 'modelProvider' && h(Field, { key: field.key, field, tools, save })
  }
  return h(
    'details.fold.group',
    { open },
    h('summary', null, t(`group.${name}`), changed > 0 && h('span.hint', null, t('card.changed', { count: changed }))),
    fields.map(row),
  )
}
