// What the bridge tells a person, and how it keeps its own failures away from the host.
import { join } from 'node:path'
import { ROOT, readJson } from './files.js'

const locale = process.env.LC_ALL || process.env.LANG || Intl.DateTimeFormat().resolvedOptions().locale
const strings = readJson(join(ROOT, 'locale', /^zh/i.test(locale) ? 'zh.json' : 'en.json')) ?? {}
const warned = new Set()

export const say = (key, values = {}) => (strings[key] ?? key).replace(/\{(\w+)\}/g, (_, name) => values[name])

/** One line on stderr, once. In the sdk profile, stdout is the host's protocol. */
export function warn(problem) {
  const text = problem?.message ?? String(problem)
  if (!warned.has(text)) console.error(`dsh-memory: ${text}`)
  warned.add(text)
}

/** `work`, made safe for a timer or a listener: an unhandled error or rejection would end the host. */
export const guarded =
  (work) =>
  (...args) => {
    try {
      const result = work(...args)
      return result instanceof Promise ? result.catch(warn) : result
    } catch (error) {
      return warn(error)
    }
  }

/** The result of `promise`, unless `signal` fires first. The work itself goes on. */
export function until(signal, promise) {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason)
    if (signal.aborted) abort()
    signal.addEventListener('abort', abort, { once: true })
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort))
  })
}

/** The result of `promise`, unless that takes more than `ms`. The work itself goes on. */
export function within(ms, promise) {
  const late = new AbortController()
  const timer = setTimeout(() => late.abort(Object.assign(new Error(say('bridge.late')), { code: 'LATE' })), ms)
  return until(late.signal, promise).finally(() => clearTimeout(timer))
}
