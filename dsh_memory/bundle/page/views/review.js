// The Review tab: held notes and candidates, each beside the words that it rests on.
import { Banner, Button, single } from '../controls.js'
import { loaded, useLoad } from '../loading.js'
import { fragment, h, React } from '../react.js'
import { useSession } from '../session.js'
import { short, t, tOr } from '../words.js'
import { NoteMeta, Quotes } from './note.js'
import { RemarkWords } from './remark.js'
import { RunButton, Work } from './work.js'

const DONE = { reject: 'panel.rejected', approve: 'panel.approved', publish: 'panel.published' }

/** A quoted note is in use already, so only held ones can be approved. */
function Decisions({ items, suffix = '' }) {
  const session = useSession()
  return Object.keys(DONE).map((op) => {
    const notes = items.filter(({ reason }) => reason || op !== 'approve').map(({ note }) => note)
    const said = () =>
      notes.length > 1 ? t(`${DONE[op]}.many`, { count: notes.length }) : t(DONE[op], { note: short(notes[0].text) })
    const props = {
      key: op,
      'aria-label': t(`panel.${op}${suffix}`),
      title: t(`panel.${op}.hint`),
      disabled: notes.length === 0,
      onClick: single(() => session.act(op, { ids: notes.map(({ id }) => id) }, said)),
    }
    return (suffix || notes.length > 0) && h(Button, props, t(`panel.${op}`))
  })
}

export function Review({ pulse }) {
  const session = useSession()
  const load = useLoad('review')
  const [ticked, setTicked] = React.useState([])
  const shown = load.data?.items.map(({ note }) => note.id) ?? []
  // Only what is on the page counts: a note that arrives later has not been read.
  const chosen = shown.filter((id) => ticked.includes(id))
  const tick = (id, on) => setTicked(on ? [...chosen, id] : chosen.filter((other) => other !== id))
  const group = (name, items) =>
    items.length > 0 &&
    h(
      'section',
      null,
      h('h3.heading', null, t(`panel.${name}`)),
      h('p.hint', null, t(`panel.${name}.hint`)),
      h(
        'ul.rows',
        null,
        items.map((item) => {
          const { id, scope } = item.note
          const props = { key: `${scope} ${id}`, ...item, on: chosen.includes(id), tick }
          return h(Candidate, props, h(Decisions, { items: [item] }))
        }),
      ),
    )
  const accept = h(Button, { onClick: () => session.act('accept', {}, t('panel.accepted')) }, t('panel.accept'))
  const unchecked = load.data?.unchecked
  const recheck = unchecked ? t('panel.unchecked', { count: unchecked }) : t('panel.recheckHeld')
  const notices = fragment(
    !pulse.accepted && h(Banner, { action: accept }, t('panel.unaccepted')),
    (unchecked > 0 || pulse.held > 0) &&
      h('div.toolbar', null, h('p.hint.grow', null, recheck), h(RunButton, { kind: 'recheck' })),
    pulse.work?.kind === 'recheck' && h(Work, pulse.work),
  )
  const all = {
    type: 'checkbox',
    checked: chosen.length === shown.length,
    onChange: ({ target }) => setTicked(target.checked ? shown : []),
  }
  const show = ({ items, more }) =>
    fragment(
      h(
        'div.toolbar.sticky',
        null,
        h(
          'label.check.grow',
          null,
          h('input', all),
          t(chosen.length ? 'panel.selected' : more ? 'panel.selectShown' : 'panel.selectAll', {
            count: chosen.length || shown.length,
          }),
        ),
        h(Decisions, { items: items.filter(({ note }) => chosen.includes(note.id)), suffix: 'Selected' }),
      ),
      notices,
      group(
        'held',
        items.filter(({ reason }) => reason),
      ),
      group(
        'candidates',
        items.filter(({ reason }) => !reason),
      ),
    )
  return fragment(
    shown.length === 0 && notices,
    loaded(load, show, { title: t('review.nothing'), hint: t('panel.noReview') }),
  )
}

function Candidate({ note, reason, evidence, conflicts, on, tick, children }) {
  const conflict = (old) =>
    h(
      'div.conflict',
      { key: old.id },
      h('p.hint', null, t(reason ? 'panel.replaces' : 'panel.conflicts')),
      h('p.text', null, old.text),
    )
  return h(
    'li.card',
    null,
    h(
      'label.check',
      null,
      h('input', { type: 'checkbox', checked: on, onChange: ({ target }) => tick(note.id, target.checked) }),
      h('span.text', null, note.text),
    ),
    reason && h('p.reason', null, t('review.heldBecause', { reason: tOr(`reason.${reason}`, reason) })),
    h(RemarkWords, { note, withQuote: false }),
    h(Quotes, { evidence }),
    conflicts.map(conflict),
    h('div.buttons', null, h('span.grow.wide', null, h(NoteMeta, { note, withScope: true })), children),
  )
}
