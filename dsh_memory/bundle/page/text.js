// Memory's own words. They only ever become text nodes, inside elements from a fixed list.
import { fragment, h } from './react.js'
import { t, speakerText, timeText } from './words.js'

const TAGS = new Set('p br hr em strong s code pre blockquote ul ol li table thead tbody tr th td'.split(' '))

function element(node, matched) {
  if (typeof node === 'string') return matched ? h(Marked, { text: node, matched }) : node
  const [tag, { start }, ...children] = node
  // A document's headings rank below the panel's own.
  const name = /^h\d$/.test(tag) ? 'h4' : TAGS.has(tag) ? tag : 'span'
  return h(name, { start }, ...children.map((child) => element(child, matched)))
}

export const Markdown = ({ tree, matched }) => h('div.markdown', null, ...tree.map((node) => element(node, matched)))

export function Marked({ text, matched = [] }) {
  const words = matched.filter(Boolean).sort((one, other) => other.length - one.length)
  if (words.length === 0) return text
  const pattern = words
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
    .map(whole)
    .join('|')
  return fragment(
    ...text.split(new RegExp(`(${pattern})`)).map((piece, odd) => (odd % 2 ? h('mark', null, piece) : piece)),
  )
}

/** "port" is no match inside "report". Chinese has no such edges. */
const whole = (word) => (/^[a-z\d]+$/i.test(word) ? `(?<![A-Za-z\\d])${word}(?![A-Za-z\\d])` : word)

export const Quote = ({ evidence: { quote, speaker, time }, onOpen }) =>
  h(
    'blockquote.quote',
    null,
    h('p.text', null, quote),
    h(
      'p.meta',
      null,
      h('span', null, speakerText(speaker)),
      h('span', null, timeText(time)),
      h('button.link', { type: 'button', onClick: onOpen }, t('panel.inConversation')),
    ),
  )
