// The one route to Python.
import { language, t, tOr } from './words.js'

const ROUTE = new URL('../call', import.meta.url)
const PATIENCE_MS = 15_000

const failure = (message, details) => Object.assign(new Error(message), details)

/** Rejects with a message in the page's language, the `key` of that message, and `down` if Python is away. */
export async function call(op, body = {}, signal = undefined) {
  const request = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ op, language: language(), ...body }),
    signal,
  }
  const response = await fetch(ROUTE, request).catch((error) => {
    throw failure(t(error.name === 'TimeoutError' ? 'panel.down' : 'panel.unreachable'), { down: true })
  })
  const answer = await response.json().catch(() => undefined)
  if (response.ok && answer !== undefined) return answer
  const { error = t('panel.unreachable'), key, values } = answer ?? {}
  if (response.status === 503) throw failure(t('panel.down'), { down: true, detail: error })
  throw failure(key ? tOr(key, error, values) : error, { key })
}

/** For a request that is always quick, so that silence means that Python is stuck. */
export const callBriefly = (op, body) => call(op, body, AbortSignal.timeout(PATIENCE_MS))
