// Two-way JSON-RPC over a pair of streams, one object a line.
import { guarded, say } from './report.js'

const FRAME_BYTES = 16 * 1024 * 1024
const NEWLINE = 10

// Half a surrogate pair is legal in JavaScript, but cannot be written as UTF-8.
const wellFormed = (_key, value) => (typeof value === 'string' ? value.toWellFormed() : value)

export function connect(input, output, methods) {
  const waiting = new Map()
  let lastId = 0
  let closed

  function send(frame) {
    const line = Buffer.from(`${JSON.stringify({ jsonrpc: '2.0', ...frame }, wellFormed)}\n`)
    if (line.length > FRAME_BYTES) throw Object.assign(new Error(say('bridge.tooLarge')), { code: 'TOO_LARGE' })
    output.write(line)
  }

  const receive = guarded(async (line) => {
    const { id, method, params, result, error } = JSON.parse(line)
    if (method === undefined) {
      const call = waiting.get(id)
      waiting.delete(id)
      return error ? call?.reject(Object.assign(new Error(error.message), error.data)) : call?.resolve(result)
    }
    try {
      send({ id, result: (await methods[method](params)) ?? null })
    } catch (failure) {
      send({ id, error: { code: -32000, message: failure.message, data: { code: String(failure.code ?? 'FAILED') } } })
    }
  })

  let pieces = []
  input.on('data', (chunk) => {
    let rest = chunk
    for (let end = rest.indexOf(NEWLINE); end >= 0; end = rest.indexOf(NEWLINE)) {
      receive(Buffer.concat([...pieces, rest.subarray(0, end)]).toString())
      pieces = []
      rest = rest.subarray(end + 1)
    }
    pieces.push(rest)
  })
  // A broken pipe means that the other side has exited, which its owner hears of.
  for (const stream of [input, output]) stream.on('error', () => {})

  return {
    call: (method, params = {}) =>
      new Promise((resolve, reject) => {
        if (closed) throw closed
        const id = ++lastId
        send({ id, method, params })
        waiting.set(id, { resolve, reject })
      }),
    close(reason) {
      closed ??= reason
      for (const { reject } of waiting.values()) reject(closed)
      waiting.clear()
    },
  }
}
