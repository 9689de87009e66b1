// The browser half: it only loads the page's modules. The id must equal the package name.
window.__ModuleLoader__.load({
  id: 'dsh-memory',
  factory: (require) => ({
    inject: ['slots', 'locale'],
    apply(ctx) {
      // Not awaited, and never thrown: a failure here would replace the whole app with an error page.
      const load = (name) => import(new URL(`api/dsh-memory/page/${name}.js`, document.baseURI).href)
      load('react')
        .then(({ provide }) => provide(require('react')))
        .then(() => load('main'))
        .then(({ mount }) => mount(ctx))
        .catch((error) => console.error('dsh-memory:', error))
    },
  }),
})
