// Work that the page has started: its progress, and then what it came to.
import { Banner, Button } from '../controls.js'
import { h } from '../react.js'
import { useSession, useShared } from '../session.js'
import { dayText, t } from '../words.js'

const STOPPED = ['INTERRUPTED', 'CLOSED']

export function RunButton({ kind, tone }) {
  const session = useSession()
  const disabled = useShared(({ pulse }) => Boolean(!pulse.enabled || pulse.work?.running))
  return h(Button, { tone, disabled, onClick: () => session.act('run', { kind }) }, t(`panel.run.${kind}`))
}

export function CancelButton() {
  const session = useSession()
  return h(Button, { onClick: () => session.act('cancel') }, t('panel.cancel'))
}

export const Work = (work) => h(work.running ? Progress : Result, work)

function Progress({ kind, done, turns }) {
  const counted = done < turns
  const label = counted ? t('panel.distilling', { done, turns }) : t(`panel.running.${kind}`)
  // Until a first batch is done there is no fraction to show.
  const fraction = counted && done > 0 ? { value: done, max: turns } : {}
  return h(
    'div.card',
    { role: 'status' },
    h('div.toolbar', null, h('p.grow', null, label), h(CancelButton)),
    h('progress.progress', { 'aria-label': label, ...fraction }),
  )
}

function Result({ kind, error, text, files = [], skipped = [] }) {
  const session = useSession()
  const today = useShared(({ pulse }) => pulse.today)
  // A file's name begins with its day, and a review's also has its last. Dreams share one file.
  const written = new Map(
    files.map((name) => {
      const [day = today, last] = name.match(/\d{4}-\d\d-\d\d/g) ?? []
      const source = last ? 'weekly' : kind === 'dream' && !name.startsWith(day) ? 'dream' : 'daily'
      return [`${t(`panel.run.${source}`)} · ${dayText(day)}`, { view: 'writing', scope: 'project', source, day }]
    }),
  )
  const link = ([name, opened]) =>
    h('p', { key: name }, h('button.link', { type: 'button', onClick: () => session.set({ opened }) }, name))
  const reasons = skipped.filter((reason) => reason !== 'covered').map((reason) => t(`cycle.skip.${reason}`))
  const isStopped = STOPPED.includes(error)
  return h(
    Banner,
    { tone: isStopped ? 'warning' : error ? 'danger' : 'success' },
    isStopped ? t('panel.stopped', { job: t(`panel.run.${kind}`) }) : text,
    Array.from(written, link),
    !error && reasons.length > 0 && h('p.hint', null, t('panel.notRead', { reasons: reasons.join('; ') })),
  )
}
