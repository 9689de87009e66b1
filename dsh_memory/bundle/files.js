// The bridge's own small files. None of them ever holds conversation text.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const BUNDLE = fileURLToPath(new URL('.', import.meta.url))
export const ROOT = join(BUNDLE, '..', '..')

/** Where this host keeps things: `own` is shared with Python, `state` is this profile's alone. */
export function locate(ctx) {
  const { name: profile, home = process.env.DSH_HOME || join(homedir(), '.dsh') } = ctx.get('profileContext') ?? {}
  const own = join(home, 'dsh-memory')
  return { home, profile, own, state: join(own, 'bridge', profile ?? 'default') }
}

/** Undefined for a file that is missing or damaged. */
export function readJson(path) {
  try {
    return JSON.parse(readFileSync(path, 'utf8').replace(/^\uFEFF/, ''))
  } catch {
    return undefined
  }
}

export function writeJson(path, value) {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
  const temporary = `${path}.${process.pid}.tmp`
  writeFileSync(temporary, JSON.stringify(value), { mode: 0o600 })
  renameSync(temporary, path)
}
