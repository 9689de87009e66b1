// A stand-in for Channel Core's service. It does what a file says at the moment that it is asked.
import { readFileSync } from 'node:fs'

export const name = 'channel-core'

export function apply(ctx, { file }) {
  ctx.provide('channelCore', {
    trustedMemorySession(session, identity) {
      const verified = JSON.parse(readFileSync(file, 'utf8'))
      return verified === 'hang' ? new Promise(() => {}) : verified[session] === identity
    },
  })
}
