// The Notes tab: a layer's notes by kind, its archive and its index.
import { Button, Choice, Empty } from '../controls.js'
import { loaded, useLoad } from '../loading.js'
import { fragment, h } from '../react.js'
import { useSession } from '../session.js'
import { Markdown } from '../text.js'
import { numberText, t } from '../words.js'
import { KINDS, LooseEditors, NEW } from './editor.js'
import { NoteRow } from './note.js'
import { ScopeSwitch } from './scope.js'

export function Notes({ scope, shelf, drafts }) {
  const session = useSession()
  const isIndex = shelf === 'index'
  const load = useLoad('notes', { scope, shelf: isIndex ? 'all' : shelf }, { keep: true })
  const counts = load.data?.counts ?? {}
  // An empty shelf is left out, so that the row stays short.
  const shelves = ['all', ...KINDS, 'archive', 'index'].filter(
    (name) => counts[name] || name === shelf || (counts.all && name === 'index') || name === 'all',
  )
  const option = (value) => ({
    value,
    text: t(`panel.shelf.${value}`),
    extra: counts[value] > 0 && h('span.count', null, numberText(counts[value])),
  })
  const add = () => session.draft(NEW, { text: '', ...drafts[NEW], kind: KINDS.includes(shelf) ? shelf : 'facts' })
  const row = (note) => h(NoteRow, { key: [note.scope, note.id, note.date, note.until].join(), note })
  const empty = { title: t('panel.noNotes'), hint: t(`panel.noNotes.${scope}`) }
  return fragment(
    h('div.toolbar', null, h(ScopeSwitch), h('span.grow'), h(Button, { icon: 'add', onClick: add }, t('panel.add'))),
    shelves.length > 1 &&
      h(Choice, {
        look: 'chips',
        label: t('panel.kind'),
        options: shelves.map(option),
        value: shelf,
        onChange: (value) => session.set({ shelf: value }),
      }),
    h(LooseEditors, { notes: isIndex ? [] : load.data?.items }),
    isIndex
      ? h(Index, { scope })
      : loaded(load, ({ items }) => h('ul.rows', { 'aria-busy': load.stale }, items.map(row)), empty),
  )
}

const Index = ({ scope }) =>
  loaded(useLoad('index', { scope }), ({ tree }) =>
    tree.length > 0 ? h(Markdown, { tree }) : h(Empty, { title: t('reply.nothing') }),
  )
