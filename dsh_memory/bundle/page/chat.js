// Memory's places in the chat itself: the button in the input row, and the result of /memory.
import { Button } from './controls.js'
import { h, React } from './react.js'
import { sessionOf, useBeat, useStateOf } from './session.js'
import { t } from './words.js'

const BEAT_MS = 15_000
const FOLDED_LINES = 16

export function OpenButton({ sessionId, useSession, toggle }) {
  const session = sessionOf(sessionId)
  const { pulse, trouble } = useStateOf(session, (state) => state)
  useBeat(
    session,
    BEAT_MS,
    useSession((snapshot) => snapshot.running),
  )
  const faults = trouble ? ['down'] : [...Object.keys(pulse?.failing ?? {}), ...(pulse?.vanished[0] ? ['vanished'] : [])]
  const failing = faults.length > 0
  const remarks = [
    ...faults.map((fault) => t(`panel.badge.${fault}`)),
    pulse?.held > 0 && t('panel.badge.held', { count: pulse.held }),
    pulse?.accepted === false && t('panel.badge.unaccepted'),
  ].filter(Boolean)
  const off = pulse && (pulse.off || !pulse.enabled)
  const label = [t('title'), ...remarks, ...(off ? [t('panel.badge.off')] : [])].join(' · ')
  const onClick = () => {
    session.set({ invited: true })
    toggle()
  }
  const badge = failing || !pulse?.held ? '!' : Math.min(pulse.held, 99)
  return h(
    'button.open',
    { type: 'button', 'aria-label': label, title: label, 'data-off': off || undefined, onClick },
    h('span.brain', null, '🧠'),
    remarks.length > 0 && h('span.badge', { 'data-tone': failing ? 'danger' : undefined }, badge),
  )
}

export function CommandResult({ node: { args, outcome }, sessionId }) {
  const [open, setOpen] = React.useState(false)
  const wasRunning = React.useRef(!outcome)
  const done = Boolean(outcome)
  React.useEffect(() => {
    if (done && wasRunning.current) void sessionOf(sessionId).beat()
  }, [done, sessionId])
  const lines = (outcome ? (outcome.text ?? '') : t('panel.working')).split('\n')
  const hidden = lines.length > FOLDED_LINES + 4 ? lines.length - FOLDED_LINES : 0
  const line = (text, key) => h('p', { key, 'data-indented': text.startsWith(' ') || undefined }, text.trimStart())
  return h(
    'section.root.command',
    { 'data-failed': outcome?.kind === 'error' || undefined },
    h('p.command-line', null, `/memory ${args?.trim() ?? ''}`),
    h('div.command-result', null, lines.slice(0, open ? undefined : lines.length - hidden).map(line)),
    hidden > 0 &&
      h(
        Button,
        { 'aria-expanded': open, onClick: () => setOpen(!open) },
        open ? t('panel.less') : t('panel.allLines', { count: lines.length }),
      ),
  )
}

/** Until its first message a conversation shows no chat, and so no result. The latest one goes above the input. */
export function EarlyResult({ sessionId, useSession, useChat }) {
  const blank = useSession((snapshot) => snapshot.blank && !snapshot.promptAttempted)
  const last = useChat(({ order, nodes }) => (blank ? nodes.get(order.at(-1)) : undefined))
  const isOurs = last?.kind === 'command' && last.data.name === 'memory'
  return isOurs && h('div.early', null, h(CommandResult, { key: last.key, node: last.data, sessionId }))
}
