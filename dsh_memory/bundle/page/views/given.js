// The This chat tab: what the model was given with each message, which the chat itself does not show.
import { Switch, Tag } from '../controls.js'
import { loaded, useLoad } from '../loading.js'
import { fragment, h, React } from '../react.js'
import { useSession } from '../session.js'
import { Marked } from '../text.js'
import { t, timeText } from '../words.js'
import { RemarkTags, RemarkWords } from './remark.js'

export function Given({ pulse, beats }) {
  const session = useSession()
  const label = React.useId()
  const load = useLoad('given', {}, { trigger: beats })
  return fragment(
    h(
      'div.setting',
      null,
      h(
        'div.grow',
        null,
        h('p', { id: label }, t('panel.switch')),
        h('p.hint', null, t(pulse.off ? 'panel.switch.off' : 'panel.switch.on')),
      ),
      h(Switch, { on: !pulse.off, 'aria-labelledby': label, onChange: (on) => session.act('switch', { on }) }),
    ),
    loaded(
      load,
      ({ items }) => fragment(h('p.hint', null, t('panel.givenHint')), h('ul.rows', null, items.map(receipt))),
      { title: t('panel.noGiven'), hint: t('panel.noGiven.hint') },
    ),
  )
}

/** A recalled item that shares no word with the message came by its meaning, its date or the turns beside it. */
const whyText = (matched) =>
  matched.length > 0 ? t('panel.matched', { words: matched.join(', ') }) : t('panel.matchedOtherwise')

const item = ({ key, id, source, scope, text, matched = [], isRecalled }) =>
  h(
    'li',
    { key },
    text ? h('p.text', null, h(Marked, { text, matched })) : h('p.hint', null, t('panel.textGone')),
    text && h(RemarkWords, { note: { id } }),
    h(
      'p.meta',
      null,
      h(Tag, null, t(`source.${source}`)),
      h(RemarkTags, { note: { id } }),
      scope === 'global' && h('span', null, t('panel.scope.global')),
      text && isRecalled && h('span', null, whyText(matched)),
    ),
  )

function receipt({ time, message, snapshot, recalled = [], updated = [], withdrawn = [], compaction }) {
  if (compaction) return h('li.divider', { key: `compaction ${time}` }, t('panel.compacted'))
  const part = (title, items) => items.length > 0 && fragment(h('h4.hint', null, t(title)), h('ul.given', null, items))
  return h(
    'li.card',
    { key: time },
    h('div.message', { 'data-own': true }, h('p.meta', null, timeText(time)), message && h('p.text', null, message)),
    part(
      'panel.recalled',
      recalled.map((given) => item({ ...given, isRecalled: true })),
    ),
    part('panel.updated', updated.map(item)),
    withdrawn.length > 0 && h('p.hint', null, t('panel.withdrawn', { count: withdrawn.length })),
    snapshot &&
      h(
        'details.fold',
        null,
        h('summary', null, t('panel.snapshot', { count: snapshot.length })),
        h('p.hint', null, t('panel.snapshot.hint')),
        h('ul.given', null, snapshot.map(item)),
      ),
  )
}
