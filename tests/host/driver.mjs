// A host plugin for tests. It does what the SDK protocol cannot, on requests that it finds as files.
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

export const name = 'driver'
export const inject = ['agents']

export function apply(ctx, { folder }) {
  const heard = { alerts: [], diagnostics: [] }
  ctx.on('dsh/task-alert', (payload) => void heard.alerts.push(payload))
  ctx.provide('pluginDiagnostics', { record: (...entry) => heard.diagnostics.push(entry) })

  const methods = {
    pid: () => process.pid,
    heard: () => heard,
    cancel: ({ session }) => ctx.agents.get(session).cancel({ kind: 'user' }),
    async command({ session, line }) {
      return (await ctx.get('commands').execute(ctx.agents.get(session), line, [], AbortSignal.timeout(60_000))).result
    },
    /** A turn that no person started. */
    post({ session, kind, text }) {
      const content = [{ type: 'text', text }]
      ctx.agents.get(session).followup({ id: crypto.randomUUID(), role: 'user', source: { kind }, content })
      return ctx.agents.get(session).whenIdle()
    },
    steer({ session, text }) {
      const content = [{ type: 'text', text }]
      ctx.agents.get(session).steer({ id: crypto.randomUUID(), role: 'user', source: { kind: 'user' }, content })
    },
    /** Stands for a person who gives these answers to the model's questions. */
    answer({ answers }) {
      ctx.on('user-questions/request', async () => ({ answers }))
    },
    async switch({ on }) {
      const entry = [...ctx.get('loader').entries()].find(({ options }) => options.id === 'memory')
      await entry.update({ disabled: !on })
      await entry.fiber?.await()
    },
  }

  async function answer(path) {
    const { method, ...params } = JSON.parse(readFileSync(path, 'utf8'))
    rmSync(path)
    const reply = await Promise.resolve(params)
      .then(methods[method])
      .then(
        (result) => ({ result }),
        ({ stack }) => ({ error: stack }),
      )
    writeFileSync(`${path}.tmp`, JSON.stringify(reply))
    renameSync(`${path}.tmp`, path.replace(/ask$/, 'answer'))
  }

  ctx.effect(() => {
    const timer = setInterval(() => {
      for (const file of readdirSync(folder)) if (file.endsWith('.ask')) answer(join(folder, file)).catch(console.error)
    }, 20).unref()
    return () => clearInterval(timer)
  })
}
