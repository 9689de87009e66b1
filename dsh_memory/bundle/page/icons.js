// Line icons on a 16-pixel grid, in the weight of the host's.
import { h } from './react.js'

const PATHS = {
  add: 'M8 3v10M3 8h10',
  back: 'M10 3.5 5.5 8l4.5 4.5',
  next: 'M6 3.5 10.5 8 6 12.5',
  close: 'm4 4 8 8m0-8-8 8',
  check: 'm3.5 8.5 3 3 6-7',
  search: 'M7.2 2.2a5 5 0 1 0 0 10 5 5 0 0 0 0-10Zm3.6 8.6L14 14',
  edit: 'm10.8 2.4 2.8 2.8-7.8 7.8-3.4.6.6-3.4Z',
  remove: 'M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9M6.7 7v4m2.6-4v4',
  settings:
    'M2 4.5h6.4m3.2 0H14M2 11.5h2.4m3.2 0H14M10 2.9a1.6 1.6 0 1 0 0 3.2 1.6 1.6 0 0 0 0-3.2Zm-4 7a1.6 1.6 0 1 0 0 3.2 1.6 1.6 0 0 0 0-3.2Z',
  talk: 'M4 3h8a2 2 0 0 1 2 2v4a2 2 0 0 1-2 2H8l-3 2.5V11H4a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2Z',
  warn: 'M8 1.8a6.2 6.2 0 1 0 0 12.4A6.2 6.2 0 0 0 8 1.8ZM8 4.8v4m0 1.6v1',
}

export const Icon = ({ name }) =>
  h('svg.icon', { viewBox: '0 0 16 16', 'aria-hidden': true }, h('path', { d: PATHS[name] }))
