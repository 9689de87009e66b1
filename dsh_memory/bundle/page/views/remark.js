// What must be said beside a note wherever it is shown: that it is disputed, or how little it rests on.
import { Tag } from '../controls.js'
import { RemarksContext } from '../loading.js'
import { fragment, h, React } from '../react.js'
import { dateText, short, t } from '../words.js'

const QUOTE_CHARS = 160

/** An archived copy has the id of the note in use, but not its remark. */
const useRemark = ({ id, place }) => {
  const remark = React.useContext(RemarksContext)?.[id]
  return (!['replaced', 'expired'].includes(place) && remark) || {}
}

export function RemarkTags({ note }) {
  const { doubt, dispute } = useRemark(note)
  return fragment(
    dispute && h(Tag, { tone: 'danger' }, t('panel.disputed')),
    doubt && h(Tag, { title: t(`panel.doubt.${doubt}`) }, t(`doubt.${doubt}`)),
  )
}

/** `withQuote` is false where the note's quotes are shown anyway. */
export function RemarkWords({ note, withQuote = true }) {
  const { rests_on: basis, dispute } = useRemark(note)
  const said = ({ quote, time }) => ({ quote: short(quote, QUOTE_CHARS), date: dateText(time) })
  return fragment(
    dispute && h('span.reason.text', null, t('panel.disputedBy', said(dispute))),
    withQuote && basis && note.trust === 'inferred' && h('span.hint.text', null, t('panel.restsOn', said(basis))),
  )
}
