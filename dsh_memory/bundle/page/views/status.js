// The Status tab: what waits, what it has cost, what went wrong, and the buttons that start work.
import { Banner, Button, Tag } from '../controls.js'
import { loaded, useLoad } from '../loading.js'
import { fragment, h } from '../react.js'
import { useSession } from '../session.js'
import { numberText, t, timeText, tOr } from '../words.js'

const JOBS = ['distill', 'daily', 'dream', 'weekly']
const RUN_TONES = { ok: 'success', failed: 'danger' }

export function Status({ pulse: { work, enabled } }) {
  const session = useSession()
  const start = (kind) => {
    const props = { key: kind, tone: kind === 'distill' ? 'primary' : undefined, disabled: !enabled || work?.running }
    return h(Button, { ...props, onClick: () => session.act('run', { kind }) }, t(`panel.run.${kind}`))
  }
  const controls = fragment(h('div.buttons.start', null, JOBS.map(start)), work && h(Work, work))
  return loaded(useLoad('status'), ({ status, runs }) =>
    fragment(
      status.last_error && !work?.text?.includes(status.last_error.message) && h(LastError, status.last_error),
      status.warnings.map((text) => h(Banner, { key: text }, text)),
      h(Figures, status),
      controls,
      h('h3.heading', null, t('panel.runs')),
      runs.length > 0 ? h('ul.lines', null, runs.map(run)) : h('p.hint', null, t('panel.noRuns')),
      h(Rejections, status),
      h('h3.heading', null, t('panel.folders')),
      h(
        'ul.lines',
        null,
        ['project', 'global'].map((scope) =>
          h(
            'li',
            { key: scope },
            h('span', null, t(`panel.scope.${scope}`)),
            h('code.text', null, status[`${scope}_folder`]),
          ),
        ),
      ),
    ),
  )
}

const LastError = ({ code, time, message }) =>
  h(Banner, { tone: 'danger' }, message, h('p.hint', null, t('panel.lastError', { code, time: timeText(time) })))

const Figures = ({ pending_turns, set_aside, tokens, budget, calls }) =>
  h(
    'div.figures',
    null,
    h(
      'div.card',
      null,
      h('p.hint', null, t('panel.pending')),
      h('p.figure', null, numberText(pending_turns)),
      set_aside > 0 && h('p.hint', null, t('panel.setAside', { count: set_aside })),
    ),
    h(
      'div.card',
      null,
      h('p.hint', null, t('panel.tokens')),
      h('p.figure', null, numberText(tokens), h('span.hint', null, ` / ${numberText(budget)}`)),
      h('progress.progress', { value: tokens, max: budget || 1, 'aria-label': t('panel.tokens') }),
      h('p.hint', null, t('panel.calls', { count: calls })),
    ),
  )

function Work({ kind, running, done, turns, failed, text }) {
  if (!running) return h(Banner, { tone: failed ? 'danger' : 'success' }, text)
  const counted = done < turns
  const label = counted ? t('panel.distilling', { done, turns }) : t(`panel.running.${kind}`)
  // Until a first batch is done there is no fraction to show.
  const fraction = counted && done > 0 ? { value: done, max: turns } : {}
  return h(
    'div.card',
    { role: 'status' },
    h('p', null, label),
    h('progress.progress', { 'aria-label': label, ...fraction }),
  )
}

const run = ({ kind, time, status, error, duration_ms }, key) =>
  h(
    'li',
    { key },
    h('span', null, t(`panel.run.${kind}`)),
    h(Tag, { tone: RUN_TONES[status] }, t(`panel.runStatus.${status}`), error && ` · ${error}`),
    h('span.hint.grow', null, t('panel.seconds', { seconds: (duration_ms / 1000).toFixed(1) })),
    h('span.hint', null, timeText(time)),
  )

function Rejections({ rejections }) {
  const line = ([reason, count]) =>
    h(
      'li',
      { key: reason },
      h('span.grow', null, tOr(`reason.${reason}`, reason)),
      h('span.hint', null, numberText(count)),
    )
  const lines = Object.entries(rejections).map(line)
  return lines.length > 0 && fragment(h('h3.heading', null, t('panel.rejections')), h('ul.lines', null, lines))
}
