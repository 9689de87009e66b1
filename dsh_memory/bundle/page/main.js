// Puts the page's parts into the host's slots.
import { CommandResult, EarlyResult, OpenButton } from './chat.js'
import { Panel } from './panel.js'
import { h } from './react.js'
import { SettingsCard } from './settings/card.js'
import { loadWords, t, useLanguage } from './words.js'

const NAME = 'dsh-memory'
const STYLES = ['base', 'controls', 'states', 'panel', 'views', 'days', 'settings']

function addStyle(ctx, name) {
  const link = document.createElement('link')
  Object.assign(link, { rel: 'stylesheet', href: new URL(`styles/${name}.css`, import.meta.url) })
  ctx.effect(() => {
    document.head.append(link)
    return () => link.remove()
  })
  return new Promise((resolve, reject) => Object.assign(link, { onload: resolve, onerror: reject }))
}

const Brain = () => h('span.brain', { 'aria-hidden': true }, '🧠')

export async function mount(ctx) {
  await Promise.all([loadWords(ctx), ...STYLES.map((name) => addStyle(ctx, name))])

  function fill({ slots }, name, options, Part, extra) {
    function Filled(props) {
      useLanguage()
      return h(Part, { ...props, ...extra })
    }
    slots.inject(name, () => slots.register({ name, ...options }, Filled))
  }

  fill(ctx, 'conversation.chat.commandview', { key: 'memory' }, CommandResult)
  fill(ctx, 'conversation.input.dock', { id: NAME }, EarlyResult)
  fill(ctx, 'plugins.bundle.config', { key: NAME }, SettingsCard)

  // The panel is a tab of the host's right sidebar, which docks, resizes, floats and remembers it.
  ctx.inject(['sidebarRight', 'sidebarRightTabs'], (scope) => {
    const { sidebarRight: sidebar, sidebarRightTabs: tabs } = scope
    const title = () => t('title')
    const guide = [{ id: NAME, order: 50, title, description: () => t('bridge.command'), icon: Brain }]
    const toggle = () =>
      sidebar.isExpanded() && sidebar.active()?.kind === NAME ? sidebar.toggleExpanded() : sidebar.openTab(NAME)
    const openSettings = () => ctx.get('pluginNavigation')?.openBundle(NAME)
    scope.effect(() => tabs.register({ id: NAME, kind: NAME, title, guide }))
    fill(scope, 'sidebar.right.pane.tab', { key: NAME }, Panel, { openSettings })
    fill(scope, 'sidebar.right.pane.tab.title', { key: NAME }, title)
    fill(scope, 'conversation.input.left', { id: NAME, order: 50 }, OpenButton, { toggle })
  })
}
