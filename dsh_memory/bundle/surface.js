// The guidance and the tools. They head every request, so a slow or dead sidecar must never change them.
import { join } from 'node:path'
import { readJson, writeJson } from './files.js'
import { guarded } from './report.js'

const OUTPUT = { schema: { type: 'string' }, render: (_arguments, text) => [{ type: 'text', text }] }

/** Shows the last known `{guidance, tools}` at once, and returns the function that shows a newer one. */
export function keepSurface(ctx, place, execute) {
  const path = join(place.state, 'surface.json')
  let shown = { guidance: '', tools: [] }
  let withdrawals = []

  function show(surface) {
    for (const withdraw of withdrawals) withdraw?.()
    // One at a time: another memory plugin may hold one of the names.
    const register = guarded((tool) =>
      ctx.tools.register({ ...tool, output: OUTPUT, execute: (input, call) => execute(tool.name, input, call) }),
    )
    withdrawals = surface.tools.map(register)
    shown = surface
  }

  ctx.systemPrompt.section({ name: 'dsh-memory', order: 9500, interpolate: false, text: () => shown.guidance })
  const kept = readJson(path)
  if (typeof kept?.guidance === 'string' && Array.isArray(kept.tools)) show(kept)

  return (surface) => {
    if (!surface || JSON.stringify(surface) === JSON.stringify(shown)) return
    show(surface)
    writeJson(path, surface)
  }
}
