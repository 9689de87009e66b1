// A diary, letter, journal, dream or weekly review, whole.
import { BackBar } from '../controls.js'
import { loaded, useLoad } from '../loading.js'
import { fragment, h, React } from '../react.js'
import { useSession } from '../session.js'
import { Markdown } from '../text.js'
import { dayText, t } from '../words.js'

const PIECE = 4

/** With a `passage` that search found, it opens there. */
export function OpenedWriting({ scope, source, day, passage, matched }) {
  const session = useSession()
  return fragment(
    h(BackBar, { title: `${t(`source.${source}`)} · ${dayText(day)}`, onBack: () => session.set({ opened: null }) }),
    h(WholeWriting, { scope, source, day, passage, matched }),
  )
}

export const WholeWriting = ({ scope, source, day, ...found }) =>
  loaded(useLoad('read', { scope, source, day }), (whole) => h(Text, { ...whole, ...found }))

function Text({ tree, clipped, passage, matched = [] }) {
  const text = React.useRef()
  React.useEffect(() => {
    const block = passage && closestBlock(text.current, passage)
    block?.setAttribute('aria-current', 'true')
    block?.scrollIntoView({ block: 'center' })
  }, [passage])
  if (tree.length === 0) return h('p.hint', null, t('reply.nothing'))
  return h('div', { ref: text }, h(Markdown, { tree, matched }), clipped && h('p.hint', null, t('panel.clipped')))
}

const lettersOf = (text) => text.replace(/[^\p{L}\p{N}]/gu, '')

/** A passage is a piece of the source, so the block that shows it is known by its letters and its matches. */
function closestBlock(root, passage) {
  const letters = lettersOf(passage)
  const pieces = Array.from({ length: letters.length }, (_, start) => letters.slice(start, start + PIECE))
  const score = (block) => {
    const own = lettersOf(block.textContent)
    return pieces.filter((piece) => own.includes(piece)).length * (block.querySelector('mark') ? letters.length : 1)
  }
  const blocks = Array.from(root?.querySelectorAll('p, li, pre, h4, tr') ?? [], (block) => [score(block), block])
  return blocks.reduce((best, next) => (next[0] > best[0] ? next : best), [0])[1]
}
