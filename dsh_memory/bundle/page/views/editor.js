// Typing a note. The text is kept in the session until it has been saved, whatever happens to its row.
import { Button, isComposing, Select } from '../controls.js'
import { h, React } from '../react.js'
import { useSession, useShared } from '../session.js'
import { short, t } from '../words.js'

export const KINDS = ['facts', 'prefs', 'events', 'lessons', 'profile', 'decisions', 'projects']
export const NEW = 'new'
export const keyOf = ({ scope, id }) => `${scope} ${id}`

/** Typing that has no row among `notes`: a new note, or an edit of one that has since changed or gone. */
export function LooseEditors({ notes }) {
  const shown = new Set(notes?.filter(({ place }) => place !== 'replaced' && place !== 'expired').map(keyOf))
  const isLoose = ([key, { note, text }]) => !note || (notes && !shown.has(key) && text !== note.text)
  const loose = Object.entries(useShared((state) => state.drafts)).filter(isLoose)
  return loose.map(([key]) => h('div.loose', { key }, h(Editor, { draftKey: key })))
}

/** Says whatever did not go as typed: a masked secret, a note that was there already, or its new kind. */
function savedText({ note, twin, masked }) {
  const kinds = twin && { from: t(`panel.shelf.${twin.kind}`), to: t(`panel.shelf.${note.kind}`) }
  const key = !twin ? 'panel.saved' : twin.kind === note.kind ? 'panel.savedBefore' : 'panel.savedAsKind'
  return [t(key, { note: short(note.text), ...kinds }), masked && t('panel.masked')].filter(Boolean).join(' ')
}

export function Editor({ draftKey, onClose }) {
  const session = useSession()
  const draft = useShared((state) => state.drafts[draftKey])
  const scope = useShared((state) => state.scope)
  const field = React.useRef()
  React.useEffect(() => {
    // It may appear in a new place while the person is busy somewhere else.
    if (!document.activeElement.matches('body, .dm-body, .dm-button')) return
    field.current?.focus()
    field.current?.setSelectionRange(field.current.value.length, field.current.value.length)
  }, [])
  if (!draft) return null

  const { note, text, kind, error, saving } = draft
  const update = (changes) =>
    session.state.drafts[draftKey] && session.draft(draftKey, { ...session.state.drafts[draftKey], ...changes })
  const close = () => {
    session.draft(draftKey, null)
    onClose?.()
  }
  const send = async (op, body) => {
    if (saving) return
    update({ saving: true })
    try {
      const saved = await session.call(op, { ...body, text })
      close()
      if (saved.revision || saved.twin) session.toast({ text: savedText(saved), revision: saved.revision })
      if (op === 'add') session.set({ scope: body.scope, shelf: session.state.shelf === body.kind ? body.kind : 'all' })
    } catch (refusal) {
      update({ error: refusal, saving: false })
    }
    await session.beat(true)
  }
  const isStale = error?.key === 'note.missing'
  const add = () => send('add', { kind: kind ?? note.kind, scope: note?.scope ?? scope })
  const save = note ? () => send('edit', { id: note.id, scope: note.scope, was: note.text }) : add
  const onKeyDown = (event) => {
    if (isComposing(event) || event.shiftKey || !['Enter', 'Escape'].includes(event.key)) return
    event.preventDefault()
    event.stopPropagation()
    if (event.key === 'Escape') close()
    else if (text.trim()) void save()
  }
  const kinds = KINDS.map((name) => [name, t(`panel.shelf.${name}`)])
  return h(
    'div.editor',
    null,
    h('textarea.input', {
      ref: field,
      value: text,
      rows: 2,
      readOnly: saving,
      placeholder: t('panel.notePlaceholder'),
      'aria-label': t('panel.noteText'),
      'aria-invalid': Boolean(error),
      onChange: (event) => update({ text: event.target.value }),
      onKeyDown,
    }),
    error && h('p.error', { role: 'alert' }, isStale ? t('panel.stale') : error.message),
    h(
      'div.buttons',
      null,
      !note &&
        h(Select, {
          'aria-label': t('panel.kind'),
          options: kinds,
          value: kind,
          onChange: (value) => update({ kind: value }),
        }),
      h('span.hint.grow', null, !note && t(`panel.scope.${scope}`)),
      h(Button, { onClick: close }, t('panel.cancel')),
      h(
        Button,
        { tone: 'primary', disabled: !text.trim(), onClick: isStale ? add : save },
        t(isStale ? 'panel.saveAsNew' : 'panel.save'),
      ),
    ),
  )
}
