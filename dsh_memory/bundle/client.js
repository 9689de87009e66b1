// The browser half. The id must equal the package name.
window.__ModuleLoader__.load({ id: 'dsh-memory', factory: () => ({ apply() {} }) })
