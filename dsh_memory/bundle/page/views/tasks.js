// The Tasks tab: for each piece of work, what was reported about it and when.
import { Tag } from '../controls.js'
import { loaded, useLoad } from '../loading.js'
import { fragment, h } from '../react.js'
import { t, timeText } from '../words.js'

const TONES = { in_progress: 'info', reopened: 'info', blocked: 'danger', completed: 'success' }

const statusText = ({ status, evidence }) => t(evidence.speaker === 'assistant' ? 'task.reported' : `task.${status}`)

const step = ({ status, evidence }, key) =>
  h(
    'li',
    { key, 'data-tone': TONES[status] },
    h('p.meta', null, h('b', null, statusText({ status, evidence })), h('span', null, timeText(evidence.time))),
    h('p.text', null, evidence.quote),
  )

const task = ({ id, title, project, status, events }) =>
  h(
    'li.card',
    { key: id },
    h(
      'div.toolbar',
      null,
      h('h3.text.grow', null, title, project && h('span.hint', null, ` · ${project}`)),
      h(Tag, { tone: TONES[status] }, statusText(events.at(-1))),
    ),
    h('ol.timeline', null, events.map(step)),
  )

export const Tasks = () =>
  loaded(
    useLoad('tasks'),
    ({ items }) => fragment(h('p.hint', null, t('panel.tasksHint')), h('ul.rows', null, items.map(task))),
    { title: t('panel.noTasks'), hint: t('panel.noTasks.hint') },
  )
