// A month in which the days that have anything are tinted.
import { IconButton } from '../controls.js'
import { h, React } from '../react.js'
import { dayText, t, weekdayText } from '../words.js'

const DAY_MS = 86_400_000
const STEPS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -7, ArrowDown: 7 }

const dateOf = (day) => new Date(`${day}T00:00Z`)
const shift = (day, days) => new Date(dateOf(day).getTime() + days * DAY_MS).toISOString().slice(0, 10)
const firstOf = (day) => `${day.slice(0, 7)}-01`

function cellsOf(first) {
  const days = Array.from({ length: 31 }, (_, index) => shift(first, index)).filter((day) => firstOf(day) === first)
  return [...Array((dateOf(first).getUTCDay() + 6) % 7).fill(null), ...days]
}

export function Calendar({ activity, today, chosen, onChoose }) {
  // The cursor is the one day that the Tab key reaches, and its month is the one shown.
  const [moved, setCursor] = React.useState(chosen)
  const latest = Object.keys(activity).reduce((last, day) => (day > last && day <= today ? day : last), '')
  const cursor = moved ?? (latest || today)
  const first = firstOf(cursor)
  const grid = React.useRef()
  const follows = React.useRef(false)
  React.useEffect(() => {
    if (follows.current) grid.current.querySelector('[tabindex="0"]').focus()
    follows.current = false
  })
  const onKeyDown = (event) => {
    if (!STEPS[event.key]) return
    event.preventDefault()
    follows.current = true
    setCursor(shift(cursor, STEPS[event.key]))
  }
  const choose = (day) => {
    setCursor(day)
    onChoose(day === chosen ? null : day)
  }
  const cell = (day, index) => {
    if (!day) return h('span', { key: index })
    const name = dayText(day, { dateStyle: 'long' })
    const props = {
      key: day,
      type: 'button',
      tabIndex: day === cursor ? 0 : -1,
      'aria-label': activity[day] ? t('panel.activeDay', { day: name }) : name,
      'aria-pressed': day === chosen,
      'aria-current': day === today ? 'date' : undefined,
      'data-level': Math.min(Math.ceil((activity[day] ?? 0) / 2), 3),
      onClick: () => choose(day),
    }
    return h('button', props, Number(day.slice(8)))
  }
  const weekday = (number) => h('span.hint', { key: number, 'aria-hidden': true }, weekdayText(number, 'narrow'))
  return h(
    'div.calendar',
    { role: 'group', 'aria-label': t('panel.calendar') },
    h(
      'div.toolbar',
      null,
      h('h3.grow', { 'aria-live': 'polite' }, dayText(first, { year: 'numeric', month: 'long' })),
      h(IconButton, {
        icon: 'back',
        label: t('panel.earlierMonth'),
        onClick: () => setCursor(firstOf(shift(first, -1))),
      }),
      h(IconButton, {
        icon: 'next',
        label: t('panel.laterMonth'),
        onClick: () => setCursor(firstOf(shift(first, 31))),
      }),
    ),
    h('div.month', { ref: grid, onKeyDown }, [1, 2, 3, 4, 5, 6, 7].map(weekday), cellsOf(first).map(cell)),
  )
}
