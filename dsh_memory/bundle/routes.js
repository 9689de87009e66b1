// The page's files and its one operation route, on the host's own port and behind its login.
import { existsSync, readdirSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { extname, join, sep } from 'node:path'
import { BUNDLE, ROOT } from './files.js'
import { workspaceOf } from './fold.js'
import { say, until } from './report.js'

const BASE = '/api/dsh-memory'
const TYPES = { '.js': 'text/javascript', '.css': 'text/css', '.json': 'application/json' }
const STATUS = { DOWN: 503, REFUSED: 400, TOO_LARGE: 413 }

const refusal = (key) => Object.assign(new Error(say(key)), { code: 'REFUSED', key })

/** One exact route a file, so that no request ever names a path. */
function serveFolder(register, prefix, folder) {
  for (const name of existsSync(folder) ? readdirSync(folder, { recursive: true }) : []) {
    const type = TYPES[extname(name)]
    if (!type) continue
    const headers = { 'content-type': `${type}; charset=utf-8`, 'cache-control': 'no-cache' }
    const path = `${prefix}/${name.replaceAll(sep, '/')}`
    register(path, 'GET', async () => new Response(await readFile(join(folder, name)), { headers }))
  }
}

export function servePage(web, ask) {
  const workspaces = new Map()

  async function workspace(id) {
    if (id === undefined || id === null) return null
    if (!workspaces.has(id)) {
      const header =
        web.agents.get(id)?.session.header ??
        (await web.get('sessionQuery')?.listSessions())?.find((listed) => listed.header.id === id)?.header
      if (!header) throw refusal('bridge.noSession')
      workspaces.set(id, workspaceOf(header))
    }
    return workspaces.get(id)
  }

  async function call(request) {
    const body = await request.json().catch(() => undefined)
    if (typeof body?.op !== 'string') throw refusal('bridge.noOperation')
    return Response.json(await until(request.signal, ask({ workspace: await workspace(body.sessionId), body })))
  }

  const register = (path, method, respond) =>
    web.connection.fetch.register({
      path: `${BASE}/${path}`,
      methods: [method],
      requestBody: 'buffered',
      fetch: (request) =>
        respond(request).catch(({ message, code, key, values }) =>
          Response.json({ error: message, key, values }, { status: STATUS[code] ?? 500 }),
        ),
    })

  register('call', 'POST', call)
  serveFolder(register, 'page', join(BUNDLE, 'page'))
  serveFolder(register, 'locale', join(ROOT, 'locale'))
}
