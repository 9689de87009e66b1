// The Review tab: held notes and candidates, each beside the words that it rests on.
import { Banner, Button, single } from '../controls.js'
import { loaded, useLoad } from '../loading.js'
import { fragment, h, React } from '../react.js'
import { useSession } from '../session.js'
import { t, tOr } from '../words.js'
import { NoteMeta, Quotes } from './note.js'

const DONE = { publish: 'panel.published', reject: 'panel.rejected' }

export function Review({ pulse }) {
  const session = useSession()
  const load = useLoad('review')
  const [ticked, setTicked] = React.useState([])
  const shown = load.data?.items.map(({ note }) => note.id) ?? []
  // Only what is on the page counts: a note that arrives later has not been read.
  const chosen = shown.filter((id) => ticked.includes(id))
  const tick = (id, on) => setTicked(on ? [...chosen, id] : chosen.filter((other) => other !== id))
  const decisions = (ids, suffix = '') =>
    ['reject', 'publish'].map((op) => {
      const onClick = single(() => session.act(op, { ids }, t(DONE[op], { count: ids.length })))
      const props = {
        key: op,
        tone: suffix && op === 'publish' ? 'primary' : undefined,
        disabled: ids.length === 0,
        onClick,
      }
      return h(Button, props, t(`panel.${op}${suffix}`))
    })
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
          return h(Candidate, { key: `${scope} ${id}`, ...item, on: chosen.includes(id), tick }, decisions([id]))
        }),
      ),
    )
  const all = {
    type: 'checkbox',
    checked: chosen.length === shown.length,
    onChange: ({ target }) => setTicked(target.checked ? shown : []),
  }
  const show = ({ items }) =>
    fragment(
      h(
        'div.toolbar.sticky',
        null,
        h(
          'label.check.grow',
          null,
          h('input', all),
          chosen.length ? t('panel.selected', { count: chosen.length }) : t('panel.selectAll'),
        ),
        decisions(chosen, 'Selected'),
      ),
      group(
        'held',
        items.filter(({ reason }) => reason),
      ),
      group(
        'candidates',
        items.filter(({ reason }) => !reason),
      ),
    )
  const accept = h(Button, { onClick: () => session.act('accept', {}, t('panel.accepted')) }, t('panel.accept'))
  return fragment(
    !pulse.accepted && h(Banner, { action: accept }, t('panel.unaccepted')),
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
    h(Quotes, { evidence }),
    conflicts.map(conflict),
    h('div.buttons', null, h('span.grow', null, h(NoteMeta, { note, withScope: true })), children),
  )
}
