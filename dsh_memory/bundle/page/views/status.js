// The Status tab: what waits, what it has cost, what went wrong, and the buttons that start work.
import { Banner, Tag } from '../controls.js'
import { loaded, useLoad } from '../loading.js'
import { fragment, h } from '../react.js'
import { numberText, t, timeText, tOr } from '../words.js'
import { CancelButton, RunButton, Work } from './work.js'

const JOBS = ['distill', 'daily', 'dream', 'weekly']
const RUN_TONES = { ok: 'success', failed: 'danger' }

export function Status({ pulse: { work, booked, failing, vanished } }) {
  const start = (kind) => h(RunButton, { key: kind, kind, tone: kind === 'distill' ? 'primary' : undefined })
  const offered = vanished.map((path) => t('copy.vanished', { path })) // the panel has its own banner for these
  const faults = Object.entries(failing).filter(([, code]) => code !== work?.error)
  return loaded(useLoad('status'), ({ status, runs, recalled }) =>
    fragment(
      faults.map(([job, code]) => h(Fault, { key: job, job, code, last: status.last_error })),
      status.warnings.filter((text) => !offered.includes(text)).map((text) => h(Banner, { key: text }, text)),
      h(Figures, { ...status, booked, recalled }),
      status.waits.map((text) => h('p.hint', { key: text }, text)),
      h('div.buttons.start', null, JOBS.map(start)),
      work && h(Work, work),
      booked > 0 &&
        !work?.running &&
        h('div.toolbar', null, h('p.hint.grow', null, t('panel.calling')), h(CancelButton)),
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

const Fault = ({ job, code, last }) =>
  h(
    Banner,
    { tone: 'danger' },
    h('p', null, h('b', null, t(`panel.fault.${job}`))),
    tOr(`model.${code}`, t('model.other', { code }), { code }),
    last?.code === code && h('p.hint', null, t('panel.lastError', { code, time: timeText(last.time) })),
  )

const figure = (title, value, ...rest) =>
  h('div.card', null, h('p.hint', null, t(title)), h('p.figure', null, value), ...rest)
const hint = (key, count) => h('p.hint', null, t(key, { count: numberText(count) }))

function Figures({ pending_turns, set_aside, tokens, booked, budget, calls, snapshot_tokens, recalled }) {
  const spent = Math.max(tokens - booked, 0)
  return h(
    'div.figures',
    null,
    figure('panel.pending', numberText(pending_turns), set_aside > 0 && hint('panel.setAside', set_aside)),
    figure(
      'panel.tokens',
      fragment(numberText(spent), h('span.hint', null, ` / ${numberText(budget)}`)),
      h('progress.progress', { value: spent, max: budget || 1, 'aria-label': t('panel.tokens') }),
      hint('panel.calls', calls),
      booked > 0 && hint('panel.booked', booked),
    ),
    figure('panel.snapshotTokens', numberText(snapshot_tokens), h('p.hint', null, t('panel.snapshotTokens.hint'))),
    figure('panel.recallTokens', numberText(recalled), h('p.hint', null, t('panel.recallTokens.hint'))),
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
