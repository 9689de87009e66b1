// One setting: its name, the control that its schema calls for, and its error.
import { isComposing, Select, Switch, Tag } from '../controls.js'
import { h, React } from '../react.js'
import { t, tOr, weekdayText } from '../words.js'

export const isChanged = ({ value, schema }) => JSON.stringify(value) !== JSON.stringify(schema.default)

/** `commit` saves, and resolves to whether that worked. */
export function useSaving(save) {
  const [outcome, setOutcome] = React.useState({})
  const commit = (changes) =>
    save(changes)
      .then(
        () => ({ saved: true }),
        (error) => ({ error: error.message }),
      )
      .then((result) => {
        setOutcome(result)
        return Boolean(result.saved)
      })
  return { ...outcome, commit, reset: () => setOutcome({}) }
}

export function Row({ name, fixed, note, error, saved, restore, wide, control }) {
  const id = React.useId()
  const described = { id, 'aria-describedby': `${id}-about ${id}-error`, 'aria-invalid': Boolean(error) }
  return h(
    'div.setting',
    { 'data-wide': wide || undefined, 'data-setting': name },
    h(
      'div.grow',
      null,
      h(
        'p.setting-name',
        null,
        h('label', { htmlFor: id }, t(`settingName.${name}`)),
        h('code', null, name),
        fixed && h(Tag, { tone: 'warning' }, t('cli.fixed')),
        restore && h('button.link', { type: 'button', onClick: restore }, t('card.restore')),
        h('span.saved', { role: 'status' }, saved && t('card.saved')),
      ),
      h('p.hint', { id: `${id}-about` }, t(`setting.${name}`)),
      note && h('p.hint', null, note),
    ),
    control(described),
    error && h('p.error', { id: `${id}-error`, role: 'alert' }, error),
  )
}

export function Field({ field, tools, save }) {
  const { key, schema, value, fixed, folder, prompt } = field
  const { error = field.error, saved, commit, reset } = useSaving(save)
  const [typed, setTyped] = React.useState(null) // null while the control shows what is stored
  const store = async (next) => {
    // A default is stored as nothing, so that it follows the product.
    const worked = await commit({ [key]: isChanged({ value: next, schema }) ? next : null })
    if (worked) setTyped((now) => (now === typed ? null : now))
  }
  const stored = Array.isArray(value) ? value.join(', ') : String(value || prompt || (value ?? ''))
  const leave = () => {
    if (typed === null) return
    if (typed !== stored) return store(parse(field, typed))
    setTyped(null)
    reset()
  }

  function control(described) {
    const common = { ...described, disabled: fixed || folder }
    if (schema.type === 'boolean') return h(Switch, { ...common, on: value === true, onChange: store })
    if (key === 'tools') return h(Tools, { ...common, tools, value, store })
    const options = optionsOf(field)
    if (options) {
      const shown = key === 'weeklyDay' && value === 0 ? '7' : stored
      const listed = options.some(([known]) => known === shown) ? options : [[shown, shown], ...options]
      return h(Select, { ...common, options: listed, value: shown, onChange: (text) => store(parse(field, text)) })
    }
    const typing = {
      ...common,
      value: typed ?? stored,
      onChange: (event) => setTyped(event.target.value),
      onBlur: leave,
    }
    if (prompt) return h('textarea.input', { ...typing, rows: 6 })
    return h('input.input', {
      ...typing,
      type: key.endsWith('Time') && !field.error ? 'time' : 'text',
      inputMode: schema.type === 'integer' ? 'numeric' : undefined,
      placeholder: schema.default === '' ? t('card.notSet') : undefined,
      spellCheck: false,
      onKeyDown: (event) => event.key === 'Enter' && !isComposing(event) && leave(),
    })
  }

  const restorable = !fixed && (error || (isChanged(field) && !folder))
  return h(Row, {
    name: key,
    fixed,
    note: folder && !fixed && t('card.folder', { name: key }),
    error,
    saved: saved && typed === null,
    restore: restorable && (() => store(schema.default)),
    wide: Boolean(prompt) || key === 'tools',
    control,
  })
}

function optionsOf({ key, schema }) {
  if (key === 'weeklyDay') return [1, 2, 3, 4, 5, 6, 7].map((day) => [String(day), weekdayText(day, 'long')])
  return schema.enum?.map((value) => [value, tOr(`choice.${key}.${value || 'none'}`, value)])
}

/** What cannot be read as its type is sent as it is, so that Python, which has the rules, names the fault. */
function parse({ schema, prompt }, text) {
  const trimmed = text.trim()
  if (schema.type === 'integer') return /^-?\d{1,15}$/.test(trimmed) ? Number(trimmed) : text
  if (schema.type === 'array') return trimmed.split(/[\s,，、]+/).filter(Boolean)
  return trimmed === prompt ? '' : trimmed
}

function Tools({ tools, value, store, disabled, id }) {
  const offered = Array.isArray(value) ? value : tools
  const box = (name) => {
    const onChange = ({ target }) => {
      const next = tools.filter((tool) => (tool === name ? target.checked : offered.includes(tool)))
      return store(next.length === tools.length ? null : next)
    }
    return h(
      'label.check',
      { key: name },
      h('input', { type: 'checkbox', checked: offered.includes(name), disabled, onChange }),
      name,
    )
  }
  return h('div.tools', { id, role: 'group', 'aria-label': t('settingName.tools') }, tools.map(box))
}
