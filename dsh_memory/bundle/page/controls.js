// The small parts that every view is made of.
import { Icon } from './icons.js'
import { h, React } from './react.js'
import { t } from './words.js'

/** While an `onClick` that returns a promise is at work, clicks are ignored. Focus stays, even when `disabled`. */
function useOnce(onClick, disabled) {
  const [busy, setBusy] = React.useState(false)
  const click = async (event) => {
    const result = busy || disabled ? undefined : onClick?.(event)
    if (!(result instanceof Promise)) return
    setBusy(true)
    await result.finally(() => setBusy(false))
  }
  return { type: 'button', onClick: click, 'aria-busy': busy || undefined, 'aria-disabled': disabled || undefined }
}

/** For a button that takes its own row away: the second half of a double click would hit the next row. */
export const single = (onClick) => (event) => event.detail < 2 && onClick()

export const Button = ({ tone, icon, onClick, disabled, children, ...rest }) =>
  h(
    'button.button',
    { ...useOnce(onClick, disabled), 'data-tone': tone, ...rest },
    icon && h(Icon, { name: icon }),
    children,
  )

export const IconButton = ({ icon, label, onClick, ...rest }) =>
  h('button.icon-button', { ...useOnce(onClick), 'aria-label': label, title: label, ...rest }, h(Icon, { name: icon }))

export const Switch = ({ on, onChange, ...rest }) =>
  h('button.switch', { ...useOnce(() => onChange(!on)), role: 'switch', 'aria-checked': on, ...rest })

export const Tag = ({ tone, children, ...rest }) => h('span.tag', { 'data-tone': tone, ...rest }, children)

export const Select = ({ options, onChange, ...rest }) =>
  h(
    'span.select',
    null,
    h(
      'select',
      { ...rest, onChange: (event) => onChange(event.target.value) },
      options.map(([value, text]) => h('option', { key: value, value }, text)),
    ),
    h(Icon, { name: 'next' }),
  )

const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }

/** One of several, as `look`: tabs, segments or chips. It is one tab stop, and the arrow keys choose. */
export function Choice({ look, label, options, value, onChange }) {
  const [group, role, chosen] =
    look === 'tabs' ? ['tablist', 'tab', 'aria-selected'] : ['radiogroup', 'radio', 'aria-checked']
  const current = Math.max(
    options.findIndex((option) => option.value === value),
    0,
  )
  const onKeyDown = (event) => {
    const target = { Home: 0, End: -1 }[event.key] ?? (current + STEPS[event.key]) % options.length
    if (Number.isNaN(target)) return
    event.preventDefault()
    onChange(options.at(target).value)
    Array.from(event.currentTarget.children).at(target).focus()
  }
  const button = ({ value: own, text, extra }, index) =>
    h(
      'button',
      {
        key: own,
        type: 'button',
        role,
        [chosen]: own === value,
        tabIndex: index === current ? 0 : -1,
        onClick: () => onChange(own),
      },
      text,
      extra,
    )
  return h(`div.${look}`, { role: group, 'aria-label': label, onKeyDown }, options.map(button))
}

/** Heads what was opened over a tab. */
export const BackBar = ({ title, onBack, children }) =>
  h(
    'div.toolbar.sticky',
    null,
    h(IconButton, { icon: 'back', label: t('panel.back'), autoFocus: true, onClick: onBack }),
    h('h3.grow.text', null, title),
    children,
  )

export const Empty = ({ title, hint }) =>
  h('div.empty', null, h('p.empty-title', null, title), hint && h('p', null, hint))

export const Banner = ({ tone = 'warning', action, children }) =>
  h(
    'div.banner',
    { 'data-tone': tone, role: tone === 'danger' ? 'alert' : 'status' },
    h(Icon, { name: tone === 'success' ? 'check' : 'warn' }),
    h('div.text', null, children),
    action,
  )

export const Problem = ({ error, retry, action = h(Button, { onClick: retry }, t('panel.retry')) }) =>
  h(Banner, { tone: 'danger', action }, error.message, error.detail && h('p.hint', null, error.detail))

/** Whether a key press belongs to an input method. Safari ends the composition before its last key arrives. */
export const isComposing = (event) => event.nativeEvent.isComposing || event.keyCode === 229
