// The Tasks tab: where recent conversations were left, and what was reported about each piece of work.
import { Button, Tag } from '../controls.js'
import { loaded, useLoad } from '../loading.js'
import { fragment, h } from '../react.js'
import { useSession } from '../session.js'
import { short, t, timeText } from '../words.js'
import { AgentTag } from './conversation.js'

const TONES = { in_progress: 'info', reopened: 'info', blocked: 'danger', completed: 'success' }
const CLOSED = ['completed', 'cancelled']

const statusText = ({ status, evidence }) => t(evidence.speaker === 'assistant' ? 'task.reported' : `task.${status}`)

const step = ({ status, evidence }, key) =>
  h(
    'li',
    { key, 'data-tone': TONES[status] },
    h('p.meta', null, h('b', null, statusText({ status, evidence })), h('span', null, timeText(evidence.time))),
    h('p.text', null, evidence.session === 'by-hand' ? t('panel.closedByHand') : evidence.quote),
  )

function Task({ id, title, project, status, events }) {
  const session = useSession()
  const close = () => session.act('done', { id }, t('reply.taskDone', { title: short(title) }))
  return h(
    'li.card',
    null,
    h(
      'div.toolbar',
      null,
      h('h4.text.grow', null, title, project && h('span.hint', null, ` · ${project}`)),
      h(Tag, { tone: TONES[status] }, statusText(events.at(-1))),
      !CLOSED.includes(status) && h(Button, { onClick: close }, t('panel.markDone')),
    ),
    h('ol.timeline', null, events.map(step)),
  )
}

function RecentRow({ session: id, time, goal, done, next, asked, reply, branch }) {
  const session = useSession()
  // Requests since the last summary have overtaken its account.
  const parts = Object.entries(asked ? { reply } : done || next ? { done, next } : { reply })
  const part = ([name, text]) =>
    text && h('span.part', { key: name }, h('span.hint', null, t(`handoff.${name}`)), ' ', short(text, 160))
  return h(
    'li.row',
    null,
    h(
      'button.row-main',
      { type: 'button', onClick: () => session.set({ opened: { view: 'conversation', id } }) },
      h('span.text', null, short(goal || asked, 160)),
      parts.map(part),
      h('span.meta', null, h(AgentTag, { id }), branch && h('code', null, branch), h('span', null, timeText(time))),
    ),
  )
}

export function Tasks() {
  const [recent, tasks] = [useLoad('recent'), useLoad('tasks')]
  const rows = (Row, key) => (page) => h('ul.rows', null, ...page.items.map((one) => h(Row, { key: one[key], ...one })))
  return fragment(
    (recent.error || recent.data?.items.length > 0) &&
      h('section', null, h('h3.heading', null, t('panel.recent')), loaded(recent, rows(RecentRow, 'session'))),
    h(
      'section',
      null,
      tasks.data?.items.length > 0 &&
        fragment(h('h3.heading', null, t('panel.tab.tasks')), h('p.hint', null, t('panel.tasksHint'))),
      loaded(tasks, rows(Task, 'id'), { title: t('panel.noTasks'), hint: t('panel.noTasks.hint') }),
    ),
  )
}
